package policytest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	"github.com/admitc/admitc/compiler"
	"github.com/admitc/admitc/internal/admission"
	"github.com/admitc/admitc/internal/bundle"
	"github.com/admitc/admitc/internal/document"
)

// A Runner runs cases, and compiles each distinct policy once. It is safe for
// concurrent use.
type Runner struct {
	Compile func(sources []document.File) (*bundle.Bundle, error)

	engines sync.Map // of func() (*admission.Engine, error), by PolicyKey
}

// NewRunner returns a Runner for whatever check accepts as a policy.
func NewRunner(options compiler.Options) *Runner {
	return &Runner{Compile: func(sources []document.File) (*bundle.Bundle, error) {
		result, err := compiler.Load(sources, options)
		return result.Bundle, err
	}}
}

// An Outcome is what came of a case.
type Outcome struct {
	*Case
	// Problems is empty if the case passed. One may span several lines.
	Problems []string
	// Broken says that the case could not be run, as its policy does not compile.
	Broken bool

	engine *admission.Engine
	result *admission.Result
}

// PolicyKey is equal for cases that have the same policy.
func (c *Case) PolicyKey() string {
	hash := sha256.New()
	for _, file := range c.Sources {
		fmt.Fprintf(hash, "%q %d\n%s", file.Name, len(file.Data), file.Data)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Run runs one case.
func (r *Runner) Run(ctx context.Context, c *Case) Outcome {
	engine, err := r.engine(c)
	switch refused := c.Want.Refused; {
	case refused != "" && err == nil:
		return Outcome{Case: c, Problems: []string{fmt.Sprintf("the policy compiles, but should be refused with %q", refused)}}
	case refused != "" && !strings.Contains(err.Error(), refused):
		return Outcome{Case: c, Problems: []string{fmt.Sprintf("the policy should be refused with %q, not:\n%v", refused, err)}}
	case refused != "":
		return Outcome{Case: c}
	case err != nil:
		return Outcome{Case: c, Problems: []string{err.Error()}, Broken: true}
	}
	cluster, err := c.cluster()
	if err != nil {
		return Outcome{Case: c, Problems: []string{err.Error()}, Broken: true}
	}
	result := engine.Admit(ctx, c.Request, cluster)
	return Outcome{Case: c, Problems: c.Want.compare(result), engine: engine, result: result}
}

func (r *Runner) engine(c *Case) (*admission.Engine, error) {
	build, _ := r.engines.LoadOrStore(c.PolicyKey(), sync.OnceValues(func() (*admission.Engine, error) {
		b, err := r.Compile(c.Sources)
		if err != nil {
			return nil, err
		}
		return admission.New(b)
	}))
	return build.(func() (*admission.Engine, error))()
}
