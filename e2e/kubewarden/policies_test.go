// Package kubewarden runs Kubewarden's sources on a real server. The cases of
// testdata/kubewarden are replayed with the templates' fixtures.
package kubewarden

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/admitc/admitc/e2e/harness"
	"github.com/admitc/admitc/internal/testkit/testpods"
	"github.com/admitc/admitc/internal/testkit/testpolicies"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestTheCommittedExample(t *testing.T) {
	s := harness.Shared(t)
	if s.MutatingAPI() == "v1" {
		s.Apply(t, "-k", harness.Repo("out", "kubewarden"))
	} else {
		s.Install(t, harness.Repo("examples", "kubewarden"))
	}
	in := harness.In(s.Namespace(t, nil))
	s.DryRun(t, testpods.Compliant(2), in).Want(t, harness.Allow)
	pod := testpods.Compliant(2)
	pod.Spec.Containers[1].SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	s.DryRun(t, pod, in).Want(t, harness.Deny, "A privileged Pod needs approval", "spec.policies.unprivileged: ", "spec.policies.approved: ")
	pod.Annotations["example.com/approved-by"] = "ops"
	s.DryRun(t, pod, in).Want(t, harness.Allow)
}

func TestTypicalPoliciesAtTheCeilings(t *testing.T) {
	s := harness.Start(t, harness.Options{})
	s.Install(t, harness.File(t, "policies.yaml", testpolicies.Typical(20, testpolicies.Options{Rules: testpolicies.Workloads})))
	in := harness.In(s.Namespace(t, nil))
	for _, kind := range []string{"Pod", "CronJob"} {
		send := func(pod *corev1.Pod) harness.Reply {
			object := harness.Unstructured(t, testpods.As(kind, pod))
			object.SetLabels(pod.Labels)
			return s.DryRun(t, object, in)
		}
		send(testpods.AtCeilings()).Want(t, harness.Allow)
		pod := testpods.AtCeilings()
		pod.Spec.Containers[len(pod.Spec.Containers)-1].Image = "example.org/other:1"
		send(pod).Want(t, harness.Deny, "registries not allowed: example.org")
	}
	s.StartControllers(t)
	if warnings := s.TypeWarnings(t); warnings != nil {
		t.Error(strings.Join(warnings, "\n"))
	}
}

func TestKubectlAppliesManyPolicies(t *testing.T) {
	s := harness.Shared(t)
	dir := s.Compile(t, harness.File(t, "policies.yaml", testpolicies.Typical(300, testpolicies.Options{Rules: testpolicies.Pods})))
	s.Kubectl(t, "apply", "--dry-run=server", "-k", dir).Want(t, 0)
}

const celPolicy = `---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata: {name: %s}
spec:
  module: ghcr.io/kubewarden/policies/cel-policy:v1.6.3
  mutating: false
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
  matchConditions: [{name: %s, expression: "object.metadata.name == '%s'"}]
  settings: %s
`

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault}}
}

func TestReasonsAndMissingParams(t *testing.T) {
	s := harness.Shared(t)
	codes := map[string]int32{
		"Invalid": http.StatusUnprocessableEntity, "Forbidden": http.StatusForbidden,
		"Unauthorized": http.StatusForbidden, "RequestEntityTooLarge": http.StatusRequestEntityTooLarge,
	}
	source := strings.Replace(fmt.Sprintf(celPolicy, "params", "mine", "params", `{validations: [{expression: has(params.data)}],
    paramKind: {apiVersion: v1, kind: Secret}, paramRef: {name: absent, parameterNotFoundAction: Deny}}`), "configmaps", "serviceaccounts", 1)
	for reason := range codes {
		name := strings.ToLower(reason)
		source += fmt.Sprintf(celPolicy, name, "mine", name, "{validations: [{expression: has(object.data), message: no data, reason: "+reason+"}]}")
	}
	s.Install(t, harness.File(t, "policies.yaml", source))
	for reason, code := range codes {
		if reply := s.DryRun(t, configMap(strings.ToLower(reason))).Want(t, harness.Deny, "no data"); reply.Status.Code != code {
			t.Errorf("%s: the code is %d, want %d", reason, reply.Status.Code, code)
		}
	}
	harness.Eventually(t, func() error { // the server first has to list the params
		if text := s.DryRun(t, &corev1.ServiceAccount{ObjectMeta: configMap("params").ObjectMeta}).Text(); !strings.Contains(text, "no params found") {
			return fmt.Errorf("the reply is %q", text)
		}
		return nil
	})
}

