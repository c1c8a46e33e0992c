package webhook_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/e2e/stage"
	"github.com/admitc/admitc/internal/testkit/registrytest"
	"github.com/admitc/admitc/internal/testkit/webhooktest"
)

func TestTheWebhookIsCalledOnlyWhenItDecides(t *testing.T) {
	server, s := harness.Shared(t), stage.New(t, true)
	in := harness.In(server.Namespace(t, nil))
	versioned, unsigned, signed := s.Image("a", "1.0"), s.Image("b", "latest"), s.Image("c", "latest", alice, bob)
	webhook := s.Install(t, server, webhooktest.Group("signed", webhooktest.LatestNeedsBoth, ""))
	metrics := func() string {
		text, err := stage.Get(webhook.Status + "/metrics")
		harness.Must(t, err)
		return text
	}

	s.Registry.Requests()
	server.DryRun(t, pod(t, versioned.Tagged()), in).Want(t, harness.Allow)
	if requests := s.Registry.Requests(); len(requests) > 0 || strings.Contains(metrics(), "admitc_decisions_total{") {
		t.Errorf("a version tag reached the webhook; the registry saw %v", requests)
	}
	wantCauses(t, server.DryRun(t, pod(t, unsigned.Tagged()), in).Want(t, harness.Deny), "reject_latest", "signed_by_alice")
	requests := s.Registry.Requests()
	if distinct := slices.Compact(slices.Sorted(slices.Values(requests))); len(distinct) != len(requests) ||
		!strings.Contains(metrics(), "admitc_signature_verifications_total 1\n") {
		t.Errorf("the second signer was looked for after the first had failed: %v", requests)
	}
	stored := server.Create(t, pod(t, signed.Tagged()), in).Admitted(t)
	debug := fmt.Sprintf("{spec: {ephemeralContainers: [{name: debug, image: %q}]}}", unsigned.Tagged())
	server.Patch(t, stored, debug, harness.Sub("ephemeralcontainers")).Want(t, harness.Deny)

	webhook.Kill()
	server.Delete(t, stored, harness.Dry).Want(t, harness.Allow)
	server.Patch(t, stored, "{metadata: {labels: {team: web}}}").Want(t, harness.Allow)
	server.DryRun(t, pod(t, signed.Tagged()), harness.In("kube-system")).Want(t, harness.Allow)
	in = harness.In(server.Namespace(t, nil))
	server.DryRun(t, pod(t, versioned.Tagged()), in).Want(t, harness.Allow)
	server.DryRun(t, pod(t, signed.Tagged()), in).Want(t, harness.Error, "failed calling webhook")
}

func TestAFailingRegistryIsAClearDenial(t *testing.T) {
	server, s := harness.Shared(t), stage.New(t, true)
	var source string
	for name, expression := range map[string]string{"signed": "signed_by_alice()", "unsigned": "!signed_by_alice()"} {
		source += webhooktest.Group(name, expression, "timeoutSeconds: 4\n  namespaceSelector: {matchLabels: {wants: "+name+"}}")
	}
	closed := stage.FreeAddress(t)
	s.Install(t, server, source, "--insecure-registry", closed)
	image := s.Image("app", "1.0")
	for name, healthy := range map[string]harness.Verdict{"signed": harness.Deny, "unsigned": harness.Allow} {
		in := harness.In(server.Namespace(t, map[string]string{"wants": name}))
		s.Registry.Intercept(nil)
		server.DryRun(t, pod(t, image.Tagged()), in).Want(t, healthy)
		server.DryRun(t, pod(t, closed+"/app:1.0"), in).Want(t, harness.Deny, "could not be decided", "cannot be reached")
		for reason, failure := range map[string]registrytest.Interceptor{
			"did not answer in time":   registrytest.Hanging,
			"denied access (HTTP 401)": registrytest.Failing(http.StatusUnauthorized, "/"),
			"HTTP 429":                 registrytest.Failing(http.StatusTooManyRequests, "/"),
			"HTTP 500":                 registrytest.Failing(http.StatusInternalServerError, "/"),
		} {
			s.Registry.Intercept(failure)
			// Past the deadline the verdict would be Error, in the API server's words.
			reply := server.DryRun(t, pod(t, image.Tagged()), in).Want(t, harness.Deny, "could not be decided", reason)
			if strings.Contains(reply.Status.String(), registrytest.Secret) {
				t.Errorf("the registry's words were relayed: %v", reply.Status)
			}
		}
	}
}

