apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: node-edits
spec:
  description: Only the system may change a Node's labels and taints.
  fix: Set the label or taint on the node pool, so that it outlives the Node.
  resources: [nodes]
  operations: [UPDATE]
  settings:
    allowedUsers:
      description: Users who are exempt, beside those of Kubernetes and AKS.
      type: array
      items: {type: string}
      default: []
    allowedGroups:
      description: Groups that are exempt, beside those of Kubernetes and AKS.
      type: array
      items: {type: string}
      default: []
    excludedNamespaces:
      description: Namespaces whose service accounts are exempt. Safeguards fills in its own.
      type: array
      items: {type: string}
      default: [kube-system]
  let:
    taints: >-
      object.spec.?taints.orValue([]).map(t, t.key + '=' + t.?value.orValue('') + ':' + t.effect)
  when: "!isSystemRequester"
  checks:
    - require: >-
        !changed(labelsOf(object.metadata)) && sets.equivalent(taints, old(taints))
      message: >-
        Tainting or labeling individual nodes is not recommended.
        Please use Azure CLI to taint/label node pools instead
