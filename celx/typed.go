package celx

import (
	"maps"
	"reflect"
	"slices"

	"github.com/google/cel-go/common/operators"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// DropImplied takes out of a condition the tests that a field's presence settles,
// given that root holds a value of one of the API's Go types. The server leaves
// out most fields that are empty, so has(a.b) && a.b != "" needs only its first half.
func DropImplied(condition, root *Expr, of reflect.Type) *Expr {
	return goTypes{root.key: {of}}.dropImplied(lower(Inline(condition)))
}

// goTypes has, for a root and for the loop variables in scope, the types that it can be of.
type goTypes map[Key][]reflect.Type

func (known goTypes) dropImplied(e *Expr) *Expr {
	switch {
	case e.isQuantifier():
		inner := maps.Clone(known)
		for _, v := range e.Vars {
			delete(inner, Ident(v).key)
		}
		if len(e.Vars) == 1 {
			inner[Ident(e.Vars[0]).key] = follow(known.of(e.Args[0]), itemType)
		}
		return e.with([]*Expr{e.Args[0], inner.dropImplied(e.Args[1])})
	case e.isJunction():
		var implied []*Expr
		for _, term := range e.Args {
			if e.Name == operators.LogicalAnd {
				implied = append(implied, known.impliedBy(term)...)
			} else if absenceRank(term) == 0 {
				implied = append(implied, mapEach(known.impliedBy(Not(term)), Not)...)
			}
		}
		return e.with(slices.DeleteFunc(mapEach(e.Args, known.dropImplied), func(term *Expr) bool { return slices.ContainsFunc(implied, term.Equal) }))
	}
	return e
}

// impliedBy lists ways to say that the field which a test finds is not empty, if it cannot be.
func (known goTypes) impliedBy(test *Expr) []*Expr {
	if test.Kind != HasKind {
		return nil
	}
	kinds := follow(known.of(test.Args[0]), func(parent reflect.Type) reflect.Type {
		if zero, omitted := fieldOf(parent, test.Name); omitted {
			return zero.Type()
		}
		return nil
	})
	if len(kinds) == 0 || slices.ContainsFunc(kinds, func(t reflect.Type) bool { return t.Kind() != kinds[0].Kind() }) {
		return nil
	}
	switch field := Select(test.Args[0], test.Name); kinds[0].Kind() {
	case reflect.Bool:
		return []*Expr{field, Eq(field, True), Ne(field, False)}
	case reflect.String:
		return []*Expr{Ne(field, String(""))}
	case reflect.Int32, reflect.Int64:
		return []*Expr{Ne(field, Int(0))}
	}
	return nil
}

// of gives the types that e can be of. It is empty if any is unknown.
func (known goTypes) of(e *Expr) []reflect.Type {
	switch {
	case known[e.key] != nil:
		return known[e.key]
	case e.Kind == SelectKind || e.Kind == OptionalKind:
		return follow(known.of(e.Args[0]), func(parent reflect.Type) reflect.Type {
			if zero, _ := fieldOf(parent, e.Name); zero.IsValid() {
				return zero.Type()
			}
			return nil
		})
	case e.IsCall("orValue") && e.Args[len(e.Args)-1].Equal(EmptyList):
		return known.of(e.Args[0])
	case e.IsCall(operators.Add):
		var all []reflect.Type
		for _, term := range e.Args {
			types := known.of(term)
			if len(types) == 0 {
				return nil
			}
			all = append(all, types...)
		}
		return all
	}
	return nil
}

// follow applies next to each type. The result is empty if next does not know one.
func follow(from []reflect.Type, next func(reflect.Type) reflect.Type) (to []reflect.Type) {
	for _, t := range from {
		if t = next(t); t == nil {
			return nil
		}
		to = append(to, t)
	}
	return to
}

func itemType(list reflect.Type) reflect.Type {
	if list.Kind() != reflect.Slice {
		return nil
	}
	return list.Elem()
}

// fieldOf finds a field as the server's CEL does, and tells whether it is left out when empty.
func fieldOf(parent reflect.Type, name string) (zero reflect.Value, omitted bool) {
	if parent.Kind() == reflect.Pointer {
		parent = parent.Elem()
	}
	field := value.TypeReflectEntryOf(parent).Fields()[name]
	if field == nil {
		return reflect.Value{}, false
	}
	zero = field.GetFrom(reflect.Zero(parent))
	return zero, field.CanOmit(zero)
}
