apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: pss-selinux
spec:
  description: SELinux options keep to the container types, and set no user or role.
  fix: Remove the type, user and role from securityContext.seLinuxOptions.
  podSecurity: Baseline
  resources: [workloads]
  updates: Changed
  settings:
    podSecurityStandardsVersion:
      description: The N of the standard's version 1.N. Safeguards fills in its own.
      type: integer
      default: 37
  let:
    option(holder, name): holder.?securityContext.seLinuxOptions[?name].orValue('')
    hasContainerType(holder): >-
      option(holder, 'type') in ['', 'container_t', 'container_init_t', 'container_kvm_t'] + (since(31) ? ['container_engine_t'] : [])
    hasNoIdentity(holder): option(holder, 'user') == '' && option(holder, 'role') == ''
  checks:
    - require: hasContainerType(podSpec)
      field: podSpec.securityContext.seLinuxOptions.type
      message: &type >-
        SELinux type must be one of: undefined/empty, container_t, container_init_t,
        ${since(31) ? 'container_kvm_t, or container_engine_t' : 'or container_kvm_t'}
    - require: hasNoIdentity(podSpec)
      field: podSpec.securityContext.seLinuxOptions
      message: &identity SELinux user and role must be undefined/empty
    - for: container in containers
      require: hasContainerType(container)
      field: container.securityContext.seLinuxOptions.type
      message: *type
    - for: container in containers
      require: hasNoIdentity(container)
      field: container.securityContext.seLinuxOptions
      message: *identity
