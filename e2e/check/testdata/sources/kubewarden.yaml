apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata: {name: capabilities}
spec:
  module: registry://ghcr.io/kubewarden/policies/capabilities-psp:v1.0.0
  mode: protect
  mutating: true
  rules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods, replicationcontrollers], operations: [CREATE, UPDATE]}
    - {apiGroups: [apps], apiVersions: [v1], resources: [deployments, replicasets, statefulsets, daemonsets], operations: [CREATE, UPDATE]}
    - {apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs], operations: [CREATE, UPDATE]}
  settings: {allowed_capabilities: [NET_BIND_SERVICE], required_drop_capabilities: [NET_RAW]}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata: {name: users}
spec:
  module: registry://ghcr.io/kubewarden/policies/user-group-psp:v1.0.0
  mode: protect
  mutating: true
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
  settings:
    run_as_user: {rule: MustRunAs, ranges: [{min: 1000, max: 2000}]}
    run_as_group: {rule: RunAsAny}
    supplemental_groups: {rule: RunAsAny}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata: {name: ndots}
spec:
  module: registry://ghcr.io/kubewarden/policies/pod-ndots:v1.0.0
  mode: protect
  mutating: true
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
  settings: {ndots: 2}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata: {name: owners}
spec:
  module: registry://ghcr.io/kubewarden/policies/safe-labels:v1.0.0
  mode: protect
  mutating: false
  namespaceSelector: {matchLabels: {tier: prod}}
  rules: [{apiGroups: ["", apps], apiVersions: [v1], resources: [services, deployments], operations: [CREATE]}]
  settings: {mandatory_labels: [owner]}
---
apiVersion: policies.kubewarden.io/v1
kind: AdmissionPolicy
metadata: {name: few-replicas, namespace: shop}
spec:
  module: registry://ghcr.io/kubewarden/policies/cel-policy:v1.0.0
  mode: protect
  mutating: false
  rules: [{apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [CREATE]}]
  settings:
    validations: [{expression: "object.spec.replicas < 3", message: At most two replicas.}]
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicyGroup
metadata: {name: trusted-or-harmless}
spec:
  mode: protect
  rules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    - {apiGroups: [apps], apiVersions: [v1], resources: [deployments, daemonsets], operations: [CREATE]}
  policies:
    trusted:
      module: registry://ghcr.io/kubewarden/policies/trusted-repos:v2.0.0
      settings: {registries: {allow: [registry.example.com]}}
    tagged:
      module: registry://ghcr.io/kubewarden/policies/trusted-repos:v2.0.0
      settings: {tags: {reject: [latest]}}
    unprivileged:
      module: registry://ghcr.io/kubewarden/policies/pod-privileged:v1.0.0
  expression: trusted() || tagged() && unprivileged()
  message: Images from elsewhere need a tag and no privileges.
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata: {name: volumes}
spec:
  module: registry://ghcr.io/kubewarden/policies/volumes-psp:v1.0.0
  mode: protect
  mutating: false
  namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [shop]}]}
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
  # Without projected, the verdict turns on the token that the server adds.
  settings: {allowedTypes: [configMap, secret, emptyDir]}
