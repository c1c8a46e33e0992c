# Lenient enough to admit most public manifests, so that their mutations can be seen.
apiVersion: admitc.dev/v1
kind: Safeguards
metadata: {name: dev}
spec:
  level: Enforce
  podSecurityStandardsLevel: Baseline
  rules:
    probes: {level: Warn}
    no-latest-tag: {level: Warn}
