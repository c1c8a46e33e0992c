package grouptest

import (
	"fmt"
	"strings"
)

// Members are those of a Source. Each goes by the ConfigMap's entry of its name:
// it holds for "true", does not for "false", and fails to evaluate without one.
// Between them they have a plain test, a loop and a variable.
var Members = []string{"a", "b", "c", "d"}

// Templates are what a Source needs beside it.
const Templates = `
apiVersion: admitc.dev/v1
kind: Template
metadata: {name: plain}
spec:
  settings: {key: {type: string}}
  checks: [{require: "object.data[settings.key] == 'true'", message: "${settings.key} is false"}]
---
apiVersion: admitc.dev/v1
kind: Template
metadata: {name: looping}
spec:
  settings: {key: {type: string}}
  checks: [{for: "word in object.data[settings.key].split(' ')", require: word == 'true', message: "${settings.key} is false"}]
---
apiVersion: admitc.dev/v1
kind: Template
metadata: {name: remote}
spec:
  settings: {key: {type: string}}
  checks: [{require: "parseJSON(object.data[settings.key]).value() == true", message: "${settings.key} is false"}]
`

// Source is a group of the Members, on the ConfigMaps that have its name.
// Those that are remote need the webhook.
func (e Expr) Source(name string, remote map[string]bool) string {
	var members []string
	for i, member := range Members {
		module := fmt.Sprintf("module: %s, settings: {key: %s}", []string{"plain", "looping"}[i%2], member)
		if remote[member] {
			module = "module: remote, settings: {key: " + member + "}"
		} else if i == 2 {
			module = fmt.Sprintf(`module: ghcr.io/kubewarden/policies/cel-policy, settings: {variables: [{name: v, expression: "object.data.%s + ''"}],`+
				` validations: [{expression: "variables.v == 'true'", message: %[1]s is false, reason: Forbidden}]}`, member)
		}
		members = append(members, member+": {"+module+"}")
	}
	return fmt.Sprintf(`---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicyGroup
metadata: {name: %s}
spec:
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
  matchConditions: [{name: mine, expression: "object.metadata.name == '%[1]s'"}]
  message: the group objects
  expression: %[2]q
  policies: {%[3]s}
`, name, e.Text, strings.Join(members, ", "))
}

// Data is the entries of a ConfigMap for which the members have these values.
func Data(values map[string]bool) map[string]string {
	data := map[string]string{"other": ""}
	for name, value := range values {
		data[name] = fmt.Sprint(value)
	}
	return data
}
