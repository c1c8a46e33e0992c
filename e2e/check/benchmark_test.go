//go:build linux

package check

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/admitc/admitc/e2e/harness"
)

// podSecurity has just the Pod Security rules, which gator has equivalents of.
const podSecurity = `apiVersion: admitc.dev/v1
kind: Safeguards
metadata: {name: pss}
spec:
  level: Enforce
  podSecurityStandardsLevel: Restricted
  rules:
    resource-requests: {level: Disabled}
    probes: {level: Disabled}
    no-latest-tag: {level: Disabled}
    reserved-labels: {level: Disabled}
`

// pods writes block YAML, as people do. About a third of the Pods are denied.
func pods(b *testing.B, n int) string {
	g := generator{rand.New(rand.NewPCG(5, 6)), 0.08}
	var text strings.Builder
	for i := range n {
		var pod any
		flow := fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: pod-%d, namespace: shop}, spec: %s}", i, g.podSpec(""))
		harness.Must(b, yaml.Unmarshal([]byte(flow), &pod))
		block, err := yaml.Marshal(pod)
		harness.Must(b, err)
		fmt.Fprintf(&text, "---\n%s", block)
	}
	return harness.File(b, "pods.yaml", text.String())
}

type usage struct {
	wall, cpu time.Duration
	megabytes float64
}

// measure runs a command that must report denials. Its peak memory is polled,
// as the figure that the kernel gives at exit starts from this process's own.
func measure(b *testing.B, cmd *exec.Cmd) (u usage) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	start := time.Now()
	harness.Must(b, cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case <-time.After(20 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			var kilobytes float64
			if _, peak, ok := strings.Cut(string(status), "VmHWM:"); ok {
				_, _ = fmt.Sscan(peak, &kilobytes)
			}
			u.megabytes = max(u.megabytes, kilobytes/1024)
		case err := <-done:
			if cmd.ProcessState.ExitCode() != 1 || stderr.Len() > 0 {
				b.Fatalf("%s: %v\n%s", cmd, err, &stderr)
			}
			u.wall, u.cpu = time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			return u
		}
	}
}

// BenchmarkColdStart checks one Deployment, which is mutated and denied, from sources.
func BenchmarkColdStart(b *testing.B) {
	manifest := harness.File(b, "web.yaml", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
  spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}`)
	harness.Admitc(b, "version") // builds it
	var cpu time.Duration
	for b.Loop() {
		cpu += measure(b, harness.Command(b, "check", "-p", "testdata/sources/safeguards.yaml", manifest)).cpu
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
}

// BenchmarkStream checks 20,000 Pods, and a tenth of them to compare memory.
// With ADMITC_GATOR_POLICIES naming Gatekeeper's Pod Security templates and
// constraints, it also runs gator test on that tenth.
func BenchmarkStream(b *testing.B) {
	const many, few = 20_000, 2_000
	policy, large, small := harness.File(b, "pss.yaml", podSecurity), pods(b, many), pods(b, few)
	harness.Admitc(b, "version")
	for b.Loop() {
		ofFew := measure(b, harness.Command(b, "check", "-p", policy, "--format", "json", small))
		ours := measure(b, harness.Command(b, "check", "-p", policy, "--format", "json", large))
		b.ReportMetric(many/ours.wall.Seconds(), "pods/s")
		b.ReportMetric(many/ours.cpu.Seconds(), "pods/cpu-s")
		b.ReportMetric(ours.megabytes, "MB")
		b.ReportMetric(ours.megabytes/ofFew.megabytes, "MB/MB-for-a-tenth")
		if constraints := os.Getenv("ADMITC_GATOR_POLICIES"); constraints != "" {
			theirs := measure(b, exec.Command("gator", "test", "--output=json", "-f", constraints, "-f", small))
			b.ReportMetric(few/theirs.wall.Seconds(), "gator-pods/s")
			b.ReportMetric(many/ours.wall.Seconds()/(few/theirs.wall.Seconds()), "x-gator")
			b.ReportMetric(many/ours.cpu.Seconds()/(few/theirs.cpu.Seconds()), "x-gator-cpu")
		}
	}
}
