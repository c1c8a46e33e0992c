package compiler_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/admitc/admitc/compiler"
	"github.com/admitc/admitc/internal/bundle"
	"github.com/admitc/admitc/internal/document"
)

func TestCommittedBundlesAreCurrent(t *testing.T) {
	t.Chdir("..")
	bundles, err := os.ReadDir("out")
	if err != nil || len(bundles) == 0 {
		t.Fatal("there are no bundles: ", err)
	}
	for _, entry := range bundles {
		from, to := filepath.Join("examples", entry.Name()), filepath.Join("out", entry.Name())
		sources, err := document.ReadFiles(nil, from)
		if err != nil {
			t.Fatal(err)
		}
		result, err := compiler.Compile(sources, compiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if diff, err := bundle.Diff(to, result.Files); diff != "" || err != nil {
			t.Errorf("run: go run ./cmd/admitc compile %s -o %s\n%v\n%.2000s", from, to, err, diff)
		}
	}
}
