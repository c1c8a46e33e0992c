package celx

import (
	"strconv"

	"github.com/google/cel-go/common/operators"
)

// Inline writes out every Shared part, for places that have no variables.
func Inline(e *Expr) *Expr {
	return Rewrite(e, func(e *Expr) *Expr {
		if e.Kind == SharedKind {
			return e.Args[0].notedIfBare(e.note)
		}
		return e
	})
}

// A Variable is one of a policy's variables.
type Variable struct {
	Name string
	Expr *Expr
}

// Variables collects a policy's variables, each after those that it uses.
type Variables struct {
	List   []Variable
	byKey  map[Key]*Expr
	byName map[string]bool
}

// Reserve keeps names for Define, so that no Shared part takes them.
func (v *Variables) Reserve(names ...string) {
	if v.byKey == nil {
		v.byKey, v.byName = map[Key]*Expr{}, map[string]bool{}
	}
	for _, name := range names {
		v.byName[name] = true
	}
}

// Define adds a variable of exactly this name, and returns a reference to it.
func (v *Variables) Define(name string, e *Expr) *Expr {
	v.Reserve(name)
	e = v.Hoist(e)
	v.List = append(v.List, Variable{name, e})
	return Select(Ident("variables"), name)
}

// Hoist moves the Shared parts of e into variables. One that depends on a loop
// around it stays in place. So does a short test, since the server sets up every
// variable for every request, even one that a gate then turns away.
func (v *Variables) Hoist(e *Expr) *Expr {
	v.Reserve()
	return v.hoist(e, nil)
}

func (v *Variables) hoist(e *Expr, bound []string) *Expr {
	if e.Kind != SharedKind {
		args := make([]*Expr, len(e.Args))
		for i, arg := range e.Args {
			if e.Kind == LoopKind && i == 1 {
				bound = append(bound[:len(bound):len(bound)], e.Vars...)
			}
			args[i] = v.hoist(arg, bound)
		}
		return e.with(args)
	}
	inner := e.Args[0]
	if inner.isShortTest() || len(bound) > 0 && inner.Mentions(bound...) {
		return v.hoist(inner, bound).notedIfBare(e.note)
	}
	if v.byKey[inner.key] == nil {
		name := e.Name
		for n := 2; v.byName[name]; n++ {
			name = e.Name + strconv.Itoa(n)
		}
		v.byKey[inner.key] = v.Define(name, inner)
	}
	return v.byKey[inner.key].Noted(e.note)
}

// isShortTest reports whether e is a condition that is no dearer to repeat than a variable is to read.
func (e *Expr) isShortTest() bool {
	const maxNodes = 24
	if e.nodes > maxNodes || TypeOf(e) != "bool" {
		return false
	}
	for part := range e.All() {
		if part.Kind == LoopKind || part.IsCall("matches") || part.IsCall("check") {
			return false
		}
		// Two fields may each be a whole Pod template.
		if (part.IsCall(operators.Equals) || part.IsCall(operators.NotEquals)) && part.Args[0].Value == nil && part.Args[1].Value == nil {
			return false
		}
	}
	return true
}
