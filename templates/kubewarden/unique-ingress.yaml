apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: unique-ingress
spec:
  description: No two Ingresses in the cluster have a host in common. A wildcard equals only itself.
  fix: Use another host, or add the paths to the Ingress that has this one.
  modules: [unique-ingress-policy]
  resources: [ingresses.networking.k8s.io]
  updates: Changed
  lookups:
    - {apiVersion: networking.k8s.io/v1, kind: Ingress}
  checks:
    - for: rule in object.spec.rules
      when: has(rule.host)
      require: >-
        lookupBy('Ingress', '', 'spec.rules[].host', rule.host)
          .all(other, other.metadata.name == objectName && other.metadata.namespace == request.namespace)
      field: rule.host
      message: ingress host conflicts with an existing ingress <${rule.host}>
