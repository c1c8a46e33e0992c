package kube

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestResourceOf(t *testing.T) {
	for kind, want := range map[string]string{
		"Pod": "pods", "Endpoints": "endpoints", "Ingress": "ingresses", "NetworkPolicy": "networkpolicies",
		"Gateway": "gateways", "Sandbox": "sandboxes", "ComponentStatus": "componentstatuses",
	} {
		if got := ResourceOf(schema.GroupVersionKind{Kind: kind}).Resource; got != want {
			t.Errorf("%s: got %s, want %s", kind, got, want)
		}
	}
}

func TestClusterScoped(t *testing.T) {
	for want, resources := range map[bool]string{
		true:  "nodes persistentvolumes storageclasses.storage.k8s.io",
		false: "pods roles.rbac.authorization.k8s.io nodes.example.com",
	} {
		for resource := range strings.FieldsSeq(resources) {
			if ClusterScoped(schema.ParseGroupResource(resource)) != want {
				t.Errorf("%s: want %t", resource, want)
			}
		}
	}
}
