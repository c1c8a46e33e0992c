package harness

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
)

// Compile runs admitc compile for this server, on sources and with flags as on
// the command line, and returns the bundle's folder.
func (s *Server) Compile(t testing.TB, args ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "bundle")
	Admitc(t, slices.Concat([]string{"compile", "-o", dir}, s.CompileFlags(), args)...).Want(t, 0)
	return dir
}

// Install compiles, and returns the bundle's folder once its policies and no
// others are in force. They are removed when the test ends.
func (s *Server) Install(t testing.TB, args ...string) string {
	t.Helper()
	dir := s.Compile(t, args...)
	s.deletePolicies(t)
	s.Apply(t, "-k", dir)
	return dir
}

// Apply runs kubectl apply and returns once the result is in force, beside
// what was installed before. All policies are removed when the test ends.
func (s *Server) Apply(t testing.TB, args ...string) {
	t.Helper()
	t.Cleanup(func() { s.Uninstall(t) })
	s.Kubectl(t, append([]string{"apply"}, args...)...).Want(t, 0)
	s.Settle(t)
}

// Uninstall returns once no admission policy or webhook is in force.
func (s *Server) Uninstall(t testing.TB) {
	t.Helper()
	if s.deletePolicies(t) {
		s.Settle(t)
	}
}

func (s *Server) deletePolicies(t testing.TB) (found bool) {
	t.Helper()
	for _, p := range s.plugins() {
		for _, resource := range p.resources {
			client := s.Dynamic.Resource(schema.GroupVersionResource{Group: admissionv1.GroupName, Version: p.version, Resource: resource})
			list, err := client.List(context.Background(), metav1.ListOptions{Limit: 1})
			Must(t, err)
			if len(list.Items) > 0 {
				found = true
				Must(t, client.DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
			}
		}
	}
	return found
}

// Settle returns once every change so far to admission policies, bindings and
// webhook configurations is in force. Each admission plugin learns of changes
// in order, so it has seen them all when a marker made afterwards takes effect.
func (s *Server) Settle(t testing.TB) {
	t.Helper()
	var names []string
	var markers []*unstructured.Unstructured
	for _, p := range s.plugins() {
		name := "marker-" + rand.String(10)
		names = append(names, name)
		fill := strings.NewReplacer("NAME", name, "VERSION", p.version, "SERVER", s.Config.Host)
		for text := range strings.SplitSeq(fill.Replace(p.marker), "\n---") {
			markers = append(markers, s.Create(t, Object(t, text)).Admitted(t))
		}
	}
	for _, name := range names {
		probe := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
			Name: "probe", Namespace: metav1.NamespaceSystem, Labels: map[string]string{"marker": name},
		}}
		Eventually(t, func() error {
			if text := s.DryRun(t, probe).Text(); !strings.Contains(text, name) {
				return fmt.Errorf("%s is not in force; its probe got %q", name, text)
			}
			return nil
		})
	}
	for _, marker := range markers {
		s.Delete(t, marker).Admitted(t)
	}
}

// A plugin is one of the admission plugins that objects configure.
type plugin struct {
	version   string
	resources []string
	marker    string
}

func (s *Server) plugins() []plugin {
	plugins := []plugin{
		{"v1", []string{"validatingadmissionpolicybindings", "validatingadmissionpolicies"},
			policyMarker("Validating", `validations: [{expression: "true"}]`, "validationActions: [Warn]")},
		{"v1", []string{"validatingwebhookconfigurations"}, webhookMarker("Validating")},
		{"v1", []string{"mutatingwebhookconfigurations"}, webhookMarker("Mutating")},
	}
	if version := s.MutatingAPI(); version != "none" {
		plugins = append(plugins, plugin{version, []string{"mutatingadmissionpolicybindings", "mutatingadmissionpolicies"},
			policyMarker("Mutating", `reinvocationPolicy: Never, mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'remove', path: '/spec'}]"}}]`, "")})
	}
	return plugins
}

// A marker matches only its own probe. Its match condition fails with an error
// that names it, so no webhook is ever called.
const (
	markerHead      = "apiVersion: admissionregistration.k8s.io/VERSION\nmetadata: {name: NAME}\n"
	markerRules     = "[{apiGroups: [coordination.k8s.io], apiVersions: [v1], resources: [leases], operations: [CREATE]}]"
	markerSelector  = "objectSelector: {matchLabels: {marker: NAME}}"
	markerCondition = `matchConditions: [{name: fail, expression: "object.metadata.labels['NAME'] == ''"}]`
)

func policyMarker(prefix, policy, binding string) string {
	return fmt.Sprintf("%[1]skind: %[2]sAdmissionPolicy\nspec: {matchConstraints: {resourceRules: %s, %s}, %s, %s}\n"+
		"---\n%[1]skind: %[2]sAdmissionPolicyBinding\nspec: {policyName: NAME, %[7]s}",
		markerHead, prefix, markerRules, markerSelector, markerCondition, policy, binding)
}

func webhookMarker(prefix string) string {
	return fmt.Sprintf("%skind: %sWebhookConfiguration\nwebhooks: [{name: NAME.example.com, clientConfig: {url: 'SERVER'},"+
		" sideEffects: None, admissionReviewVersions: [v1], rules: %s, %s, %s}]",
		markerHead, prefix, markerRules, markerSelector, markerCondition)
}

// TypeWarnings waits for the type checker to have seen every validating policy,
// and returns what it objects to. It needs StartControllers.
func (s *Server) TypeWarnings(t testing.TB) (warnings []string) {
	t.Helper()
	Eventually(t, func() error {
		warnings = nil
		list, err := s.Typed.AdmissionregistrationV1().ValidatingAdmissionPolicies().List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, p := range list.Items {
			if p.Status.ObservedGeneration != p.Generation || p.Status.TypeChecking == nil {
				return fmt.Errorf("%s has not been type-checked", p.Name)
			}
			for _, w := range p.Status.TypeChecking.ExpressionWarnings {
				warnings = append(warnings, fmt.Sprintf("%s: %s: %s", p.Name, w.FieldRef, w.Warning))
			}
		}
		return nil
	})
	return warnings
}
