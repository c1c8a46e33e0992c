apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: pss-apparmor
spec:
  description: AppArmor is not switched off.
  fix: Use the RuntimeDefault profile, or a Localhost one.
  podSecurity: Baseline
  resources: [workloads]
  updates: Changed
  let:
    isConfined(holder): holder.?securityContext.appArmorProfile.type.orValue('RuntimeDefault') in ['RuntimeDefault', 'Localhost']
  checks:
    - for: key in podMetadata.annotations
      when: key.startsWith('container.apparmor.security.beta.kubernetes.io/')
      require: >-
        podMetadata.annotations[key] in ['', 'runtime/default'] || podMetadata.annotations[key].startsWith('localhost/') ||
        isOldPodAnnotation(key)
      field: podMetadata.annotations[key]
      message: AppArmor annotation values must be undefined/nil, runtime/default, or localhost/* (annotation ${key})
    - require: isConfined(podSpec)
      field: podSpec.securityContext.appArmorProfile.type
      message: &message "AppArmor profile type must be one of: undefined/nil, RuntimeDefault, or Localhost"
    - for: container in containers
      require: isConfined(container)
      field: container.securityContext.appArmorProfile.type
      message: *message
