apiVersion: admitc.dev/v1
kind: Safeguards
metadata: {name: prod}
spec:
  level: Enforce
  excludedNamespaces: [groups, negated]
  only: [no-latest-tag, pss-privileged, pss-host-path, csi-storage-class, no-external]
---
apiVersion: admitc.dev/v1
kind: Template
metadata: {name: no-external}
spec:
  description: No Service is an alias.
  resources: [services]
  updates: Changed
  checks: [{require: "!has(object.spec.externalName)", message: no aliases}]
---
apiVersion: policies.kubewarden.io/v1
kind: AdmissionPolicyGroup
metadata: {name: guarded, namespace: groups}
spec:
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}]
  policies:
    safe: {module: "ghcr.io/kubewarden/policies/pod-privileged:v1.0.0"}
    ours: {module: "ghcr.io/kubewarden/policies/trusted-repos:v2.0.0", settings: {registries: {allow: [ours.example.com]}}}
  expression: safe() || ours()
  message: Only our images are privileged.
---
apiVersion: policies.kubewarden.io/v1
kind: AdmissionPolicyGroup
metadata: {name: privileged-only, namespace: negated}
spec:
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}]
  policies:
    safe: {module: "ghcr.io/kubewarden/policies/pod-privileged:v1.0.0"}
  expression: "!safe()"
  message: This namespace is for privileged Pods.
---
apiVersion: v1
kind: List
items:
  - apiVersion: admitc.dev/v1
    kind: Exception
    metadata: {name: agent}
    spec:
      rules: [pss-privileged]
      namespace: logging
      selector: {matchLabels: {app: agent}, matchExpressions: [{key: tier, operator: NotIn, values: [test]}]}
      reason: It reads the kernel's log.
  - apiVersion: admitc.dev/v1
    kind: Exception
    metadata: {name: collector}
    spec: {rules: [no-latest-tag, pss-host-path], namespace: logging, images: [vendor.example.com/collector*], reason: It has no tags.}
  - apiVersion: admitc.dev/v1
    kind: Exception
    metadata: {name: alias}
    spec: {rules: [no-external], namespace: logging, selector: {matchLabels: {legacy: "true"}}, reason: It is old.}
  - apiVersion: admitc.dev/v1
    kind: Exception
    metadata: {name: disks}
    spec: {rules: [csi-storage-class], selector: {matchLabels: {legacy: "true"}}, reason: They are old.}
  - apiVersion: admitc.dev/v1
    kind: Exception
    metadata: {name: group-agent}
    spec: {rules: [guarded], namespace: groups, selector: {matchLabels: {app: agent}}, reason: It reads the kernel's log.}
  - apiVersion: admitc.dev/v1
    kind: Exception
    metadata: {name: group-collector}
    spec: {rules: [guarded], namespace: groups, images: [vendor.example.com/*], reason: It is the vendor's.}
  - apiVersion: admitc.dev/v1
    kind: Exception
    metadata: {name: negated-collector}
    spec: {rules: [privileged-only], namespace: negated, images: [vendor.example.com/*], reason: It is the vendor's.}
