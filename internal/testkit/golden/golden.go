// Package golden keeps generated files current. It is for tests.
package golden

import (
	"flag"
	"os"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

var update = flag.Bool("update", false, "rewrite the generated files")

// Compare fails the test unless the file holds want. With -update it writes it.
func Compare(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if have, err := os.ReadFile(path); err != nil {
		t.Fatal(err)
	} else if string(have) != want {
		t.Errorf("%s is out of date; run this package's tests with -update\n%s", path, udiff.Unified(path, "generated", string(have), want))
	}
}
