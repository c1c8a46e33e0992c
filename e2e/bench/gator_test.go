package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/admitc/admitc/e2e/harness"
)

// onlyPodSecurity has just the rules that Gatekeeper's library has equivalents of.
const onlyPodSecurity = safeguards + `  rules:
    resource-requests: {level: Disabled}
    probes: {level: Disabled}
    no-latest-tag: {level: Disabled}
    reserved-labels: {level: Disabled}
`

// BenchmarkGator gives check and gator test the same file of Pods, and counts
// the start-up of both. ADMITC_GATOR_POLICIES names Gatekeeper's Pod Security
// templates and constraints.
func BenchmarkGator(b *testing.B) {
	const n = 5000
	constraints := needEnv(b, "ADMITC_GATOR_POLICIES")
	if _, err := exec.LookPath("gator"); err != nil {
		fmt.Printf("%s is skipped: %v\n", b.Name(), err)
		b.SkipNow()
	}
	compare := func(b *testing.B, pods string) {
		least := leastUsage(
			admitcJob(b, 1, "check", "--format=json", "-p", harness.File(b, "pss.yaml", onlyPodSecurity), pods),
			func() usage {
				return runToEnd(b, exec.Command("gator", "test", "--output=json", "-f", constraints, "-f", pods), 1)
			})
		ours, theirs := least[0], least[1]
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(n/ours.wall.Seconds(), "admitc-pods/s")
		b.ReportMetric(n/theirs.wall.Seconds(), "gator-pods/s")
		b.ReportMetric(float64(theirs.wall)/float64(ours.wall), "gator/admitc:wall")
		b.ReportMetric(float64(theirs.cpu)/float64(ours.cpu), "gator/admitc:cpu")
		b.ReportMetric(theirs.peakMiB/ours.peakMiB, "gator/admitc:memory")
	}
	b.Run("generated", func(b *testing.B) { compare(b, podsFile(b, n)) })
	b.Run("public", func(b *testing.B) { compare(b, publicPodsFile(b, n)) })
}

// publicPodsFile repeats the public Pods and Pod templates, as they are written,
// until there are n. The constraints look at no other kind, and gator stops at
// the first file that it cannot read.
func publicPodsFile(b *testing.B, n int) string {
	pods := publicPods(b)
	b.ReportMetric(float64(len(pods)), "distinct-pods")
	var text strings.Builder
	for i := range n {
		pod := pods[i%len(pods)]
		pod.Name = fmt.Sprint("pod-", i)
		written, err := yaml.Marshal(pod)
		harness.Must(b, err)
		fmt.Fprintf(&text, "---\n%s", written)
	}
	return harness.File(b, "pods.yaml", text.String())
}
