package bench

import (
	"testing"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/testkit/testpods"
	"github.com/admitc/admitc/internal/testkit/testpolicies"
)

// BenchmarkTwentyPolicies times twenty typical Kubewarden policies for Pods, fused
// and each on its own: with three that mutate, and with all only validating.
func BenchmarkTwentyPolicies(b *testing.B) {
	s := harness.Shared(b)
	s.NeedMutation(b)
	in := harness.In(s.Namespace(b, nil))
	create := func(name string, containers int) load {
		pod := harness.Unstructured(b, testpods.Compliant(containers))
		return load{name: name, send: func(b *testing.B, _ string) { s.DryRun(b, pod, in).Want(b, harness.Allow) }}
	}
	source := testpolicies.Typical(20, testpolicies.Options{Rules: testpolicies.Pods})
	checks := testpolicies.Typical(20, testpolicies.Options{Rules: testpolicies.Pods, ValidateOnly: true})
	t := measure(b, s, []setup{
		compiled(s, "admitc", source), compiled(s, "O0", source, "-O0"),
		compiled(s, "validating", checks), compiled(s, "validating O0", checks, "-O0"),
	}, []load{create("pod", 2), create("20 containers", 20)})
	t.ratio(b, "O0", "admitc", "pod", "20 containers")
	t.ratio(b, "validating O0", "validating", "pod", "20 containers")
}
