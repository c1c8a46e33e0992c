package compiler_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func numbered(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

// Allocated bytes stand for cost, as they do not depend on what else the machine does.
func TestCostIsLinear(t *testing.T) {
	const policy = `p%[1]d: {module: ghcr.io/kubewarden/policies/safe-labels, settings: {mandatory_labels: [l%[1]d]},
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}
`
	for name, c := range map[string]struct {
		usual  int
		source func(n int) string
	}{
		"policies": {20, func(n int) string { return numbered(n, policy) }},
		"documents of JSON": {200, func(n int) string {
			return numbered(n, `{"apiVersion": "admitc.dev/v1", "kind": "Test", "cases": [%d]}`+"\n") + `{"level": "Off"}`
		}},
		"aliases": {500, func(n int) string {
			return "{apiVersion: admitc.dev/v1, kind: Test, cases: [&a {a: [b]}, " + strings.Repeat("*a, ", n) + "]}\n---\nlevel: Off"
		}},
		"items of a setting": {50, func(n int) string {
			return "p: {module: ghcr.io/kubewarden/policies/trusted-repos, settings: {registries: {allow: [" + numbered(n, "r%d.example.com, ") + "]}}}"
		}},
		"members of a group": {3, func(n int) string {
			return `g: {message: m, rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}], expression: "` +
				numbered(n, "m%d() && ") + `true", policies: {` +
				numbered(n, "m%[1]d: {module: ghcr.io/kubewarden/policies/safe-labels, settings: {mandatory_labels: [l%[1]d]}}, ") + "}}"
		}},
		"terms of an expression": {50, func(n int) string {
			return ownRule(`checks: [{message: m, require: "` + numbered(n, "has(object.data.k%d) || ") + `false"}]`)
		}},
	} {
		cost := func(n int) float64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			if _, err := compile(c.source(n)); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		cost(1) // what is done once in a run
		ratio := cost(10*c.usual) / cost(c.usual)
		if t.Logf("ten times the %s cost %.1f times as much", name, ratio); ratio > 15 {
			t.Fail()
		}
	}
}
