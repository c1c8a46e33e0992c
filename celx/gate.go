package celx

import (
	"slices"

	"github.com/google/cel-go/common/operators"
)

// Gate is Optimize for a condition that only has to hold wherever the given one
// does, and that can use no variables. It may be true more often, where that makes
// it quicker to find false.
func Gate(condition *Expr) *Expr {
	e := simplify(lower(Inline(condition)))
	e = simplify(mapDisjunctions(e, loosen))
	return raise(mapDisjunctions(e, countFields))
}

// Weaken takes as true the parts of a condition that search a list in the given
// variable. The result holds wherever the condition does.
func Weaken(condition *Expr, variable string) *Expr {
	searches := func(e *Expr) bool { return e.Kind == LoopKind && e.Args[0].Mentions(variable) }
	var weaken func(*Expr) *Expr
	weaken = func(e *Expr) *Expr {
		switch {
		case e.isJunction():
			return e.with(mapEach(e.Args, weaken))
		case e.isQuantifier() && !searches(e):
			return e.with([]*Expr{e.Args[0], weaken(e.Args[1])})
		case slices.ContainsFunc(slices.Collect(e.All()), searches):
			return True
		}
		return e
	}
	return weaken(Inline(condition))
}

// mapDisjunctions applies f to the terms of each || that a condition depends on
// positively, innermost first.
func mapDisjunctions(e *Expr, f func(terms []*Expr) []*Expr) *Expr {
	switch {
	case e.isQuantifier():
		return e.with([]*Expr{e.Args[0], mapDisjunctions(e.Args[1], f)})
	case !e.isJunction():
		return e
	}
	terms := mapEach(e.Args, func(term *Expr) *Expr { return mapDisjunctions(term, f) })
	if e.Name == operators.LogicalOr {
		terms = f(terms)
	}
	return e.with(terms)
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
func loosen(terms []*Expr) []*Expr {
	return mapEach(terms, func(term *Expr) *Expr {
		tests := Conjuncts(term)
		for _, alternative := range operands(operators.LogicalOr, tests[0]) {
			m, ok := requiredOf(alternative)
			if !ok || And(tests[1:]...).Mentions(Sources(m)[0][0]) {
				continue
			}
			fields := map[string]bool{}
			for e := range Or(terms...).All() {
				if e.Kind == HasKind && e.Args[0].Equal(m) {
					fields[e.Name] = true
				}
			}
			if len(fields) > manyFields {
				return tests[0]
			}
		}
		return term
	})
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
