package bench

import (
	"fmt"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/testkit/testpods"
)

// auditCluster stores the Pods on a server of their own, ten to an app. Every
// other app has a Deployment, the rest are bare Pods, and one in five breaks a rule.
func auditCluster(b *testing.B, pods int) job {
	const writers, replicas = 8, 10
	needEnv(b, "KUBEBUILDER_ASSETS")
	s := harness.Start(b, harness.Options{})
	var writing sync.WaitGroup
	for first := range writers {
		in := harness.In(s.Namespace(b, nil))
		writing.Go(func() {
			for app := first; app < pods/replicas; app += writers {
				pod := testpods.Compliant(1)
				pod.Name = fmt.Sprint("app-", app)
				if app%5 == 0 {
					pod.Spec.Containers[0].Image = "registry.example.com/shop/web:latest"
				}
				if app%2 == 0 {
					for _, kind := range []string{"Deployment", "ReplicaSet"} {
						workload := harness.Unstructured(b, testpods.As(kind, pod))
						workload.SetOwnerReferences(pod.OwnerReferences)
						owner := s.Create(b, workload, in).Admitted(b)
						pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())}
					}
				}
				for replica := range replicas {
					pod.Name = fmt.Sprint("app-", app, "-", replica)
					s.Create(b, pod, in).Admitted(b)
				}
			}
		})
	}
	writing.Wait()
	audit := admitcJob(b, 1, "audit", "--format=json", "--kubeconfig", s.Kubeconfig, "-p", safeguardsFile(b))
	return func() usage {
		listing, auditing := runToEnd(b, s.KubectlCommand("get", "pods", "-A", "-o", "json"), 0), audit()
		b.ReportMetric(float64(auditing.wall)/float64(listing.wall), fmt.Sprint("audit/kubectl-get:", pods))
		return auditing
	}
}
