apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: pod-privileged
spec:
  description: No container is privileged.
  fix: Remove securityContext.privileged, and add only the capabilities that the container needs.
  modules: [pod-privileged, pod-privileged-policy]
  resources: [workloads]
  updates: Changed
  settings:
    skip_init_containers:
      description: Leaves init containers and sidecars alone.
      type: boolean
      default: false
    skip_ephemeral_containers:
      description: Leaves ephemeral containers alone.
      type: boolean
      default: false
  let:
    checkedContainers: >-
      !settings.skip_init_containers && !settings.skip_ephemeral_containers ? containers
      : podSpec.containers +
        (settings.skip_init_containers ? [] : podSpec.?initContainers.orValue([])) +
        (settings.skip_ephemeral_containers ? [] : podSpec.?ephemeralContainers.orValue([]))
  checks:
    - for: container in checkedContainers
      require: "!container.?securityContext.privileged.orValue(false)"
      field: container.securityContext.privileged
      message: Privileged ${kindOf(container)}container is not allowed
