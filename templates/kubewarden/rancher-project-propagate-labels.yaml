apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: rancher-project-propagate-labels
spec:
  description: A Namespace gets each label propagate.KEY of its Rancher project, as KEY.
  fix: Set the annotation field.cattle.io/projectId to local:PROJECT, for a project that exists.
  modules: [rancher-project-propagate-labels]
  resources: [namespaces]
  updates: Changed
  lookups:
    - {apiVersion: management.cattle.io/v3, kind: Project}
  settings:
    downstream_cluster_failure_mode:
      description: What to do about a project of another cluster than local, which cannot be read.
      type: string
      enum: [Ignore, Fail, ignore, fail]
      default: Ignore
  let:
    id: rancherProjectID.orValue('')
    isLocal: isRancherProjectID(id) && id.startsWith('local:')
    project: rancherProject(id)
    projectLabels: "isLocal ? project.orValue({}).?metadata.labels.orValue({}) : {}"
  when: rancherProjectID.hasValue()
  checks:
    - require: isRancherProjectID(id)
      field: object.metadata.annotations['field.cattle.io/projectId']
      message: the annotation field.cattle.io/projectId is not CLUSTER:PROJECT
    - when: settings.downstream_cluster_failure_mode.lowerAscii() == 'fail' && isRancherProjectID(id)
      require: isLocal
      field: object.metadata.annotations['field.cattle.io/projectId']
      message: the project ${id} is of a downstream cluster, so its labels cannot be read
    - when: isLocal
      require: project.hasValue()
      field: object.metadata.annotations['field.cattle.io/projectId']
      message: Project ${id} not found
  mutations:
    - for: key in projectLabels
      when: key.startsWith('propagate.')
      set: object.metadata.labels[key.substring(size('propagate.'))]
      value: projectLabels[key]
