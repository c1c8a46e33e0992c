apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: readonly-root-filesystem-psp
spec:
  description: Every container's root file system is read-only.
  fix: Set securityContext.readOnlyRootFilesystem to true, and mount an emptyDir where the container writes.
  modules: [readonly-root-filesystem-psp, readonly-root-filesystem-psp-policy]
  differences:
    - Ephemeral containers are checked too.
    - Where the rules name workloads, their Pod templates are checked.
  resources: [workloads]
  updates: Changed
  checks:
    - for: container in containers
      require: container.?securityContext.readOnlyRootFilesystem.orValue(false)
      field: container.securityContext.readOnlyRootFilesystem
      message: One of the ${kindOf(container)}containers does not have readOnlyRootFilesystem enabled
