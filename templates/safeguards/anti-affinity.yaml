apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: anti-affinity
spec:
  description: >-
    A workload of several replicas spreads them over nodes. At Enforce, one that says nothing
    about it gets a preference for separate nodes.
  fix: Add topologySpreadConstraints or affinity.podAntiAffinity to the Pod template.
  resources: [deployments.apps, replicasets.apps, statefulsets.apps, replicationcontrollers]
  updates: Changed
  bestPractice: true
  let:
    replicas: object.spec.?replicas.orValue(1)
    spreads: >-
      size(podSpec.?topologySpreadConstraints.orValue([])) > 0 ||
      size(podSpec.?affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution.orValue([])) > 0 ||
      size(podSpec.?affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution.orValue([])) > 0
    isManaged(metadata): metadata.?labels[?'kubernetes.azure.com/managedby'].orValue('') == 'aks'
    needsSpreading: >-
      !spreads && kind != 'ReplicationController' && !isManaged(object.metadata) && !isManaged(podMetadata)
    podLabels: labelsOf(podMetadata)
    nameFitsLabel: size(object.metadata.?name.orValue('')) > 0 && size(object.metadata.name) <= 63
    # The server cannot put part of a typed object into a patch, so this copies it field by field.
    ownSelector: >-
      {
        'matchLabels': object.spec.selector.?matchLabels.orValue({}).transformMap(key, value, value),
        'matchExpressions': object.spec.selector.?matchExpressions.orValue([]).map(e,
          {'key': e.key, 'operator': e.operator, 'values': e.?values.orValue([]).map(value, value)})
      }
    samePods: >-
      'app' in podLabels ? dyn({'matchLabels': {'app': podLabels['app']}})
      : 'app.kubernetes.io/name' in podLabels ? dyn({'matchLabels': {'app.kubernetes.io/name': podLabels['app.kubernetes.io/name']}})
      : nameFitsLabel ? dyn({'matchLabels': {'default-antiaffinity-applabel': object.metadata.name}})
      : dyn(ownSelector)
  checks:
    - when: replicas > 1
      require: >-
        spreads || kind == 'ReplicaSet' && hasController || !changed(podTemplate) && old(replicas) > 1
      field: podSpec.topologySpreadConstraints
      message: >-
        ${kind} with ${replicas} replicas should have either podAntiAffinity or
        topologySpreadConstraints set to avoid disruptions due to nodes crashing
  # These go whatever the replicas, since an autoscaler adds them where no template can change.
  mutations:
    - when: needsSpreading && !('app' in podLabels) && !('app.kubernetes.io/name' in podLabels) && nameFitsLabel
      set: podMetadata.labels['default-antiaffinity-applabel']
      value: object.metadata.name
    - when: needsSpreading
      append: podSpec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution
      value: >-
        {'weight': 100, 'podAffinityTerm': {'topologyKey': 'kubernetes.io/hostname', 'labelSelector': samePods}}
    - when: needsSpreading
      append: podSpec.topologySpreadConstraints
      value: >-
        {'maxSkew': 1, 'whenUnsatisfiable': 'ScheduleAnyway', 'topologyKey': 'kubernetes.io/hostname', 'labelSelector': samePods}
