# A Pod template has no namespace of its own, so that of the request counts.
apiVersion: admitc.dev/v1
kind: Test
policy:
  apiVersion: admitc.dev/v1
  kind: Safeguards
  metadata: {name: test}
  spec: {level: Enforce, only: [pss-host-namespaces], excludedNamespaces: [tools]}
cases:
  - name: a workload in an excluded namespace
    namespace: tools
    object: &sharing
      apiVersion: apps/v1
      kind: Deployment
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {hostPID: true, containers: [{name: app, image: "app:1"}]}
    verdict: allow
  - name: the same workload elsewhere
    namespace: shop
    object: *sharing
    verdict: deny
    messages: [spec.hostPID is set to true]
