package diag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown words the error for a name that is not among the valid ones, as in
// `unknown rule "probe"; did you mean "probes"?`.
func Unknown(what, name string, valid []string) string {
	const longest = 500 // characters; no valid name comes near
	name = fmt.Sprintf("%.*s", longest, name)
	message := fmt.Sprintf("unknown %s %q", what, name)
	if len(valid) == 0 {
		return message
	}
	distance := func(s string) int { return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(s)) }
	valid = slices.Sorted(slices.Values(valid))
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) > max(len(name), len(nearest))/2 && len(valid) <= 12 {
		return message + "; expected one of " + strings.Join(valid, ", ")
	}
	return fmt.Sprintf("%s; did you mean %q?", message, nearest)
}
