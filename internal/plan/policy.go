package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/bundle"
	"github.com/admitc/admitc/internal/rule"
)

// A Policy is one validating or mutating policy, with its binding.
type Policy struct {
	Name   string
	Shape  string
	Rules  []*rule.Rule
	Action bundle.Action

	Gate        *celx.Expr // true where there is none
	Variables   []celx.Variable
	Validations []Validation // of a validating policy
	Mutations   []*celx.Expr // of a mutating policy

	clauses  []*clause
	build    func([]*clause) *Policy // what made it of them
	slots    []slot
	scope    bundle.Scope
	fallback string
	texts    map[*celx.Expr]string
}

// A Validation is a condition, with the message that is shown if it fails.
type Validation struct{ Holds, Message *celx.Expr }

func (p *planner) newPolicy(clauses []*clause, mutating bool) *Policy {
	first := clauses[0]
	policy := &Policy{Shape: first.shape.name, Action: first.rule.Action, clauses: clauses, scope: commonScope(clauses), texts: map[*celx.Expr]string{}}
	for _, c := range clauses {
		policy.Rules = append(policy.Rules, c.rule)
		if mutating {
			policy.slots = append(policy.slots, c.editSlots...)
		} else {
			policy.slots = append(policy.slots, c.checkSlots...)
		}
	}
	policy.slots = distinct(policy.slots)
	policy.Gate = notJustStatus(policy.slots)
	policy.Name = p.policyName(clauses)
	return policy
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// policyName ends in a hash of which rules the policy holds. A policy that keeps
// its name therefore keeps its rules, and a rule that moves goes to a new one,
// which is created before the old one is pruned: no upgrade leaves a gap.
func (p *planner) policyName(clauses []*clause) string {
	hash := sha256.New()
	fmt.Fprintln(hash, clauses[0].shape.name)
	for _, c := range clauses {
		fmt.Fprintln(hash, c.identity())
	}
	subject := clauses[0].shape.name
	if p.Unoptimized {
		subject = clauses[0].rule.ID + "-" + subject
	}
	subject = unsafeInName.ReplaceAllString(strings.ToLower(subject), "-")
	return fmt.Sprintf("%s-%s-%.5x", p.Name, strings.Trim(subject[:min(len(subject), 60)], "-"), hash.Sum(nil))
}

// Exprs lists all of the policy's expressions.
func (p *Policy) Exprs() []*celx.Expr {
	list := append([]*celx.Expr{p.Gate}, p.Mutations...)
	for _, v := range p.Validations {
		list = append(list, v.Holds, v.Message)
	}
	for _, v := range p.Variables {
		list = append(list, v.Expr)
	}
	return list
}

// The server shows a policy no other policies, but it does show it webhook
// registrations. One that refused to delete its own bundle's would lock it in.
var notOwnRemoval = celx.MustParse(`request.operation != 'DELETE' || !request.kind.kind.endsWith('WebhookConfiguration') ||
	!oldObject.metadata.name.startsWith(prefix) || oldObject.metadata.?labels[?label].orValue('') != name`)

func deletesRegistrations(s slot) bool {
	return s.operation == admissionv1.Delete && slices.ContainsFunc([]string{bundle.ValidatingRegistrations, bundle.MutatingRegistrations},
		func(resource string) bool {
			return len(s.within(schema.GroupResource{Group: admissionv1.GroupName, Resource: resource})) > 0
		})
}

// format remembers each text, as it is both measured and written.
func (p *Policy) format(e *celx.Expr) string {
	if p.texts[e] == "" {
		p.texts[e] = celx.Format(e)
	}
	return p.texts[e]
}

// AddTo writes the policy and its binding as objects of a bundle. What the
// server would fill in is written out, so that GitOps tools see no drift.
func (p *Policy) AddTo(b *bundle.Bundle, bundleName string) {
	meta := bundle.Meta(bundleName, p.Name)
	paramKind, paramRef := p.clauses[0].params()
	matchPolicy := cmp.Or(p.scope.MatchPolicy, admissionv1.Equivalent)
	constraints := &admissionv1.MatchResources{
		NamespaceSelector: &metav1.LabelSelector{}, ObjectSelector: &metav1.LabelSelector{}, MatchPolicy: &matchPolicy,
		ResourceRules: resourceRules(p.slots), ExcludeResourceRules: resourceRules(p.clauses[0].excluded),
	}
	// The server parses a policy's selectors for every request, but a binding's
	// only for the resources that its policy matches.
	selection := &admissionv1.MatchResources{
		NamespaceSelector: cmp.Or(p.scope.NamespaceSelector, &metav1.LabelSelector{}),
		ObjectSelector:    cmp.Or(p.scope.ObjectSelector, &metav1.LabelSelector{}),
		MatchPolicy:       &matchPolicy,
	}
	var conditions []admissionv1.MatchCondition
	if slices.ContainsFunc(p.slots, deletesRegistrations) {
		condition := celx.Substitute(notOwnRemoval, celx.Bindings{"prefix": celx.String(bundleName + "-"), "label": celx.String(bundle.Label), "name": celx.String(bundleName)})
		conditions = append(conditions, admissionv1.MatchCondition{Name: "removable", Expression: celx.Format(condition)})
	}
	if !p.Gate.IsTrue() {
		conditions = append(conditions, admissionv1.MatchCondition{Name: "gate", Expression: p.format(celx.ToBool(p.Gate))})
	}
	var variables []admissionv1.Variable
	for _, v := range p.Variables {
		variables = append(variables, admissionv1.Variable{Name: v.Name, Expression: p.format(v.Expr)})
	}
	failurePolicy, action := admissionv1.Fail, admissionv1.Deny
	if p.Action == bundle.Warn {
		failurePolicy, action = admissionv1.Ignore, admissionv1.Warn
	}

	if p.Validations == nil {
		policy := &admissionv1.MutatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.MutatingAdmissionPolicySpec{
			ParamKind: paramKind, MatchConstraints: constraints, MatchConditions: conditions, Variables: variables,
			FailurePolicy: &failurePolicy, ReinvocationPolicy: admissionv1.IfNeededReinvocationPolicy,
		}}
		for _, m := range p.Mutations {
			policy.Spec.Mutations = append(policy.Spec.Mutations, admissionv1.Mutation{
				PatchType: admissionv1.PatchTypeJSONPatch, JSONPatch: &admissionv1.JSONPatch{Expression: p.format(m)},
			})
		}
		b.Mutators = append(b.Mutators, policy)
		b.MutatorBindings = append(b.MutatorBindings, &admissionv1.MutatingAdmissionPolicyBinding{
			ObjectMeta: meta,
			Spec:       admissionv1.MutatingAdmissionPolicyBindingSpec{PolicyName: p.Name, ParamRef: paramRef, MatchResources: selection},
		})
		return
	}
	var validations []admissionv1.Validation
	for _, v := range p.Validations {
		validation := admissionv1.Validation{Expression: p.format(v.Holds), Message: p.fallback, MessageExpression: p.format(v.Message)}
		if reason := p.clauses[0].checks[0].reason; reason != "" {
			validation.Reason = &reason
		}
		validations = append(validations, validation)
	}
	b.Validators = append(b.Validators, &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		ParamKind: paramKind, MatchConstraints: constraints, MatchConditions: conditions, Variables: variables,
		FailurePolicy: &failurePolicy, Validations: validations,
	}})
	b.ValidatorBindings = append(b.ValidatorBindings, &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: meta,
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: p.Name, ParamRef: paramRef, MatchResources: selection,
			ValidationActions: []admissionv1.ValidationAction{action, admissionv1.Audit},
		},
	})
}
