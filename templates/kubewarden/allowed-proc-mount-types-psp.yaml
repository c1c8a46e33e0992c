apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: allowed-proc-mount-types-psp
spec:
  description: No container has an unmasked /proc.
  fix: Remove securityContext.procMount.
  modules: [allowed-proc-mount-types-psp, psp-allowed-proc-mount-types]
  differences:
    - Where the rules name workloads, their Pod templates are checked.
  resources: [workloads]
  updates: Changed
  settings:
    allow_unmasked_proc_mount_type:
      description: Allows Unmasked, which leaves the rule nothing to refuse.
      type: boolean
      default: false
  when: "!settings.allow_unmasked_proc_mount_type"
  checks:
    - for: container in containers
      require: container.?securityContext.procMount.orValue('Default') != 'Unmasked'
      field: container.securityContext.procMount
      message: Pod has at least one container with Unmasked procMount
