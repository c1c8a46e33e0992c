package webhook_test

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/testkit/webhooktest"
)

func TestMain(m *testing.M) { harness.Main(m) }

var alice, bob = webhooktest.Alice, webhooktest.Bob

func pod(t testing.TB, image string) *unstructured.Unstructured {
	return harness.Object(t, webhooktest.Pod(image))
}

// wantCauses checks the members that a denial blames.
func wantCauses(t testing.TB, reply harness.Reply, members ...string) {
	t.Helper()
	var got []string
	if reply.Status.Details != nil {
		for _, cause := range reply.Status.Details.Causes {
			got = append(got, cause.Field)
		}
	}
	if !slices.EqualFunc(got, members, func(field, member string) bool { return field == "spec.policies."+member }) {
		t.Errorf("the causes are %v, want %v: %s", got, members, reply.Text())
	}
}
