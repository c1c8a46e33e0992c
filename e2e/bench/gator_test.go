package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/kube"
	"github.com/admitc/admitc/internal/manifest"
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
	files, err := manifest.Open(nil, publicManifests(b))
	harness.Must(b, err)
	defer files.Close()
	var templates []corev1.PodTemplateSpec
	for o := range files.Objects() {
		if o.Skipped || o.Problem != "" {
			continue
		}
		if template := podTemplate(o); template != nil {
			templates = append(templates, *template)
		}
	}
	if len(templates) == 0 {
		b.Fatal("the public manifests have no Pods")
	}
	b.ReportMetric(float64(len(templates)), "distinct-pods")
	var text strings.Builder
	for i := range n {
		template := templates[i%len(templates)]
		pod, err := yaml.Marshal(corev1.Pod{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", i), Namespace: "shop", Labels: template.Labels, Annotations: template.Annotations},
			Spec:       template.Spec,
		})
		harness.Must(b, err)
		fmt.Fprintf(&text, "---\n%s", pod)
	}
	return harness.File(b, "pods.yaml", text.String())
}

// podTemplate is nil unless the object is a valid Pod or workload.
func podTemplate(o manifest.Object) (template *corev1.PodTemplateSpec) {
	fields := o.Unstructured().Object
	resource := kube.ResourceOf(o.Kind).GroupResource()
	workload, ok := kube.WorkloadOf(resource)
	if !ok {
		return nil
	}
	for _, step := range workload.Template {
		fields, _ = fields[step].(map[string]any)
	}
	text, err := yaml.Marshal(fields)
	if err != nil || yaml.Unmarshal(text, &template) != nil {
		return nil
	}
	return template
}
