package bench

import (
	"os"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/bundle"
	"github.com/admitc/admitc/internal/diag"
	"github.com/admitc/admitc/internal/document"
	"github.com/admitc/admitc/internal/template"
	"github.com/admitc/admitc/internal/testkit/testpods"
)

const safeguards = `
apiVersion: admitc.dev/v1
kind: Safeguards
metadata: {name: bench}
spec:
  level: Enforce
  podSecurityStandardsLevel: Restricted
`

const trivialPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: trivial}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: ["", apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, pods/status, deployments]}]
  validations: [{expression: "object.metadata.name != ''"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: trivial}
spec: {policyName: trivial, validationActions: [Deny]}
`

func compiled(s *harness.Server, name, source string, flags ...string) setup {
	return setup{name: name, install: func(b *testing.B) { s.Install(b, append(flags, harness.File(b, "policy.yaml", source))...) }}
}

func applied(s *harness.Server, name, objects string) setup {
	return setup{name: name, install: func(b *testing.B) { s.Apply(b, "-f", harness.File(b, "objects.yaml", objects)) }}
}

// BenchmarkRestricted is the headline: Pod Security alone, beside the peer's
// policies and the built-in plugin.
func BenchmarkRestricted(b *testing.B) {
	s := harness.Shared(b)
	only := func(rules []string) string { return safeguards + "  only: [" + strings.Join(rules, ", ") + "]\n" }
	controls := template.Names(template.PodSecurity.Templates())
	restricted := only(controls)
	// Kyverno's policies leave out these two controls.
	same := only(slices.DeleteFunc(controls, func(name string) bool { return name == "pss-apparmor" || name == "pss-host-probes" }))
	setups := []setup{
		{name: "built-in", install: func(*testing.B) {}, plugins: []string{harness.PodSecurity}},
		applied(s, "trivial", trivialPolicy),
		compiled(s, "admitc", restricted),
		compiled(s, "same rules", same),
		compiled(s, "O0", restricted, "-O0"),
	}
	if dir := os.Getenv("ADMITC_KYVERNO_POLICIES"); dir != "" {
		setups = append(setups, applied(s, "kyverno", kyvernoPolicies(b, dir)))
	}
	plain := s.Namespace(b, nil)
	labelled := s.Namespace(b, map[string]string{"pod-security.kubernetes.io/enforce": "restricted", "pod-security.kubernetes.io/warn": "restricted"})
	create := func(name string, object runtime.Object, want harness.Verdict) load {
		object = harness.Unstructured(b, object)
		return load{name, func(b *testing.B, setup string) {
			namespace, want := plain, want
			if setup == "built-in" {
				namespace = labelled
			} else if setup == "trivial" {
				want = harness.Allow
			}
			s.DryRun(b, object, harness.In(namespace)).Want(b, want)
		}}
	}
	denied := testpods.Compliant(2)
	denied.Spec.Containers[1].SecurityContext.AllowPrivilegeEscalation = nil
	loads := []load{
		create("pod", testpods.Compliant(2), harness.Allow),
		create("20 containers", testpods.Compliant(20), harness.Allow),
		create("plain pod", plainPod(2), harness.Allow),
		create("plain 20", plainPod(20), harness.Allow),
		create("deployment", testpods.As("Deployment", testpods.Compliant(2)), harness.Allow),
		create("denied", denied, harness.Deny),
	}
	t := measure(b, s, setups, loads)
	for _, ours := range []string{"admitc", "same rules"} {
		t.ratio(b, "kyverno", ours, "pod", "20 containers", "plain pod", "plain 20", "deployment", "denied")
	}
	t.ratio(b, "O0", "admitc", "pod")
	t.ratio(b, "admitc", "built-in", "pod")
}

// plainPod is compliant with no probes, ports, volumes or annotations to look through.
func plainPod(containers int) *corev1.Pod {
	pod := testpods.Compliant(containers)
	pod.Annotations, pod.Spec.Volumes = nil, nil
	for i, c := range pod.Spec.Containers {
		pod.Spec.Containers[i] = corev1.Container{Name: c.Name, Image: c.Image, Resources: c.Resources, SecurityContext: c.SecurityContext}
	}
	return pod
}

// kyvernoPolicies loads Kyverno's ValidatingPolicies as VAPs. As Kyverno does, it
// makes a second policy of each for Deployments by replacing paths.
func kyvernoPolicies(b *testing.B, dir string) string {
	files, err := document.ReadFiles(nil, dir)
	harness.Must(b, err)
	var objects []any
	for _, file := range files {
		for resource, prefix := range map[string]string{"pods": "object.", "deployments": "object.spec.template."} {
			text := strings.NewReplacer("object.spec", prefix+"spec", "object.metadata", prefix+"metadata").Replace(string(file.Data))
			docs := document.File{Name: file.Name, Data: []byte(text)}.Documents(&diag.Log{})
			for _, doc := range slices.DeleteFunc(docs, func(doc *document.Node) bool { return doc.Get("kind").String() != "ValidatingPolicy" }) {
				objects = append(objects, asVAP(b, doc, resource)...)
			}
		}
	}
	b.Logf("Kyverno has %d policies for Pods", len(objects)/4)
	text, err := bundle.Marshal(objects...)
	harness.Must(b, err)
	return string(text)
}

func asVAP(b *testing.B, doc *document.Node, resource string) []any {
	name := doc.Get("metadata", "name").String() + "-" + resource
	kind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: kind}
	}
	policy := admissionv1.ValidatingAdmissionPolicy{TypeMeta: kind("ValidatingAdmissionPolicy"), ObjectMeta: metav1.ObjectMeta{Name: name}}
	harness.Must(b, runtime.DefaultUnstructuredConverter.FromUnstructured(doc.Get("spec").Value().(map[string]any), &policy.Spec))
	if rule := &policy.Spec.MatchConstraints.ResourceRules[0]; resource != "pods" {
		rule.APIGroups, rule.Resources = []string{"apps"}, []string{resource}
	}
	return []any{policy, admissionv1.ValidatingAdmissionPolicyBinding{
		TypeMeta: kind("ValidatingAdmissionPolicyBinding"), ObjectMeta: policy.ObjectMeta,
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}},
	}}
}
