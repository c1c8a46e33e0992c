# What each field of a Kubewarden policy does.
apiVersion: admitc.dev/v1
kind: Test
definitions:
  - &cluster {apiVersion: policies.kubewarden.io/v1, kind: ClusterAdmissionPolicy, metadata: {name: test}}
  - &pods {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}
  - &privileged {module: "registry://ghcr.io/kubewarden/policies/pod-privileged:v1.0.13", mutating: false, rules: [*pods]}
  - &ndots {module: ghcr.io/kubewarden/policies/pod-ndots, settings: {ndots: 2}, rules: [*pods]}
  - &root {securityContext: {privileged: true}}
  - &rootPod
    apiVersion: v1
    kind: Pod
    spec: {containers: [{name: app, image: registry.example.com/app:1.0, securityContext: {privileged: true}}]}
  - &rootDeployment
    apiVersion: apps/v1
    kind: Deployment
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: app, image: registry.example.com/app:1.0, securityContext: {privileged: true}}]}
  - &plain {<<: *cluster, spec: *privileged}
  - &selective {<<: *cluster, spec: {<<: *privileged, objectSelector: {matchLabels: {tier: prod}}}}
  - &conditional
    <<: *cluster
    spec:
      <<: *privileged
      matchConditions:
        - {name: not-ops, expression: "!('ops' in request.userInfo.groups)"}
        - {name: example.com/not-legacy, expression: "!('legacy' in object.metadata.?annotations.orValue({}))"}
  - &byNamespace {<<: *cluster, spec: {<<: *privileged, namespaceSelector: {matchLabels: {tier: prod}}}}
  - &inShop {<<: *cluster, kind: AdmissionPolicy, metadata: {name: test, namespace: shop}, spec: *privileged}
  - &labelsInShop
    <<: *inShop
    spec:
      module: ghcr.io/kubewarden/policies/safe-labels
      settings: {mandatory_labels: [owner]}
      mutating: false
      rules: [{apiGroups: [""], apiVersions: [v1], resources: ["*"], operations: [CREATE]}]
  - &keep
    <<: *cluster
    metadata: {name: keep}
    spec:
      module: ghcr.io/kubewarden/policies/cel-policy
      mutating: false
      rules: [{<<: *pods, operations: ["*"]}]
      settings:
        validations:
          - {expression: "request.operation != 'DELETE' || !has(oldObject.metadata.labels.keep)", message: it is kept}
  - &keptPod {<<: *rootPod, metadata: {labels: {keep: "true"}}}
  - &keepOutsideTools
    <<: *cluster
    spec:
      module: ghcr.io/kubewarden/policies/cel-policy
      mutating: false
      rules: [{<<: *pods, operations: [DELETE]}]
      namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [tools]}]}
      settings: {validations: [{expression: "!has(oldObject.metadata.labels.keep)", message: it is kept}]}
