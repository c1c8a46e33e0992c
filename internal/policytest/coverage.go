package policytest

import (
	"slices"

	"github.com/admitc/admitc/internal/bundle"
	"github.com/admitc/admitc/internal/lists"
)

// Unexercised lists the rules and group members, among those of the cases'
// policies, that no case breaks, is mutated by or is excused from.
func Unexercised(outcomes []Outcome) []string {
	name := func(f bundle.Finding) string {
		if f.Member != "" {
			return f.RuleName() + ", member " + f.Member
		}
		return f.RuleName()
	}
	var all []string
	exercised := map[string]bool{}
	for _, o := range outcomes {
		if o.result == nil {
			continue
		}
		for _, rule := range o.engine.Rules() {
			all = append(all, name(bundle.Finding{Policy: rule.Policy, Rule: rule.ID}))
			for member := range rule.Members {
				all = append(all, name(bundle.Finding{Policy: rule.Policy, Rule: rule.ID, Member: member}))
			}
		}
		for _, f := range slices.Concat(o.result.Findings, o.result.Excused) {
			exercised[name(f.Finding)] = exercised[name(f.Finding)] || !f.Failed
		}
		for _, f := range o.result.MutatedBy {
			exercised[name(f)] = true
		}
	}
	return slices.DeleteFunc(lists.Distinct(all), func(name string) bool { return exercised[name] })
}
