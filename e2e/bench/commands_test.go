package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/testkit/testmanifests"
	"github.com/admitc/admitc/internal/testkit/testpolicies"
)

// A workload is one use of a command, with the size that a big platform team has.
type workload struct {
	name    string
	size    int
	unit    string
	prepare func(b *testing.B, size int) job
}

var workloads = []workload{
	{"start-version", 1, "run", func(b *testing.B, _ int) job { return admitcJob(b, 0, "version") }},
	{"start-safeguards", 1, "Deployment", func(b *testing.B, _ int) job { return checkOne(b, safeguardsFile(b)) }},
	{"start-sources", 1000, "policies", func(b *testing.B, n int) job { return checkOne(b, policiesFile(b, n, tenants)) }},
	{"start-bundle", 1000, "policies", checkOneByBundle},
	{"compile-cluster", 1000, "policies", compileAs(testpolicies.Options{Rules: testpolicies.Pods})},
	{"compile-namespaces", 1000, "policies", compileAs(testpolicies.Options{Rules: testpolicies.Pods, PerNamespace: 10})},
	{"compile-scattered", 1000, "policies", compileAs(testpolicies.Options{Rules: testpolicies.Pods, PerNamespace: 1})},
	{"compile-workloads", 1000, "policies", compileAs(tenants)},
	{"check-generated", 20_000, "Pods", checkPods},
	{"check-public", 10, "copies", checkPublic},
	{"check-tenants", 100, "namespaces", checkTenants},
	{"test-cases", 5000, "cases", testCases},
	{"test-settings", 1000, "cases", testSettings},
	{"diff-rules", 1000, "policies", diffRules},
	{"diff-against", 10_000, "Pods", diffAgainst},
	{"audit", 20_000, "Pods", auditCluster},
	{"serve-ready", 200, "groups", serveUntilReady},
	{"serve-reviews", 50_000, "reviews", serveReviews},
}

// BenchmarkCommands runs each workload at its size and at a tenth of it. A time
// ratio of 10 is linear, and a memory ratio of 1 is flat.
func BenchmarkCommands(b *testing.B) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "\n\tsize\twall s\tat a tenth\tratio\tCPU s\tat a tenth\tratio\tpeak MiB\tat a tenth\tratio\t")
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			jobs := []job{w.prepare(b, w.size)}
			if w.size >= 10 {
				jobs = append(jobs, w.prepare(b, w.size/10))
			}
			least := leastUsage(jobs...)
			b.ReportMetric(float64(least[0].wall), "ns/op")
			columns := func(digits int, figure func(usage) float64) string {
				whole := figure(least[0])
				if len(least) == 1 {
					return fmt.Sprintf("%.*f\t\t\t", digits, whole)
				}
				tenth := figure(least[1])
				return fmt.Sprintf("%.*f\t%.*f\t%.1f\t", digits, whole, digits, tenth, whole/tenth)
			}
			fmt.Fprintf(table, "%s\t%d %s\t%s%s%s\n", w.name, w.size, w.unit,
				columns(2, func(u usage) float64 { return u.wall.Seconds() }),
				columns(2, func(u usage) float64 { return u.cpu.Seconds() }),
				columns(0, func(u usage) float64 { return u.peakMiB }))
		})
	}
	harness.Must(b, table.Flush())
}

// tenants lays policies out as ten for the workloads of each namespace.
var tenants = testpolicies.Options{Rules: testpolicies.Workloads, PerNamespace: 10}

const podsPerNamespace = 50

func safeguardsFile(b *testing.B) string { return harness.File(b, "safeguards.yaml", safeguards) }

func policiesFile(b *testing.B, n int, layout testpolicies.Options) string {
	return harness.File(b, "policies.yaml", testpolicies.Typical(n, layout))
}

func podsFile(b *testing.B, n int) string {
	return harness.File(b, "pods.yaml", testmanifests.Pods(n, podsPerNamespace))
}

// publicManifests is a folder that nothing was tuned on.
func publicManifests(b *testing.B) string { return needEnv(b, "ADMITC_MANIFESTS") }

