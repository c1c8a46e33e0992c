# One policy holds a rule that reads only labels, and one that reads only annotations.
apiVersion: admitc.dev/v1
kind: Test
policy:
  - apiVersion: policies.kubewarden.io/v1
    kind: ClusterAdmissionPolicy
    metadata: {name: labels}
    spec:
      module: ghcr.io/kubewarden/policies/safe-labels
      settings: {denied_labels: [legacy]}
      mutating: false
      rules: &pods [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}]
  - apiVersion: policies.kubewarden.io/v1
    kind: ClusterAdmissionPolicy
    metadata: {name: annotations}
    spec:
      module: ghcr.io/kubewarden/policies/safe-annotations
      settings: {denied_annotations: [legacy]}
      mutating: false
      rules: *pods
cases:
  - name: a label written through status
    podSpec: {}
    subresource: status
    update: {metadata: {labels: {legacy: "true"}}}
    verdict: deny
    rules: [labels]
  - name: an annotation written through status
    podSpec: {}
    subresource: status
    update: {metadata: {annotations: {legacy: "true"}}}
    verdict: deny
    rules: [annotations]
  - name: an old fault does not stop a write to status
    object:
      apiVersion: v1
      kind: Pod
      metadata: {labels: {legacy: "true"}}
      spec: {containers: [{name: app, image: "app:1"}]}
    subresource: status
    update: {metadata: {annotations: {note: seen}}}
    verdict: allow
