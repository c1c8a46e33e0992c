apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: runtime-enforcer
spec:
  description: The WorkloadPolicy that a Pod's label security.rancher.io/policy names exists in its namespace.
  fix: Create the WorkloadPolicy first, or correct the label.
  modules: [runtime-enforcer]
  differences:
    - ReplicationControllers are checked too, and other kinds are admitted.
  resources: [workloads]
  updates: Changed
  lookups:
    - {apiVersion: security.rancher.io/v1alpha1, kind: WorkloadPolicy}
  let:
    named: podMetadata.?labels[?'security.rancher.io/policy']
  checks:
    - when: named.hasValue()
      require: lookup('WorkloadPolicy', request.namespace, named.value()).hasValue()
      field: podMetadata.labels['security.rancher.io/policy']
      message: The WorkloadPolicy '${named.value()}' was not found in the namespace '${request.namespace}'
