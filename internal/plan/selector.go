package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/kube"
)

type requirement = metav1.LabelSelectorRequirement

func isNegative(r requirement) bool {
	return r.Operator == metav1.LabelSelectorOpNotIn || r.Operator == metav1.LabelSelectorOpDoesNotExist
}

// selects is a selector as a condition on an object's metadata.
func selects(selector *metav1.LabelSelector, metadata *celx.Expr) *celx.Expr {
	var tests []*celx.Expr
	for _, r := range kube.Requirements(selector) {
		label := celx.Optional(metadata, "labels", r.Key)
		test := celx.Method("hasValue", label)
		if len(r.Values) > 0 {
			test = celx.And(test, celx.In(celx.Select(metadata, "labels", r.Key), celx.Strings(r.Values)))
		}
		if isNegative(r) {
			test = celx.Not(test)
		}
		tests = append(tests, test)
	}
	return celx.And(tests...)
}

// exclusive reports whether no labels can satisfy both selectors. It sees only
// the plain cases, such as two different namespaces.
func exclusive(a, b *metav1.LabelSelector) bool {
	rulesOut := func(a, b *metav1.LabelSelector) bool {
		return slices.ContainsFunc(kube.Requirements(a), func(in requirement) bool {
			return in.Operator == metav1.LabelSelectorOpIn && slices.ContainsFunc(kube.Requirements(b), func(other requirement) bool {
				return other.Key == in.Key && !slices.ContainsFunc(in.Values, func(value string) bool {
					return (len(other.Values) == 0 || slices.Contains(other.Values, value)) != isNegative(other)
				})
			})
		})
	}
	return rulesOut(a, b) || rulesOut(b, a)
}
