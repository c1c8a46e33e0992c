apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: rancher-project-quotas-namespace-validator
spec:
  description: A Namespace's quota fits in what its Rancher project has left.
  fix: Lower the limits in the annotation field.cattle.io/resourceQuota, or raise the project's.
  modules: [rancher-project-quotas-namespace-validator]
  differences:
    - When a Namespace changes its quota, what it holds already is not counted against it.
  resources: [namespaces]
  updates: Changed
  notAuditable: its project already counts a stored Namespace's quota as used
  lookups:
    - {apiVersion: management.cattle.io/v3, kind: Project}
  let:
    resources: >-
      ['pods', 'services', 'replicationControllers', 'secrets', 'configMaps', 'persistentVolumeClaims',
       'servicesNodePorts', 'servicesLoadBalancers', 'requestsCpu', 'requestsMemory', 'requestsStorage',
       'limitsCpu', 'limitsMemory']
    id: rancherProjectID.orValue('')
    project: rancherProject(id)
    quota: project.value().spec.resourceQuota
    asked: parseJSON(object.metadata.?annotations[?'field.cattle.io/resourceQuota'].orValue('{}')).orValue(null)
    # Rancher reads keys in any case, so another spelling would go unchecked.
    misspells(key, names): "!(key in names) && key.lowerAscii() in names.map(name, name.lowerAscii())"
    limits: asked.?limit.orValue({})
    isReadable: >-
      type(asked) == map && type(limits) == map && !asked.exists(key, misspells(key, ['limit'])) &&
      limits.all(key, !misspells(key, resources) &&
        (!(key in resources) || type(limits[key]) == string && (limits[key] == '' || isQuantity(limits[key]))))
    amount(amounts, name): "quantity(amounts[?name].orValue('') == '' ? '0' : amounts[name])"
    # The project counts these among its used limits.
    held: "oldObject != null && old(id) == id && old(isReadable) ? old(limits) : {}"
    available(name): >-
      amount(quota.?limit.orValue({}), name).sub(amount(quota.?usedLimit.orValue({}), name)).add(amount(held, name))
  when: rancherProjectID.hasValue()
  checks:
    - require: isRancherProjectID(id)
      field: object.metadata.annotations['field.cattle.io/projectId']
      message: the annotation field.cattle.io/projectId is not CLUSTER:PROJECT
    - require: isReadable
      field: object.metadata.annotations['field.cattle.io/resourceQuota']
      message: >-
        the annotation field.cattle.io/resourceQuota is not JSON like {"limit": {"limitsCpu": "500m"}}
    - when: isRancherProjectID(id)
      require: project.hasValue()
      field: object.metadata.annotations['field.cattle.io/projectId']
      message: Project ${id} not found
    - for: name in resources
      when: isRancherProjectID(id) && isReadable && project.hasValue() && project.value().?spec.resourceQuota.hasValue()
      require: "!amount(limits, name).isGreaterThan(available(name))"
      field: object.metadata.annotations['field.cattle.io/resourceQuota']
      message: >-
        ${name.substring(0, 1).upperAscii() + name.substring(1).replace('Cpu', 'CPU')} limit: Namespace requested
        limit exceeds the availability of the project resource: requested ${limits[?name].orValue('0')}, of
        ${quota.?limit[?name].orValue('0')} with ${quota.?usedLimit[?name].orValue('0')} used
