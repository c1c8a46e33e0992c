package bench

import (
	"strings"

	"github.com/admitc/admitc/e2e/harness"
)

// readingPolicy shows what the server takes to hand over the fields that Restricted
// is about. It looks once at each that the benchmark's objects could have wrong, but
// enforces next to nothing: no exemptions, no lists of values. Its message is a
// constant, after the second look that one which names the faults would need.
const readingPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: reading-RESOURCE}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: ["", apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [RESOURCE]}]
  matchConditions: [{name: gate, expression: "CONTAINERS || REST"}]
  validations: [{expression: "false", messageExpression: "REST || CONTAINERS ? 'denied' : ''"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: reading-RESOURCE}
spec: {policyName: reading-RESOURCE, validationActions: [Deny, Audit]}
---
`

const (
	readContainers = `POD.spec.containers.exists(c,
		size(c.securityContext) > 2 || c.securityContext.capabilities.drop[0] == '' || has(c.securityContext.capabilities.add) ||
		has(c.?ports[0].hostPort) || has(c.?livenessProbe.httpGet.host) || has(c.?readinessProbe.httpGet.host) ||
		has(c.startupProbe) || has(c.lifecycle) || c.securityContext.?allowPrivilegeEscalation.orValue(true))`
	readRest = `POD.metadata.?annotations.orValue([]).exists(key, key == '') ||
		has(POD.spec.hostNetwork) || has(POD.spec.hostPID) || has(POD.spec.hostIPC) ||
		has(POD.spec.initContainers) || has(POD.spec.ephemeralContainers) ||
		size(POD.spec.securityContext) > 2 || !POD.spec.securityContext.runAsNonRoot || POD.spec.securityContext.seccompProfile.type == '' ||
		POD.spec.?volumes.orValue([]).exists(v, !has(v.emptyDir) && !has(v.secret))`
)

func onlyReading(s *harness.Server) setup {
	oneLine := strings.NewReplacer("\n\t\t", " ").Replace
	policy := strings.NewReplacer("CONTAINERS", oneLine(readContainers), "REST", oneLine(readRest)).Replace(readingPolicy)
	return applied(s, "only reading", strings.NewReplacer("RESOURCE", "pods", "POD", "object").Replace(policy)+
		strings.NewReplacer("RESOURCE", "deployments", "POD", "object.spec.template").Replace(policy))
}
