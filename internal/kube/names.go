package kube

import (
	"reflect"
	"slices"
	"sync"

	"k8s.io/client-go/kubernetes/scheme"
)

// ResourceNames lists the built-in resources as kubectl writes them: services,
// deployments.apps.
var ResourceNames = sync.OnceValue(func() []string {
	var names []string
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if reflect.PointerTo(goType).Implements(reflect.TypeFor[Object]()) {
			names = append(names, ResourceOf(kind).GroupResource().String())
		}
	}
	slices.Sort(names)
	return slices.Clip(slices.Compact(names))
})
