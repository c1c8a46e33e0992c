apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: pss-run-as-user
spec:
  description: Nothing runs as user 0. This is checked from 1.23.
  fix: Set securityContext.runAsUser to another user, or remove it.
  podSecurity: Restricted
  resources: [workloads]
  updates: Changed
  settings:
    podSecurityStandardsVersion:
      description: The N of the standard's version 1.N. Safeguards fills in its own.
      type: integer
      default: 37
  let:
    isRoot(holder): holder.?securityContext.runAsUser.orValue(1) == 0
  when: since(23) && !isRootHarmless
  checks:
    - require: "!isRoot(podSpec)"
      field: podSpec.securityContext.runAsUser
      message: "Containers must not run as root user: spec.securityContext.runAsUser is set to 0"
    - for: container in containers
      require: "!isRoot(container)"
      field: container.securityContext.runAsUser
      message: "Containers must not run as root user: spec.containers[*].securityContext.runAsUser is set to 0"
