package celx

import (
	"slices"

	"github.com/google/cel-go/common/operators"
)

// Exists is over.exists(v, condition).
func Exists(over *Expr, v string, condition *Expr) *Expr {
	return Loop(operators.Exists, over, []string{v}, condition)
}

// Collect is over.map(v, condition, item): the items for which the condition holds.
func Collect(over *Expr, v string, condition, item *Expr) *Expr {
	return Loop(operators.Map, over, []string{v}, condition, item)
}

// Loop is a macro that binds vars in body. A loop over a constant is unrolled.
func Loop(macro string, over *Expr, vars []string, body ...*Expr) *Expr {
	filters := macro == operators.Filter || len(body) == 2 && (macro == operators.Map || macro == "transformList")
	switch {
	case macro == operators.Exists && body[0].IsFalse():
		return False
	case macro == operators.All && body[0].IsTrue():
		return True
	case filters && body[0].IsFalse():
		return EmptyList
	case filters && len(body) == 2 && body[0].IsTrue():
		body = body[1:]
	}
	if items, ok := Items(over); len(vars) == 1 && (ok || len(items) == 1 && usedAtMostOnce(vars[0], body)) {
		if e := unroll(macro, items, vars[0], body); e != nil {
			return e
		}
	}
	return node(Expr{Kind: LoopKind, Name: macro, Vars: vars, Args: append([]*Expr{over}, body...)})
}

// Items gives what a loop over e would visit, if that is known and each is cheap
// to repeat. So [costly].all(x, ...) stays a way to compute something once.
func Items(e *Expr) ([]*Expr, bool) {
	var items []*Expr
	switch {
	case e.Kind == ListKind:
		items = e.Args
	case e.Kind == MapKind:
		for entry := range slices.Chunk(e.Args, 2) {
			items = append(items, entry[0])
		}
	default:
		return nil, false
	}
	if slices.ContainsFunc(items, func(item *Expr) bool { return item.IsCall(optionalEntry) }) {
		return nil, false
	}
	return items, !slices.ContainsFunc(items, func(item *Expr) bool { return item.Value == nil && !item.isPath() })
}

// usedAtMostOnce reports whether evaluating body reads v no more than once.
func usedAtMostOnce(v string, body []*Expr) bool {
	users := slices.DeleteFunc(slices.Clone(body), func(e *Expr) bool { return !e.Mentions(v) })
	if len(users) != 1 {
		return len(users) == 0
	}
	e := users[0]
	if _, builtin := implementations()[e.Name]; e.Kind == CallKind && !builtin {
		return false // a definition that is yet to be written out
	}
	return (e.Kind != LoopKind || !List(e.Args[1:]...).Mentions(v)) && usedAtMostOnce(v, e.Args)
}

func unroll(macro string, items []*Expr, v string, body []*Expr) *Expr {
	// Nested loops multiply. One that is far too large is left to be refused for its cost.
	const maxBody, maxWork = 50_000, 10_000_000
	if size := body[len(body)-1].nodes; len(items) > 1 && (size > maxBody || size*len(items) > maxWork) {
		return nil
	}
	each := func(e *Expr) []*Expr {
		return mapEach(items, func(item *Expr) *Expr { return Substitute(e, Bindings{v: item}) })
	}
	switch {
	case macro == operators.Exists:
		return Or(each(body[0])...)
	case macro == operators.All:
		return And(each(body[0])...)
	case macro == operators.Map && len(body) == 1:
		return List(each(body[0])...)
	case macro == operators.Map:
		return pick(each(body[0]), each(body[1]))
	case macro == operators.Filter:
		return pick(each(body[0]), items)
	}
	return nil
}

// pick lists the items whose conditions hold, if all conditions are constant.
func pick(conditions, items []*Expr) *Expr {
	var kept []*Expr
	for i, condition := range conditions {
		if condition.IsTrue() {
			kept = append(kept, items[i])
		} else if !condition.IsFalse() {
			return nil
		}
	}
	return List(kept...)
}
