apiVersion: admitc.dev/v1
kind: Test
policy: policies.yaml
cases:
  - name: an ordinary Pod passes
    container: {}
    verdict: allow
  - name: another registry is refused
    container: {image: "nginx:1.27"}
    verdict: deny
    rules: [trusted-registries]
  - name: a privileged Pod needs approval
    container: {securityContext: {privileged: true}}
    verdict: deny
    causes: [unprivileged, approved]
  - name: production Pods cannot gain privileges
    namespace: live
    cluster: [{apiVersion: v1, kind: Namespace, metadata: {name: live, labels: {example.com/tier: production}}}]
    container: {}
    mutated:
      spec: {containers: [{name: app, securityContext: {allowPrivilegeEscalation: false}}]}
