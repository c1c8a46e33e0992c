package lookup

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"

	"github.com/admitc/admitc/runtime/remote"
)

// Listed returns Tables that are filled once, when a rule first reads them.
func Listed(list func(Resource) ([]remote.Object, error)) *Tables {
	return &Tables{open: func(resource Resource) *Table {
		store := cache.NewIndexer(cache.MetaNamespaceKeyFunc, newIndexers())
		fill := sync.OnceValue(func() error {
			objects, err := list(resource)
			if err != nil {
				return err
			}
			items := make([]any, len(objects))
			for i, object := range objects {
				items[i] = &unstructured.Unstructured{Object: object}
			}
			return store.Replace(items, "")
		})
		return &Table{resource: resource, store: store, indexed: map[string]bool{}, current: func(context.Context) error { return fill() }}
	}}
}

// Fixed returns Tables of a cluster that holds just these objects.
func Fixed(objects []remote.Object) *Tables {
	return Listed(func(resource Resource) ([]remote.Object, error) {
		var found []remote.Object
		for _, object := range objects {
			if gvk := (&unstructured.Unstructured{Object: object}).GroupVersionKind(); gvk.Group == resource.Group && gvk.Kind == resource.Kind {
				found = append(found, object)
			}
		}
		return found, nil
	})
}
