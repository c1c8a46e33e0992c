apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: reserved-taints
spec:
  description: Only system nodes carry the reserved taints. At Enforce, they are taken off other nodes.
  fix: Use another taint key, or make the node pool a system pool.
  resources: [nodes]
  updates: Changed
  settings:
    reservedTaints:
      description: Reserved taint keys.
      type: array
      items: {type: string}
      default: [CriticalAddonsOnly]
    systemNodeLabel:
      description: The label that is "system" on system nodes. Nodes without it are left alone.
      type: string
      default: kubernetes.azure.com/mode
  let:
    isUserNode: >-
      !(object.metadata.?labels[?settings.systemNodeLabel].orValue('system') in ['system', 'System'])
    # A stored taint stays, since the pool's controller would only put it back.
    storedKeys: "oldObject == null ? [] : oldObject.spec.?taints.orValue([]).map(t, t.key)"
  when: isUserNode
  checks:
    - for: taint in object.spec.taints
      require: "!(taint.key in settings.reservedTaints) || taint.key in storedKeys && !changed(isUserNode)"
      message: Taint with key ${taint.key} is reserved for the system pool only
  mutations:
    - for: taint in object.spec.taints
      when: taint.key in settings.reservedTaints && !(taint.key in storedKeys)
      remove: taint