func TestPodsArePinnedAndTheirTemplatesLeftAlone(t *testing.T) {
	server, s := harness.Shared(t), stage.New(t, true)
	in := harness.In(server.Namespace(t, nil))
	s.Install(t, server, webhooktest.Pinning(""))
	first := s.Image("app", "1.0", alice)
	job := harness.Object(t, fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: once},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: %q}]}}}}`, first.Tagged()))
	stored := server.Create(t, job, in).Admitted(t)
	if got := imageOf(stored, "spec", "template", "spec"); got != first.Tagged() {
		t.Errorf("the Job has %s", got)
	}
	running := server.Create(t, pod(t, first.Tagged()), in).Admitted(t)

	second := s.Image("app", "1.0", alice)
	server.Update(t, stored).Want(t, harness.Allow)
	updated := server.Patch(t, running, fmt.Sprintf("{spec: {containers: [{name: app, image: %q}]}}", second.Tagged()),
		harness.PatchType("application/strategic-merge-patch+json")).Admitted(t)
	for object, image := range map[*unstructured.Unstructured]registrytest.Image{running: first, updated: second} {
		if got, want := imageOf(object, "spec"), image.Tagged()+"@"+image.Digest; got != want {
			t.Errorf("the Pod has %s, want %s", got, want)
		}
	}
	server.DryRun(t, pod(t, s.Image("app", "1.0", bob).Tagged()), in).Want(t, harness.Deny, "[pinned] Resource web is not accepted")
}

func imageOf(object *unstructured.Unstructured, spec ...string) any {
	containers, _, _ := unstructured.NestedSlice(object.Object, append(spec, "containers")...)
	return containers[0].(map[string]any)["image"]
}

func service(t testing.TB, name, app, owner string) *unstructured.Unstructured {
	return harness.Object(t, fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s, annotations: {owner: %s}},
  spec: {clusterIP: None, selector: {app: %s}}}`, name, owner, app))
}

func TestServiceSelectors(t *testing.T) {
	server, s := harness.Shared(t), stage.New(t, true)
	namespace := server.Namespace(t, nil)
	in := harness.In(namespace)
	server.Create(t, service(t, "older", "db", "shop"), in).Admitted(t)
	webhook := s.Install(t, server, webhooktest.ServiceGroup, "--kubeconfig", server.Kubeconfig)

	wantCauses(t, server.DryRun(t, service(t, "twin", "db", "shop"), in).Want(t, harness.Deny, "is not unique"), "unique_service_selector", "owned_by_foo_team")
	server.DryRun(t, service(t, "twin", "db", "shop"), harness.In(server.Namespace(t, nil))).Want(t, harness.Allow)
	web := server.Create(t, service(t, "web", "web", "shop"), in).Admitted(t)
	harness.Eventually(t, func() error {
		if server.DryRun(t, service(t, "twin", "web", "shop"), in).Verdict != harness.Deny {
			return fmt.Errorf("the new Service is not seen")
		}
		return nil
	})
	// A new owner has the group judged, with the Service in the cache.
	server.Patch(t, web, "{metadata: {annotations: {owner: blog}}}").Want(t, harness.Allow)
	server.Patch(t, web, "{spec: {selector: {app: db}}}").Want(t, harness.Deny)

	webhook.Kill()
	server.Create(t, service(t, "shared", "db", "foo-team"), in).Want(t, harness.Allow)

	// An audit needs no webhook, and reads the installed rule.
	report := harness.Admitc(t, "audit", "--kubeconfig", server.Kubeconfig, "-n", namespace).Want(t, 1).Stdout
	if !strings.Contains(report, "older") || strings.Contains(report, "Service/web") {
		t.Errorf("the audit should blame only the Service older:\n%s", report)
	}
}

