package compiler

import (
	"maps"
	"slices"

	"github.com/admitc/admitc/internal/bundle"
	"github.com/admitc/admitc/internal/plan"
)

// A Cost bounds what a policy, or one rule of it, costs the API server in CEL's
// units: for an ordinary object, and for one at the ceilings.
type Cost struct {
	Name              string
	Typical, Ceilings plan.Cost
	// Rules has what each of a policy's rules would cost on its own.
	Rules []Cost
}

// Costs measures the bundle's native policies.
func (r *Result) Costs() []Cost {
	var costs []Cost
	for _, p := range r.policies {
		cost := Cost{Name: "validate " + p.Name, Typical: p.Cost(true), Ceilings: p.Cost(false)}
		if p.Mutations != nil {
			cost.Name = "mutate " + p.Name
		}
		apart := p.Apart()
		for _, ref := range slices.SortedFunc(maps.Keys(apart), bundle.Ref.Compare) {
			cost.Rules = append(cost.Rules, Cost{Name: ref.String(), Typical: apart[ref].Cost(true), Ceilings: apart[ref].Cost(false)})
		}
		costs = append(costs, cost)
	}
	return costs
}
