apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: apparmor-psp
spec:
  description: An AppArmor profile that a Pod asks for is on a list. It need not ask for one.
  fix: Use a listed profile, or none.
  modules: [apparmor-psp, psp-apparmor]
  differences:
    - The appArmorProfile fields of the Pod and its containers are checked, as well as the annotations.
    - Where the rules name workloads, their Pod templates are checked.
  resources: [workloads]
  updates: Changed
  settings:
    allowed_profiles:
      description: "Profiles as annotations spell them: runtime/default, unconfined, localhost/NAME."
      type: array
      items: {type: string}
      default: []
  let:
    spelling(profile): >-
      profile.type == 'RuntimeDefault' ? 'runtime/default'
      : profile.type == 'Localhost' ? 'localhost/' + profile.?localhostProfile.orValue('') : 'unconfined'
    profileOf(holder): spelling(holder.securityContext.appArmorProfile)
    isAllowed(holder): "!holder.?securityContext.appArmorProfile.hasValue() || profileOf(holder) in settings.allowed_profiles"
  checks:
    - for: key in podMetadata.annotations
      when: key.startsWith('container.apparmor.security.beta.kubernetes.io/')
      require: podMetadata.annotations[key] in settings.allowed_profiles || isOldPodAnnotation(key)
      field: podMetadata.annotations[key]
      message: 'These AppArmor profiles are not allowed: ["${podMetadata.annotations[key]}"] (annotation ${key})'
    - require: isAllowed(podSpec)
      field: podSpec.securityContext.appArmorProfile
      message: 'These AppArmor profiles are not allowed: ["${profileOf(podSpec)}"]'
    - for: container in containers
      require: isAllowed(container)
      field: container.securityContext.appArmorProfile
      message: 'These AppArmor profiles are not allowed: ["${profileOf(container)}"]'
