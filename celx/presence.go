package celx

import (
	"slices"

	"github.com/google/cel-go/common/operators"
)

// Optional chains are quick but opaque. So the optimiser lowers them to presence
// tests, which terms can share, and at the end raises what was not shared.

// lower turns a test of a.?b.orValue(d) into has(a.b) and the test of a.b,
// where its outcome for d is constant.
func lower(e *Expr) *Expr {
	switch {
	case e.isJunction() || e.IsCall(operators.Conditional):
		return e.with(mapEach(e.Args, lower))
	case e.isQuantifier():
		e = e.with([]*Expr{e.Args[0], lower(e.Args[1])})
	}
	for _, use := range optionalUses(e, nil) {
		present, value, ok := presence(use.Args[0])
		absent := False
		if use.Name == "hasValue" {
			value = True
		} else {
			absent = use.Args[1]
		}
		if otherwise := replace(e, use, absent); ok && otherwise.Value != nil {
			return If(present, lower(replace(e, use, value)), otherwise)
		}
	}
	return e
}

// optionalUses finds the orValue and hasValue calls outside any loop's body.
func optionalUses(e *Expr, found []*Expr) []*Expr {
	if e.Kind == MethodKind && (e.Name == "orValue" && len(e.Args) == 2 || e.Name == "hasValue") && e.Args[0].Kind == OptionalKind {
		return append(found, e)
	}
	for _, arg := range e.outsideLoop() {
		found = optionalUses(arg, found)
	}
	return found
}

func (e *Expr) outsideLoop() []*Expr {
	if e.Kind == LoopKind {
		return e.Args[:1]
	}
	return e.Args
}

func replace(e, old, with *Expr) *Expr {
	if e.Equal(old) {
		return with
	}
	outside := mapEach(e.outsideLoop(), func(arg *Expr) *Expr { return replace(arg, old, with) })
	return e.with(append(outside, e.Args[len(outside):]...))
}

// presence splits an optional chain into the test that it has a value, and that value.
func presence(chain *Expr) (present, value *Expr, ok bool) {
	if chain.Kind != OptionalKind {
		return True, chain, chain.isPath()
	}
	present, value, ok = presence(chain.Args[0])
	return And(present, Has(value, chain.Name)), Select(value, chain.Name), ok
}

// hasWhole writes has(a.b.c) so that it is false, and no error, if a.b is absent.
func hasWhole(test *Expr) *Expr {
	var optional func(path *Expr) *Expr
	optional = func(path *Expr) *Expr {
		if path.Kind == IdentKind {
			return path
		}
		return Optional(optional(path.Args[0]), path.Name)
	}
	return Has(optional(test.Args[0]), test.Name)
}

// raise joins presence tests along one path into an optional chain, and a test of
// the value at its end too where the field is expected to be there.
func raise(e *Expr) *Expr {
	switch {
	case e.isQuantifier():
		return e.with([]*Expr{e.Args[0], raise(e.Args[1])})
	case e.IsCall(operators.Conditional):
		return e.with(mapEach(e.Args, raise))
	case !e.isJunction():
		return e
	}
	// A disjunction guards with !has, so both are handled as the conjunction.
	polar := func(e *Expr) *Expr { return e }
	if e.Name == operators.LogicalOr {
		polar = Not
	}
	terms := mapEach(e.Args, func(term *Expr) *Expr { return polar(raise(term)) })
	for i := 0; i < len(terms); i++ {
		if terms[i].Kind != HasKind || !terms[i].Args[0].isPath() {
			continue
		}
		field, chain := Select(terms[i].Args[0], terms[i].Name), Optional(terms[i].Args[0], terms[i].Name)
		for j := i + 1; j < len(terms); j++ {
			later := terms[j]
			if later.Kind == HasKind && later.Args[0].Equal(field) {
				field, chain = Select(field, later.Name), Optional(chain, later.Name)
				terms[i] = Method("hasValue", chain).Noted(later.note)
			} else if whole := testWhole(later, field, chain); whole != nil && e.Name == operators.LogicalOr {
				terms[i], field = whole.Noted(later.note), none
			} else {
				continue
			}
			terms, j = slices.Delete(terms, j, j+1), i
		}
	}
	return junction(e.Name, mapEach(terms, polar))
}

// testWhole writes "field is there, and test holds" with the field's optional
// chain. It is nil unless a default that fails the test is plain to see.
func testWhole(test, field, chain *Expr) *Expr {
	switch {
	case test.Equal(field):
		return Method("orValue", chain, False)
	case test.Equal(Not(field)):
		return Not(Method("orValue", chain, True))
	case test.IsCall(operators.In) && test.Args[1].Equal(field) && test.Args[0].Value != nil:
		return In(test.Args[0], Method("orValue", chain, EmptyList))
	}
	return nil
}
