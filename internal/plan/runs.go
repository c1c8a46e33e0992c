package plan

import "github.com/admitc/admitc/celx"

// This file spreads a long sum of lists over variables. Each has a cost limit of
// its own, and the time to type-check one grows with its square.

// runs divides a sum into short ones, whose shared parts it moves into variables.
func runs(vars *celx.Variables, sum *celx.Expr) (sums []*celx.Expr) {
	const maxNodes, maxCost = 800, maxExpressionCost / 2
	if sum.Equal(celx.EmptyList) {
		return nil
	}
	lists := celx.Terms(vars.Hoist(sum))
	var meter celx.Meter
	for _, v := range vars.List {
		define(&meter, v)
	}
	first, nodes, cost := 0, 0, 0.0
	for i, list := range lists {
		listCost := meter.Cost(list)
		if nodes, cost = nodes+list.Nodes(), cost+listCost; i > 0 && (nodes > maxNodes || cost > maxCost) {
			sums, first, nodes, cost = append(sums, celx.Add(lists[first:i]...)), i, list.Nodes(), listCost
		}
	}
	return append(sums, celx.Add(lists[first:]...))
}

// inVariables gives each run a variable, and sums those.
func inVariables(vars *celx.Variables, name string, runs []*celx.Expr) *celx.Expr {
	parts := make([]*celx.Expr, len(runs))
	for i, run := range runs {
		parts[i] = vars.Hoist(celx.Shared(name, run))
	}
	return celx.Add(parts...)
}

// joinLists gives a sum as it is if it is short, and otherwise in variables.
func joinLists(vars *celx.Variables, name string, sum *celx.Expr) *celx.Expr {
	parts := runs(vars, sum)
	if len(parts) == 1 {
		return parts[0]
	}
	return inVariables(vars, name, parts)
}
