package describe

import (
	"testing"

	"github.com/admitc/admitc/internal/golden"
)

func TestTheRuleReferenceIsCurrent(t *testing.T) {
	golden.Compare(t, "../../docs/rules.md", Reference())
}
