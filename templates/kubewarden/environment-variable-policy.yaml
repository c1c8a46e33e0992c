apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: environment-variable-policy
spec:
  description: The names in each container's env stand in a given relation to a list. What envFrom adds is not seen.
  fix: Add or remove the variable under env.
  modules: [environment-variable-policy]
  differences:
    - The settings of v1, a list of rules, are refused.
  resources: [workloads]
  updates: Changed
  settings:
    criteria:
      description: What must hold of a container's variables and the values. Required.
      type: string
      enum: [containsAnyOf, doesNotContainAnyOf, containsAllOf, doesNotContainAllOf, containsOtherThan, doesNotContainOtherThan]
    values: &names
      description: Names of variables. Required.
      type: array
      items: {type: string, pattern: '^[a-zA-Z_]\w*$'}
      minItems: 1
    envvars:
      <<: *names
      description: What v2 calls values.
    rules:
      description: The settings of v1, which are refused.
      type: array
      items:
        type: object
        properties:
          reject: {type: string}
          environmentVariables: {type: array, items: {type: object, additionalProperties: {type: string}}}
  let:
    isV1: has(settings.rules) || moduleBefore('2.0.0')
    values: >-
      settings.?values.orValue(moduleBefore('3.0.0') ? settings.?envvars.orValue([]) : [])
  settingsChecks:
    - require: "!isV1"
      field: settings.rules
      message: v1 and its list of rules are not supported; use v3, with one policy of criteria and values for each rule
    - require: isV1 || has(settings.criteria) && size(values) > 0
      message: the settings need criteria and values
    - require: "!has(settings.envvars) || moduleBefore('3.0.0') && !has(settings.values)"
      field: settings.envvars
      message: envvars is what v2 calls values; give values alone
  checks:
    - for: container in containers
      let:
        env: container.?env.orValue([])
        named: >-
          settings.criteria == 'doesNotContainAnyOf' ? namesAmong(env, values)
          : settings.criteria == 'containsAllOf' ? namesMissing(env, values)
          : settings.criteria == 'doesNotContainOtherThan' ? namesOutside(env, values) : values
      require: >-
        {
          'containsAnyOf': hasAnyName(env, values), 'doesNotContainAnyOf': !hasAnyName(env, values),
          'containsAllOf': hasAllNames(env, values), 'doesNotContainAllOf': !hasAllNames(env, values),
          'containsOtherThan': !hasOnlyNames(env, values), 'doesNotContainOtherThan': hasOnlyNames(env, values)
        }[settings.criteria]
      field: container.env
      message: "${container.name}: ${criteriaComplaint('environment variables')} ${named.join(', ')}"
