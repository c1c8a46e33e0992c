package plan

import (
	"slices"

	"github.com/admitc/admitc/celx"
)

// This file writes the match condition that turns a compliant request away.

// gateOf is a quick test that holds wherever a condition does, and that a match
// condition can evaluate. It is true if there is none. It can hold without the
// condition only where doubt does.
func gateOf(condition *celx.Expr) (gate, doubt *celx.Expr) {
	const maxNodes = 20_000
	weakened := mentionsExceptions(condition)
	if weakened { // their table is for what lies behind the gate
		condition = celx.WeakenWhere(condition, asksExceptions)
	}
	if condition.Nodes() > maxNodes || condition.Mentions("namespaceObject", "authorizer") {
		return celx.True, celx.True
	}
	gate, doubt = celx.Gate(condition)
	return gate, celx.Or(doubt, celx.Bool(weakened))
}

// checksGate gives a condition that holds wherever one of the policy's checks finds
// something, and the condition that it may hold although none does. There is always
// doubt about users' CEL: if that fails, only a validation gets to say why.
func (p *Policy) checksGate() (gate, doubt *celx.Expr) {
	var terms []*celx.Expr
	doubts := []*celx.Expr{isUpdate}
	for _, c := range p.clauses {
		matched := c.matchedIn(p.slots)
		for _, k := range c.checks {
			if k.member == "" {
				term, exact := c.gateTerm(k, matched)
				terms, doubts = append(terms, term), append(doubts, celx.Bool(!exact || !c.isBuiltIn()))
			}
		}
		if c.selfGuarded && !c.isBuiltIn() { // an update that is spared a test must be spared its error too
			terms = append(terms, celx.And(isUpdate, matched))
		}
		if len(c.exceptions) > 0 {
			doubts = append(doubts, celx.Ne(c.grants(), celx.EmptyList))
		}
	}
	gate, doubt = gateOf(celx.Or(terms...))
	return gate, celx.Or(append(doubts, doubt)...)
}

// gateTerm is a condition that holds wherever a check finds something. It is
// exact if, for a new object that has no exception, it holds nowhere else.
func (c *clause) gateTerm(k check, matched *celx.Expr) (term *celx.Expr, exact bool) {
	const dearCondition, dearTerm = 500, maxExpressionCost / 4
	var meter celx.Meter
	// The rule's conditions go inside the loop, so that it can be fused with others,
	// unless they are too dear to repeat. But most Pods are made by controllers.
	first, inside := c.sparingControllers(k.applies)
	outside := celx.True
	if meter.Cost(inside) > dearCondition {
		inside, outside = outside, inside
	}
	t := k.test
	weakened := c.weaken(k.when)
	t.when = celx.Attribute(weakened, c.rule.String())
	exact = whenCreating(k.judged).IsTrue() && whenCreating(celx.Inline(weakened)).Equal(whenCreating(celx.Inline(k.when)))
	// What a variable computes once, a gate computes at each use. If that is too
	// dear, the last tests are left to the findings.
	for c.isBuiltIn() && !t.when.IsTrue() && meter.Cost(t.any(inside, matched)) > dearTerm {
		tests := celx.Conjuncts(t.when)
		t.when, exact = celx.And(tests[:len(tests)-1]...), false
	}
	return c.dropImplied(celx.And(first, t.any(inside, matched), outside)), exact
}

// sparingControllers divides a check's conditions into those that spare what
// Kubernetes makes, and the rest.
func (c *clause) sparingControllers(applies *celx.Expr) (sparing, rest *celx.Expr) {
	spare := celx.Conjuncts(celx.Not(celx.Inline(c.madeByKubernetes())))
	sparing, rest = celx.True, celx.True
	for _, test := range celx.Conjuncts(celx.Inline(applies)) {
		if slices.ContainsFunc(spare, test.Equal) {
			sparing = celx.And(sparing, test)
		} else {
			rest = celx.And(rest, test)
		}
	}
	return sparing, rest
}

// weaken leaves searches of the stored object out of a gate. They only ever spare
// an update, which is not worth their cost and length there.
func (c *clause) weaken(test *celx.Expr) *celx.Expr {
	if !c.isBuiltIn() {
		return test
	}
	return celx.Weaken(test, oldObject.Name)
}
