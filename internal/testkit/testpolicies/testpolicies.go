// Package testpolicies makes Kubewarden policies for tests and benchmarks.
package testpolicies

import (
	"fmt"
	"strings"
)

// typical are modules with settings that testpods.Compliant passes unchanged.
// Each ID in them is replaced by the policy's number, so that no two are alike.
var typical = []struct {
	module, settings string
	mutating         bool
}{
	{module: "pod-privileged", settings: "{}"},
	{module: "host-namespaces-psp", settings: "{allow_host_ports: [{min: 1ID, max: 20000}]}"},
	{module: "hostpaths-psp", settings: "{allowedHostPaths: [{pathPrefix: /var/log/ID, readOnly: true}]}"},
	{module: "volumes-psp", settings: "{allowedTypes: [configMap, secret, emptyDir, projected, persistentVolumeClaim]}"},
	{module: "trusted-repos", settings: "{registries: {allow: [registry.example.com, mirror-ID.example.com]}, tags: {reject: [latest]}}"},
	{module: "safe-labels", settings: "{mandatory_labels: [app], denied_labels: [legacy-ID], constrained_labels: {team: '^[a-z]+$'}}"},
	{module: "safe-annotations", settings: "{denied_annotations: [example.com/debug-ID]}"},
	{module: "sysctl-psp", settings: "{forbiddenSysctls: [kernel.ID*]}"},
	{module: "seccomp-psp", settings: "{profile_types: [RuntimeDefault, Localhost], localhost_profiles: [ID.json]}"},
	{module: "apparmor-psp", settings: "{allowed_profiles: [runtime/default, localhost/ID]}"},
	{module: "allowed-proc-mount-types-psp", settings: "{}"},
	{module: "share-pid-namespace-policy", settings: "{}"},
	{module: "flexvolume-drivers-psp", settings: "{allowedFlexVolumes: [{driver: example.com/ID}]}"},
	{module: "probes", settings: "{liveness: {enforce: true}, readiness: {enforce: true}}"},
	{module: "environment-variable-policy", settings: "{criteria: doesNotContainAnyOf, values: [DEBUG, TOKEN_ID]}"},
	{module: "volumemounts", settings: "{operator: anyIn, volumeMountsNames: [docker-socket, host-ID]}"},
	{module: "cel-policy", settings: `{validations: [{expression: "size(object.metadata.name) < 5ID", message: the name is too long}]}`},
	{module: "allow-privilege-escalation-psp", settings: "{default_allow_privilege_escalation: false}", mutating: true},
	{module: "capabilities-psp", settings: "{allowed_capabilities: [NET_BIND_SERVICE, CAP_ID], required_drop_capabilities: [ALL]}", mutating: true},
	{module: "container-resources", settings: "{memory: {maxLimit: 4IDGi, defaultLimit: 1Gi, defaultRequest: 128Mi}}", mutating: true},
}

// Rules for the policies.
const (
	Pods      = `[{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}]`
	Workloads = `[{apiGroups: ["", apps, batch], apiVersions: [v1], operations: [CREATE, UPDATE],
		resources: [pods, replicationcontrollers, deployments, replicasets, statefulsets, daemonsets, jobs, cronjobs]}]`
)

// Options say where and how the policies apply.
type Options struct {
	Rules string
	// PerNamespace, if set, makes them AdmissionPolicies, this many in each namespace.
	PerNamespace int
	// ValidateOnly gives all of them mutating: false.
	ValidateOnly bool
}

// Typical gives n policies that go round twenty common modules, three of which mutate.
func Typical(n int, opts Options) string {
	var source strings.Builder
	for i := range n {
		p := typical[i%len(typical)]
		kind, namespace := "ClusterAdmissionPolicy", ""
		if opts.PerNamespace > 0 {
			kind, namespace = "AdmissionPolicy", fmt.Sprint(", namespace: team-", i/opts.PerNamespace)
		}
		fmt.Fprintf(&source, `---
apiVersion: policies.kubewarden.io/v1
kind: %s
metadata: {name: %s-%d%s}
spec:
  module: registry://ghcr.io/kubewarden/policies/%[2]s:latest
  settings: %[5]s
  mutating: %t
  rules: %s
`, kind, p.module, i, namespace, strings.ReplaceAll(p.settings, "ID", fmt.Sprint(i)), p.mutating && !opts.ValidateOnly, strings.ReplaceAll(opts.Rules, "\n\t\t", " "))
	}
	return source.String()
}
