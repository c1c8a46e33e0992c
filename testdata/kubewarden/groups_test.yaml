apiVersion: admitc.dev/v1
kind: Test
definitions:
  - &group {apiVersion: policies.kubewarden.io/v1, kind: ClusterAdmissionPolicyGroup, metadata: {name: test}}
  - &pods {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}
  - &common {rules: [*pods], message: The group objects.}
  - &noRoot {module: ghcr.io/kubewarden/policies/pod-privileged}
  - &pinned {module: ghcr.io/kubewarden/policies/trusted-repos, settings: {tags: {reject: [latest]}}}
  - &owned {module: ghcr.io/kubewarden/policies/safe-labels, settings: {mandatory_labels: [owner]}}
  - &root {securityContext: {privileged: true}}
  - &either
    <<: *group
    spec: {<<: *common, expression: no_root() || (owned() && pinned()), policies: {no_root: *noRoot, pinned: *pinned, owned: *owned}}
  - &ownedRoot
    apiVersion: v1
    kind: Pod
    metadata: {labels: {owner: ops}}
    spec: {containers: [{name: app, image: registry.example.com/app:1.0, securityContext: {privileged: true}}]}
  - &broken
    module: ghcr.io/kubewarden/policies/cel-policy
    settings: {validations: [{expression: object.metadata.annotations.absent == 'x'}]}
  - &listed
    module: ghcr.io/kubewarden/policies/cel-policy
    settings:
      paramKind: {apiVersion: v1, kind: ServiceAccount}
      paramRef: {selector: {matchLabels: {bans: images}}, parameterNotFoundAction: Allow}
      validations:
        - {expression: "object.spec.containers.all(c, c.image != params.metadata.annotations.image)", message: banned, reason: Forbidden}
  - &withParams {<<: *group, spec: {<<: *common, expression: listed() && no_root(), policies: {listed: *listed, no_root: *noRoot}}}
  - &bans
    - {apiVersion: v1, kind: ServiceAccount, metadata: {name: one, labels: {bans: images}, annotations: {image: "old:1"}}}
    - {apiVersion: v1, kind: ServiceAccount, metadata: {name: two, labels: {bans: images}, annotations: {image: "old:2"}}}
cases:
  - {name: the first member admits, policy: *either, container: {image: "nginx:latest"}, verdict: allow}
  - {name: the others admit together, policy: *either, object: *ownedRoot, verdict: allow}
  - name: the causes are the members that were reached and false
    policy: *either
    container: {<<: *root, image: "nginx:latest"}
    verdict: deny
    causes: [no_root, owned]
    messages: [The group objects.]
    message: "spec.policies.owned: The following mandatory labels"
  - name: an update is judged if it changes what any member inspects
    policy: *either
    object: *ownedRoot
    update: {metadata: {labels: {owner: null}}}
    verdict: deny
  - name: also through the status
    policy: *either
    object: *ownedRoot
    subresource: status
    update: {metadata: {labels: {owner: null}}}
    verdict: deny
  - {name: and otherwise not, policy: *either, container: *root, update: {metadata: {labels: {team: web}}}, verdict: allow}
  - name: a negated member gives no cause
    policy: {<<: *group, spec: {<<: *common, expression: "!owned()", policies: {owned: *owned}}}
    object: *ownedRoot
    verdict: deny
    messages: [The group objects.]
  - name: a member that would mutate is false
    policy: {<<: *group, spec: {<<: *common, expression: dns(), policies: {dns: {module: ghcr.io/kubewarden/policies/pod-ndots}}}}
    container: {}
    verdict: deny
    message: "spec.policies.dns: mutation is not allowed inside of policy group"
  - name: a member is true for a kind that it does not inspect
    policy:
      <<: *group
      spec: {<<: *common, expression: no_root() && owned(), policies: {no_root: *noRoot, owned: *owned}, rules: [{<<: *pods, resources: [pods, configmaps]}]}
    object: {apiVersion: v1, kind: ConfigMap}
    verdict: deny
    causes: [owned]
  - name: and for a deletion
    policy:
      <<: *group
      spec:
        <<: *common
        rules: [{<<: *pods, operations: ["*"]}]
        expression: no_root() && small()
        policies:
          no_root: *noRoot
          small: {module: ghcr.io/kubewarden/policies/cel-policy, settings: {validations: [{expression: size(request.name) < 10}]}}
    object: *ownedRoot
    operation: DELETE
    verdict: allow
  - name: a group in monitor mode warns
    policy: {<<: *group, spec: {<<: *common, mode: monitor, expression: no_root(), policies: {no_root: *noRoot}}}
    container: *root
    verdict: warn
    causes: [no_root]
  - name: a namespaced group keeps to its namespace
    policy: {<<: *either, kind: AdmissionPolicyGroup, metadata: {name: test, namespace: shop}}
    container: *root
    verdict: allow
  - name: an exception excuses the whole group
    policy:
      - *either
      - {apiVersion: admitc.dev/v1, kind: Exception, metadata: {name: agent}, spec: {rules: [test], namespace: default, reason: It needs the host.}}
    container: *root
    verdict: allow
    excused: [test]

  - name: a member's error is not false
    policy: {<<: *group, spec: {<<: *common, expression: "!broken()", policies: {broken: *broken}}}
    container: {}
    verdict: deny
    error: no such key
  - name: but it does not count where the rest decides
    policy: {<<: *group, spec: {<<: *common, expression: broken() || no_root(), policies: {broken: *broken, no_root: *noRoot}}}
    container: {}
    verdict: allow

  - {name: a member holds for all its params, policy: *withParams, cluster: *bans, container: {}, verdict: allow}
  - {name: or fails for one, policy: *withParams, cluster: *bans, container: {image: "old:2"}, verdict: deny, causes: [listed]}
  - {name: without params it holds, policy: *withParams, container: {}, verdict: allow}
  - {name: and the other members still count, policy: *withParams, container: *root, verdict: deny, causes: [no_root]}
