apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: pss-proc-mount
spec:
  description: Containers keep the runtime's masks on /proc.
  fix: Remove securityContext.procMount.
  podSecurity: Baseline
  resources: [workloads]
  updates: Changed
  settings:
    podSecurityStandardsLevel:
      description: Safeguards fills in its own.
      type: string
      enum: [Privileged, Baseline, Restricted]
      default: Baseline
    podSecurityStandardsVersion:
      description: The N of the standard's version 1.N. Safeguards fills in its own.
      type: integer
      default: 37
  when: isRestricted || !isRootHarmless
  checks:
    - for: container in containers
      require: container.?securityContext.procMount.orValue('Default') == 'Default'
      field: container.securityContext.procMount
      message: ProcMount must be undefined/nil or 'Default' in spec.containers[*].securityContext.procMount
