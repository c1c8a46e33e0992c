apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: hostpaths-psp
spec:
  description: Each hostPath volume lies under a listed path, and is mounted read-only exactly if that path says so.
  fix: Use a listed path with its readOnly, or another type of volume.
  modules: [hostpaths-psp, psp-hostpaths]
  differences:
    - A hostPath volume outside the list is refused even if no container mounts it.
    - The mounts of ephemeral containers are checked too.
  resources: [workloads]
  updates: Changed
  settings:
    allowedHostPaths:
      description: The longest prefix that matches decides, and the last of equal ones. With none, every path is allowed.
      type: array
      items:
        type: object
        properties:
          pathPrefix: {description: A path and all that is under it., type: string, required: true}
          readOnly: {description: What a mount's readOnly must be., type: boolean, required: true}
      default: []
  let:
    # Without a last slash, so that the root is the empty text.
    prefixes: >-
      settings.allowedHostPaths.map(e, e.pathPrefix.endsWith('/') ? e.pathPrefix.substring(0, size(e.pathPrefix) - 1) : e.pathPrefix)
    isAbsolute(prefix): prefix == '' || prefix.startsWith('/')
    prefixesWith(readOnly): >-
      prefixes.filter(p, isAbsolute(p) && settings.allowedHostPaths[prefixes.lastIndexOf(p)].readOnly == readOnly)
    isUnder(path, list): path in list || list.exists(prefix, path.startsWith(prefix + '/'))
    demands(path, readOnly): >-
      prefixesWith(readOnly).exists(p,
        isUnder(path, [p]) && !isUnder(path, prefixesWith(!readOnly).filter(longer, longer.startsWith(p + '/'))))
    hostVolumes: podSpec.?volumes.orValue([]).filter(volume, has(volume.hostPath))
    hostNames: namesOf(hostVolumes)
    readOnlyNames: hostVolumes.map(volume, demands(volume.hostPath.path, true), volume.name)
    writableNames: hostVolumes.map(volume, demands(volume.hostPath.path, false), volume.name)
    isReadOnly(mount): mount.?readOnly.orValue(false)
    isWrong(mount): "mount.name in (isReadOnly(mount) ? writableNames : readOnlyNames)"
    complaint(mount): >-
      "hostPath '" + hostVolumes[hostNames.indexOf(mount.name)].hostPath.path + "' mounted as '" + mount.name +
      "' should be readOnly '" + string(!isReadOnly(mount)) + "'"
  settingsChecks:
    - require: size(prefixes) > 0
      notice: true
      field: settings.allowedHostPaths
      message: with no allowedHostPaths, every hostPath is allowed
    - for: prefix in prefixes
      require: isAbsolute(prefix)
      notice: true
      field: settings.allowedHostPaths
      message: the pathPrefix "${prefix}" allows nothing, as it does not start with /
  when: size(prefixes) > 0 && podSpec.?volumes.orValue([]).exists(volume, has(volume.hostPath))
  checks:
    - for: volume in podSpec.volumes
      when: has(volume.hostPath)
      require: isUnder(volume.hostPath.path, prefixes.filter(p, isAbsolute(p)))
      field: volume.hostPath.path
      message: hostPath '${volume.hostPath.path}' mounted as '${volume.name}' is not in the AllowedHostPaths list
    - for: container in containers
      require: container.?volumeMounts.orValue([]).all(mount, !isWrong(mount))
      field: container.volumeMounts
      message: ${[container.volumeMounts.filter(mount, isWrong(mount))[0]].map(first, complaint(first))[0]}
