apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: pss-host-path
spec:
  description: No volume is a path of the node.
  fix: Use a persistent volume, an emptyDir or a CSI driver instead.
  podSecurity: Baseline
  resources: [workloads]
  updates: Changed
  settings:
    allowedImages:
      description: Images that may mount any hostPath volume. One that ends in * is a prefix.
      type: array
      items: {type: string}
      default: []
    allowedReadOnlyPaths:
      description: Exact paths that any container may mount read-only, such as /var/log.
      type: array
      items: {type: string}
      default: []
  let:
    # A mount with a subPath stays within the volume, but a writable one can change the node.
    isHarmless(volume, container): >-
      matchesPrefixes(imageOf(container), settings.allowedImages) ||
      container.?volumeMounts.orValue([]).all(mount, mount.name != volume.name ||
        mount.?readOnly.orValue(false) && volume.hostPath.path in settings.allowedReadOnlyPaths)
    isExempt(volume): >-
      (size(settings.allowedImages) > 0 || volume.hostPath.path in settings.allowedReadOnlyPaths) &&
      containers.all(container, isHarmless(volume, container))
  checks:
    - for: volume in podSpec.volumes
      require: "!has(volume.hostPath) || isExempt(volume)"
      field: volume.hostPath
      message: >-
        HostPath volumes are forbidden under restricted security policy unless containers mounting them
        are from allowed images (volume ${volume.name})
