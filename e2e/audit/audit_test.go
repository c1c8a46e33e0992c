package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/admitc/admitc/e2e/harness"
)

const exception = `---
apiVersion: admitc.dev/v1
kind: Exception
metadata: {name: collector}
spec: {rules: [no-latest-tag], namespace: logging, reason: No tags., expires: "2099-06-30"}
`

func TestTwoClustersAreCountedExactlyAndOnlyRead(t *testing.T) {
	east, west := harness.Start(t, harness.Options{AuditLog: true}), harness.Start(t, harness.Options{AuditLog: true})
	service := func(name string) *corev1.Service {
		return &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
			Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": "good"}, Ports: []corev1.ServicePort{{Port: 80}}},
		}
	}
	const user = "system:serviceaccount:admitc-audit:admitc-audit"
	contexts := map[string]*rest.Config{}
	for name, seed := range map[string]struct {
		server  *harness.Server
		objects []runtime.Object
	}{
		"east": {east, []runtime.Object{
			deployment("shop", "good", 2), deployment("shop", "legacy", 20, latest), deployment("shop", "agent", 1, privileged),
			deployment("shop", "frugal", 1, noRequests), pod("shop", "solo", latest, noProbes),
			deployment("logging", "collector", 1, latest), pod("kube-system", "excluded", privileged),
		}},
		"west": {west, []runtime.Object{
			service("one"), service("two"), pod("shop", "fine"),
			&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "old"}, Provisioner: "kubernetes.io/azure-disk"},
		}},
	} {
		s := seed.server
		s.EnsureNamespaces(t, "shop", "logging")
		for _, object := range seed.objects {
			s.Create(t, object).Admitted(t)
		}
		s.Kubectl(t, "apply", "-f", harness.Repo("deploy", "audit")).Want(t, 0)
		s.AwaitAccess(t, user, authorizationv1.ResourceAttributes{Verb: "list", Resource: "pods"})
		var err error
		contexts[name], err = clientcmd.BuildConfigFromFlags("", s.KubeconfigFor(t, user))
		harness.Must(t, err)
	}
	east.StartControllers(t)
	awaitPods(t, east, "shop", 25)
	awaitPods(t, east, "logging", 1)
	for _, s := range []*harness.Server{east, west} { // which is made some time after the start
		harness.Eventually(t, func() error {
			_, err := s.Typed.CoreV1().Services("default").Get(t.Context(), "kubernetes", metav1.GetOptions{})
			return err
		})
	}

	args := []string{"--kubeconfig", kubeconfig(t, contexts), "--context=east", "--context=west", "--chunk-size=7"}
	r := auditJSON(t, 1, append(args, "-p", safeguards(t, "Enforce", exception))...)
	common := []string{"CronJob admitc-audit allow", "Service kubernetes allow"}
	r.want(t, "east", append(common,
		"Deployment good allow Pod=2 ReplicaSet=1",
		"Deployment legacy deny no-latest-tag Pod=20 ReplicaSet=1",
		"Deployment agent deny pss-privileged next:deny Pod=1 ReplicaSet=1",
		"Deployment frugal allow mutated Pod=1 ReplicaSet=1",
		"Deployment collector allow excused:no-latest-tag Pod=1 ReplicaSet=1",
		"Pod solo deny no-latest-tag probes")...)
	r.want(t, "west", append(common,
		"Service one deny unique-service-selectors", "Service two deny unique-service-selectors",
		"Pod fine allow", "StorageClass old deny csi-storage-class")...)
	if !strings.Contains(fmt.Sprint(r.NotAudited), "node-edits") {
		t.Errorf("not audited: %v", r.NotAudited)
	}

	r = auditJSON(t, 0, append(args, "-p", safeguards(t, "Warn", ""), "-n", "shop", "-l", "app in (agent,frugal,fine)")...)
	r.want(t, "east", "Deployment agent warn pss-privileged next:warn Pod=1 ReplicaSet=1", "Deployment frugal warn resource-requests Pod=1 ReplicaSet=1")
	r.want(t, "west", "Pod fine allow")

	for _, s := range []*harness.Server{east, west} {
		lists := 0
		for _, event := range s.AuditEvents(t) {
			if event.User.Username == user && event.Verb == "list" {
				lists++
			} else if event.User.Username == user && event.Verb != "get" {
				t.Errorf("the audit sent %s %s", event.Verb, event.RequestURI)
			}
		}
		if lists == 0 {
			t.Error("the server's log has no list by the audit")
		}
	}
}

