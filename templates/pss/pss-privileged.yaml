apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: pss-privileged
spec:
  description: No container is privileged.
  fix: Remove securityContext.privileged, and add only the capabilities that the container needs.
  podSecurity: Baseline
  resources: [workloads]
  updates: Changed
  checks:
    - for: container in containers
      require: "!container.?securityContext.privileged.orValue(false)"
      field: container.securityContext.privileged
      message: >-
        Privileged ${kindOf(container)}containers
        are disallowed: spec.${listOf(container)}[*].securityContext.privileged is set to true
