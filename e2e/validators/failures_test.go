package validators

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/testkit/testpods"
)

// Fusion must not hide why users' CEL failed, nor let that silence other rules.
func TestAFailureStaysWithItsRule(t *testing.T) {
	s := harness.Shared(t)
	s.EnsureNamespaces(t, "fused", "monitored")
	s.Install(t, harness.Repo("internal", "plan", "testdata", "failures.yaml"))
	pod := testpods.Compliant(1)
	pod.Spec.HostPID, pod.Spec.Containers[0].SecurityContext = true, &corev1.SecurityContext{Privileged: new(true)}
	s.DryRun(t, pod, harness.In("fused")).Want(t, harness.Deny, "no such key: tier")
	s.DryRun(t, pod, harness.In("monitored")).Want(t, harness.Warn, "[host]")
}
