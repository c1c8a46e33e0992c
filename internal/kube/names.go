package kube

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/scheme"
)

// kindsByName has the built-in resources as kubectl writes them: services,
// deployments.apps.
var kindsByName = sync.OnceValue(func() map[string]string {
	kinds := map[string]string{}
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if reflect.PointerTo(goType).Implements(reflect.TypeFor[Object]()) {
			kinds[ResourceOf(kind).GroupResource().String()] = kind.Kind
		}
	}
	return kinds
})

// ResourceNames lists the built-in resources.
var ResourceNames = sync.OnceValue(func() []string { return slices.Clip(slices.Sorted(maps.Keys(kindsByName()))) })

// KindOf gives the kind of one of ResourceNames, and is empty for any other name.
func KindOf(resource string) string { return kindsByName()[resource] }

// CheckNamespace fails unless a namespace can have the name.
func CheckNamespace(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%q is not the name of a namespace", name)
	}
	return nil
}
