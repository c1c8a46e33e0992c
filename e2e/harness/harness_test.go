package harness_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/admitc/admitc/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const pod = `
apiVersion: v1
kind: Pod
metadata: {name: web}
spec: {containers: [{name: web, image: web, securityContext: {privileged: true}}]}
`

func policy(t *testing.T, action, expression string) string {
	return harness.File(t, "policy.yaml", `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: example}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods, pods/status], operations: [CREATE, UPDATE]}]
  validations: [{expression: "`+expression+`", message: not so}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: example}
spec: {policyName: example, validationActions: [`+action+`]}
`)
}

func TestPoliciesAreInForceAtOnce(t *testing.T) {
	s := harness.Shared(t)
	web := harness.Object(t, pod)
	s.Apply(t, "-f", policy(t, "Deny", "false"))
	s.DryRun(t, web).Want(t, harness.Deny, "not so")
	s.Apply(t, "-f", policy(t, "Warn", "false"))
	s.DryRun(t, web).Want(t, harness.Warn, "not so")
	if cost := s.AdmissionCost(t, 2, func() { s.DryRun(t, web) }, harness.ValidatingPolicies); cost <= 0 {
		t.Errorf("the policy costs %s", cost)
	}
	s.Uninstall(t)
	s.DryRun(t, web).Want(t, harness.Allow)
}

func TestRequestsCarryUserAndSubresource(t *testing.T) {
	s := harness.Shared(t)
	web := s.Create(t, harness.Object(t, pod), harness.In(s.Namespace(t, nil))).Admitted(t)
	s.Apply(t, "-f", policy(t, "Deny", "request.userInfo.username != 'alice' || !has(request.subResource)"))
	alice := s.As(t, "alice")
	alice.Update(t, web, harness.Dry).Want(t, harness.Allow)
	alice.Patch(t, web, "status: {message: hi}", harness.Sub("status")).Want(t, harness.Deny)
	s.Patch(t, web, "status: {message: hi}", harness.Sub("status")).Want(t, harness.Allow)
	s.Create(t, harness.Object(t, pod), harness.In(web.GetNamespace())).Want(t, harness.Error, "already exists")
}

func TestControllersActAsThemselves(t *testing.T) {
	s := harness.Start(t, harness.Options{AuditLog: true})
	s.StartControllers(t)
	s.Apply(t, "-f", policy(t, "Warn", "object.spec.typo == 1"))
	if warnings := s.TypeWarnings(t); len(warnings) != 1 || !strings.Contains(warnings[0], "typo") {
		t.Errorf("type warnings: %q", warnings)
	}
	s.Kubectl(t, "create", "deployment", "web", "--image=web").Want(t, 0)
	harness.Eventually(t, func() error {
		if pods, err := s.Typed.CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{}); err != nil || len(pods.Items) == 0 {
			return errors.Join(err, errors.New("no Pod yet"))
		}
		return nil
	})
	if !slices.ContainsFunc(s.AuditEvents(t), func(e auditv1.Event) bool {
		return e.Verb == "create" && e.User.Username == "system:serviceaccount:kube-system:replicaset-controller"
	}) {
		t.Error("the log has no request from the ReplicaSet controller")
	}
}