cases:
  - {name: a good Pod passes, policy: *plain, container: {}, verdict: allow}
  - {name: protect denies, policy: *plain, container: *root, verdict: deny, rules: [test]}
  - {name: only the rules' resources are judged, policy: *plain, object: *rootDeployment, verdict: allow}
  - {name: an old Pod can be labelled, policy: *plain, container: *root, update: {metadata: {labels: {a: b}}}, verdict: allow}
  - {name: Kubewarden's namespace is not special, policy: *plain, namespace: kubewarden, container: *root, verdict: deny}
  - name: as kubectl get prints it
    policy:
      apiVersion: v1
      kind: List
      metadata: {resourceVersion: ""}
      items:
        - <<: *cluster
          metadata: {name: test, uid: 0b1, generation: 2, resourceVersion: "7", creationTimestamp: "2026-01-01T00:00:00Z", finalizers: [kubewarden.io/finalizer]}
          spec: {<<: *privileged, backgroundAudit: true, mode: protect, policyServer: default, settings: null, timeoutSeconds: 10, sideEffects: None}
          status: {mode: protect, policyStatus: active, conditions: [{type: PolicyActive, status: "True"}]}
    container: *root
    verdict: deny
  - name: monitor admits with the same finding
    policy: {<<: *cluster, spec: {<<: *privileged, mode: monitor}}
    container: *root
    verdict: warn
    message: Privileged container is not allowed
  - name: a message replaces the module's
    policy: {<<: *cluster, spec: {<<: *privileged, message: Ask the platform team.}}
    container: *root
    verdict: deny
    messages: [Ask the platform team.]

  - name: a mutating policy mutates
    policy: {<<: *cluster, spec: {<<: *ndots, mutating: true}}
    container: {}
    mutated: {spec: {dnsConfig: {options: [{name: ndots, value: "2"}]}}}
  - name: in monitor mode it does not
    policy: {<<: *cluster, spec: {<<: *ndots, mutating: true, mode: monitor}}
    container: {}
    mutated: false
  - name: one that may not mutate denies instead
    policy: &mayNotMutate {<<: *cluster, spec: {<<: *ndots, mutating: false}}
    container: {}
    verdict: deny
    message: attempted to mutate
  - name: and admits what needs no change
    policy: *mayNotMutate
    podSpec: {dnsConfig: {options: [{name: ndots, value: "2"}]}}
    mutated: false

  - {name: an object outside the selector passes, policy: *selective, container: *root, verdict: allow}
  - name: labelled into the selector it is judged
    policy: *selective
    container: *root
    update: {metadata: {labels: {tier: prod}}}
    verdict: deny
  - name: also through its status
    policy: *selective
    container: *root
    subresource: status
    update: {metadata: {labels: {tier: prod}}}
    verdict: deny
  - name: an old object can be labelled out of it
    policy: *selective
    object: {<<: *rootPod, metadata: {labels: {tier: prod}}}
    update: {metadata: {labels: {tier: null}}}
    verdict: allow
  - {name: conditions that hold, policy: *conditional, container: *root, verdict: deny}
  - {name: a condition on the user, policy: *conditional, container: *root, user: {username: sam, groups: [ops]}, verdict: allow}
  - name: an object that starts to meet a condition is judged
    policy: *conditional
    object: {<<: *rootPod, metadata: {annotations: {legacy: "true"}}}
    update: {metadata: {annotations: null}}
    verdict: deny
  - name: a namespace with the labels
    policy: *byNamespace
    namespace: live
    cluster: [{apiVersion: v1, kind: Namespace, metadata: {name: live, labels: {tier: prod}}}]
    container: *root
    verdict: deny
  - {name: a namespace without them, policy: *byNamespace, container: *root, verdict: allow}

  - {name: a namespaced policy at home, policy: *inShop, namespace: shop, container: *root, verdict: deny, rules: [test]}
  - {name: a namespaced policy elsewhere, policy: *inShop, container: *root, verdict: allow}
  - {name: its wildcard covers the namespace, policy: *labelsInShop, namespace: shop, object: {apiVersion: v1, kind: ConfigMap}, verdict: deny}
  - {name: and nothing cluster-scoped, policy: *labelsInShop, namespace: shop, object: {apiVersion: v1, kind: Node}, verdict: allow}

  - {name: a deletion is judged, policy: *keepOutsideTools, object: *keptPod, operation: DELETE, verdict: deny, messages: [it is kept]}
  - {name: but not in an exempt namespace, policy: *keepOutsideTools, namespace: tools, object: *keptPod, operation: DELETE, verdict: allow}
  - name: rules beside one on deletions do not fail on the missing object
    policy: [*keep, *plain]
    object: {<<: *rootPod, metadata: {labels: {app: web}}}
    operation: DELETE
    verdict: allow
  - name: an exception goes by the labels of what is deleted
    policy:
      - *keep
      - apiVersion: admitc.dev/v1
        kind: Exception
        metadata: {name: clean-up}
        spec: {rules: [keep], namespace: default, selector: {matchLabels: {keep: "true"}}, reason: The namespace is being emptied.}
    object: *keptPod
    operation: DELETE
    verdict: allow
    excused: [keep]

  - name: an entry of policies.yml covers the kinds that its module inspects
    policy: {no_root: {module: ghcr.io/kubewarden/policies/pod-privileged}}
    object: *rootDeployment
    verdict: deny
    rules: [no_root]
  - name: or its own rules
    policy: {no_root: {module: ghcr.io/kubewarden/policies/pod-privileged, rules: [*pods]}}
    object: *rootDeployment
    verdict: allow
  - name: an entry in monitor mode
    policy: {no_root: {module: ghcr.io/kubewarden/policies/pod-privileged, policyMode: monitor}}
    container: *root
    verdict: warn
  - name: an entry that is allowed to mutate
    policy: {dns: {module: ghcr.io/kubewarden/policies/pod-ndots, allowedToMutate: true}}
    container: {}
    mutated: true
