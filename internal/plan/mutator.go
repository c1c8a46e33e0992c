package plan

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/bundle"
)

// fuseMutators groups the clauses that share a mutating policy. The server runs
// policies in no fixed order, so those that could change one field of one object
// go together even if their selectors differ.
func (p *planner) fuseMutators(clauses []*clause) [][]*clause {
	groups := buckets(clauses, func(c *clause) string {
		if p.Unoptimized {
			return c.shape.String() + " " + c.identity()
		}
		return c.shape.String() + " " + c.bindingKey()
	})
	for i := 0; i < len(groups) && !p.Unoptimized; i++ {
		for j := i + 1; j < len(groups) && groups[j][0].shape == groups[i][0].shape; j++ {
			if anyPair(groups[i], groups[j], collide) {
				groups[i] = append(groups[i], groups[j]...)
				groups, j = slices.Delete(groups, j, j+1), i
			}
		}
		slices.SortStableFunc(groups[i], func(a, b *clause) int { return a.rule.Compare(b.rule.Ref) })
	}
	return groups
}

func anyPair[T any](as, bs []T, related func(a, b T) bool) bool {
	return slices.ContainsFunc(as, func(a T) bool { return slices.ContainsFunc(bs, func(b T) bool { return related(a, b) }) })
}

func collide(a, b *clause) bool {
	aKind, _ := a.params()
	bKind, _ := b.params()
	return aKind == nil && bKind == nil && canMeet(a, b) && anyPair(a.writes(false), b.writes(false), celx.Path.Overlaps)
}

// canMeet reports whether one object may be in the scope of both clauses.
func canMeet(a, b *clause) bool {
	return !exclusive(a.rule.Scope.NamespaceSelector, b.rule.Scope.NamespaceSelector) &&
		!exclusive(a.rule.Scope.ObjectSelector, b.rule.Scope.ObjectSelector)
}

// writes lists the fields that the clause may change, or else the outermost
// parents that it may have to make for them.
func (c *clause) writes(parents bool) []celx.Path {
	var paths []celx.Path
	for _, e := range c.edits {
		field := e.field
		for parents && field.Kind != celx.IdentKind && !c.alwaysPresent(field.Args[0], e.test) {
			field = field.Args[0]
		}
		paths = append(paths, writes(field, e.test)...)
	}
	return paths
}

var toPatches = celx.MustParse(`operations.map(o, JSONPatch{op: o.op, path: o.path, value: o.value})`)

// mutator builds one mutating policy.
//
// The server encodes and decodes the whole object for each mutation, even an
// empty one. So a gate skips them all, and rules that cannot affect each other
// share one.
func (p *planner) mutator(clauses []*clause) *Policy {
	policy := p.newPolicy(clauses, true)
	table := exceptionTable(clauses)
	var vars celx.Variables
	vars.Reserve(bundle.FindingsVariable)
	var gate, findings []*celx.Expr
	var stages [][]*celx.Expr
	stageOf := map[*clause]int{}
	for i, c := range clauses {
		applies := celx.And(among(c.editSlots, policy.slots), c.editsApply)
		selected := c.selectedBeyond(policy.scope)
		var needs []*celx.Expr
		for _, e := range c.edits {
			needs = append(needs, c.weaken(e.any(celx.Weaken(e.allowed, oldObject.Name))))
		}
		gate = append(gate, celx.Attribute(celx.And(applies, celx.Or(needs...), unlessLate(selected)), c.rule.String()))

		patch, name := celx.Substitute(c.patch(p.tidy), table), identifier(c.rule.ID, "patch")
		operations := celx.If(celx.And(applies, selected), joinLists(&vars, name+"Part", patch), celx.EmptyList)
		operations = vars.Hoist(celx.Shared(name, operations.Noted(c.rule.String())))
		findings = append(findings, celx.If(celx.Ne(operations, celx.EmptyList), celx.List(c.finding()), celx.EmptyList))

		reads := append(celx.Reads(celx.List(applies, patch)), c.writes(true)...)
		for _, earlier := range clauses[:i] {
			if canMeet(earlier, c) && anyPair(earlier.writes(true), reads, interferes) {
				stageOf[c] = max(stageOf[c], stageOf[earlier]+1)
			} else if canMeet(earlier, c) {
				stageOf[c] = max(stageOf[c], stageOf[earlier])
			}
		}
		if stageOf[c] == len(stages) {
			stages = append(stages, nil)
		}
		stages[stageOf[c]] = append(stages[stageOf[c]], operations)
	}
	vars.Define(bundle.FindingsVariable, celx.Add(findings...))
	policy.Variables = vars.List
	for _, stage := range stages {
		policy.Mutations = append(policy.Mutations, celx.Substitute(toPatches, celx.Bindings{"operations": celx.Add(stage...)}))
	}
	if !p.Unoptimized {
		policy.setGate(celx.Or(gate...))
	}
	return policy
}

