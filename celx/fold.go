package celx

import (
	"sync"

	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// implementations are the functions of the newest Kubernetes. Constants fold
// with these whatever the target, since only the result reaches the cluster.
var implementations = sync.OnceValue(func() map[string]*functions.Overload {
	byName := map[string]*functions.Overload{}
	for name, declaration := range baseEnv(Newest).NewExpressionsEnv().Functions() {
		byName[name] = nil
		bindings, _ := declaration.Bindings()
		for _, binding := range bindings {
			if binding.Operator == name {
				byName[name] = binding
			}
		}
	}
	return byName
})

// fold evaluates a call whose arguments are constant. One that fails is left
// to fail at run time, if it is ever reached.
func fold(call Expr) *Expr {
	args, ok := constants(call.Args)
	if !ok {
		return node(call)
	}
	value := evaluate(call.Name, args)
	if value == nil || types.IsUnknownOrError(value) {
		return node(call)
	}
	if optional, ok := value.(*types.Optional); ok && call.Name != "optional.of" {
		if !optional.HasValue() {
			return none
		} else if inner := fromValue(optional.GetValue()); inner != nil {
			return Call("optional.of", inner)
		}
	}
	if literal := fromValue(value); literal != nil && call.Name != "dyn" {
		return literal
	}
	call.Value = value
	return node(call)
}

func constants(list []*Expr) ([]ref.Val, bool) {
	for _, e := range list {
		if e.Value == nil {
			return nil, false
		}
	}
	values := make([]ref.Val, len(list))
	for i, e := range list {
		values[i] = e.Value
	}
	return values, true
}

func evaluate(name string, args []ref.Val) ref.Val {
	switch name { // the interpreter has these built in
	case operators.Equals, operators.NotEquals:
		return types.Bool((types.Equal(args[0], args[1]) == types.True) == (name == operators.Equals))
	case operators.OptIndex:
		if indexer, ok := args[0].(traits.Indexer); !ok {
			return nil
		} else if item := indexer.Get(args[1]); !types.IsError(item) {
			return types.OptionalOf(item)
		}
		return types.OptionalNone
	}
	f := implementations()[name]
	switch {
	case f == nil, f.OperandTrait != 0 && (len(args) == 0 || !args[0].Type().HasTrait(f.OperandTrait)):
		return nil
	case len(args) == 1 && f.Unary != nil:
		return f.Unary(args[0])
	case len(args) == 2 && f.Binary != nil:
		return f.Binary(args[0], args[1])
	case f.Function != nil:
		return f.Function(args...)
	}
	return nil
}
