package kube

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"
)

// Diff is a unified diff of two objects' fields as YAML, without a header. It
// is empty if they are equal.
func Diff(before, after map[string]any) string {
	text := func(fields map[string]any) string {
		data, _ := yaml.Marshal(fields) // JSON data always has a YAML form
		return string(data)
	}
	return DiffText(text(before), text(after))
}

// DiffText is Diff for objects that are YAML already.
func DiffText(before, after string) string {
	diff := udiff.Unified("", "", before, after)
	return diff[max(strings.Index(diff, "@@"), 0):]
}
