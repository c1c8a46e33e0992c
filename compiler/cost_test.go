package compiler_test

import (
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/admitc/admitc/compiler"
	"github.com/admitc/admitc/internal/kube"
	"github.com/admitc/admitc/internal/testkit/testpods"
)

const strictest = `{apiVersion: admitc.dev/v1, kind: Safeguards, metadata: {name: prod}, spec: {level: Enforce, podSecurityStandardsLevel: Restricted}}`

// CEL's cost units are deterministic, so they guard the speed of admission without
// a clock. Lower a budget when a change allows it.
func TestGatesKeepToTheirBudgets(t *testing.T) {
	result, err := compiler.Compile([]compiler.File{{Name: "policy.yaml", Data: []byte(strictest)}}, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	bounds := result.Costs()
	for _, c := range []struct {
		shape  string
		object runtime.Object
		budget int64
	}{
		{"pods", testpods.Compliant(2), 380},
		{"pods", testpods.Compliant(20), 2200},
		{"pods", testpods.AtCeilings(), 18500},
		{"workloads", testpods.As("Deployment", testpods.Compliant(2)), 435},
		{"cronjobs", testpods.As("CronJob", testpods.Compliant(2)), 390},
	} {
		policies := slices.DeleteFunc(slices.Clone(result.Bundle.Validators), func(p *admissionv1.ValidatingAdmissionPolicy) bool {
			return !strings.HasPrefix(p.Name, "admitc-"+c.shape+"-")
		})
		if len(policies) != 1 || len(policies[0].Spec.MatchConditions) != 1 {
			t.Fatalf("%s should have one policy, with a gate; there are %d", c.shape, len(policies))
		}
		cost := closedGateCost(t, policies[0].Spec.MatchConditions[0], c.object)
		bound := bounds[slices.IndexFunc(bounds, func(c compiler.Cost) bool { return c.Name == "validate "+policies[0].Name })]
		if cost > c.budget || float64(cost) > bound.Ceilings.Gate {
			t.Errorf("the gate of %s costs %d; its budget is %d, and its bound %.0f", c.shape, cost, c.budget, bound.Ceilings.Gate)
		}
	}
}

func closedGateCost(t *testing.T, gate admissionv1.MatchCondition, object runtime.Object) int64 {
	kube.Default(object)
	kind := object.GetObjectKind().GroupVersionKind()
	resource := kube.ResourceOf(kind)
	attributes := &admission.VersionedAttributes{
		Attributes:    admission.NewAttributesRecord(object, nil, kind, "shop", "web", resource, "", admission.Create, nil, false, &user.DefaultInfo{Name: "someone"}),
		VersionedKind: kind, VersionedObject: admission.NewLazyObject(object), VersionedOldObject: admission.NewLazyObject(nil),
	}
	condition := plugincel.NewConditionCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())).CompileCondition(
		[]plugincel.ExpressionAccessor{(*matchconditions.MatchCondition)(&gate)}, plugincel.OptionalVariableDeclarations{}, environment.NewExpressions)
	request := plugincel.CreateAdmissionRequest(attributes, metav1.GroupVersionResource(resource), metav1.GroupVersionKind(kind))
	results, left, err := condition.ForInput(t.Context(), attributes, request, plugincel.OptionalVariableBindings{}, nil, celconfig.RuntimeCELCostBudgetMatchConditions)
	if err != nil || results[0].Error != nil || results[0].EvalResult.Value() != false {
		t.Fatalf("the gate is not closed to a compliant %s: %v, %+v", kind.Kind, err, results)
	}
	return celconfig.RuntimeCELCostBudgetMatchConditions - left
}
