package audit_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/testkit/registrytest"
)

func kubewarden(name, module, resource, rest string) string {
	return fmt.Sprintf(`---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata: {name: %s}
spec:
  module: registry://ghcr.io/kubewarden/policies/%s:latest
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [%s], operations: [CREATE, UPDATE]}]
  mutating: false
  %s
`, name, module, resource, rest)
}

func TestMonitorModeIsNoPassAndOmittedRulesAreNoVerdict(t *testing.T) {
	s := harness.Shared(t)
	ns := s.Namespace(t, nil)
	s.Create(t, pod(ns, "root", privileged)).Admitted(t)
	s.Create(t, deployment(ns, "agent", 1, privileged)).Admitted(t)
	for rest, want := range map[string][]string{
		"mode: protect":          {"Pod root deny no-privilege", "Deployment agent deny no-privilege next:deny"},
		"mode: monitor":          {"Pod root warn no-privilege", "Deployment agent warn no-privilege next:warn"},
		"backgroundAudit: false": {"Pod root allow", "Deployment agent allow"},
	} {
		// These two are fused with it, and one asks the authorizer.
		policy := harness.File(t, "policy.yaml", kubewarden("no-privilege", "pod-privileged", "pods", rest)+
			kubewarden("labels", "safe-labels", "pods", "settings: {denied_labels: [forbidden]}")+
			kubewarden("accounts", "high-risk-service-account", "pods", "settings: {blockRules: [{apiGroups: [''], resources: [secrets], verbs: [get]}]}"))
		status := map[string]int{"mode: protect": 1}[rest]
		r := auditJSON(t, status, "--kubeconfig", s.Kubeconfig, "-n", ns, "-p", policy)
		r.want(t, "", want...)
		omitted := fmt.Sprint(r.NotAudited)
		if !strings.Contains(omitted, "accounts") || strings.Contains(omitted, "no-privilege") != strings.HasPrefix(rest, "backgroundAudit") {
			t.Errorf("%s: not audited: %s", rest, omitted)
		}
	}
}

func TestWebhookRulesRunInProcess(t *testing.T) {
	s := harness.Shared(t)
	ns := s.Namespace(t, nil)
	registry, key := registrytest.New(t, true), registrytest.NewKey()
	signed, unsigned := registry.Push("signed", "1"), registry.Push("unsigned", "1")
	registry.Attach(signed, key.Legacy(signed.Digest, nil))
	for name, image := range map[string]registrytest.Image{"signed": signed, "unsigned": unsigned} {
		s.Create(t, pod(ns, name, func(spec *corev1.PodSpec) { spec.Containers[0].Image = image.Tagged() })).Admitted(t)
	}
	for name, app := range map[string]string{"one": "web", "two": "web", "three": "db"} {
		s.Create(t, &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: name},
			Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": app}, Ports: []corev1.ServicePort{{Port: 80}}},
		}).Admitted(t)
	}
	policy := func(rest string) string {
		return harness.File(t, "policy.yaml", fmt.Sprintf(
			"{apiVersion: admitc.dev/v1, kind: Bundle, metadata: {name: prod}, spec: {webhook: {registries: [{host: %q, insecure: true}]}}}\n", registry.Host)+
			kubewarden("signatures", "verify-image-signatures", "pods", fmt.Sprintf(
				"settings: {modifyImagesWithDigest: false, signatures: [{image: '%s/*', pubKeys: [%q]}]}\n  %s", registry.Host, key.PEM(), rest))+
			kubewarden("selectors", "unique-service-selector-policy", "services", "contextAwareResources: [{apiVersion: v1, kind: Service}]"))
	}
	args := []string{"--kubeconfig", s.Kubeconfig, "-n", ns}
	services := []string{"Service one deny selectors", "Service two deny selectors", "Service three allow"}
	all := slices.Concat(services, []string{"Pod signed allow", "Pod unsigned deny signatures"})
	auditJSON(t, 1, append(args, "-p", policy(""))...).want(t, "", all...)

	asked := len(registry.Requests())
	auditJSON(t, 1, append(args, "-p", policy("backgroundAudit: false"))...).want(t, "", services...)
	if more := len(registry.Requests()) - asked; more > 0 {
		t.Errorf("a rule that is not audited made %d requests to the registry", more)
	}

	// Nothing is created while these are installed, so the address is never called.
	webhook := []string{"--webhook-url", strings.TrimSuffix(s.Config.Host, "/"), "--webhook-ca-file", harness.File(t, "ca.pem", string(s.Config.CAData))}
	s.Install(t, append(webhook, policy(""))...)
	auditJSON(t, 1, args...).want(t, "", all...)
	if notices := auditJSON(t, 1, slices.Concat(args, s.CompileFlags(), []string{"-p", policy("")})...).Notices; len(notices) > 0 {
		t.Errorf("notices: %v", notices)
	}

	registry.Intercept(registrytest.Failing(http.StatusInternalServerError, ""))
	auditJSON(t, 2, args...).want(t, "", append(services, "Pod signed error", "Pod unsigned error")...)

	s.Kubectl(t, "delete", "validatingwebhookconfigurations", "--all").Want(t, 0)
	if gaps := auditJSON(t, 2, args...).Gaps; len(gaps) != 2 || !strings.Contains(gaps[0].Reason, "registration is missing") {
		t.Errorf("gaps: %v", gaps)
	}
}

func TestRuleThatLooksUpSecretsSaysNothing(t *testing.T) {
	s := harness.Shared(t)
	ns, vault := s.Namespace(t, nil), s.Namespace(t, nil)
	s.Create(t, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: vault, Name: "db"}, StringData: map[string]string{"key": "hunter2"}}).Admitted(t)
	s.Create(t, pod(ns, "web")).Admitted(t)
	r := auditJSON(t, 1, "--kubeconfig", s.Kubeconfig, "-n", ns, "-p", safeguards(t, "Enforce", `  only: [tell]
---
apiVersion: admitc.dev/v1
kind: Template
metadata: {name: tell}
spec:
  description: Quotes a Secret.
  resources: [pods]
  lookups: [{apiVersion: v1, kind: Secret}]
  let: {secrets: "lookupBy('Secret', '`+vault+`', 'metadata.name', 'db')"}
  checks: [{require: size(secrets) == 0, message: "it is ${secrets[0].data.key}"}]
`))
	if message := r.Results[0].Findings[0].Message; !strings.HasPrefix(message, "[redacted") {
		t.Errorf("the message is %q", message)
	}
}
