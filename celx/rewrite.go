package celx

import (
	"maps"
	"slices"
	"strconv"
)

// with rebuilds e around new arguments, which folds it afresh.
func (e *Expr) with(args []*Expr) *Expr {
	if slices.Equal(args, e.Args) {
		return e
	}
	var built *Expr
	switch e.Kind {
	case SelectKind:
		built = Select(args[0], e.Name)
	case OptionalKind:
		built = Optional(args[0], e.Name)
	case HasKind:
		built = Has(args[0], e.Name)
	case CallKind:
		built = Call(e.Name, args...)
	case MethodKind:
		built = Method(e.Name, args[0], args[1:]...)
	case LoopKind:
		built = Loop(e.Name, args[0], e.Vars, args[1:]...)
	case ListKind:
		built = List(args...)
	case MapKind:
		built = Map(args...)
	case ObjectKind:
		built = Object(e.Name, e.Vars, args...)
	default:
		built = Shared(e.Name, args[0])
	}
	return built.notedIfBare(e.note)
}

// Rewrite applies f to every node, innermost first.
func Rewrite(e *Expr, f func(*Expr) *Expr) *Expr {
	return f(e.with(mapEach(e.Args, func(arg *Expr) *Expr { return Rewrite(arg, f) })))
}

// Bindings give expressions for variables.
type Bindings map[string]*Expr

// Substitute puts expressions in place of free variables. A loop variable that
// would capture one of theirs is renamed.
func Substitute(e *Expr, bindings Bindings) *Expr {
	substitute := func(arg *Expr) *Expr { return Substitute(arg, bindings) }
	switch {
	case e.Value != nil:
		return e
	case e.Kind == IdentKind && bindings[e.Name] != nil:
		return bindings[e.Name]
	case e.Kind != LoopKind:
		return e.with(mapEach(e.Args, substitute))
	}
	over := substitute(e.Args[0])
	inner := Bindings{}
	for _, body := range e.Args[1:] {
		body.visitFree(e.Vars, func(name string) { inner[name] = bindings[name] })
	}
	vars := slices.Clone(e.Vars)
	for i, v := range vars {
		if inner.mention(v) {
			vars[i] = e.unusedName(v, inner)
			inner[v] = Ident(vars[i])
		}
	}
	bindings = inner
	return Loop(e.Name, over, vars, mapEach(e.Args[1:], substitute)...).notedIfBare(e.note)
}

func (b Bindings) mention(name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(b)), func(e *Expr) bool { return e != nil && e.Mentions(name) })
}

func (e *Expr) unusedName(base string, bindings Bindings) string {
	for n := 2; ; n++ {
		name := base + strconv.Itoa(n)
		if _, free := bindings[name]; !free && !bindings.mention(name) && !slices.Contains(e.Vars, name) {
			return name
		}
	}
}

func (e *Expr) visitFree(bound []string, visit func(name string)) {
	if e.Kind == IdentKind && !slices.Contains(bound, e.Name) {
		visit(e.Name)
	}
	for i, arg := range e.Args {
		if e.Kind == LoopKind && i == 1 {
			bound = slices.Concat(bound, e.Vars)
		}
		if arg.Value == nil {
			arg.visitFree(bound, visit)
		}
	}
}

// Mentions reports whether any of the variables is free in e.
func (e *Expr) Mentions(names ...string) bool {
	found := false
	e.visitFree(nil, func(name string) { found = found || slices.Contains(names, name) })
	return found
}

// Unshadow renames the loop variables that have one of the given names, so
// that an expression using those names can be put anywhere in e.
func Unshadow(e *Expr, names []string) *Expr {
	return Rewrite(e, func(loop *Expr) *Expr {
		for i, v := range loop.Vars {
			if loop.Kind == LoopKind && slices.Contains(names, v) {
				vars := slices.Clone(loop.Vars)
				vars[i] = v + "_"
				loop = Loop(loop.Name, loop.Args[0], vars, mapEach(loop.Args[1:], func(body *Expr) *Expr {
					return Substitute(body, Bindings{v: Ident(vars[i])})
				})...)
			}
		}
		return loop
	})
}
