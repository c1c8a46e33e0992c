apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: priority-class-policy
spec:
  description: Pods use only the allowed priority classes, or none of the denied ones. Optionally, a Pod without a class gets one.
  fix: Set priorityClassName to a class that the policy allows.
  modules: [priority-class-policy]
  differences:
    - A Pod that gets the default class also gets that class's priority and preemption policy.
  resources: [workloads]
  updates: Changed
  settings:
    allowed_priority_classes:
      description: The only classes that Pods may name. Give this or denied_priority_classes.
      type: array
      items: {type: string}
      default: []
    denied_priority_classes:
      description: The classes that Pods may not name.
      type: array
      items: {type: string}
      default: []
    default_priority_class:
      description: The class for Pods that name none.
      type: string
      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
  let:
    hasAllowList: size(settings.allowed_priority_classes) > 0
    isAcceptable(class): >-
      hasAllowList ? class in settings.allowed_priority_classes : !(class in settings.denied_priority_classes)
    complaint: "hasAllowList ? 'is not allowed' : 'is denied'"
    getsDefault: has(settings.default_priority_class) && !has(podSpec.priorityClassName)
  settingsChecks:
    - require: hasAllowList != (size(settings.denied_priority_classes) > 0)
      field: settings.denied_priority_classes
      message: exactly one of allowed_priority_classes and denied_priority_classes must list a class
    - when: has(settings.default_priority_class)
      require: isAcceptable(settings.default_priority_class)
      field: settings.default_priority_class
      message: the default priority class "${settings.default_priority_class}" ${complaint}
  checks:
    - when: has(podSpec.priorityClassName)
      require: isAcceptable(podSpec.priorityClassName)
      field: podSpec.priorityClassName
      message: Priority class "${podSpec.priorityClassName}" ${complaint}
  mutations:
    - when: getsDefault
      default: podSpec.priorityClassName
      value: settings.default_priority_class
    # The server has filled these in for a Pod without a class. After a mutation it
    # does so again, and refuses the Pod if they hold other values than the class.
    - for: "resolved in ['priority', 'preemptionPolicy']"
      when: getsDefault && kind == 'Pod'
      remove: podSpec[resolved]
