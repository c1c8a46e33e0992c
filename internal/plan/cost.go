package plan

import (
	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/bundle"
)

// A Cost bounds what a policy costs the API server, in CEL's units.
type Cost struct {
	Gate    float64 // which every matching request pays
	Behind  float64 // the gate, for one evaluation of the variables and mutations
	dearest float64 // of its expressions
}

// Cost measures the policy at the ceilings, or for a typical object.
func (p *Policy) Cost(typical bool) Cost {
	meter := celx.Meter{Typical: typical}
	cost := Cost{Gate: meter.Cost(p.Gate)}
	cost.dearest = cost.Gate
	add := func(c float64) { cost.dearest, cost.Behind = max(cost.dearest, c), cost.Behind+c }
	for _, v := range p.Variables {
		own := define(&meter, v)
		if isVariable(v, exceptionsVariable) {
			own = min(own, lookupCost(p.clauses))
		}
		add(own)
	}
	for _, e := range p.Mutations {
		add(meter.Cost(e))
	}
	return cost
}

func define(meter *celx.Meter, v celx.Variable) float64 {
	cost := meter.Define(v)
	if isVariable(v, imagesVariable) {
		meter.AtMost(v.Name, celx.MaxContainers)
	} else if isVariable(v, exceptionsVariable) {
		meter.AtMost(v.Name, maxGrants)
	}
	return cost
}

// Apart gives, for each rule of the policy, the policy that it would make alone.
func (p *Policy) Apart() map[bundle.Ref]*Policy {
	apart := map[bundle.Ref]*Policy{}
	for _, c := range p.clauses {
		apart[c.rule.Ref] = p.build([]*clause{c})
	}
	return apart
}
