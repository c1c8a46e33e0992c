package template

import (
	"slices"

	"github.com/admitc/admitc/celx"
)

// webhookFunctions are those that only the webhook has, with their number of arguments.
var webhookFunctions = map[string]int{}

// WebhookCalls lists the functions in l that only the webhook has.
func (l *Logic) WebhookCalls() []string {
	var names []string
	for _, e := range l.Exprs() {
		for part := range e.All() {
			if _, remote := webhookFunctions[part.Name]; remote && part.Kind == celx.CallKind && !slices.Contains(names, part.Name) {
				names = append(names, part.Name)
			}
		}
	}
	return names
}