func TestFindingsRollUp(t *testing.T) {
	s := harness.Shared(t)
	ns := s.Namespace(t, nil)
	replicaSet := func(name string, replicas int32, owners []metav1.OwnerReference, flaws ...flaw) []metav1.OwnerReference {
		d := deployment(ns, name, replicas, flaws...)
		d.OwnerReferences = owners
		return controlledBy(s.Create(t, &appsv1.ReplicaSet{
			ObjectMeta: d.ObjectMeta, Spec: appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: d.Spec.Selector, Template: d.Spec.Template},
		}).Admitted(t))
	}
	ownedPod := func(name string, owners []metav1.OwnerReference, flaws ...flaw) {
		p := pod(ns, name, flaws...)
		p.OwnerReferences = owners
		s.Create(t, p).Admitted(t)
	}
	owner := func(apiVersion, kind, name string) []metav1.OwnerReference {
		return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, UID: types.UID(name), Controller: new(true)}}
	}
	sidecar := func(spec *corev1.PodSpec) {
		spec.InitContainers = pod(ns, "", privileged).Spec.Containers
		spec.InitContainers[0].Name, spec.InitContainers[0].LivenessProbe, spec.InitContainers[0].ReadinessProbe = "mesh", nil, nil
	}

	mended := controlledBy(s.Create(t, deployment(ns, "mended", 1)).Admitted(t))
	replicaSet("mended-old", 0, mended, latest)
	ownedPod("mended-a", replicaSet("mended-new", 1, mended))

	meshed := replicaSet("meshed-1", 2, controlledBy(s.Create(t, deployment(ns, "meshed", 2)).Admitted(t)))
	ownedPod("meshed-b", meshed, sidecar)
	ownedPod("meshed-a", meshed, sidecar)

	ownedPod("db-0", owner("example.com/v1", "Database", "db"), latest)
	ownedPod("db-1", owner("example.com/v1", "Database", "db"), latest)
	ownedPod("orphan", owner("apps/v1", "ReplicaSet", "gone"), latest)

	args := []string{"--kubeconfig", s.Kubeconfig, "-n", ns, "-p", safeguards(t, "Enforce", "")}
	auditJSON(t, 1, args...).want(t, "",
		"Deployment mended allow Pod=1 ReplicaSet=2",
		"Deployment meshed deny pss-privileged@Pod/meshed-a next:deny Pod=2 ReplicaSet=1",
		"Database db deny no-latest-tag@Pod/db-0 next:deny Pod=2",
		"Pod orphan deny no-latest-tag")
	// The owner is found although it lacks the label.
	auditJSON(t, 1, append(args, "-l", "app=meshed-b")...).want(t, "", "Deployment meshed deny pss-privileged@Pod/meshed-b next:deny Pod=1")
}

func TestScalingPastAntiAffinityIsReported(t *testing.T) {
	s := harness.Shared(t)
	ns := s.Namespace(t, nil)
	policy := safeguards(t, "Enforce", "  rules: {anti-affinity: {mutate: false}}\n")
	s.Install(t, policy)
	web := s.Create(t, deployment(ns, "web", 1, func(spec *corev1.PodSpec) { spec.TopologySpreadConstraints = nil })).Admitted(t)
	s.Patch(t, web, "spec: {replicas: 5}", harness.Sub("scale")).Want(t, harness.Allow)
	auditJSON(t, 1, "--kubeconfig", s.Kubeconfig, "-n", ns).want(t, "", "Deployment web deny anti-affinity")
}

