package kube

import (
	"encoding/json"
	"errors"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	strictjson "sigs.k8s.io/json"
)

// Decode gives a copy of an object as the API server holds it before admission:
// a built-in kind as its Go type, with defaults. It also gives the path of each field
// that the type lacks, which the server drops. A value that does not fit gives
// an InvalidField.
func Decode(object runtime.Object) (decoded runtime.Object, unknown []string, err error) {
	loose, ok := object.(*unstructured.Unstructured)
	if !ok {
		decoded = object.DeepCopyObject()
		Default(decoded)
		return decoded, nil, nil
	}
	if loose.GetKind() == "" || loose.GetAPIVersion() == "" {
		return nil, nil, errors.New("the object needs an apiVersion and a kind")
	}
	if decoded, err = scheme.Scheme.New(loose.GroupVersionKind()); err != nil {
		return loose.DeepCopy(), nil, nil
	}
	text, err := json.Marshal(loose.Object)
	if err != nil {
		return nil, nil, err
	}
	dropped, err := strictjson.UnmarshalStrict(text, decoded, strictjson.DisallowUnknownFields)
	if err != nil {
		return nil, nil, invalidField(loose.Object, decoded)
	}
	for _, field := range dropped {
		unknown = append(unknown, field.(strictjson.FieldError).FieldPath()) //nolint:errorlint // documented to be one
	}
	Default(decoded)
	return decoded, unknown, nil
}

// Fields gives an object as JSON data.
func Fields(object runtime.Object) map[string]any {
	// Only types that JSON cannot express fail to convert, and no object has them.
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	return fields
}

// part is the Spec or Status of a typed object, and invalid if it has none.
func part(object runtime.Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}
