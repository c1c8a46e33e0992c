apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: pss-host-process
spec:
  description: No Windows container runs as a process of the host.
  fix: Remove securityContext.windowsOptions.hostProcess.
  podSecurity: Baseline
  resources: [workloads]
  updates: Changed
  let:
    isHostProcess(holder): holder.?securityContext.windowsOptions.hostProcess.orValue(false)
  checks:
    - require: "!isHostProcess(podSpec)"
      field: podSpec.securityContext.windowsOptions.hostProcess
      message: &message Windows HostProcess containers are disallowed
    - for: container in containers
      require: "!isHostProcess(container)"
      field: container.securityContext.windowsOptions.hostProcess
      message: *message
