apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: host-namespaces-psp
spec:
  description: A Pod shares only the node's namespaces and ports that the settings allow.
  fix: Remove hostIPC, hostNetwork, hostPID or hostPort, and expose ports through a Service.
  modules: [host-namespaces-psp, psp-host-namespaces]
  resources: [workloads]
  updates: Changed
  settings:
    allow_host_ipc:
      description: Allows hostIPC.
      type: boolean
      default: false
    allow_host_network:
      description: Allows hostNetwork.
      type: boolean
      default: false
    allow_host_pid:
      description: Allows hostPID.
      type: boolean
      default: false
    allow_host_ports:
      description: The ranges in which a hostPort must lie. With none, no hostPort may be used.
      type: array
      items:
        type: object
        properties:
          min: {description: The first port., type: integer, required: true}
          max: {description: The last port., type: integer, required: true}
      default: []
  let:
    isAllowed(number): >-
      number in settings.allow_host_ports.map(range, range.min == range.max, range.min) ||
      settings.allow_host_ports.exists(range, range.min != range.max && range.min <= number && number <= range.max)
  settingsChecks:
    - for: range in settings.allow_host_ports
      require: range.min <= range.max
      field: settings.allow_host_ports
      message: port min ${range.min} cannot be greater than max ${range.max}
  checks:
    - require: "!podSpec.?hostIPC.orValue(false) || settings.allow_host_ipc"
      field: podSpec.hostIPC
      message: Pod has IPC enabled, but this is not allowed
    - require: "!podSpec.?hostNetwork.orValue(false) || settings.allow_host_network"
      field: podSpec.hostNetwork
      message: Pod has host network enabled, but this is not allowed
    - require: "!podSpec.?hostPID.orValue(false) || settings.allow_host_pid"
      field: podSpec.hostPID
      message: Pod has host PID enabled, but this is not allowed
    - for: container in containers
      require: container.?ports.orValue([]).all(port, !has(port.hostPort) || isAllowed(port.hostPort))
      field: container.ports
      message: Pod is using unallowed host ports in ${kindOf(container)}containers
