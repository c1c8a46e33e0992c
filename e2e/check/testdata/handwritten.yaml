apiVersion: v1
kind: ConfigMap
metadata: {name: limits, namespace: tools}
data: {replicas: "2"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: few-replicas-outside-prod}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments, statefulsets]}]
  variables:
    - {name: prod, expression: "namespaceObject.metadata.labels[?'tier'] == optional.of('prod')"}
  validations:
    - expression: variables.prod || object.spec.replicas <= int(params.data.replicas)
      messageExpression: "'%d replicas are too many for %s'.format([object.spec.replicas, request.namespace])"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: sees-the-token}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
    - expression: object.spec.?volumes.orValue([]).all(v, has(v.projected))
    - expression: object.spec.containers.all(c, c.imagePullPolicy != 'Always')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: fails-on-absent-limits}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [batch], apiVersions: [v1], operations: [CREATE], resources: [jobs]}]
  matchConditions:
    - {name: labelled, expression: "'job-name' in object.spec.template.metadata.labels && object.metadata.generation == 1"}
  validations:
    - expression: object.spec.template.spec.containers.all(c, quantity(c.resources.limits.memory).isLessThan(quantity('2Gi')))