// The API server cannot evaluate these members in a match condition, so the webhook does.
const lateMembers = `
apiVersion: admitc.dev/v1
kind: Template
metadata: {name: by-admin}
spec:
  description: The requester may manage nodes.
  modules: [example.com/by-admin]
  checks: [{require: "authorizer.group('').resource('nodes').check('delete').allowed()", message: not an administrator}]
---
apiVersion: admitc.dev/v1
kind: Template
metadata: {name: unlocked}
spec:
  description: No ConfigMap locks the object.
  modules: [example.com/unlocked]
  operations: [DELETE]
  lookups: [{apiVersion: v1, kind: ConfigMap}]
  checks:
    - require: "!lookup('ConfigMap', request.namespace, oldObject.metadata.name + '-lock').hasValue()"
      message: it is locked
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicyGroup
metadata: {name: locks}
spec:
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [DELETE]}]
  namespaceSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}
  expression: in_sandbox() || unlocked()
  message: Remove the lock first.
  policies:
    unlocked: {module: example.com/unlocked, contextAwareResources: [{apiVersion: v1, kind: ConfigMap}]}
    in_sandbox:
      module: ghcr.io/kubewarden/policies/cel-policy:v1.6.3
      settings: {validations: [{expression: "has(namespaceObject.metadata.labels.sandbox)"}]}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicyGroup
metadata: {name: admins}
spec:
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
  expression: by_admin() || signed()
  message: Sign it.
  policies:
    by_admin: {module: example.com/by-admin}
    signed:
      module: ghcr.io/kubewarden/policies/verify-image-signatures:v0.3.0
      settings: {modifyImagesWithDigest: false, signatures: [{image: "*", githubActions: {owner: shop}}]}
`

func TestDeletesNamespacesAndTheAuthorizer(t *testing.T) {
	server, s := harness.Shared(t), stage.New(t, true)
	s.Install(t, server, lateMembers, "--kubeconfig", server.Kubeconfig)
	configMap := func(name string) *unstructured.Unstructured {
		return harness.Object(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+"}}")
	}
	for label, want := range map[string]harness.Verdict{"sandbox": harness.Allow, "exempt": harness.Allow, "other": harness.Deny} {
		in := harness.In(server.Namespace(t, map[string]string{label: "true"}))
		stored := server.Create(t, configMap("data"), in).Admitted(t)
		server.Delete(t, stored, harness.Dry).Want(t, harness.Allow)
		server.Create(t, configMap("data-lock"), in).Admitted(t)
		server.Delete(t, stored).Want(t, want)
	}

	namespace, unsigned := server.Namespace(t, nil), s.Image("app", "1.0").Tagged()
	server.DryRun(t, pod(t, unsigned), harness.In(namespace)).Want(t, harness.Allow)
	server.Kubectl(t, "-n", namespace, "create", "role", "pods", "--verb=create", "--resource=pods").Want(t, 0)
	server.Kubectl(t, "-n", namespace, "create", "rolebinding", "pods", "--role=pods", "--user=developer").Want(t, 0)
	harness.Eventually(t, func() error {
		out := server.Kubectl(t, "-n", namespace, "--as=developer", "create", "--dry-run=server", "-f", harness.File(t, "pod.json", webhooktest.Pod(unsigned)))
		if !strings.Contains(out.Stderr, "Sign it.") {
			return fmt.Errorf("a developer got: %s%s", out.Stdout, out.Stderr)
		}
		return nil
	})
}

func TestCheckAsksTheBundlesRegistries(t *testing.T) {
	s := stage.New(t, true)
	policy := webhooktest.Group("signed", webhooktest.LatestNeedsBoth, "")
	named := harness.File(t, "policy.yaml", fmt.Sprintf(
		"{apiVersion: admitc.dev/v1, kind: Bundle, metadata: {name: b}, spec: {webhook: {registries: [{host: %q, insecure: true}]}}}\n%s", s.Registry.Host, policy))
	check := func(policy string, image registrytest.Image) harness.Output {
		cmd := harness.Command(t, "check", "-p", policy, harness.File(t, "pod.json", webhooktest.Pod(image.Tagged())))
		cmd.Env = append(cmd.Env, "DOCKER_CONFIG="+t.TempDir())
		return harness.Run(t, cmd)
	}
	signed := s.Image("a", "latest", alice, bob)
	check(named, signed).Want(t, 0)
	check(named, s.Image("b", "latest", alice)).Want(t, 1)
	if out := check(harness.File(t, "policy.yaml", policy), signed).Want(t, 2); !strings.Contains(out.Stdout, "not public") {
		t.Errorf("got %s", out.Stdout)
	}
}
