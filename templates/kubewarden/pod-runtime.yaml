apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: pod-runtime
spec:
  description: Pods keep off the reserved runtime classes. With a fallback, a Pod that names one of them, or none, gets the fallback.
  fix: Set runtimeClassName to a class that is not reserved.
  modules: [pod-runtime]
  differences:
    - A Pod that names a class that is not reserved keeps it, also if there is a fallback.
    - defaultRuntimeReserved refuses only Pods that name no class.
    - A Pod that is moved to the fallback gets that class's overhead.
  resources: [workloads]
  updates: Changed
  settings:
    reservedRuntimes:
      description: The classes that Pods may not use.
      type: array
      items: {type: string}
      default: []
    fallbackRuntime:
      description: The class for Pods that name a reserved one, or none.
      type: string
      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
    defaultRuntimeReserved:
      description: Whether a Pod must name a class.
      type: boolean
      default: false
  let:
    isReserved: has(podSpec.runtimeClassName) && podSpec.runtimeClassName in settings.reservedRuntimes
  settingsChecks:
    - when: has(settings.fallbackRuntime)
      require: "!(settings.fallbackRuntime in settings.reservedRuntimes)"
      field: settings.fallbackRuntime
      message: fallback runtime ${settings.fallbackRuntime} cannot be part of the reserved runtimes
  checks:
    - require: "!isReserved"
      field: podSpec.runtimeClassName
      message: runtime '${podSpec.runtimeClassName}' is reserved
    - when: settings.defaultRuntimeReserved
      require: has(podSpec.runtimeClassName)
      field: podSpec.runtimeClassName
      message: Usage of the default runtime is reserved
  mutations:
    - when: has(settings.fallbackRuntime) && (!has(podSpec.runtimeClassName) || isReserved)
      set: podSpec.runtimeClassName
      value: settings.fallbackRuntime
    # The server has filled this in from the reserved class, and does so again after a mutation.
    - when: has(settings.fallbackRuntime) && kind == 'Pod' && isReserved
      remove: podSpec.overhead
