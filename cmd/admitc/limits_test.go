package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

// lines formats a pattern n times, with each number and the next.
func lines(n int, pattern string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i+1)).Replace(pattern))
	}
	return b.String()
}

func ownRule(spec string) string {
	return "{apiVersion: admitc.dev/v1, kind: Template, metadata: {name: own}, spec: {resources: [configmaps], " + spec + "}}\n" +
		"---\n{apiVersion: admitc.dev/v1, kind: Safeguards, metadata: {name: s}, spec: {level: Enforce, only: [own]}}"
}

func requiring(expression string) string {
	return fmt.Sprintf("checks: [{require: %q, message: m}]", expression)
}

func TestInputPastALimitIsRefusedWithinBounds(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the caps are Linux's")
	}
	const capped = "ulimit -t 30; ulimit -d 1500000; exec admitc compile -" // seconds of CPU, and KiB
	long := strings.Repeat
	for name, c := range map[string]struct{ source, want string }{
		"size":            {long("#", 64<<20+1), "over the limit of 64 MiB"},
		"values":          {"[" + long("0,", 3e6) + "0]", "document has more than 1000000 values"},
		"values in JSON":  {`{"a": [` + long("0,", 3e6) + "0]}", "document has more than 1000000 values"},
		"values in lines": {long("-\n", 3e6), "document has more than 1000000 values"},
		"values in all":   {long("---\n["+long("0,", 9e5)+"0]\n", 30), "file has more than 4000000 values"},
		"nested YAML":     {long("[", 1e6), "nested more than 200 deep"},
		"nested JSON":     {long(`{"a":`, 5e5), "nested more than 200 deep"},
		"aliases":         {"a0: &a0 x\n" + lines(40, "a@: &a@ [*a#, *a#]\n"), "aliases expand to more than 100000"},
		"aliases of text": {"a: &a " + long("x", 1e6) + "\nb: [" + long("*a, ", 1e4) + "]", "aliases expand"},
		"aliases of keys": {"a: &a " + long("x", 1e6) + "\nb: [" + long("{*a : 1}, ", 1e4) + "]", "aliases expand"},
		"aliases in all":  {long("---\na0: &a0 x\n"+lines(12, "a@: &a@ [*a#, *a#]\n"), 5000), "aliases expand"},
		"a long name":     {"apiVersion: admitc.dev/v1\nkind: " + long("k", 1e7), "unknown kind"},
		"length":          {ownRule(requiring(long("true || ", 2e4) + "true")), "limit 100000"},
		"depth":           {ownRule(requiring(long("(", 4e4) + "true" + long(")", 4e4))), "limit exceeded: 250"},
		"definitions":     {ownRule("let: {a0: object.a, " + lines(60, "a@: a# + a#, ") + "}, " + requiring("a60 == 1")), "more than 50000 parts"},
		"folded text":     {ownRule(`let: {a0: '"x"', ` + lines(60, "a@: a# + a#, ") + "}, " + requiring("a60 == object.a")), "more than 50000 parts"},
		"nested macros":   {ownRule(requiring(lines(20, "[1, 2, 3].all(v#, ") + lines(20, "v# + ") + "0 != object.a" + long(")", 20))), "more than 50000 parts"},
		"nested loops":    {ownRule("checks: [{for: [" + lines(20, "'v# in [1, 2, 3]', ") + "], require: has(object.a), message: m}]"), "more than 20000 times"},
		"an unclosed ${":  {ownRule(`checks: [{require: "false", message: "${'` + long("}", 9e4) + `"}]`), "Syntax error"},
		"a group's members": {
			"g: {message: m, expression: '" + lines(65, "m#() && ") + "true', policies: {" + lines(65, "m#: {module: ghcr.io/kubewarden/policies/pod-privileged}, ") + "}}",
			"at most 64 members",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), "sh", "-c", capped)
			cmd.Stdin = strings.NewReader(c.source)
			output, _ := cmd.CombinedOutput()
			if text := string(output); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(text, "error: <stdin>:") || !strings.Contains(text, c.want) {
				t.Errorf("%v: %.500s\nwant %s", cmd.ProcessState, text, c.want)
			}
		})
	}
}
