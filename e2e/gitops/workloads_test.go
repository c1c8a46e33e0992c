package gitops_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/admitc/admitc/e2e/harness"
)

func deployment(name, container string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {replicas: 2, selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, %s}]}}}}`, name, container)
}

func awaitPods(t *testing.T, s *harness.Server, namespace string, n int) {
	harness.Eventually(t, func() error {
		pods, err := s.Typed.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{})
		if err == nil && len(pods.Items) != n {
			err = fmt.Errorf("%d Pods, want %d", len(pods.Items), n)
		}
		return err
	})
}

func TestExcusedWorkloadsRunAndLiveDiffSeesWhatStrandsThem(t *testing.T) {
	s := harness.Shared(t)
	s.StartControllers(t)
	namespace := s.Namespace(t, nil)
	rules := safeguards("Enforce", "pss-privileged", "pss-host-ports")
	exception := "\n---\n{apiVersion: admitc.dev/v1, kind: Exception, metadata: {name: %s}, spec: {rules: [%s], namespace: %s, %s, reason: test}}"
	byLabel := fmt.Sprintf(exception, "agent", "pss-privileged", namespace, "selector: {matchLabels: {app: agent}}")
	byImage := fmt.Sprintf(exception, "proxy", "pss-host-ports", namespace, "images: ['example.com/app:*']")
	for i := range 20 { // so many that they are found by label and image
		rules += fmt.Sprintf(exception, fmt.Sprint("x", i), "pss-privileged", namespace, fmt.Sprintf("images: [example.com/tool-%d]", i))
	}
	installed := s.Install(t, harness.File(t, "policy.yaml", rules+byLabel+byImage))
	if warnings := s.TypeWarnings(t); warnings != nil {
		t.Errorf("type checking: %s", warnings)
	}
	for name, container := range map[string]string{"agent": privileged, "proxy": hostPort} {
		s.Create(t, harness.Object(t, deployment(name, container)), harness.In(namespace)).Want(t, harness.Allow)
	}
	s.DryRun(t, harness.Object(t, deployment("other", privileged)), harness.In(namespace)).Want(t, harness.Deny, "pss-privileged")
	awaitPods(t, s, namespace, 4)

	// The change takes one exception away. This user can only read.
	s.Kubectl(t, "create", "clusterrolebinding", "reviewer", "--clusterrole=view", "--user=reviewer").Want(t, 0)
	args := append([]string{"diff", installed, harness.File(t, "policy.yaml", rules+byImage), "--live", "-n", namespace,
		"--kubeconfig", s.KubeconfigFor(t, "reviewer")}, s.CompileFlags()...)
	if out := harness.Admitc(t, args...).Want(t, 2).Stdout; !strings.Contains(out, "Not read") { // no controller fills that role here
		t.Errorf("the gaps are not listed:\n%s", out)
	}
	out := harness.Admitc(t, append(args, "--kubeconfig", s.Kubeconfig)...).Want(t, 1).Stdout
	for _, want := range []string{
		"Become denied\n  Deployment " + namespace + "/agent ", "Could no longer replace a Pod\n  Deployment " + namespace + "/agent ",
		"by prod/pss-privileged", "Of 2 objects, 1 newly denied, 0 newly admitted",
	} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
}

// A controller that compares by a server-side dry run, as Flux does, must see no drift.
func TestMutatorsDoNotFightServerSideApply(t *testing.T) {
	s := harness.Shared(t)
	s.NeedMutation(t)
	namespace := s.Namespace(t, nil)
	kubectl := func(verb, name string) harness.Output {
		file := harness.File(t, "app.yaml", "---\n"+deployment(name, "image: 'example.com/app:1', resources: {requests: {cpu: 10m}}"))
		return s.Kubectl(t, verb, "--server-side", "--force-conflicts", "-n", namespace, "-f", file)
	}
	kubectl("apply", "old").Want(t, 0)
	source := harness.File(t, "policy.yaml", safeguards("Enforce", "resource-requests", "anti-affinity"))
	nothing := harness.File(t, "empty.yaml", "")
	out := harness.Admitc(t, append([]string{"diff", nothing, source, "--live", "-n", namespace, "--kubeconfig", s.Kubeconfig}, s.CompileFlags()...)...).Want(t, 1).Stdout
	if !strings.Contains(out, "Mutated differently\n  Deployment "+namespace+"/old ") || !strings.Contains(out, "at spec.template.spec.affinity") {
		t.Errorf("the diff does not show the mutation:\n%s", out)
	}
	s.Install(t, source)
	kubectl("apply", "new").Want(t, 0)
	for name, want := range map[string]string{"old": "1 10m", "new": "1 100m"} {
		kubectl("diff", name).Want(t, 0)
		kubectl("apply", name).Want(t, 0)
		got := s.Kubectl(t, "get", "deployment", name, "-n", namespace, "-o", "jsonpath={.metadata.generation} {..requests.cpu}").Want(t, 0).Stdout
		if got != want {
			t.Errorf("%s has the generation and request %q, want %q", name, got, want)
		}
	}
}
