package gitops_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/admitc/admitc/e2e/harness"
)

func TestNamesNearTheirLimitsStayLegalAndDistinct(t *testing.T) {
	s := harness.Shared(t)
	r := newRepository(t, s, strings.Repeat("b", 63))
	name, condition := strings.Repeat("p", 252), strings.Repeat("d", 253)+"/"+strings.Repeat("c", 62)
	var sources []string
	for last, module := range map[string]string{"1": "pod-privileged", "2": "host-namespaces-psp"} {
		sources = append(sources, fmt.Sprintf(`{apiVersion: policies.kubewarden.io/v1, kind: ClusterAdmissionPolicy, metadata: {name: %s}, spec: {
  module: ghcr.io/kubewarden/policies/%s, mutating: false, rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}],
  matchConditions: [{name: %s, expression: "object.metadata.name != 'exempt-%s'"}]}}`, name+last, module, condition+last, last))
	}
	r.install(strings.Join(sources, "\n---\n"))
	r.wantInstalled()
	s.DryRun(t, pod(t, privileged)).Want(t, harness.Deny, name+"1")
	s.DryRun(t, pod(t, hostPort)).Want(t, harness.Deny, name+"2")

	r.shell("admitc compile policy -o bundle --check").Want(t, 0)
	r.shell("admitc compile policy -O0 | kubectl apply --dry-run=server -f -").Want(t, 0)
}
