package plan

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/admitc/admitc/celx"
	"github.com/admitc/admitc/internal/kube"
)

const (
	ephemeralSubresource = "ephemeralcontainers"
	resizeSubresource    = "resize"
)

var (
	pods       = schema.GroupResource{Resource: "pods"}
	namespaces = schema.GroupResource{Resource: "namespaces"}

	labelsPath      = celx.Path{"object", "metadata", "labels"}
	annotationsPath = celx.Path{"object", "metadata", "annotations"}
)

// metadataSubresources can store labels and annotations, though that is not their job.
func metadataSubresources(resource schema.GroupResource) []string {
	if resource == namespaces {
		return []string{"finalize", "status"}
	}
	return []string{"status"}
}

// covering adds the subresources through which the given fields can be written.
func (m match) covering(fields []celx.Path) []slot {
	touches := func(paths ...celx.Path) bool {
		return slices.ContainsFunc(paths, func(p celx.Path) bool { return slices.ContainsFunc(fields, p.Overlaps) })
	}
	slots, labels, annotations := slices.Clone(m.slots), touches(labelsPath), touches(annotationsPath)
	for _, s := range m.slots {
		if s.subresource != "" || s.operation != admissionv1.Create && s.operation != admissionv1.Update {
			continue
		}
		var subresources []string
		if s.operation == admissionv1.Update && (labels || annotations) {
			subresources = metadataSubresources(s.GroupResource)
		}
		if m.isPods() && touches(celx.Path{"object", "spec", "ephemeralContainers"}) {
			subresources = append(subresources, ephemeralSubresource)
		}
		if m.isPods() && touches(celx.Path{"object", "spec", "resources"}, celx.Path{"object", "spec", "containers", celx.Each, "resources"}) {
			subresources = append(subresources, resizeSubresource)
		}
		s.operation, s.implied, s.labels, s.annotations = admissionv1.Update, true, labels, annotations
		for _, s.subresource = range subresources {
			slots = append(slots, s)
		}
	}
	return distinct(slots)
}

// notJustStatus rules out the requests that are matched only in case they write
// metadata that a rule reads, and do not. These are most requests of a busy cluster.
func notJustStatus(slots []slot) *celx.Expr {
	var quiet []string
	labels, annotations := false, false
	for _, s := range slots {
		if s.subresource == "*" || slices.Contains(metadataSubresources(s.GroupResource), s.subresource) {
			if !s.implied {
				return celx.True
			}
			quiet, labels, annotations = append(quiet, s.subresource), labels || s.labels, annotations || s.annotations
		}
	}
	slices.Sort(quiet)
	if quiet == nil {
		return celx.True
	}
	isQuiet := celx.In(celx.OrElse(celx.String(""), request, "subResource"), celx.Strings(slices.Compact(quiet)))
	return celx.Or(isCreate, celx.Not(isQuiet),
		celx.And(celx.Bool(labels), differs(labelsPath)), celx.And(celx.Bool(annotations), differs(annotationsPath)))
}

func isSubresource(names []string) *celx.Expr {
	return celx.And(celx.Has(request, "subResource"), celx.In(celx.Select(request, "subResource"), celx.Strings(names)))
}

// among is the condition that a request to a policy, which matches all, is one
// of own. It leaves out the tests that cannot fail there.
func among(own, all []slot) *celx.Expr {
	kindsBy := map[celx.Key][]string{}
	var tests []*celx.Expr
	resources := slices.CompactFunc(slices.Clone(all), func(a, b slot) bool { return a.GroupResource == b.GroupResource })
	for _, r := range resources {
		elsewhere := func(s slot) bool { return s.GroupResource != r.GroupResource }
		test := amongVerbs(slices.DeleteFunc(slices.Clone(own), elsewhere), slices.DeleteFunc(slices.Clone(all), elsewhere))
		if kindsBy[test.Key()] == nil {
			tests = append(tests, test)
		}
		w, _ := kube.WorkloadOf(r.GroupResource) // only workloads share a shape
		kindsBy[test.Key()] = append(kindsBy[test.Key()], w.Kind)
	}
	if len(tests) == 1 {
		return tests[0]
	}
	for i, test := range tests {
		tests[i] = celx.And(celx.In(requestKind, celx.Strings(kindsBy[test.Key()])), test)
	}
	return celx.Or(tests...)
}

// amongVerbs is among for the operations and subresources of one resource.
func amongVerbs(own, all []slot) *celx.Expr {
	ownOperations, ownSubresources := verbs(own)
	operations, subresources := verbs(all)
	main := celx.Bool(len(ownOperations) > 0)
	if len(ownOperations) < len(operations) {
		main = celx.In(celx.Select(request, "operation"), celx.Strings(ownOperations))
	}
	if len(ownOperations) == len(operations) && len(ownSubresources) == len(subresources) {
		return celx.True
	} else if len(subresources) == 0 {
		return main
	}
	return celx.Or(celx.And(celx.Not(celx.Has(request, "subResource")), main), isSubresource(ownSubresources))
}

func verbs(slots []slot) (operations, subresources []string) {
	for _, s := range slots {
		if s.subresource == "" && !slices.Contains(operations, string(s.operation)) {
			operations = append(operations, string(s.operation))
		} else if s.subresource != "" && !slices.Contains(subresources, s.subresource) {
			subresources = append(subresources, s.subresource)
		}
	}
	return operations, subresources
}
