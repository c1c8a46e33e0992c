// Package grouptest makes random group expressions, each with a plain
// interpreter that shares no code with package group.
package grouptest

import (
	"maps"
	"math/rand/v2"
	"slices"
)

// An Expr is an expression's text and its meaning.
type Expr struct {
	Text string
	// Eval calls members from left to right, and short-circuits.
	Eval func(member func(name string) bool) bool
}

// Random makes an expression of some of the members, nested up to depth.
func Random(r *rand.Rand, members []string, depth int) Expr {
	type ask = func(string) bool
	switch n := r.IntN(40); {
	case n == 0:
		value := r.IntN(2) == 0
		return Expr{map[bool]string{true: "true", false: "false"}[value], func(ask) bool { return value }}
	case n < 4 || depth == 0:
		name := members[r.IntN(len(members))]
		return Expr{name + "()", func(m ask) bool { return m(name) }}
	}
	a, b := Random(r, members, depth-1), Random(r, members, depth-1)
	join := func(operator string) string { return "(" + a.Text + " " + operator + " " + b.Text + ")" }
	switch n := r.IntN(10); {
	case n < 3:
		return Expr{join("&&"), func(m ask) bool { return a.Eval(m) && b.Eval(m) }}
	case n < 6:
		return Expr{join("||"), func(m ask) bool { return a.Eval(m) || b.Eval(m) }}
	case n < 8:
		return Expr{"!" + a.Text, func(m ask) bool { return !a.Eval(m) }}
	case n < 9:
		return Expr{join("=="), func(m ask) bool { return a.Eval(m) == b.Eval(m) }}
	}
	return Expr{join("!="), func(m ask) bool { return a.Eval(m) != b.Eval(m) }}
}

// Run gives the verdict for the members' values, and the members that it called, sorted.
func (e Expr) Run(values map[string]bool) (admits bool, called []string) {
	seen := map[string]bool{}
	admits = e.Eval(func(name string) bool { seen[name] = true; return values[name] })
	return admits, slices.Sorted(maps.Keys(seen))
}

// Completions lists every way to give values to the members that known lacks.
func Completions(known map[string]bool, members []string) []map[string]bool {
	all := []map[string]bool{{}}
	maps.Copy(all[0], known)
	for _, name := range members {
		if _, isKnown := known[name]; isKnown {
			continue
		}
		for _, values := range all {
			other := maps.Clone(values)
			values[name], other[name] = false, true
			all = append(all, other)
		}
	}
	return all
}

// Outcomes reports whether some values of the members that known lacks make the
// expression admit, and whether some make it deny.
func (e Expr) Outcomes(known map[string]bool, members []string) (mayAdmit, mayDeny bool) {
	for _, values := range Completions(known, members) {
		admits, _ := e.Run(values)
		mayAdmit, mayDeny = mayAdmit || admits, mayDeny || !admits
	}
	return mayAdmit, mayDeny
}
