// Package webhooktest has the policies and certificates that the webhook's
// tests share, in this module and in e2e.
package webhooktest

import (
	"fmt"

	"github.com/admitc/admitc/internal/testkit/registrytest"
)

// Alice and Bob are the signers of SignedGroup.
var Alice, Bob = registrytest.NewKey(), registrytest.NewKey()

// The expression and message of Kubewarden's own example of a group.
const (
	LatestNeedsBoth = "reject_latest() || (signed_by_alice() && signed_by_bob())"
	SignedMessage   = "the image is using the latest tag or is not signed by Alice and Bob"
)

const podRules = `rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}]`

// SignedGroup is a group on Pods with the members of LatestNeedsBoth, given their
// public keys. More is further lines of its spec.
func SignedGroup(name, expression, alice, bob, more string) string {
	return fmt.Sprintf(`---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicyGroup
metadata: {name: %s}
spec:
  %s
  expression: %q
  message: %s
  policies:
    reject_latest:
      module: registry://ghcr.io/kubewarden/policies/trusted-repos:v0.2.0
      settings: {tags: {reject: [latest]}}
    signed_by_alice:
      module: ghcr.io/kubewarden/policies/verify-image-signatures:v0.3.0
      settings: {modifyImagesWithDigest: false, signatures: [{image: "*", pubKeys: [%q]}]}
    signed_by_bob:
      module: ghcr.io/kubewarden/policies/verify-image-signatures:v0.3.0
      settings: {modifyImagesWithDigest: false, signatures: [{image: "*", pubKeys: [%q]}]}
  %s
`, name, podRules, expression, SignedMessage, alice, bob, more)
}

// Group is SignedGroup with the keys of Alice and Bob.
func Group(name, expression, more string) string {
	return SignedGroup(name, expression, Alice.PEM(), Bob.PEM(), more)
}

// Pinning is a policy that pins Pods to images that Alice has signed.
func Pinning(more string) string {
	return fmt.Sprintf(`---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata: {name: pinned}
spec:
  %s
  module: ghcr.io/kubewarden/policies/verify-image-signatures:v0.3.0
  mutating: true
  settings: {signatures: [{image: "*", pubKeys: [%q]}]}
  %s
`, podRules, Alice.PEM(), more)
}

// ServiceGroup is Kubewarden's example of a group that reads the cluster.
const ServiceGroup = `---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicyGroup
metadata: {name: selectors}
spec:
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [services], operations: [CREATE, UPDATE]}]
  expression: unique_service_selector() || (!unique_service_selector() && owned_by_foo_team())
  message: the service selector is not unique or the service is not owned by the foo team
  policies:
    unique_service_selector:
      module: registry://ghcr.io/kubewarden/policies/unique-service-selector-policy:v0.1.0
      contextAwareResources: [{apiVersion: v1, kind: Service}]
      settings: {app.kubernetes.io/name: MyApp}
    owned_by_foo_team:
      module: registry://ghcr.io/kubewarden/policies/safe-annotations:v0.2.9
      settings: {mandatory_annotations: [owner], constrained_annotations: {owner: foo-team}}
`

// Review is an AdmissionReview for the creation of a core object, which is JSON.
func Review(kind, object string) []byte {
	return fmt.Appendf(nil, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
		"uid": "1", "operation": "CREATE", "namespace": "shop", "name": "web", "userInfo": {"username": "dev"},
		"kind": {"group": "", "version": "v1", "kind": %q}, "object": %s, "oldObject": null}}`, kind, object)
}

// Pod is a Pod with one image, as JSON.
func Pod(image string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": {"containers": [{"name": "app", "image": %q}]}}`, image)
}
