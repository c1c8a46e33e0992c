package celx

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/operators"
)

// Gate is Optimize for a condition that only has to hold wherever the given one
// does, and that can use no variables. It may be true more often, where that makes
// it quicker to find false, but only where doubt holds.
func Gate(condition *Expr) (gate, doubt *Expr) {
	doubt = False
	e := simplify(mapDisjunctions(Rewrite(lower(Inline(condition)), unswitch), testOnce))
	e = simplify(mapDisjunctions(e, func(terms []*Expr) []*Expr {
		terms, dropped := loosen(terms)
		doubt = Or(doubt, mayFail(dropped))
		return terms
	}))
	e = mapDisjunctions(mapDisjunctions(e, countFields), likeliestFirst)
	return Rewrite(raise(e), joinOnlyIfPresent), doubt
}

// testOnce finds a term for when a field is missing and one for when it is wrong,
// and puts both behind the single test that it is one or the other.
func testOnce(terms []*Expr) []*Expr {
	for i := 0; i < len(terms); i++ {
		missing := Conjuncts(terms[i])[0]
		present := Conjuncts(Not(missing))
		if missing == terms[i] || slices.ContainsFunc(present, func(test *Expr) bool { return test.Kind != HasKind }) {
			continue
		}
		j := slices.IndexFunc(terms, func(term *Expr) bool {
			tests := Conjuncts(term)
			return len(tests) > len(present) && slices.EqualFunc(tests[:len(present)], present, (*Expr).Equal)
		})
		if j >= 0 {
			terms[i] = And(Or(missing, Conjuncts(terms[j])[len(present)]), Or(terms[i], terms[j]))
			if terms = slices.Delete(terms, j, j+1); j < i {
				i--
			}
		}
	}
	return terms
}

// mayFail gives a condition that holds wherever one of some tests is false, and
// that has a value for any request.
func mayFail(tests *Expr) *Expr {
	return Or(mapEach(Conjuncts(tests), func(test *Expr) *Expr {
		first := operands(operators.LogicalOr, test)[0]
		if absenceRank(first) == 0 && first.Args[0].Args[0].isPath() && first.Mentions("object") {
			return hasWhole(first.Args[0])
		}
		return Bool(!test.IsTrue())
	})...)
}

// Requires reports whether a condition starts by looking for a missing field.
// Leaving one out is the usual mistake, so such a condition is the likeliest to hold.
func Requires(condition *Expr) bool { return omissionRank(lower(Inline(condition))) == 0 }

func omissionRank(e *Expr) int {
	if e.isJunction() {
		return omissionRank(e.Args[0])
	} else if e.isQuantifier() {
		return omissionRank(e.Args[1])
	}
	return absenceRank(e)
}

// likeliestFirst lets a gate open early, as what lies behind it looks at everything again.
func likeliestFirst(terms []*Expr) []*Expr {
	return slices.SortedStableFunc(slices.Values(terms), func(a, b *Expr) int { return omissionRank(a) - omissionRank(b) })
}

// joinOnlyIfPresent spares a loop over a + b.?c.orValue([]) the copying of a, in
// the usual case that there is nothing to add to it.
func joinOnlyIfPresent(loop *Expr) *Expr {
	if !loop.isQuantifier() {
		return loop
	}
	lists := Terms(loop.Args[0])
	var present []*Expr
	for _, list := range lists[1:] {
		if !list.IsCall("orValue") || !list.Args[1].isEmpty() {
			return loop
		}
		present = append(present, Method("hasValue", list.Args[0]))
	}
	return loop.with([]*Expr{If(Or(present...), loop.Args[0], lists[0]), loop.Args[1]})
}

// Weaken takes as true the parts of a condition that search a list in the given
// variable. The result holds wherever the condition does, provided that no such
// part guards another.
func Weaken(condition *Expr, variable string) *Expr {
	return WeakenWhere(condition, func(e *Expr) bool { return e.Kind == LoopKind && e.Args[0].Mentions(variable) })
}

// WeakenWhere takes as true the tests of a condition that have an unknown part.
func WeakenWhere(condition *Expr, unknown func(part *Expr) bool) *Expr {
	hasUnknown := func(e *Expr) bool { return slices.ContainsFunc(slices.Collect(e.All()), unknown) }
	var weaken func(*Expr) *Expr
	weaken = func(e *Expr) *Expr {
		switch {
		case e.isJunction():
			return e.with(mapEach(e.Args, weaken))
		case e.isQuantifier() && !unknown(e) && !hasUnknown(e.Args[0]):
			return e.with([]*Expr{e.Args[0], weaken(e.Args[1])})
		case hasUnknown(e):
			return True
		}
		return e
	}
	return weaken(Inline(condition))
}