func needEnv(b *testing.B, name string) string {
	value := os.Getenv(name)
	if value == "" {
		fmt.Printf("%s is skipped, as %s is not set\n", b.Name(), name) // the log of a skip needs -v
		b.SkipNow()
	}
	return value
}

// checkOne is a cold start, for a Deployment that is denied.
func checkOne(b *testing.B, policy string) job {
	return admitcJob(b, 1, "check", "-p", policy, harness.File(b, "web.yaml", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: team-0},
  spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}`))
}

func checkOneByBundle(b *testing.B, n int) job {
	dir := b.TempDir()
	harness.Admitc(b, "compile", "-o", dir, policiesFile(b, n, tenants)).Want(b, 0)
	return checkOne(b, dir)
}

func compileAs(layout testpolicies.Options) func(*testing.B, int) job {
	return func(b *testing.B, n int) job { return admitcJob(b, 0, "compile", policiesFile(b, n, layout)) }
}

func checkPods(b *testing.B, n int) job {
	return admitcJob(b, 1, "check", "--format=json", "-p", safeguardsFile(b), podsFile(b, n))
}

// checkPublic takes the files as they are. Some always cannot be judged, such as
// Helm's templates, and one more makes sure of the exit status.
func checkPublic(b *testing.B, copies int) job {
	public, dir := os.DirFS(publicManifests(b)), filepath.Dir(harness.File(b, "broken.yaml", "{"))
	for i := range copies {
		harness.Must(b, os.CopyFS(filepath.Join(dir, fmt.Sprint(i)), public))
	}
	return admitcJob(b, 2, "check", "--format=json", "-p", safeguardsFile(b), dir)
}

// checkTenants has both policies and Pods grow with the namespaces.
func checkTenants(b *testing.B, namespaces int) job {
	return admitcJob(b, 1, "check", "--format=json", "-p", policiesFile(b, namespaces*tenants.PerNamespace, tenants), podsFile(b, namespaces*podsPerNamespace))
}

// testCases has all cases share one policy, of safeguards and a hundred more.
func testCases(b *testing.B, n int) job {
	head := fmt.Sprintf("policy: [%q, %q]", safeguardsFile(b), policiesFile(b, 100, tenants))
	return testFiles(b, n, head, "{name: case ID, namespace: team-1, container: {image: 'app-ID:latest'}, verdict: deny}")
}

// testSettings has each case compile a policy of its own.
func testSettings(b *testing.B, n int) job {
	return testFiles(b, n, "template: allowed-images",
		"{name: case ID, settings: {allowedContainerImagesRegex: '^registry-ID/'}, container: {image: 'app:1'}, verdict: deny}")
}

// testFiles writes cases twenty to a file, each with its number in place of ID.
func testFiles(b *testing.B, n int, head, pattern string) job {
	const perFile = 20
	dir := b.TempDir()
	for first := 0; first < n; first += perFile {
		text := "apiVersion: admitc.dev/v1\nkind: Test\n" + head + "\ncases:\n"
		for i := range perFile {
			text += "  - " + strings.ReplaceAll(pattern, "ID", fmt.Sprint(first+i)) + "\n"
		}
		harness.Must(b, os.WriteFile(filepath.Join(dir, fmt.Sprint(first, "_test.yaml")), []byte(text), 0o600))
	}
	return admitcJob(b, 0, "test", dir)
}

// diffRules changes a setting of every twentieth policy.
func diffRules(b *testing.B, n int) job {
	before := testpolicies.Typical(n, tenants)
	after := strings.ReplaceAll(before, "[app]", "[app, team]")
	return admitcJob(b, 1, "diff", harness.File(b, "old.yaml", before), harness.File(b, "new.yaml", after))
}

func diffAgainst(b *testing.B, n int) job {
	before := harness.File(b, "old.yaml", strings.Replace(safeguards, "Restricted", "Baseline", 1))
	return admitcJob(b, 1, "diff", "--format=json", before, safeguardsFile(b), "--against", podsFile(b, n))
}
