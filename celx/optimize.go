package celx

import (
	"slices"

	"github.com/google/cel-go/common/operators"
)

// Optimize rewrites a condition to take fewer steps. Wherever the condition has
// a value the result has the same one; it may also have one where the condition
// fails to evaluate.
//
// Loops over one list become one loop, terms with a common first or last test
// make it once, and a test whose outcome is known from those before it is
// dropped. Shared parts are left as they are.
func Optimize(condition *Expr) *Expr { return raise(simplify(lower(condition))) }

func simplify(e *Expr) *Expr {
	e = Rewrite(e, unswitch)
	for range 3 { // dropping a test can uncover more to share
		e = (&knowledge{facts: map[Key]bool{}}).simplify(e)
	}
	return e
}

// unswitch takes out of a search the first tests that do not depend on the item.
func unswitch(loop *Expr) *Expr {
	if loop.Kind != LoopKind || loop.Name != operators.Exists {
		return loop
	}
	tests := Conjuncts(loop.Args[1])
	first := slices.IndexFunc(tests, func(test *Expr) bool { return test.Mentions(loop.Vars...) })
	if first <= 0 {
		return loop
	}
	return And(And(tests[:first]...), loop.with([]*Expr{loop.Args[0], And(tests[first:]...)}))
}

// Attribute names the origin of each test in a condition, so that the name can
// still be printed after Optimize has mixed them with others.
func Attribute(condition *Expr, origin string) *Expr {
	return mapTests(lower(Inline(condition)), func(test *Expr) *Expr { return test.Noted(origin) })
}

// mapTests applies f to the tests that a condition joins with &&, ||, all and exists.
func mapTests(e *Expr, f func(test *Expr) *Expr) *Expr {
	switch {
	case e.isJunction():
		return e.with(mapEach(e.Args, func(arg *Expr) *Expr { return mapTests(arg, f) }))
	case e.isQuantifier():
		return e.with([]*Expr{e.Args[0], mapTests(e.Args[1], f)})
	}
	return f(e)
}

// knowledge holds the outcomes of the tests that evaluation has passed.
type knowledge struct {
	facts map[Key]bool
	bound []string
}

func (k *knowledge) simplify(e *Expr) *Expr {
	if outcome, known := k.facts[e.key]; known {
		return Bool(outcome)
	}
	switch {
	case e.isJunction():
		terms := factor(e.Name, fuseLoops(e.Name, e.Args))
		if e.Name == operators.LogicalOr { // an absent field settles most about the rest
			slices.SortStableFunc(terms, func(a, b *Expr) int { return absenceRank(a) - absenceRank(b) })
		}
		for i, term := range terms {
			terms[i] = k.simplify(term)
			defer k.assume(terms[i], e.Name == operators.LogicalAnd)()
		}
		return junction(e.Name, terms)
	case e.isQuantifier():
		inner := &knowledge{k.facts, slices.Concat(k.bound, e.Vars)}
		if slices.ContainsFunc(e.Vars, func(v string) bool { return slices.Contains(k.bound, v) }) {
			inner.facts = map[Key]bool{} // the facts are about the variable that this one hides
		}
		return e.with([]*Expr{e.Args[0], inner.simplify(e.Args[1])})
	case e.IsCall(operators.Conditional):
		condition := k.simplify(e.Args[0])
		branch := func(e *Expr, taken bool) *Expr {
			defer k.assume(condition, taken)()
			return k.simplify(e)
		}
		return If(condition, branch(e.Args[1], true), branch(e.Args[2], false))
	}
	return e
}

func absenceRank(e *Expr) int {
	if e.IsCall(operators.LogicalNot) && e.Args[0].Kind == HasKind {
		return 0
	}
	return 1
}

// assume records an outcome until the function that it returns is called.
func (k *knowledge) assume(e *Expr, outcome bool) (forget func()) {
	implied := operands(operators.LogicalOr, e)
	if outcome {
		implied = operands(operators.LogicalAnd, e)
	}
	var added []Key
	for _, test := range implied {
		if _, known := k.facts[test.key]; !known && test.Value == nil && !test.isJunction() && !test.isQuantifier() {
			opposite := Not(test).key
			k.facts[test.key], k.facts[opposite] = outcome, !outcome
			added = append(added, test.key, opposite)
		}
	}
	return func() {
		for _, key := range added {
			delete(k.facts, key)
		}
	}
}

// fuseLoops makes l.exists(x, a) || l.exists(x, b) one loop, and likewise all.
func fuseLoops(operator string, terms []*Expr) []*Expr {
	macro := map[string]string{operators.LogicalOr: operators.Exists, operators.LogicalAnd: operators.All}[operator]
	return merge(terms, func(e *Expr) Key {
		if e.Kind == LoopKind && e.Name == macro && len(e.Vars) == 1 {
			return e.Args[0].key
		}
		return 0
	}, func(loops []*Expr) *Expr {
		v := loops[0].Vars[0]
		for slices.ContainsFunc(loops, func(loop *Expr) bool { return loop.Mentions(v) }) {
			v += "_"
		}
		return Loop(macro, loops[0].Args[0], []string{v}, junction(operator, mapEach(loops, func(loop *Expr) *Expr {
			return Substitute(loop.Args[1], Bindings{loop.Vars[0]: Ident(v)})
		})))
	})
}

// factor takes out a last test that terms share, then a first one. Tests in
// the middle stay, so that each is still made after those that guard it.
func factor(operator string, terms []*Expr) []*Expr {
	dual := opposites[operator]
	last := func(e *Expr) *Expr { tests := operands(dual, e); return tests[len(tests)-1] }
	first := func(e *Expr) *Expr { return operands(dual, e)[0] }
	rests := func(group []*Expr, from, without int) *Expr {
		return junction(operator, mapEach(group, func(e *Expr) *Expr {
			tests := operands(dual, e)
			return junction(dual, tests[from:len(tests)-without])
		}))
	}
	terms = merge(terms, func(e *Expr) Key { return last(e).key }, func(group []*Expr) *Expr {
		return junction(dual, []*Expr{rests(group, 0, 1), last(group[0])})
	})
	return merge(terms, func(e *Expr) Key { return first(e).key }, func(group []*Expr) *Expr {
		return junction(dual, []*Expr{first(group[0]), rests(group, 1, 0)})
	})
}

// merge replaces the terms that have the same non-zero key by their combination,
// in the place of the first.
func merge(terms []*Expr, keyOf func(*Expr) Key, combine func([]*Expr) *Expr) []*Expr {
	var groups [][]*Expr
	places := map[Key]int{}
	for _, term := range terms {
		key := keyOf(term)
		if i, seen := places[key]; seen && key != 0 {
			groups[i] = append(groups[i], term)
		} else {
			places[key] = len(groups)
			groups = append(groups, []*Expr{term})
		}
	}
	merged := make([]*Expr, len(groups))
	for i, group := range groups {
		if merged[i] = group[0]; len(group) > 1 {
			merged[i] = combine(group)
		}
	}
	return merged
}
