package kube

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestDecodeNamesTheInvalidField(t *testing.T) {
	for fields, want := range map[string]string{
		"Pod, spec: {containers: [{}, {resources: {limits: {memory: 1GB}}}]}": "spec.containers[1].resources.limits.memory must be a quantity, such as 250m or 1Gi",
		"Pod, metadata: {labels: {example.com/on: true}}":                     "metadata.labels[example.com/on] must be text; put it in quotes",
		"Pod, spec: {hostPID: 'true'}":                                        "spec.hostPID must be true or false",
		"Pod, spec: {containers: {name: web}}":                                "spec.containers must be a list",
		"Pod, spec: {nodeSelector: [a]}":                                      "spec.nodeSelector must be a mapping",
		"Service, spec: {ports: [{port: '80'}]}":                              "spec.ports[0].port must be a whole number, within range and without quotes",
		"Service, spec: {ports: [{targetPort: 1.5}]}":                         "spec.ports[0].targetPort must be text or a whole number",
		"Widget, metadata: {labels: {tier: 1}}":                               "metadata.labels.tier must be text; put it in quotes",
		"Secret, data: {key: hunter2!}":                                       "data.key must be in base64",
	} {
		var object unstructured.Unstructured
		if err := yaml.Unmarshal([]byte("{apiVersion: v1, kind: "+fields+"}"), &object); err != nil {
			t.Fatal(err)
		}
		if _, _, err := Decode(&object); err == nil || err.Error() != want {
			t.Errorf("got  %v\nwant %s", err, want)
		}
	}
}