func TestInstalledBundleIsComparedWithTheSources(t *testing.T) {
	s := harness.Shared(t)
	ns := s.Namespace(t, nil)
	s.Create(t, pod(ns, "web", latest)).Admitted(t)
	args := []string{"--kubeconfig", s.Kubeconfig, "-n", ns}
	notices := func(status int, want string, more ...string) {
		t.Helper()
		got := auditJSON(t, status, slices.Concat(args, more)...).Notices
		if (len(got) == 0) != (want == "") || !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("notices %v, want %q", got, want)
		}
	}
	if gaps := auditJSON(t, 2, args...).Gaps; !strings.Contains(fmt.Sprint(gaps), "no admission policy is installed") {
		t.Errorf("gaps without any policy: %v", gaps)
	}
	policy := safeguards(t, "Warn", exception)
	same := append(s.CompileFlags(), "-p", policy)
	notices(0, "not installed", same...)
	s.Install(t, policy)
	auditJSON(t, 0, args...).want(t, "", "Pod web warn no-latest-tag")
	notices(0, "", same...)
	notices(0, "prod/probes", append(s.CompileFlags(), "-p", safeguards(t, "Warn", "  rules: {probes: {level: Disabled}}\n"+exception))...)
	notices(0, "collector expired on 2099-06-30 and is still installed", "--now=2099-07-01")

	bindings, err := s.Typed.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings().List(t.Context(), metav1.ListOptions{})
	harness.Must(t, err)
	s.Delete(t, &bindings.Items[0]).Admitted(t)
	notices(0, bindings.Items[0].Name, same...)
}

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgetry.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgetry}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// handWritten is a policy and its binding. The rule is a group, a version and a resource.
func handWritten(name, rule, spec, binding string) string {
	r := strings.Split(rule, "/")
	return fmt.Sprintf(`---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %s}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [%q], apiVersions: [%q], resources: [%q], operations: [CREATE]}]}
  %s
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny], %[6]s}
`, name, r[0], r[1], r[2], spec, binding)
}

func TestHandWrittenPoliciesOnCustomResources(t *testing.T) {
	s := harness.Shared(t)
	ns, other := s.Namespace(t, map[string]string{"tier": "prod"}), s.Namespace(t, nil)
	s.Create(t, harness.Object(t, widgets)).Admitted(t)
	for name, size := range map[string]int{"small": 1, "large": 9, "negative": -1} {
		widget := harness.Object(t, fmt.Sprintf("{apiVersion: example.com/v1, kind: Widget, metadata: {name: %s}, size: %d}", name, size))
		s.Create(t, widget, harness.In(ns)).Admitted(t)
	}
	s.Create(t, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: other, Name: "limits"}, Data: map[string]string{"max": "5"}}).Admitted(t)
	s.Apply(t, "-f", harness.File(t, "policies.yaml",
		handWritten("max-size", "example.com/v1/widgetry",
			"paramKind: {apiVersion: v1, kind: ConfigMap}\n  validations: [{expression: 'object.size <= int(params.data.max)'}]",
			"paramRef: {name: limits, namespace: "+other+", parameterNotFoundAction: Deny}, matchResources: {namespaceSelector: {matchLabels: {tier: prod}}}")+
			handWritten("min-size", "example.com/v2/widgetry", "validations: [{expression: 'object.size > 0'}]", "")+
			handWritten("admins-only", "example.com/v1/widgetry", `validations: [{expression: "request.userInfo.username == 'admin'"}]`, "")))
	r := auditJSON(t, 1, "--kubeconfig", s.Kubeconfig, "-n", ns)
	r.want(t, "", "Widget small allow", "Widget large deny max-size", "Widget negative deny min-size")
	if len(r.NotAudited) != 1 || r.NotAudited[0].Rule != "admins-only" {
		t.Errorf("not audited: %v", r.NotAudited)
	}
}
