apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: pod-ndots
spec:
  description: Sets the ndots option of a Pod's DNS resolver. It refuses nothing.
  fix: Give dnsConfig.options an entry named ndots, with the policy's value.
  modules: [pod-ndots]
  differences:
    - Workloads' Pod templates are covered too, where the policy's rules name them.
  resources: [workloads]
  updates: Changed
  settings:
    ndots:
      description: How many dots a name needs to be tried as it is before the search domains.
      type: integer
      minimum: 0
      default: 1
  mutations:
    - for: option in podSpec.dnsConfig.options
      when: option.?name.orValue('') == 'ndots'
      set: option.value
      value: string(settings.ndots)
    - when: podSpec.?dnsConfig.options.orValue([]).all(option, option.?name.orValue('') != 'ndots')
      append: podSpec.dnsConfig.options
      value: "{'name': 'ndots', 'value': string(settings.ndots)}"