func TestTheLongestNamesStayDistinct(t *testing.T) {
	s := harness.Shared(t)
	name, condition := strings.Repeat("p", 252), strings.Repeat("d", 253)+"/"+strings.Repeat("c", 63)
	var source string
	for _, last := range []string{"a", "b"} {
		source += fmt.Sprintf(celPolicy, name+last, condition, last, "{validations: [{expression: has(object.data), message: no data}]}")
	}
	for _, level := range []string{"-O1", "-O0"} {
		s.Install(t, level, harness.File(t, "policies.yaml", source))
		s.DryRun(t, configMap("a")).Want(t, harness.Deny, name+"a]")
		s.DryRun(t, configMap("b")).Want(t, harness.Deny, name+"b]")
		s.DryRun(t, configMap("c")).Want(t, harness.Allow)
	}
}

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

const copyText = `
apiVersion: admitc.dev/v1
kind: Template
metadata: {name: copy}
spec:
  resources: [widgets.example.com]
  settings: {text: {type: string}}
  mutations: [{set: "object.data[settings.text]", value: settings.text}]
---
copy: {module: copy, allowedToMutate: true, settings: {text: %q}}
`

// No built-in kind takes any text as a key.
func TestAnyTextArrivesAsAKey(t *testing.T) {
	s := harness.Shared(t)
	s.NeedMutation(t)
	const text = "it's \"so\" \\ ' + object.kind + ' ${x} a/b ~0 ~1 é 日本 😀 \t\r\nline two\n"
	s.Create(t, harness.Object(t, widgets)).Admitted(t)
	s.Install(t, harness.File(t, "policy.yaml", fmt.Sprintf(copyText, text)))
	harness.Eventually(t, func() error { // the server first has to fetch the kind's schema
		reply := s.DryRun(t, harness.Object(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: default}}"))
		if reply.Object == nil {
			return fmt.Errorf("refused: %s", reply.Text())
		} else if data, _, _ := unstructured.NestedStringMap(reply.Object.Object, "data"); len(data) != 1 || data[text] != text {
			return fmt.Errorf("the data is %q", data)
		}
		return nil
	})
}

const ownersPolicy = `
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata: {name: owners}
spec:
  module: ghcr.io/kubewarden/policies/cel-policy:v1.6.3
  mutating: false
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}]
  settings:
    paramKind: {apiVersion: v1, kind: PodTemplate}
    paramRef: {name: owners, parameterNotFoundAction: Deny}
    validations: [{expression: object.metadata.labels.team in params.metadata.labels, message: no such team}]
`

func TestMissingParamsDoNotStopStatusUpdates(t *testing.T) {
	s := harness.Shared(t)
	without, with := harness.In(s.Namespace(t, nil)), harness.In(s.Namespace(t, nil))
	pod := testpods.Compliant(1)
	s.Create(t, &corev1.PodTemplate{
		ObjectMeta: metav1.ObjectMeta{Name: "owners", Labels: map[string]string{"shop": ""}}, Template: corev1.PodTemplateSpec{Spec: pod.Spec},
	}, with).Admitted(t)
	unowned, owned := s.Create(t, pod, without).Admitted(t), s.Create(t, pod, with).Admitted(t)
	s.Install(t, harness.File(t, "policy.yaml", ownersPolicy))
	const relabel = `{"metadata": {"labels": {"team": "other"}}}`
	harness.Eventually(t, func() error { // the server first has to list the params
		if text := s.Patch(t, owned, relabel, harness.Sub("status"), harness.Dry).Text(); !strings.Contains(text, "no such team") {
			return fmt.Errorf("the reply is %q", text)
		}
		return nil
	})
	s.Patch(t, unowned, relabel, harness.Dry).Want(t, harness.Deny, "no params found")
	s.Patch(t, unowned, `{"status": {"message": "running"}}`, harness.Sub("status")).Want(t, harness.Allow)
}
