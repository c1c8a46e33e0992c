package safeguards

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/testkit/testpods"
)

// settled waits until a namespace has just this many ReplicaSets, and Pods that are not among gone.
func settled(t *testing.T, s *harness.Server, namespace string, replicaSets, pods int, gone ...corev1.Pod) (found []corev1.Pod) {
	t.Helper()
	harness.Eventually(t, func() error {
		deployments, err := s.Typed.AppsV1().Deployments(namespace).List(t.Context(), metav1.ListOptions{})
		harness.Must(t, err)
		sets, err := s.Typed.AppsV1().ReplicaSets(namespace).List(t.Context(), metav1.ListOptions{})
		harness.Must(t, err)
		list, err := s.Typed.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{})
		harness.Must(t, err)
		found = slices.DeleteFunc(list.Items, func(p corev1.Pod) bool {
			return slices.ContainsFunc(gone, func(g corev1.Pod) bool { return g.UID == p.UID })
		})
		if d := deployments.Items[0]; d.Status.ObservedGeneration != d.Generation || int(d.Status.UpdatedReplicas) != pods ||
			len(sets.Items) != replicaSets || len(found) != pods {
			return fmt.Errorf("%d ReplicaSets and %d Pods, want %d and %d: %+v", len(sets.Items), len(found), replicaSets, pods, d.Status)
		}
		return nil
	})
	return found
}

func manifest(t *testing.T, object any) string {
	text, err := json.Marshal(object)
	harness.Must(t, err)
	return harness.File(t, "app.json", string(text))
}

func TestAMutatedDeploymentHasOneReplicaSet(t *testing.T) {
	s := harness.Shared(t)
	s.NeedMutation(t)
	s.StartControllers(t)
	s.Install(t, strictest(t))
	namespace := s.Namespace(t, nil)
	pod := testpods.Compliant(2)
	pod.Spec.TopologySpreadConstraints, pod.Spec.Containers[0].Resources = nil, corev1.ResourceRequirements{}
	pod.Spec.Containers[1].Resources = corev1.ResourceRequirements{Requests: testpods.Amounts("10m", "10Mi")}
	file := manifest(t, testpods.As("Deployment", pod))
	for _, verb := range []string{"apply", "apply", "replace", "apply --server-side --force-conflicts"} {
		s.Kubectl(t, append(strings.Fields(verb), "-n", namespace, "-f", file)...).Want(t, 0)
		spec := settled(t, s, namespace, 1, 2)[0].Spec
		if got := spec.Containers[0].Resources.Limits.Memory().String() + " " + spec.Containers[1].Resources.Requests.Cpu().String(); got != "2Gi 100m" ||
			len(spec.TopologySpreadConstraints) != 1 {
			t.Errorf("after %s, a Pod has %s and %d spread constraints", verb, got, len(spec.TopologySpreadConstraints))
		}
	}
}

func TestAnOldDeploymentKeepsRunning(t *testing.T) {
	s := harness.Shared(t)
	s.StartControllers(t)
	namespace := s.Namespace(t, nil)
	pod := testpods.Compliant(1)
	c := &pod.Spec.Containers[0]
	c.Image, c.Resources, c.LivenessProbe, c.ReadinessProbe, pod.Spec.TopologySpreadConstraints = "nginx", corev1.ResourceRequirements{}, nil, nil, nil
	deployment := testpods.As("Deployment", pod).(*appsv1.Deployment)
	deployment.Namespace, deployment.Finalizers = namespace, []string{"example.com/keep"}
	file := manifest(t, deployment)
	s.Kubectl(t, "apply", "-f", file).Want(t, 0)
	before := settled(t, s, namespace, 1, 2)
	s.Install(t, strictest(t))

	s.Kubectl(t, "delete", "pods", "--all", "-n", namespace).Want(t, 0)
	settled(t, s, namespace, 1, 2, before...)
	s.Kubectl(t, "apply", "-f", file).Want(t, 0)
	s.Kubectl(t, "replace", "-f", file).Want(t, 0)
	s.Kubectl(t, "scale", "-f", file, "--replicas", "4").Want(t, 0)
	settled(t, s, namespace, 1, 4)
	s.Patch(t, deployment, "{metadata: {finalizers: null, labels: {team: web}}, spec: {replicas: 3}}").Want(t, harness.Allow)
	pods := settled(t, s, namespace, 1, 3)
	s.Patch(t, &pods[0], "metadata: {labels: {debug: 'true'}}").Want(t, harness.Allow)
	s.Patch(t, deployment, "spec: {template: {metadata: {annotations: {restartedAt: now}}}}").Want(t, harness.Deny, "[probes]")
}

// Admission cannot see a template through /scale, so there it must stay out of the way.
func TestScalingPastOneReplicaIsLeftToAudit(t *testing.T) {
	s := harness.Shared(t)
	pod := testpods.Compliant(1)
	pod.Namespace, pod.Spec.TopologySpreadConstraints = s.Namespace(t, nil), nil
	deployment := testpods.As("Deployment", pod).(*appsv1.Deployment)
	deployment.Spec.Replicas = new(int32(1))
	s.Create(t, deployment).Admitted(t)
	source := strictest(t)
	s.Install(t, source)
	s.Patch(t, deployment, "spec: {replicas: 5}", harness.Sub("scale")).Want(t, harness.Allow)
	report := harness.Admitc(t, "audit", "-p", source, "--kubeconfig", s.Kubeconfig, "-n", pod.Namespace, "--format", "json")
	if !strings.Contains(report.Stdout, `"rule":"anti-affinity"`) {
		t.Errorf("audit does not report it: %s%s", report.Stdout, report.Stderr)
	}
}
