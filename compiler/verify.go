package compiler

import (
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/diag"
	"github.com/admitc/admitc/internal/plan"
)

// verify compiles every emitted expression in the target's environment, so that
// a bundle never fails halfway through being applied.
func (b *build) verify() {
	err := compileAll(b.plan, b.target)
	if err == nil {
		return
	}
	// Fusion hides whose fault it is, so try each rule on its own.
	blamed := false
	for i, r := range b.set.Rules {
		alone := plan.New(b.set.Rules[i:i+1], b.set.Exceptions, plan.Options{}, &diag.Log{})
		if err := compileAll(alone, b.target); err != nil {
			b.log.Errorf(r.Pos, "with these settings, %s does not compile for Kubernetes %s: %v", r.Ref, b.target, err)
			blamed = true
		}
	}
	if !blamed {
		b.log.Errorf(diag.Pos{}, "the fused policies do not compile for Kubernetes %s, though each rule does (-O0 avoids fusion): %v", b.target, err)
	}
}

func compileAll(p *plan.Plan, target celx.Version) error {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	seen := map[celx.Key]bool{}
	for _, policy := range p.Policies {
		for _, e := range policy.Exprs() {
			if outline := e.Outline(); !seen[outline] {
				seen[outline] = true
				workers.Go(func() error {
					_, err := celx.EnvFor(target).Check(e.String())
					return err
				})
			}
		}
	}
	return workers.Wait()
}