// mapDisjunctions applies f, innermost first, to the terms of each || whose
// being false keeps no other test from failing to evaluate.
func mapDisjunctions(e *Expr, f func(terms []*Expr) []*Expr) *Expr {
	descend := func(term *Expr) *Expr { return mapDisjunctions(term, f) }
	switch last := len(e.Args) - 1; {
	case e.Kind == LoopKind && e.Name == operators.Exists:
		return e.with([]*Expr{e.Args[0], descend(e.Args[1])})
	case e.IsCall(operators.LogicalOr):
		return e.with(f(mapEach(e.Args, descend)))
	case e.IsCall(operators.LogicalAnd) && isTotal(And(e.Args[:last]...), map[Key]bool{}):
		return e.with(append(slices.Clone(e.Args[:last]), descend(e.Args[last])))
	}
	return e
}

// manyFields is how many presence tests cost clearly more than one size().
const manyFields = 5

// requiredOf gives the map m of a term !has(m.field), if it is a field of a loop's
// item. The request's own maps have too many fields to be worth counting.
func requiredOf(term *Expr) (m *Expr, ok bool) {
	if absenceRank(term) != 0 {
		return nil, false
	}
	m = term.Args[0].Args[0]
	return m, m.Kind == SelectKind && m.isPath() && !m.Mentions("object", "oldObject", "request", "namespaceObject", "params")
}

// loosen drops the exemptions from a term that requires fields of a much-tested
// map. Past that term the fields are then known to be there, for countFields.
// An alternative that could fail to evaluate keeps them, as they may guard it.
func loosen(terms []*Expr) (loose []*Expr, dropped *Expr) {
	dropped = True
	loose = mapEach(terms, func(term *Expr) *Expr {
		tests := Conjuncts(term)
		alternatives, exemptions := operands(operators.LogicalOr, tests[0]), And(tests[1:]...)
		if !slices.ContainsFunc(alternatives, func(alternative *Expr) bool {
			m, ok := requiredOf(alternative)
			return ok && !exemptions.Mentions(Sources(m)[0][0]) && fieldsTested(Or(terms...), m) > manyFields
		}) {
			return term
		}
		dropped = And(dropped, exemptions)
		present := map[Key]bool{}
		return Or(mapEach(alternatives, func(alternative *Expr) *Expr {
			if !isTotal(alternative, present) {
				return And(alternative, exemptions)
			}
			markPresent(Not(alternative), present)
			return alternative
		})...)
	})
	return loose, dropped
}

func fieldsTested(e, m *Expr) int {
	fields := map[string]bool{}
	for part := range e.All() {
		if part.Kind == HasKind && part.Args[0].Equal(m) {
			fields[part.Name] = true
		}
	}
	return len(fields)
}

// isTotal reports whether e has a value whenever the given fields are present,
// and all fields are of the types that it takes them for.
func isTotal(e *Expr, present map[Key]bool) bool {
	switch {
	case e.Value != nil || e.Kind == IdentKind:
		return true
	case e.Kind == SelectKind:
		return present[e.key]
	case e.isJunction():
		present = maps.Clone(present)
	case e.Kind != HasKind && !e.isQuantifier() && !e.IsCall(operators.In) && !e.IsCall(operators.LogicalNot) &&
		!e.IsCall(operators.Equals) && !e.IsCall(operators.NotEquals):
		return false
	}
	for _, arg := range e.Args {
		if !isTotal(arg, present) {
			return false
		} else if e.IsCall(operators.LogicalAnd) {
			markPresent(arg, present)
		} else if e.IsCall(operators.LogicalOr) {
			markPresent(Not(arg), present)
		}
	}
	return true
}

func markPresent(passed *Expr, present map[Key]bool) {
	if passed.Kind == HasKind {
		present[Select(passed.Args[0], passed.Name).key] = true
	}
}

// countFields skips the terms about a map's other fields when its size shows that
// it has only the required ones.
func countFields(terms []*Expr) []*Expr {
	for i := 0; i < len(terms); i++ {
		m, ok := requiredOf(terms[i])
		if !ok {
			continue
		}
		var required []string
		for _, term := range terms {
			if other, ok := requiredOf(term); ok && other.Equal(m) {
				required = append(required, term.Args[0].Name)
			}
		}
		var skippable, rest []*Expr
		saved := 0
		for _, term := range terms {
			if tests := testsToRuleOut(term, m, required); tests > 0 {
				skippable, saved = append(skippable, term), saved+tests
			} else {
				rest = append(rest, term)
			}
		}
		if saved >= manyFields {
			hasMore := Call(operators.Greater, Call("size", m), Int(len(required)))
			terms = append(rest, And(hasMore, Or(skippable...)))
		}
	}
	return terms
}

// testsToRuleOut counts the presence tests that make e false when m has no fields
// but the required ones. It is zero if that does not make e false.
func testsToRuleOut(e, m *Expr, required []string) int {
	switch {
	case e.Kind == HasKind && e.Args[0].Equal(m) && !slices.Contains(required, e.Name):
		return 1
	case e.IsCall(operators.LogicalAnd):
		return testsToRuleOut(e.Args[0], m, required)
	case !e.IsCall(operators.LogicalOr):
		return 0
	}
	total := 0
	for _, term := range e.Args {
		tests := testsToRuleOut(term, m, required)
		if tests == 0 {
			return 0
		}
		total += tests
	}
	return total
}
