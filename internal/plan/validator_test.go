package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/admitc/admitc/compiler"
)

// testdata/failures_test.yaml shows that this keeps a failure from silencing the others.
func TestUsersWarningsShareAPolicyButNoValidation(t *testing.T) {
	for level, validations := range map[string]int{"Warn": 3, "Enforce": 1} {
		var source strings.Builder
		fmt.Fprintf(&source, "{apiVersion: admitc.dev/v1, kind: Safeguards, metadata: {name: test}, spec: {level: %s, only: [probes, no-latest-tag, a, b]}}\n", level)
		for _, name := range []string{"a", "b"} {
			fmt.Fprintf(&source, "---\n{apiVersion: admitc.dev/v1, kind: Template, metadata: {name: %s}, spec: {resources: [pods], "+
				"checks: [{require: object.metadata.labels.%[1]s != '', message: it is empty}]}}\n", name)
		}
		result, err := compiler.Compile([]compiler.File{{Name: "policy.yaml", Data: []byte(source.String())}}, compiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got []int
		for _, policy := range result.Bundle.Validators {
			if strings.HasPrefix(policy.Name, "admitc-pods-") {
				got = append(got, len(policy.Spec.Validations))
			}
		}
		if len(got) != 1 || got[0] != validations {
			t.Errorf("at %s the policies for Pods have %v validations, want one policy with %d", level, got, validations)
		}
	}
}
