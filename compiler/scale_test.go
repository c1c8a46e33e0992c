package compiler_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/admitc/admitc/compiler"
	"github.com/admitc/admitc/internal/testkit/testpolicies"
)

var layouts = map[string]testpolicies.Options{
	"cluster":    {Rules: testpolicies.Pods},
	"namespaces": {Rules: testpolicies.Pods, PerNamespace: 10},
	"scattered":  {Rules: testpolicies.Pods, PerNamespace: 1},
	"workloads":  {Rules: testpolicies.Workloads, PerNamespace: 10},
}

// compileTypical also checks that kubectl apply, which keeps a copy of an object
// in its annotations, can take every one.
func compileTypical(t testing.TB, n int, layout testpolicies.Options) {
	result, err := compiler.Compile([]compiler.File{{Name: "policies.yaml", Data: []byte(testpolicies.Typical(n, layout))}}, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	fits := func(object interface{ GetAnnotations() map[string]string }) {
		text, _ := json.Marshal(object)
		size := len(text)
		for key, value := range object.GetAnnotations() {
			size += len(key) + len(value)
		}
		if size > validation.TotalAnnotationSizeLimitB {
			t.Errorf("an object needs %d bytes of annotations: %.200s", size, text)
		}
	}
	for _, p := range result.Bundle.Validators {
		fits(p)
	}
	for _, p := range result.Bundle.Mutators {
		fits(p)
	}
}

func TestManyPoliciesFitKubectlApply(t *testing.T) { compileTypical(t, 300, layouts["cluster"]) }

// BenchmarkCompile shows how the time per policy grows with their number.
func BenchmarkCompile(b *testing.B) {
	for name, layout := range layouts {
		for _, n := range []int{250, 1000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					compileTypical(b, n, layout)
				}
				b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*n), "ms/policy")
			})
		}
	}
}
