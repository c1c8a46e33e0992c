package plan

import (
	"slices"

	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/bundle"
	"github.com/admitc/admitc/internal/rule"
	"github.com/admitc/admitc/internal/template"
)

// validator builds one validating policy.
//
// Its gate is every check at once, optimised to settle a compliant request in
// one pass. Its findings are the same checks one by one, with their messages.
func (p *planner) validator(clauses []*clause) *Policy {
	policy := p.newPolicy(clauses, false)
	excusable := slices.ContainsFunc(clauses, func(c *clause) bool { return len(c.exceptions) > 0 })
	var gate, lists []*celx.Expr
	for _, c := range clauses {
		matched := c.matchedIn(policy.slots)
		var own []*celx.Expr
		for _, k := range c.checks {
			if k.member == "" {
				gate = append(gate, c.gateTerm(k, matched))
			}
			own = append(own, k.each(c.findingOf(k, excusable), k.applies, matched, k.judged))
		}
		lists = append(lists, celx.Add(own...).Noted(c.rule.String()))
	}

	var vars celx.Variables
	vars.Reserve(bundle.FindingsVariable, bundle.ViolationsVariable)
	found := joinLists(&vars, "found", withExceptions(clauses...)(celx.Add(lists...)))
	if excusable {
		found = celx.Substitute(notExcused, celx.Bindings{"violations": vars.Define(bundle.ViolationsVariable, found)})
	}
	findings := vars.Define(bundle.FindingsVariable, found)
	if policy.Validations = oneByOne(clauses[0], findings, &vars); policy.Validations == nil {
		policy.Validations = []Validation{{celx.Eq(celx.Call("size", findings), celx.Int(0)), message(findings, policy.Action)}}
	}
	policy.Variables = vars.List
	policy.fallback = fallbackMessage(clauses)
	if !p.Unoptimized {
		policy.setGate(celx.Or(gate...))
	}
	return policy
}

// gateTerm is a condition that holds wherever a check finds something.
func (c *clause) gateTerm(k check, matched *celx.Expr) *celx.Expr {
	const dearCondition, dearTerm = 500, maxExpressionCost / 4
	var meter celx.Meter
	// The rule's conditions go inside the loop, so that it can be fused with
	// others, unless they are too dear to repeat.
	inside, outside := k.applies, celx.True
	if meter.Cost(k.applies) > dearCondition {
		inside, outside = outside, inside
	}
	t := k.test
	t.when = celx.Attribute(c.weaken(k.when), c.rule.String())
	// What a variable computes once, a gate computes at each use. If that is too
	// dear, the last tests are left to the findings.
	for c.isBuiltIn() && !t.when.IsTrue() && meter.Cost(t.any(inside, matched)) > dearTerm {
		tests := celx.Conjuncts(t.when)
		t.when = celx.And(tests[:len(tests)-1]...)
	}
	return celx.And(t.any(inside, matched), outside)
}

// isBuiltIn reports whether all of the clause's tests are admitc's own. None of
// those relies on a later one to hide an error, so a gate can leave later ones out.
func (c *clause) isBuiltIn() bool {
	return !slices.ContainsFunc(c.rule.Uses(), func(u *rule.Use) bool {
		return u.Template.Family == "" || u.Template.Updates != template.ChangedUpdates
	})
}

// weaken leaves searches of the stored object out of a gate. They only ever spare
// an update, which is not worth their cost and length there.
func (c *clause) weaken(test *celx.Expr) *celx.Expr {
	if !c.isBuiltIn() {
		return test
	}
	return celx.Weaken(test, oldObject.Name)
}

var notExcused = celx.MustParse(`violations.filter(f, f.excusedBy == '')`)

// matchedIn is the condition that a request to the clause's policy is one for the clause.
func (c *clause) matchedIn(all []slot) *celx.Expr {
	own := slices.Clone(c.checkSlots)
	if c.selfGuarded { // it can be let see more, which saves the test
		for _, s := range all {
			if s.implied && slices.ContainsFunc(c.slots, func(o slot) bool {
				return o.GroupResource == s.GroupResource && o.subresource == "" && o.operation == s.operation
			}) {
				own = append(own, s)
			}
		}
	}
	matched := among(distinct(own), all)
	if !c.selfGuarded && !notJustStatus(own).Equal(notJustStatus(all)) {
		matched = celx.And(matched, notJustStatus(own))
	}
	return celx.Shared(identifier(c.rule.ID, "matched"), matched)
}

// joinLists moves runs of a long sum of lists into variables. Each has a cost
// limit of its own, and the time to type-check one grows with its square.
func joinLists(vars *celx.Variables, name string, sum *celx.Expr) *celx.Expr {
	const maxNodes, maxCost = 400, maxExpressionCost / 2
	var runs [][]*celx.Expr
	var meter celx.Meter
	measured, nodes, cost := 0, 0, 0.0
	for _, list := range celx.Terms(sum) {
		list = vars.Hoist(list)
		for ; measured < len(vars.List); measured++ {
			define(&meter, vars.List[measured])
		}
		listCost := meter.Cost(list)
		if nodes, cost = nodes+list.Nodes(), cost+listCost; runs == nil || nodes > maxNodes || cost > maxCost {
			runs, nodes, cost = append(runs, nil), list.Nodes(), listCost
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], list)
	}
	if len(runs) == 1 {
		return celx.Add(runs[0]...)
	}
	parts := make([]*celx.Expr, len(runs))
	for i, run := range runs {
		parts[i] = vars.Hoist(celx.Shared(name, celx.Add(run...)))
	}
	return celx.Add(parts...)
}
