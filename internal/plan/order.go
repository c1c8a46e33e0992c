package plan

import (
	"slices"

	"github.com/admitc/admitc/celx"
)

// This file makes mutators act as if they ran one by one, in the order of their
// rules. The server runs policies in no fixed order, but a policy's mutations in
// theirs.

// A footprint is what a clause's edits do to an object, and depend on in it.
type footprint struct {
	writes, reads []celx.Path
	// Of these only the presence changes, or matters.
	creates, probes []celx.Path
}

// addFootprint notes an edit. Its condition is as the template wrote it, without
// the tests for missing parents.
func (c *clause) addFootprint(e edit, condition *celx.Expr) {
	f := &c.footprint
	f.writes = append(f.writes, writes(e.field, e.test)...)
	for parent := range c.parentsOf(e) {
		f.creates = append(f.creates, writes(parent, e.test)...)
	}
	f.look(test{loop: e.loop, when: celx.True}.each(celx.List(condition, e.unexcused, e.field, e.value)))
}

func (f *footprint) look(e *celx.Expr) {
	f.reads, f.probes = append(f.reads, celx.Reads(e)...), append(f.probes, celx.Probes(e)...)
}

// affects reports whether what a does to an object can change what b does to it.
func affects(a, b *clause) bool {
	same := func(p, q celx.Path) bool { return len(p) == len(q) && p.Overlaps(q) }
	return (anyPair(a.footprint.writes, b.footprint.reads, celx.Path.Overlaps) ||
		anyPair(a.footprint.creates, b.footprint.probes, same)) && canMeet(a, b)
}

// canMeet reports whether one object may be in the scope of both clauses.
func canMeet(a, b *clause) bool {
	return !exclusive(a.rule.Scope.NamespaceSelector, b.rule.Scope.NamespaceSelector) &&
		!exclusive(a.rule.Scope.ObjectSelector, b.rule.Scope.ObjectSelector)
}

// collide reports whether the order of two clauses matters, and one policy can fix it.
func collide(a, b *clause) bool {
	if x, y := a.rule.Namespace, b.rule.Namespace; x != y && x != "" && y != "" {
		return false // as canMeet would say, but this is asked of every pair
	}
	aKind, _ := a.params()
	bKind, _ := b.params()
	return a.shape == b.shape && aKind == nil && bKind == nil && (affects(a, b) || affects(b, a))
}

func anyPair[T any](as, bs []T, related func(a, b T) bool) bool {
	return slices.ContainsFunc(as, func(a T) bool { return slices.ContainsFunc(bs, func(b T) bool { return related(a, b) }) })
}

// stages divides a policy's clauses into as few mutations as keep their order.
// The clauses of a stage all see the object as the stage before left it.
func stages(clauses []*clause) [][]*clause {
	var list [][]*clause
	stageOf := make([]int, len(clauses))
	for i, c := range clauses {
		for j, earlier := range clauses[:i] {
			if affects(earlier, c) {
				stageOf[i] = max(stageOf[i], stageOf[j]+1)
			} else if affects(c, earlier) {
				stageOf[i] = max(stageOf[i], stageOf[j])
			}
		}
		if stageOf[i] == len(list) {
			list = append(list, nil)
		}
		list[stageOf[i]] = append(list[stageOf[i]], c)
	}
	return list
}

// fuseMutators groups the clauses that share a mutating policy: those of one
// scope, and those that collide even if their selectors differ.
func (p *planner) fuseMutators(clauses []*clause) [][]*clause {
	if p.Unoptimized {
		return buckets(clauses, func(c *clause) string { return c.shape.String() + " " + c.identity() })
	}
	return joinColliding(buckets(clauses, func(c *clause) string { return c.shape.String() + " " + c.bindingKey() }))
}

func joinColliding(groups [][]*clause) [][]*clause {
	var joined [][]*clause
	for len(groups) > 0 {
		group, rest := slices.Clone(groups[0]), groups[1:]
		for i := 0; i < len(group); i++ {
			rest = slices.DeleteFunc(rest, func(other []*clause) bool {
				if !anyPair(group[i:i+1], other, collide) {
					return false
				}
				group = append(group, other...)
				return true
			})
		}
		joined, groups = append(joined, inRuleOrder(group)), rest
	}
	return joined
}

func inRuleOrder(clauses []*clause) []*clause {
	slices.SortStableFunc(clauses, func(a, b *clause) int { return a.rule.Compare(b.rule.Ref) })
	return clauses
}

// keepingTogether tells which clause each must stay with when a mutating policy
// is too large and is split.
func (p *planner) keepingTogether(clauses []*clause) func(*clause) *clause {
	groups := joinColliding(slices.Collect(slices.Chunk(clauses, 1)))
	if len(groups) == 1 {
		first := clauses[0].rule
		p.log.Noticef(first.Pos, "%s and the mutators that touch the same fields are too many for one policy, "+
			"so they run in no fixed order; give them selectors that exclude each other", first.Ref)
		return alone
	}
	leaders := map[*clause]*clause{}
	for _, group := range groups {
		for _, c := range group {
			leaders[c] = group[0]
		}
	}
	return func(c *clause) *clause { return leaders[c] }
}

func alone(c *clause) *clause { return c }
