package plan

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/rule"
)

// Exceptions are compiled to data: one table per policy, by namespace. It is
// consulted only after a check has failed, so other requests never pay for it.
//
// A row is a map of string lists. Beside name, rules and images (one regular
// expression), "+key" has the values that a label must have and "-key" those
// that it must not; no values means any.

// exceptionRows stands for the rows of the request's namespace until the
// policy's clauses, and so its table, are known.
const exceptionRows = "exceptionRows"

// maxApplicable is the ceiling on the exceptions whose selectors match one object.
const maxApplicable = 10

var selectedRows = celx.MustParse(exceptionRows + `.filter(row, row.all(key,
	!key.startsWith('+') && !key.startsWith('-') ||
	key.startsWith('+') == (key.substring(1) in labels && (size(row[key]) == 0 || labels[key.substring(1)] in row[key]))))`)

// applicable lists the rows whose namespace and selector match the object.
func (l *lowering) applicable() *celx.Expr {
	labels := celx.OrElse(celx.Map(), celx.Select(l.podTemplate(), "metadata"), "labels")
	return celx.Shared("exceptions", celx.Substitute(selectedRows, celx.Bindings{"labels": labels}))
}

func (c *clause) hasSelectiveExceptions() bool {
	return slices.ContainsFunc(c.exceptions, func(x rule.Exception) bool { return len(requirements(x.Selector)) > 0 })
}

func (l *lowering) namesRule(row *celx.Expr) *celx.Expr {
	return celx.In(celx.String(l.rule.ID), celx.Select(row, "rules"))
}

// exceptionLapsed holds for an update that takes an object out of an exception.
func (l *lowering) exceptionLapsed() *celx.Expr {
	if !l.hasSelectiveExceptions() {
		return celx.False
	}
	row := celx.Ident("row")
	return celx.Exists(old(l.applicable()), row.Name, celx.And(l.namesRule(row), celx.Not(celx.In(row, l.applicable()))))
}

// excusing lists the names of the exceptions that excuse a failed test. One for
// some images excuses those containers, and the Pod itself if it has no others.
func (l *lowering) excusing(t test) *celx.Expr {
	row := celx.Ident("exception_")
	covers := func(container string) *celx.Expr {
		image := celx.OrElse(celx.String(""), celx.Ident(container), "image")
		return celx.Method("matches", image, celx.Call("_[_]", celx.Select(row, "images"), celx.Int(0)))
	}
	imagesMatch := celx.False
	if l.overContainers(t) {
		imagesMatch = covers(t.loop.Var)
	} else if _, ok := l.workload(); ok {
		imagesMatch = celx.Not(celx.Exists(l.containers(), "container", celx.Not(covers("container"))))
	}
	if !slices.ContainsFunc(l.exceptions, func(x rule.Exception) bool { return len(x.Images) > 0 }) {
		imagesMatch = celx.True
	}
	condition := celx.And(l.namesRule(row), celx.Or(celx.Not(celx.Has(row, "images")), imagesMatch))
	names := celx.Collect(l.applicable(), row.Name, condition, celx.Call("_[_]", celx.Select(row, "name"), celx.Int(0)))
	if l.shape.deletes {
		names = old(names)
	}
	return celx.Shared(identifier(l.rule.ID, "exceptions"), names)
}

// excuse is the name of the first exception that excuses a failed test, or empty.
func (l *lowering) excuse(t test) *celx.Expr {
	if len(l.exceptions) == 0 {
		return nil
	}
	return celx.ToString(celx.Call("_[_]", celx.Add(l.excusing(t), celx.List(celx.String(""))), celx.Int(0)))
}

func (l *lowering) unexcused(t test) *celx.Expr {
	if len(l.exceptions) == 0 {
		return celx.True
	}
	return celx.Eq(l.excusing(t), celx.EmptyList)
}

// exceptionTable is what exceptionRows stands for in a policy of these clauses.
func exceptionTable(clauses []*clause) celx.Bindings {
	byName := map[string]rule.Exception{}
	for _, c := range clauses {
		for _, x := range c.exceptions {
			byName[x.Name] = x
		}
	}
	rows := map[string][]*celx.Expr{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if row, possible := exceptionRow(byName[name]); possible {
			rows[byName[name].Namespace] = append(rows[byName[name].Namespace], celx.JSON(row))
		}
	}
	// The table comes in pieces, as an expression's length is limited.
	const rowsPerPiece = 100
	var pieces, entries []*celx.Expr
	count := 0
	flush := func() {
		found := celx.Call("_[?_]", celx.Map(entries...), requestNamespace)
		pieces = append(pieces, celx.Shared("namespaceExceptions", celx.Method("orValue", found, celx.EmptyList)))
		entries, count = nil, 0
	}
	for _, namespace := range slices.Sorted(maps.Keys(rows)) {
		for some := range slices.Chunk(rows[namespace], rowsPerPiece) {
			if count+len(some) > rowsPerPiece {
				flush()
			}
			if namespace == "" { // a request about a Namespace has its name as the namespace
				isClusterScoped := celx.Or(celx.Eq(requestNamespace, celx.String("")), celx.Eq(requestKind, celx.String("Namespace")))
				pieces = append(pieces, celx.Shared("clusterExceptions", celx.If(isClusterScoped, celx.List(some...), celx.EmptyList)))
			} else {
				entries, count = append(entries, celx.String(namespace), celx.List(some...)), count+len(some)
			}
		}
	}
	if count > 0 {
		flush()
	}
	return celx.Bindings{exceptionRows: celx.Add(pieces...)}
}

// exceptionRow reports false for an exception whose selector can match nothing.
func exceptionRow(x rule.Exception) (map[string][]string, bool) {
	row := map[string][]string{"name": {x.Name}, "rules": x.Rules}
	if len(x.Images) > 0 {
		patterns := make([]string, len(x.Images))
		for i, glob := range x.Images {
			patterns[i] = strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(glob))
		}
		row["images"] = []string{"^(" + strings.Join(patterns, "|") + ")$"}
	}
	for _, r := range requirements(x.Selector) {
		key := map[bool]string{false: "+", true: "-"}[isNegative(r)] + r.Key
		before, repeated := row[key]
		switch values := append([]string{}, r.Values...); {
		case !repeated, !isNegative(r) && len(before) == 0, isNegative(r) && len(values) == 0:
			row[key] = values
		case len(before) == 0 || len(values) == 0: // what is there already says more
		case isNegative(r):
			row[key] = append(before, values...)
		default:
			if row[key] = slices.DeleteFunc(values, func(v string) bool { return !slices.Contains(before, v) }); len(row[key]) == 0 {
				return nil, false
			}
		}
	}
	return row, true
}
