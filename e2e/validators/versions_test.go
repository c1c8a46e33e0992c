package validators

import (
	"testing"

	"github.com/admitc/admitc/e2e/harness"
)

// cert-manager's kinds are in the table of deprecated versions, and any server can be given them.
const issuers = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: issuers.cert-manager.io}
spec:
  group: cert-manager.io
  scope: Namespaced
  names: {kind: Issuer, plural: issuers}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
    - {name: v1beta1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
`

const currentAPIs = `
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata: {name: current-apis}
spec:
  module: ghcr.io/kubewarden/policies/deprecated-api-versions
  mutating: false
  rules: [{apiGroups: [cert-manager.io], apiVersions: [v1], resources: [issuers], operations: [CREATE]}]
  settings: {kubernetes_version: 1.34.0}
`

func TestTheSentVersionIsJudged(t *testing.T) {
	s := harness.Shared(t)
	s.Create(t, harness.Object(t, issuers)).Admitted(t)
	s.Install(t, harness.File(t, "policy.yaml", currentAPIs))
	create := func(version string) harness.Reply {
		issuer := harness.Object(t, "{apiVersion: cert-manager.io/"+version+", kind: Issuer, metadata: {name: test}}")
		return s.DryRun(t, issuer, harness.In(s.Namespace(t, nil)))
	}
	create("v1").Want(t, harness.Allow)
	create("v1beta1").Want(t, harness.Deny, "cert-manager.io/v1beta1 Issuer cannot be used.")
}
