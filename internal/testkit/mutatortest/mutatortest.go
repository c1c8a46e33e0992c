// Package mutatortest holds the properties of fused mutators, so that the
// offline engine and real API servers are held to the same ones.
package mutatortest

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/kube"
)

// Admit creates an object under one bundle, and returns it as mutated. It fails
// the test if the object is refused.
type Admit func(t *testing.T, object runtime.Object) runtime.Object

// Install makes a separate bundle of each source.
type Install func(t *testing.T, sources []string) []Admit

// Run tests the properties on so many generated objects, and on the largest.
func Run(t *testing.T, install Install, objects int) {
	sources := append([]string{strings.Join(gated, "\n---\n"), strings.Join(ungated, "\n---\n")}, ungated...)
	for _, source := range ungated {
		sources = append(sources, strings.Replace(source, "mutating: true", "mutating: false", 1))
	}
	bundles := install(t, sources)
	alone, forbidding := bundles[2:2+len(ungated)], bundles[2+len(ungated):]
	t.Run("behind a gate", func(t *testing.T) { actAsOneByOne(t, bundles[0], alone[:len(gated)], objects) })
	t.Run("reading the namespace", func(t *testing.T) { actAsOneByOne(t, bundles[1], alone, objects) })
	t.Run("where mutating is forbidden", func(t *testing.T) { leaveNothingToChange(t, alone, forbidding, objects) })
	t.Run("at the ceilings", func(t *testing.T) { fitTheCeilings(t, bundles[0]) })
}

// actAsOneByOne also shows that no rule's check refuses its mutator's result.
func actAsOneByOne(t *testing.T, fused Admit, alone []Admit, objects int) {
	r := rand.New(rand.NewPCG(1, uint64(len(alone))))
	acted := make([]bool, len(alone))
	for range objects {
		object := randomObject(r)
		want := object
		for range 2 { // the server reinvokes them once
			for i, admit := range alone {
				next := admit(t, want)
				acted[i] = acted[i] || want != object && difference(want, next) != ""
				want = next
			}
		}
		got := fused(t, object)
		if diff := difference(want, got); diff != "" {
			t.Fatalf("fused, the rules do something else (-one by one +fused):\n%s", diff)
		}
		if diff := difference(got, fused(t, got)); diff != "" {
			t.Fatalf("mutating again changes the object:\n%s", diff)
		}
	}
	for i := 1; i < len(acted); i++ { // the first one's changes cannot be told from the defaults
		if !acted[i] {
			t.Errorf("no object was changed by\n%s", ungated[i])
		}
	}
}

// leaveNothingToChange has each rule's result judged by the rule with mutating: false.
func leaveNothingToChange(t *testing.T, alone, forbidding []Admit, objects int) {
	r := rand.New(rand.NewPCG(2, 0))
	for i, judge := range forbidding {
		for range objects / 3 {
			judge(t, alone[i](t, randomObject(r)))
		}
	}
}

func fitTheCeilings(t *testing.T, fused Admit) {
	for i, shape := range shapes {
		text, err := json.Marshal(fused(t, shape(largest([]string{"front", "back"}[i%2]))))
		if err != nil {
			t.Fatal(err)
		}
		for _, change := range []string{`"allowPrivilegeEscalation":false`, `"SYS_CHROOT"`, `"cpu":"200m"`, `"runAsGroup":1000`} {
			if count := strings.Count(string(text), change); count < celx.MaxContainers {
				t.Errorf("only %d of %d containers got %s", count, celx.MaxContainers, change)
			}
		}
	}
}

func difference(a, b runtime.Object) string { return cmp.Diff(kube.Fields(a), kube.Fields(b)) }
