package gitops_test

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/admitc/admitc/e2e/harness"
)

// BenchmarkExceptions reports what requests that no exception concerns cost the
// server with 500 exceptions, over what they cost with none.
func BenchmarkExceptions(b *testing.B) {
	const fine = "resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: 500m, memory: 1Gi}}, " +
		"livenessProbe: {tcpSocket: {port: 80}}, readinessProbe: {tcpSocket: {port: 80}}, "
	requests := []struct {
		name, container string
		verdict         harness.Verdict
	}{
		{"compliant", fine + "image: 'registry.example.com/team/app:1'", harness.Allow},
		{"mutated", fine[strings.Index(fine, "liveness"):] + "image: 'registry.example.com/team/app:1'", harness.Allow},
		{"denied", fine + "image: registry.example.com/team/app", harness.Deny},
	}
	for _, layout := range [][2]string{
		{"spread", "namespace: n%[1]d, selector: {matchLabels: {app: a%[1]d}}"},
		{"one-namespace-labels", "namespace: default, selector: {matchLabels: {app: a%d}}"},
		{"one-namespace-images", "namespace: default, images: ['registry.example.com/team/tool-%d*']"},
	} {
		b.Run(layout[0], func(b *testing.B) {
			s := harness.Shared(b)
			s.NeedMutation(b)
			source := "{apiVersion: admitc.dev/v1, kind: Safeguards, metadata: {name: prod}, spec: {level: Enforce, podSecurityStandardsLevel: Baseline}}"
			bundles := [2]string{s.Compile(b, harness.File(b, "policy.yaml", source))}
			for i := range 500 {
				source += fmt.Sprintf("\n---\n{apiVersion: admitc.dev/v1, kind: Exception, metadata: {name: x%d}, spec: {rules: [%s], %s, reason: test}}",
					i, []string{"no-latest-tag", "resource-requests"}[i%2], fmt.Sprintf(layout[1], i))
			}
			bundles[1] = s.Compile(b, harness.File(b, "policy.yaml", source))
			best := map[string]*[2]float64{}
			for b.Loop() {
				for turn := range 4 { // in turns, as the machine's speed drifts
					s.Uninstall(b)
					s.Apply(b, "-k", bundles[turn%2])
					for _, r := range requests {
						p := pod(b, r.container)
						p.SetLabels(map[string]string{"app": "web", "tier": "front", "team": "shop"})
						cost := s.AdmissionCost(b, 50, func() { s.DryRun(b, p).Want(b, r.verdict) }, harness.ValidatingPolicies, harness.MutatingPolicies)
						best[r.name] = cmp.Or(best[r.name], &[2]float64{math.Inf(1), math.Inf(1)})
						best[r.name][turn%2] = min(best[r.name][turn%2], cost.Seconds())
					}
				}
			}
			for name, seconds := range best {
				b.ReportMetric(seconds[1]/seconds[0], name+"-ratio")
				b.ReportMetric(seconds[0]*1e6, name+"-µs")
			}
		})
	}
}
