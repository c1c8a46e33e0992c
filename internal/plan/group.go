package plan

import (
	"maps"
	"slices"

	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/rule"
)

// A member is one member of a group, for one shape.
type member struct {
	checks []check
	// passes is its value. For one that needs the webhook it is a free variable.
	passes *celx.Expr
}

// A loweredGroup is what the webhook needs of a group, for one shape.
type loweredGroup struct {
	members map[string]member
	// ifFalse finds what the group objects to if its expression is false.
	ifFalse check
	// inspected reads all that the members do.
	inspected *celx.Expr
}

// lowerMember lowers a member to a plain truth about the object: it knows of no
// updates, and it is true where it does not apply.
func (l *lowering) lowerMember(name string, u *rule.Use) member {
	logic, applies := l.specialise(u, celx.True)
	var m member
	var failures []*celx.Expr
	for _, k := range l.checksOf(logic, true, "mutation is not allowed inside of policy group") {
		k.applies, k.judged, k.member = applies, celx.True, name
		k.message = l.namingContainer(k.message, k.test)
		if l.overContainers(k.test) && slices.ContainsFunc(l.exceptions, func(x rule.Exception) bool { return len(x.Images) > 0 }) {
			k.judged = l.unexcused(k.test)
		}
		if failure := k.any(applies, k.judged); !failure.IsFalse() {
			m.checks, failures = append(m.checks, k), append(failures, failure)
		}
	}
	m.passes = celx.Shared(identifier(name, "passes"), celx.Not(celx.Or(failures...)))
	if u.NeedsWebhook() && len(failures) > 0 {
		m.passes = celx.Ident(unknownPrefix + name)
	}
	return m
}

// unknownPrefix starts the variables for members that need the webhook. No CEL
// identifier can.
const unknownPrefix = "?"

// lowerGroup makes one check of the whole expression, and one more for each
// check of a native member, which is a cause if evaluation reaches that member.
func (l *lowering) lowerGroup() {
	members := map[string]member{}
	var inspected []*celx.Expr
	for _, call := range l.rule.Expression.Calls() {
		if _, done := members[call.Name]; !done {
			members[call.Name] = l.lowerMember(call.Name, l.rule.Members[call.Name])
			for _, k := range members[call.Name].checks {
				inspected = append(inspected, k.any(k.applies))
			}
		}
	}
	passes := func(name string) *celx.Expr { return members[name].passes }

	head := check{
		test:    test{when: celx.Not(possibly(l.rule.Expression.CEL(passes)))},
		applies: l.rule.Conditions,
		judged:  l.judged(test{when: celx.Or(inspected...)}, l.rule.Conditions, false),
		excuse:  l.excuse(test{}),
		message: celx.String(l.rule.Message),
	}
	l.group = &loweredGroup{members, head, celx.List(inspected...)}
	l.group.ifFalse.when = celx.True
	if head.any(head.applies).IsFalse() {
		return
	}
	l.checks = append(l.checks, head)
	denied := celx.Shared(identifier(l.rule.ID, "denies"), head.any(head.applies, head.judged))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if l.rule.Members[name].NeedsWebhook() {
			continue
		}
		reached := possibly(l.rule.Expression.Reached(name, passes))
		for _, k := range members[name].checks {
			k.judged, k.excuse = celx.And(k.judged, denied, reached), head.excuse
			k.message = celx.Add(celx.String("spec.policies."+name+": "), k.message)
			l.checks = append(l.checks, k)
		}
	}
}

// possibly is the condition that e holds for some values of its unknown members.
func possibly(e *celx.Expr) *celx.Expr {
	for {
		name, polarity := firstUnknown(e)
		if name == "" {
			return e
		}
		var cases []*celx.Expr
		for _, value := range []bool{true, false} {
			if polarity[value] {
				cases = append(cases, celx.Substitute(e, celx.Bindings{name: celx.Bool(value)}))
			}
		}
		e = celx.Or(cases...)
	}
}

// firstUnknown finds an unknown member in e, and which of its values can help e
// to hold. Trying only those keeps the usual expression from doubling.
func firstUnknown(e *celx.Expr) (name string, helps map[bool]bool) {
	helps = map[bool]bool{}
	var visit func(e *celx.Expr, values ...bool)
	visit = func(e *celx.Expr, values ...bool) {
		switch {
		case e.Kind == celx.IdentKind && e.Name[:1] == unknownPrefix && (name == "" || name == e.Name):
			name = e.Name
			for _, value := range values {
				helps[value] = true
			}
		case e.Kind == celx.CallKind:
			if e.IsCall("!_") && len(values) == 1 {
				values = []bool{!values[0]}
			} else if !e.IsCall("_&&_") && !e.IsCall("_||_") {
				values = []bool{true, false}
			}
			for _, arg := range e.Args {
				visit(arg, values...)
			}
		}
	}
	visit(e, true)
	return name, helps
}
