apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: seccomp-psp
spec:
  description: Each container runs under a listed seccomp profile.
  fix: Set securityContext.seccompProfile on the Pod to a listed profile.
  modules: [seccomp-psp, seccomp-psp-policy]
  differences:
    - >-
      A container with no profile, of its own or from the Pod, runs unconfined, and is refused where the settings
      allow only other types. An annotation does not count, as the kubelet ignores it.
    - An entry localhost/NAME allows exactly NAME, and not the names that it ends in.
    - Where the rules name workloads, their Pod templates are checked.
  resources: [workloads]
  updates: Changed
  settings:
    allowed_profiles:
      description: "Profiles as annotations spell them: runtime/default, unconfined, localhost/NAME. They count for the fields too."
      type: array
      items: {type: string}
      default: []
    profile_types:
      description: Allowed values of seccompProfile.type.
      type: array
      items: {type: string, enum: [Localhost, RuntimeDefault, Unconfined]}
      default: []
    localhost_profiles:
      description: Allowed values of seccompProfile.localhostProfile.
      type: array
      items: {type: string}
      default: []
  let:
    spellings: >-
      {'RuntimeDefault': '^(runtime|docker)/default$', 'Localhost': '^localhost/', 'Unconfined': '^unconfined$'}
    types: >-
      ['RuntimeDefault', 'Localhost', 'Unconfined'].filter(name,
        name in settings.profile_types || settings.allowed_profiles.exists(p, p.matches(spellings[name])))
    files: >-
      settings.localhost_profiles + settings.allowed_profiles.map(p, p.startsWith('localhost/'), p.substring(size('localhost/')))
    hasProfile(holder): holder.?securityContext.seccompProfile.hasValue()
    isAllowed(profile): >-
      profile.type in types && (profile.type != 'Localhost' || profile.?localhostProfile.orValue('') in files)
    complaint(profile, place): >-
      !(profile.type in types) ? 'Invalid ' + place + ' seccomp profile types: ' + profile.type
      : has(profile.localhostProfile) ? 'Invalid ' + place + ' seccomp profile: ' + profile.localhostProfile
      : 'The ' + place + ' localhost seccomp profile must be set.'
  settingsChecks:
    - require: "!('Localhost' in settings.profile_types) || size(settings.localhost_profiles) > 0"
      field: settings.profile_types
      message: Seccomp type 'Localhost' requires some 'localhost_profiles' value
  checks:
    - for: key in podMetadata.annotations
      when: key == 'seccomp.security.alpha.kubernetes.io/pod' || key.startsWith('container.seccomp.security.alpha.kubernetes.io')
      require: podMetadata.annotations[key] in settings.allowed_profiles || isOldPodAnnotation(key)
      field: podMetadata.annotations[key]
      message: "Resource violations: Seccomp profiles '${podMetadata.annotations[key]}' are not allowed. (annotation ${key})"
    - when: hasProfile(podSpec)
      require: isAllowed(podSpec.securityContext.seccompProfile)
      field: podSpec.securityContext.seccompProfile
      message: "Resource violations: ${complaint(podSpec.securityContext.seccompProfile, 'podspec')}"
    - for: container in containers
      when: hasProfile(container)
      require: isAllowed(container.securityContext.seccompProfile)
      field: container.securityContext.seccompProfile
      message: "Resource violations: ${complaint(container.securityContext.seccompProfile, 'container')}"
    - for: container in containers
      when: size(types) > 0 && !('Unconfined' in types)
      require: hasProfile(podSpec) || hasProfile(container) || isWindows
      field: container.securityContext.seccompProfile
      message: "Resource violations: The Pod or the container must set a seccomp profile of type ${types.join(' or ')}."
