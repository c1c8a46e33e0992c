apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: ns-policyserver-mapper
spec:
  description: A namespaced Kubewarden policy runs on the policy server that a label of its namespace names.
  fix: Label the namespace with admission.kubewarden.io/policy-server.
  modules: [ns-policyserver-mapper]
  differences:
    - It covers AdmissionPolicies and AdmissionPolicyGroups only.
    - A stored policy keeps its server, which Kubewarden does not let anyone change, and can still be edited.
    - It needs no contextAwareResources.
  resources: [admissionpolicies.policies.kubewarden.io, admissionpolicygroups.policies.kubewarden.io]
  updates: Changed
  let:
    label: "'admission.kubewarden.io/policy-server'"
    server: namespaceObject.metadata.?labels[?label]
    chosen: object.?spec.policyServer
  checks:
    - require: server.hasValue()
      field: object.metadata.namespace
      message: Namespace '${request.namespace}' has no '${label}' label; cannot determine the PolicyServer for the policy
    - when: server.hasValue()
      require: chosen == server
      field: object.spec.policyServer
      message: policyServer must be '${server.value()}', as the namespace's label '${label}' says
  mutations:
    - when: server.hasValue() && (oldObject == null || old(chosen) == server)
      set: object.spec.policyServer
      value: server.value()
