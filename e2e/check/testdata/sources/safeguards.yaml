apiVersion: admitc.dev/v1
kind: Safeguards
metadata: {name: prod}
spec:
  level: Enforce
  podSecurityStandardsLevel: Restricted
  excludedNamespaces: [tools]
  rules:
    allowed-images:
      settings: {allowedContainerImagesRegex: '^registry\.example\.com[/:]'}
---
apiVersion: admitc.dev/v1
kind: Exception
metadata: {name: web}
spec:
  rules: [no-latest-tag, pss-host-path]
  namespace: shop
  selector: {matchLabels: {app: web}}
  reason: Exceptions are compared too.
