apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: allow-privilege-escalation-psp
spec:
  description: No container allows privilege escalation. Optionally, one that does not say gets it switched off.
  fix: Set securityContext.allowPrivilegeEscalation to false on the container.
  modules: [allow-privilege-escalation-psp, psp-allow-privilege-escalation]
  differences:
    - Ephemeral containers are checked and given the default too.
    - Windows Pods, which cannot have the field, are not given the default.
  resources: [workloads]
  updates: Changed
  settings:
    default_allow_privilege_escalation:
      description: Whether a container may leave the field unset, which allows escalation. If not, it is set to false.
      type: boolean
      default: true
  let:
    mustSay: "!settings.default_allow_privilege_escalation && !isWindows"
    # Kubernetes refuses allowPrivilegeEscalation: false beside these.
    alwaysEscalates(c): >-
      c.?securityContext.privileged.orValue(false) ||
      'CAP_SYS_ADMIN' in c.?securityContext.capabilities.add.orValue([])
  checks:
    - for: container in containers
      require: >-
        !container.?securityContext.allowPrivilegeEscalation.orValue(!settings.default_allow_privilege_escalation) ||
        !settings.default_allow_privilege_escalation && isWindows
      field: container.securityContext.allowPrivilegeEscalation
      message: one of the ${kindOf(container)}containers has privilege escalation enabled
  mutations:
    - for: container in containers
      when: mustSay && !alwaysEscalates(container)
      default: container.securityContext.allowPrivilegeEscalation
      value: "false"
