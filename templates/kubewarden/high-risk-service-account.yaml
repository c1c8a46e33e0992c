apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: high-risk-service-account
spec:
  description: A Pod may not hold the token of a service account that has a blocked permission.
  fix: Use a service account with fewer permissions, or set automountServiceAccountToken to false.
  modules: [high-risk-service-account, high-risk-service-account-policy]
  differences:
    - Permissions that the account has through its groups, such as system:serviceaccounts, count too.
    - A Pod that turns off automounting is still checked if it projects a token itself.
    - A permission that the authorizer fails to decide counts as granted.
  resources: [workloads]
  updates: Changed
  settings:
    blockRules:
      description: Each combination of a rule's groups, resources and verbs is one question to the authorizer.
      type: array
      minItems: 1
      required: true
      items:
        type: object
        properties:
          apiGroups:
            description: API groups. The core group is "".
            type: array
            items: {type: string}
            minItems: 1
            required: true
          resources:
            description: Resources, such as secrets or pods/exec.
            type: array
            items: {type: string, pattern: '^[^/\s]+(/[^/\s]+)?$'}
            minItems: 1
            required: true
          verbs:
            description: Verbs. As in the other lists, * is only the permission to do everything.
            type: array
            items: {type: string, enum: ["*", create, delete, get, list, proxy, update, watch, patch, deletecollection]}
            minItems: 1
            required: true
          namespace:
            description: Where the permission is asked for. Without it, across the cluster.
            type: string
  let:
    account: podSpec.?serviceAccountName.orValue('default')
    holdsToken: >-
      podSpec.?automountServiceAccountToken.orValue(true) ||
      podSpec.?volumes.orValue([]).exists(volume,
        volume.?projected.sources.orValue([]).exists(source, has(source.serviceAccountToken)))
  checks:
    - for: [rule in settings.blockRules, group in rule.apiGroups, resource in rule.resources, verb in rule.verbs]
      let:
        place: rule[?'namespace'].orValue('')
        # A variable of its own has a cost limit of its own, a third of which one question takes.
        mayBeGranted: >-
          [authorizer.serviceAccount(request.namespace, account).group(group)
            .resource(resource.find('^[^/]*')).subresource((resource + '/').split('/')[1]).namespace(place).check(verb)
          ].exists(answer, answer.allowed() || answer.errored())
      when: holdsToken
      require: "!mayBeGranted"
      field: podSpec.serviceAccountName
      message: >-
        Cannot use service account 'system:serviceaccount:${request.namespace}:${account}' with permissions to perform
        ${verb} ${group}/${resource} in ${place == '' ? 'the cluster' : "namespace '" + place + "'"}
