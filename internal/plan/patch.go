package plan

import (
	"slices"

	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/template"
)

// index is the variable for a loop's position. Users' names cannot end in _.
var index = celx.Ident("i_")

// An operation is one JSON Patch operation, made wherever its test holds.
type operation struct {
	test
	op     string
	field  *celx.Expr
	suffix string // of the pointer
	value  *celx.Expr
}

// patch lists the clause's JSON Patch operations, as maps. All are computed from
// the object as it arrives, so missing parents are made first and removals last.
func (c *clause) patch(tidy func(*celx.Expr) *celx.Expr) *celx.Expr {
	var parents, changes, removals []operation
	for _, e := range c.edits {
		t := test{loop: e.loop, when: celx.And(e.when, e.allowed, e.unexcused)}
		if e.kind == template.Remove {
			removals = mergeInto(removals, operation{test: t, op: "remove", field: e.field, value: celx.Null})
			continue
		}
		if e.field.Kind == celx.IdentKind { // the loop's item
			changes = append(changes, operation{test: t, op: "replace", field: e.field, value: e.value})
			continue
		}
		parents = c.addParents(parents, e.field.Args[0], celx.Map(), t)
		change := operation{test: t, op: "add", field: e.field, value: e.value}
		if e.kind == template.Append {
			parents, change.suffix = c.addParents(parents, e.field, celx.EmptyList, t), "/-"
		} else if _, keys := template.SplitField(e.field); celx.TypeOf(keys[len(keys)-1]) == "int" {
			change.op = "replace" // add would insert
		}
		changes = append(changes, change)
	}
	for i, p := range parents {
		parents[i].when = celx.And(celx.Not(c.present(p.field, p.test)), p.when)
	}
	var lists []*celx.Expr
	for _, o := range slices.Concat(parents, changes, removals) {
		o.when = tidy(o.when)
		lists = append(lists, o.list())
	}
	return celx.Add(lists...)
}

// addParents adds the operations that make field, and what is above it.
func (c *clause) addParents(parents []operation, field, empty *celx.Expr, t test) []operation {
	if c.alwaysPresent(field, t) {
		return parents
	}
	parents = c.addParents(parents, field.Args[0], celx.Map(), t)
	if t.loop != nil && !field.Mentions(t.loop.Var) {
		t = test{when: t.any()}
	}
	return mergeInto(parents, operation{test: t, op: "add", field: field, value: empty})
}

// mergeInto adds o, or widens the test of the same operation if it is there.
func mergeInto(list []operation, o operation) []operation {
	i := slices.IndexFunc(list, func(other operation) bool {
		return other.field.Equal(o.field) && (o.loop == nil) == (other.loop == nil) && (o.loop == nil || o.loop.Over.Equal(other.loop.Over))
	})
	if i < 0 {
		return append(list, o)
	}
	list[i].when = celx.Or(list[i].when, o.when)
	return list
}

func (o operation) list() *celx.Expr {
	root, keys := template.SplitField(o.field)
	item := func(base *celx.Expr) *celx.Expr {
		path := celx.Add(base, pointer(keys), celx.String(o.suffix))
		return celx.Map(celx.String("op"), celx.String(o.op), celx.String("path"), path, celx.String("value"), celx.Call("dyn", o.value))
	}
	if o.loop == nil || root.Name != o.loop.Var {
		return o.each(item(celx.String("")))
	}
	over := o.loop.Over
	if o.op != "remove" || len(keys) > 0 {
		return celx.Loop("transformList", over, []string{index.Name, o.loop.Var}, o.when, item(itemPointer(over, index)))
	}
	// Last first, so that the positions of the rest hold.
	backward := celx.Call("_-_", celx.Call("_-_", celx.Call("size", over), celx.Int(1)), index)
	when := celx.Substitute(o.when, celx.Bindings{o.loop.Var: celx.Call("_[_]", over, backward)})
	return celx.Loop("transformList", over, []string{index.Name, o.loop.Var}, when, item(itemPointer(over, backward)))
}

// itemPointer points at an item of a list in the object, or of several joined.
func itemPointer(over, position *celx.Expr) *celx.Expr {
	at := func(list, position *celx.Expr) *celx.Expr {
		return celx.Add(pointer(celx.Strings(celx.Sources(list)[0][1:]).Args), celx.String("/"), celx.ToString(position))
	}
	lists := celx.Terms(celx.Inline(over))
	if len(lists) == 1 {
		return at(over, position)
	}
	pointers := make([]*celx.Expr, len(lists))
	for i, list := range lists {
		pointers[i] = celx.Loop("transformList", list, []string{index.Name, "item"}, at(list, index))
	}
	return celx.Call("_[_]", celx.Shared("pointers", celx.Add(pointers...)), position)
}

func pointer(keys []*celx.Expr) *celx.Expr {
	parts := []*celx.Expr{celx.String("")}
	for _, key := range keys {
		escaped := celx.Method("replace", celx.ToString(key), celx.String("~"), celx.String("~0"))
		parts = append(parts, celx.String("/"), celx.Method("replace", escaped, celx.String("/"), celx.String("~1")))
	}
	return celx.Add(parts...)
}
