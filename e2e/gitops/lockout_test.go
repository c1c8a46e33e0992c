package gitops_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/admitc/admitc/e2e/harness"
)

const everything = `
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata: {name: frozen}
spec:
  module: ghcr.io/kubewarden/policies/cel-policy:v1.3.0
  rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: ["*"]}]
  mutating: false
  settings:
    validations: [{expression: "request.userInfo.username == 'system:apiserver'", message: frozen}]
---
apiVersion: admitc.dev/v1
kind: Template
metadata: {name: asks}
spec:
  description: The webhook is asked about everything.
  operations: [CREATE, UPDATE, DELETE]
  modules: [example.com/asks]
  lookups: [{apiVersion: v1, kind: ConfigMap, resource: configmaps}]
  checks: [{require: "request.userInfo.username == 'system:apiserver' || size(lookupAll('ConfigMap', 'default')) == 0", message: asked}]
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata: {name: asks}
spec:
  module: example.com/asks:v1.0.0
  mutating: false
  contextAwareResources: [{apiVersion: v1, kind: ConfigMap}]
  rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: ["*"]}]
`

func TestNoBundleLocksOutItsRemoval(t *testing.T) {
	s := harness.Shared(t)
	down := httptest.NewTLSServer(nil) // the API server will not trust it
	defer down.Close()
	ca, _ := json.Marshal(string(s.Config.CAData))
	foreign := s.Create(t, harness.Object(t, "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: admitc-foreign}}")).Admitted(t)

	r := newRepository(t, s, "admitc")
	r.write(everything, fmt.Sprintf("webhook: {url: %q, ca: %s}", down.URL, ca))
	r.follow("Install", 0).Want(t, 0)
	await := func(want harness.Verdict) {
		harness.Eventually(t, func() error {
			if reply := s.Delete(t, foreign, harness.Dry); reply.Verdict != want {
				return fmt.Errorf("deleting another's registration: %s, want %s", reply.Verdict, want)
			}
			return nil
		})
	}
	await(harness.Deny)
	if !strings.Contains(fmt.Sprint(r.stored()), "ValidatingWebhookConfiguration/admitc-asks") {
		t.Fatal("the bundle has no registration")
	}
	out := r.follow("Remove", 0).Want(t, 0)
	if left := r.stored(); len(left) > 0 {
		t.Errorf("these are left: %v\n%s%s", slices.Collect(maps.Keys(left)), out.Stdout, out.Stderr)
	}
	await(harness.Allow)
	s.Settle(t)
	s.DryRun(t, pod(t, latest)).Want(t, harness.Allow)
}
