package celx

import "github.com/google/cel-go/common/operators"

// And is the conjunction of terms; of none, true.
func And(terms ...*Expr) *Expr { return junction(operators.LogicalAnd, terms) }

// Or is the disjunction of terms; of none, false.
func Or(terms ...*Expr) *Expr { return junction(operators.LogicalOr, terms) }

// junction may drop any term beside a deciding one, because CEL's && and ||
// ignore an error on either side when the other side decides.
func junction(operator string, terms []*Expr) *Expr {
	neutral, deciding := Bool(operator == operators.LogicalAnd), Bool(operator == operators.LogicalOr)
	var kept []*Expr
	seen := map[Key]bool{neutral.key: true}
	for _, term := range terms {
		for _, t := range operands(operator, term) {
			if t.Equal(deciding) {
				return t
			}
			if !seen[t.key] {
				seen[t.key] = true
				kept = append(kept, t)
			}
		}
	}
	switch len(kept) {
	case 0:
		return neutral
	case 1:
		return kept[0]
	}
	return node(Expr{Kind: CallKind, Name: operator, Args: kept})
}

// Conjuncts gives the terms of a conjunction. Anything else is its own only term.
func Conjuncts(e *Expr) []*Expr { return operands(operators.LogicalAnd, e) }

// operands takes a junction apart. Anything else is its own only operand.
func operands(operator string, e *Expr) []*Expr {
	if e.IsCall(operator) {
		return e.Args
	}
	return []*Expr{e}
}

// opposites pairs the operators and macros that negation exchanges.
var opposites = map[string]string{
	operators.Equals: operators.NotEquals, operators.NotEquals: operators.Equals,
	operators.Less: operators.GreaterEquals, operators.GreaterEquals: operators.Less,
	operators.Greater: operators.LessEquals, operators.LessEquals: operators.Greater,
	operators.LogicalAnd: operators.LogicalOr, operators.LogicalOr: operators.LogicalAnd,
	operators.All: operators.Exists, operators.Exists: operators.All,
}

func (e *Expr) isJunction() bool {
	return e.IsCall(operators.LogicalAnd) || e.IsCall(operators.LogicalOr)
}

func (e *Expr) isQuantifier() bool {
	return e.Kind == LoopKind && (e.Name == operators.All || e.Name == operators.Exists)
}

// Not negates e, pushing the negation down to single tests.
func Not(e *Expr) *Expr {
	opposite, flips := opposites[e.Name]
	switch {
	case e.IsTrue() || e.IsFalse():
		return Bool(e.IsFalse())
	case e.IsCall(operators.LogicalNot):
		return e.Args[0].notedIfBare(e.note)
	case e.isJunction():
		return junction(opposite, mapEach(e.Args, Not))
	case e.isQuantifier():
		return Loop(opposite, e.Args[0], e.Vars, Not(e.Args[1]))
	case e.IsCall(operators.Conditional):
		return If(e.Args[0], Not(e.Args[1]), Not(e.Args[2]))
	case e.Kind == CallKind && flips:
		return Call(opposite, e.Args...).Noted(e.note)
	}
	return node(Expr{Kind: CallKind, Name: operators.LogicalNot, Args: []*Expr{e}, note: e.note})
}

// If is condition ? then : otherwise.
func If(condition, then, otherwise *Expr) *Expr {
	switch {
	case condition.IsTrue() || then.Equal(otherwise):
		return then
	case condition.IsFalse():
		return otherwise
	case then.IsTrue():
		return Or(condition, otherwise)
	case then.IsFalse():
		return And(Not(condition), otherwise)
	case otherwise.IsTrue():
		return Or(Not(condition), then)
	case otherwise.IsFalse():
		return And(condition, then)
	}
	return node(Expr{Kind: CallKind, Name: operators.Conditional, Args: []*Expr{condition, then, otherwise}})
}

func mapEach(list []*Expr, f func(*Expr) *Expr) []*Expr {
	mapped := make([]*Expr, len(list))
	for i, e := range list {
		mapped[i] = f(e)
	}
	return mapped
}
