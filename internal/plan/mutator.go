package plan

import (
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/bundle"
	"github.com/admitc/admitc/internal/kube"
)

var (
	toPatches = celx.MustParse(`(parents + changes).map(o, JSONPatch{op: o.op, path: o.path, value: o.value})`)
	// The server decodes the whole object again after any patch, even an empty
	// one. After one whose test fails it just keeps the object.
	noPatch = celx.MustParse(`[JSONPatch{op: 'test', path: '/kind', value: ''}]`)
)

// mutator builds one mutating policy, with a mutation for each stage. The server
// encodes the whole object for each mutation, so a gate skips them all.
func (p *planner) mutator(clauses []*clause) *Policy {
	policy := p.newPolicy(clauses, true)
	withTable, prepare := withExceptions(clauses...), whenCreating
	if p.Unoptimized || slices.ContainsFunc(policy.slots, func(s slot) bool { return s.operation != admissionv1.Create }) {
		prepare = func(e *celx.Expr) *celx.Expr { return e }
	}
	vars := celx.Variables{KeepCheap: p.isPlain()}
	vars.Reserve(bundle.FindingsVariable)
	define := func(name string, operations []operation, condition *celx.Expr, note string) *celx.Expr {
		list := joinLists(&vars, name+"Part", withTable(prepare(patchOf(operations, p.tidy))))
		return vars.Hoist(celx.Shared(name, celx.If(withTable(prepare(condition)), list, celx.EmptyList).Noted(note)))
	}
	applies := func(c *clause) *celx.Expr { return celx.And(among(c.editSlots, policy.slots), c.editsApply) }
	inForce := func(c *clause) *celx.Expr { return celx.And(applies(c), c.selectedBeyond(policy.scope)) }

	var gate, findings []*celx.Expr
	changesOf := map[*clause]*celx.Expr{}
	for _, c := range clauses {
		gate = append(gate, celx.Attribute(celx.And(c.mayHaveWork(applies(c)), unlessLate(c.selectedBeyond(policy.scope))), c.rule.String()))
		changesOf[c] = define(identifier(c.rule.ID, "patch"), c.changes(), inForce(c), c.rule.String())
		findings = append(findings, celx.If(celx.Ne(changesOf[c], celx.EmptyList), celx.List(c.finding()), celx.EmptyList))
	}
	for _, stage := range stages(clauses) {
		var lists []*celx.Expr
		for _, c := range stage {
			lists = append(lists, changesOf[c])
		}
		changes := vars.Hoist(celx.Shared("changes", joinLists(&vars, "changesPart", celx.Add(lists...))))
		parents := define("parents", missingParents(stage, inForce), celx.True, "")
		patches := celx.Substitute(toPatches, celx.Bindings{"parents": parents, "changes": changes})
		if !p.Unoptimized {
			patches = celx.If(celx.And(quickTest(stage, applies, prepare), celx.Ne(changes, celx.EmptyList)), patches, noPatch)
		}
		policy.Mutations = append(policy.Mutations, patches)
	}
	vars.Define(bundle.FindingsVariable, joinLists(&vars, "findingsPart", celx.Add(findings...)))
	policy.Variables = vars.List
	if !p.isPlain() {
		mayHaveWork, _ := gateOf(prepare(celx.Or(gate...)))
		policy.Gate = celx.And(policy.Gate, mayHaveWork)
	}
	return policy
}

var sidecarLists = []celx.Path{{object.Name, "spec", "containers"}, {object.Name, "spec", "initContainers"}}

func (c *clause) seesSidecars(reads []celx.Path) bool {
	return c.isPods() && anyPair(reads, sidecarLists, celx.Path.Overlaps)
}

// mayHaveWork is the clause's part of the gate.
//
// After a webhook has injected a sidecar, the server reinvokes only the policies
// whose gate was open before. So a rule about containers opens it for a new Pod
// that has nothing to change yet.
func (c *clause) mayHaveWork(applies *celx.Expr) *celx.Expr {
	needs := c.mayNeedEdits()
	if c.seesSidecars(c.footprint.reads) {
		// Adding an ephemeral container is too rare to be worth a test.
		needs = celx.Or(isCreate, celx.Bool(!c.canEditIn(slot{operation: admissionv1.Update})), needs)
	}
	if c.seesSidecars(celx.Reads(applies)) {
		return celx.Or(isCreate, celx.And(applies, needs))
	}
	return celx.And(applies, needs)
}

func (c *clause) mayNeedEdits() *celx.Expr {
	var needs []*celx.Expr
	for _, e := range c.edits {
		needs = append(needs, c.weaken(e.any(celx.Weaken(e.allowed, oldObject.Name))))
	}
	return celx.Or(needs...)
}

// quickTest does a gate's job for a stage whose gate stands open for sidecars:
// one pass over the containers, instead of one for each kind of patch.
func quickTest(stage []*clause, applies func(*clause) *celx.Expr, prepare func(*celx.Expr) *celx.Expr) *celx.Expr {
	if !slices.ContainsFunc(stage, func(c *clause) bool { return c.seesSidecars(c.footprint.reads) }) {
		return celx.True
	}
	var terms []*celx.Expr
	for _, c := range stage {
		terms = append(terms, celx.Attribute(celx.And(c.mayNeedEdits(), applies(c)), c.rule.String()))
	}
	if test, _ := gateOf(prepare(celx.Or(terms...))); new(celx.Meter).Cost(test) <= maxExpressionCost/2 {
		return test
	}
	return celx.True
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
		return &metav1.LabelSelector{MatchExpressions: slices.DeleteFunc(kube.Requirements(a), func(r requirement) bool { return !requires(b, r) })}
	}
	for _, c := range clauses[1:] {
		scope.NamespaceSelector = common(scope.NamespaceSelector, c.rule.Scope.NamespaceSelector)
		scope.ObjectSelector = common(scope.ObjectSelector, c.rule.Scope.ObjectSelector)
	}
	return scope
}

func requires(selector *metav1.LabelSelector, r requirement) bool {
	return slices.ContainsFunc(kube.Requirements(selector), func(other requirement) bool { return reflect.DeepEqual(r, other) })
}

// selectedBeyond tests what the clause's selectors ask for beyond its policy's.
func (c *clause) selectedBeyond(policy bundle.Scope) *celx.Expr {
	beyond := func(own, common *metav1.LabelSelector) []requirement {
		return slices.DeleteFunc(kube.Requirements(own), func(r requirement) bool { return requires(common, r) })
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