// interferes reports whether a write can change what is read. A read of a whole
// pod template only asks whether the request changes it, which no edit undoes.
func interferes(written, read celx.Path) bool {
	return written.Overlaps(read) && read[len(read)-1] != "template"
}

// unlessLate drops a condition that a gate cannot evaluate.
func unlessLate(condition *celx.Expr) *celx.Expr {
	if condition.Mentions("namespaceObject") {
		return celx.True
	}
	return condition
}

// commonScope has the selectors that all the clauses share, or what they have in common.
func commonScope(clauses []*clause) bundle.Scope {
	scope := clauses[0].rule.Scope
	common := func(a, b *metav1.LabelSelector) *metav1.LabelSelector {
		if reflect.DeepEqual(a, b) {
			return a
		}
		return &metav1.LabelSelector{MatchExpressions: slices.DeleteFunc(requirements(a), func(r requirement) bool { return !requires(b, r) })}
	}
	for _, c := range clauses[1:] {
		scope.NamespaceSelector = common(scope.NamespaceSelector, c.rule.Scope.NamespaceSelector)
		scope.ObjectSelector = common(scope.ObjectSelector, c.rule.Scope.ObjectSelector)
	}
	return scope
}

func requires(selector *metav1.LabelSelector, r requirement) bool {
	return slices.ContainsFunc(requirements(selector), func(other requirement) bool { return reflect.DeepEqual(r, other) })
}

// selectedBeyond tests what the clause's selectors ask for beyond its policy's.
func (c *clause) selectedBeyond(policy bundle.Scope) *celx.Expr {
	beyond := func(own, common *metav1.LabelSelector) []requirement {
		return slices.DeleteFunc(requirements(own), func(r requirement) bool { return requires(common, r) })
	}
	only := func(list ...requirement) *metav1.LabelSelector { return &metav1.LabelSelector{MatchExpressions: list} }
	metadata := celx.Select(object, "metadata")
	selected := selects(only(beyond(c.rule.Scope.ObjectSelector, policy.ObjectSelector)...), metadata)
	selected = celx.Or(selected, celx.And(celx.Not(isCreate), old(selected)))
	for _, r := range beyond(c.rule.Scope.NamespaceSelector, policy.NamespaceSelector) {
		test := selects(only(r), celx.Select(celx.Ident("namespaceObject"), "metadata"))
		if r.Key == "kubernetes.io/metadata.name" && len(r.Values) > 0 {
			test = celx.Eq(celx.In(requestNamespace, celx.Strings(r.Values)), celx.Bool(!isNegative(r)))
		}
		if _, namespaced := c.workload(); !namespaced {
			test = celx.If(celx.Eq(requestKind, celx.String("Namespace")), selects(only(r), metadata),
				celx.Or(celx.Eq(requestNamespace, celx.String("")), test))
		}
		selected = celx.And(selected, test)
	}
	return selected
}
