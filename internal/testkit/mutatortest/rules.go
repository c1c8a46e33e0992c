package mutatortest

import (
	"fmt"
	"slices"
)

// Namespace is where the objects go. The cluster must have it, with NamespaceLabels.
const Namespace = "mutating"

// NamespaceLabels are read by a mutator, and by another's selector.
var NamespaceLabels = map[string]string{"example.com/team": "web", "stage": "prod"}

// Policy is the source of a mutating Kubewarden policy on all workloads. More
// holds further fields of its spec.
func Policy(name, module, settings, more string) string {
	return fmt.Sprintf(`
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata: {name: %s}
spec:
  module: registry://ghcr.io/kubewarden/policies/%s
  mutating: true
  settings: %s
  rules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods, replicationcontrollers], operations: [CREATE, UPDATE]}
    - {apiGroups: [apps], apiVersions: [v1], resources: [deployments, replicasets, statefulsets, daemonsets], operations: [CREATE, UPDATE]}
    - {apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs], operations: [CREATE, UPDATE]}
  %s
`, name, module, settings, more)
}

// Safeguard is the source of one safeguard, at Enforce.
func Safeguard(name, rule string) string {
	return fmt.Sprintf("{apiVersion: admitc.dev/v1, kind: Safeguards, metadata: {name: %s}, spec: {level: Enforce, only: [%s]}}", name, rule)
}

const ids = "{rule: MustRunAs, ranges: [{min: 1000, max: 2000}]}"

// gated are rules in the order of the index. Several write one field, or make
// one parent, under different selectors.
var gated = []string{
	Policy("a-escalation", "allow-privilege-escalation-psp", "{default_allow_privilege_escalation: false}", ""),
	Policy("b-capabilities", "capabilities-psp",
		"{allowed_capabilities: [CHOWN, KILL], required_drop_capabilities: [NET_RAW, MKNOD, SYS_CHROOT], default_add_capabilities: [CHOWN]}", ""),
	Policy("c-capabilities", "capabilities-psp", "{allowed_capabilities: ['*'], required_drop_capabilities: [SETUID, MKNOD]}",
		"objectSelector: {matchLabels: {tier: front}}"),
	Policy("d-resources", "container-resources",
		"{cpu: {defaultRequest: 200m, defaultLimit: 1, maxLimit: 4}, memory: {defaultRequest: 256Mi, defaultLimit: 4Gi, maxLimit: 8Gi}}",
		"objectSelector: {matchExpressions: [{key: tier, operator: Exists}]}"),
	Safeguard("e-requests", "resource-requests"),
	Safeguard("f-spread", "anti-affinity"),
	Policy("g-fsgroup", "allowed-fsgroups-psp", ids, ""),
	Policy("h-users", "user-group-psp", "{run_as_user: "+ids+", run_as_group: "+ids+", supplemental_groups: "+ids+"}", ""),
	Policy("i-non-root", "user-group-psp", "{run_as_user: {rule: MustRunAsNonRoot}}",
		"namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "+Namespace+"}}"),
	Policy("j-selinux", "selinux-psp", "{rule: MustRunAs, type: container_t, level: 's0:c1,c2'}", "objectSelector: {matchLabels: {tier: back}}"),
	Policy("k-ndots", "pod-ndots", "{ndots: 2}", ""),
	Policy("l-ndots", "pod-ndots", "{ndots: 3}", "objectSelector: {matchLabels: {tier: front}}"),
}

// ungated adds rules that read the namespace, one of which brings objects into the next one's scope.
var ungated = slices.Concat(gated, []string{
	Policy("m-labels", "namespace-label-propagator", "{propagatedLabels: [example.com/team, absent]}", ""),
	Policy("n-ndots", "pod-ndots", "{ndots: 4}",
		"objectSelector: {matchLabels: {example.com/team: web, tier: back}}\n  namespaceSelector: {matchLabels: {stage: prod}}"),
})
