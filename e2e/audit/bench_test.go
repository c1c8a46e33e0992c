//go:build linux

package audit_test

import (
	"flag"
	"fmt"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/admitc/admitc/e2e/harness"
)

var podCount = flag.Int("pods", 20000, "the Pods that BenchmarkAudit stores")

// BenchmarkAudit sets an audit at Enforce against kubectl get -o json, at a
// tenth of the Pods and at all of them. One Pod in five breaks a rule. Bare Pods
// are a row each, and owned ones come ten to a Deployment.
func BenchmarkAudit(b *testing.B) {
	for _, shape := range []string{"bare", "owned"} {
		b.Run(shape, func(b *testing.B) {
			s := harness.Start(b, harness.Options{})
			policy := safeguards(b, "Enforce", "")
			stored := 0
			for _, n := range []int{*podCount / 10, *podCount} {
				store(b, s, shape == "owned", stored, n)
				stored = n
				b.Run(fmt.Sprint(n), func(b *testing.B) {
					var audit, kubectl usage
					for b.Loop() {
						kubectl.add(b, s.KubectlCommand("get", "pods", "-A", "-o", "json"), 0)
						audit.add(b, harness.Command(b, "audit", "--kubeconfig", s.Kubeconfig, "-p", policy, "--format=json"), 1)
					}
					b.ReportMetric(float64(audit.wall)/float64(b.N), "ns/op")
					b.ReportMetric(float64(audit.wall.Microseconds())/float64(b.N*n), "µs/pod")
					b.ReportMetric(float64(audit.wall)/float64(kubectl.wall), "×kubectl")
					b.ReportMetric(float64(audit.cpu)/float64(kubectl.cpu), "×kubectl-cpu")
					b.ReportMetric(float64(audit.peakKiB)/1024, "peak-MiB")
				})
			}
		})
	}
}

type usage struct {
	wall, cpu time.Duration
	peakKiB   int64
}

func (u *usage) add(b *testing.B, cmd *exec.Cmd, status int) {
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		b.Fatalf("%s: %v", cmd, err)
	}
	u.wall += time.Since(start)
	u.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	u.peakKiB = max(u.peakKiB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
}

func store(b *testing.B, s *harness.Server, owned bool, from, to int) {
	var namespaces []string
	for range 8 {
		namespaces = append(namespaces, s.Namespace(b, nil))
	}
	var writers sync.WaitGroup
	for first, ns := range namespaces {
		writers.Go(func() {
			for i := from/10 + first; i < to/10; i += len(namespaces) {
				name := fmt.Sprint("app-", i)
				flaws := []flaw{withEnvironment}
				if i%5 == 0 {
					flaws = append(flaws, latest)
				}
				var owners []metav1.OwnerReference
				if owned {
					d := deployment(ns, name, 10, flaws...)
					d.OwnerReferences = controlledBy(s.Create(b, d).Admitted(b))
					owners = controlledBy(s.Create(b, &appsv1.ReplicaSet{ObjectMeta: d.ObjectMeta, Spec: appsv1.ReplicaSetSpec{
						Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Template: d.Spec.Template,
					}}).Admitted(b))
				}
				for replica := range 10 {
					p := pod(ns, name, flaws...)
					p.Name, p.OwnerReferences = fmt.Sprint(name, "-", replica), owners
					s.Create(b, p).Admitted(b)
				}
			}
		})
	}
	writers.Wait()
}

func withEnvironment(spec *corev1.PodSpec) {
	spec.Containers[0].Env = []corev1.EnvVar{{Name: "LOG_LEVEL", Value: "info"}, {Name: "WORKERS", Value: "4"}}
}
