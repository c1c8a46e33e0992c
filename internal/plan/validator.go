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
// one pass. Its findings are the same checks, with their messages.
func (p *planner) validator(clauses []*clause) *Policy {
	policy := p.newPolicy(clauses, false)
	withTable := withExceptions(clauses...)
	vars := celx.Variables{KeepCheap: p.isPlain()}
	sets := byValidation(clauses)
	for i := range sets {
		vars.Reserve(bundle.ForValidation(bundle.FindingsVariable, i), bundle.ForValidation(bundle.ViolationsVariable, i))
	}
	var findings []*celx.Expr
	for i, set := range sets {
		findings = append(findings, p.defineFindings(&vars, i, set, policy.slots, withTable))
	}
	doubt := celx.True
	if !p.isPlain() {
		var gate *celx.Expr
		gate, doubt = policy.checksGate()
		policy.Gate = celx.And(policy.Gate, gate)
		// The server would warn of fields that one kind of a shape lacks.
		doubt = celx.Substitute(vars.Hoist(withTable(doubt)), celx.Bindings{object.Name: celx.Call("dyn", object)})
	}
	if policy.Validations = oneByOne(clauses[0], findings[0], &vars); policy.Validations == nil {
		for _, list := range findings {
			// The server works out the findings again for the message. So where the gate
			// leaves no doubt that there are some, the validation need not look.
			holds := celx.And(doubt.Noted(doubtNote), celx.Eq(celx.Call("size", list), celx.Int(0)))
			policy.Validations = append(policy.Validations, Validation{holds, message(list, policy.Action)})
		}
	}
	policy.Variables = vars.List
	policy.fallback = fallbackMessage(clauses)
	return policy
}

const doubtNote = "unless the first test holds, the gate has already found a violation"

// byValidation divides a policy's clauses among its validations. The server drops
// a warning that fails to evaluate, so users' CEL must share none with another rule.
func byValidation(clauses []*clause) [][]*clause {
	return buckets(clauses, func(c *clause) string {
		if c.rule.Action == bundle.Warn && !c.isBuiltIn() {
			return c.identity()
		}
		return ""
	})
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

// isBuiltIn reports whether all of the clause's tests are admitc's own, which match
// conditions are not. None of those relies on a later one to hide an error, so a
// gate can leave later ones out.
func (c *clause) isBuiltIn() bool {
	return c.rule.Conditions.IsTrue() && !slices.ContainsFunc(c.rule.Uses(), func(u *rule.Use) bool {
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

// matchedIn is the condition that a request to the clause's policy is one for the clause.
func (c *clause) matchedIn(all []slot) *celx.Expr {
	own := slices.Clone(c.checkSlots)
	// Showing it more saves the test, but users' CEL could fail on what is not for it.
	canSeeMore := c.selfGuarded && c.isBuiltIn()
	if canSeeMore {
		for _, s := range all {
			if s.implied && slices.ContainsFunc(c.slots, func(o slot) bool {
				return o.GroupResource == s.GroupResource && o.subresource == "" && o.operation == s.operation
			}) {
				own = append(own, s)
			}
		}
	}
	matched := among(distinct(own), all)
	if !canSeeMore && !notJustStatus(own).Equal(notJustStatus(all)) {
		matched = celx.And(matched, notJustStatus(own))
	}
	return celx.Shared(identifier(c.rule.ID, "matched"), matched)
}
