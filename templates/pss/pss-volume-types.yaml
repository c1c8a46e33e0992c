apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: pss-volume-types
spec:
  description: Volumes are of the types that reach nothing outside the Pod and its claims. The rule pss-host-path judges hostPath.
  fix: Mount the storage through a PersistentVolumeClaim.
  podSecurity: Restricted
  resources: [workloads]
  updates: Changed
  let:
    types: >-
      ['projected', 'configMap', 'secret', 'emptyDir', 'persistentVolumeClaim', 'downwardAPI', 'csi', 'ephemeral', 'image', 'hostPath']
  checks:
    - for: volume in podSpec.volumes
      require: types.exists(name, volume[?name].hasValue())
      message: >-
        Only the following volume types are allowed under restricted policy: configMap, csi, downwardAPI,
        emptyDir, ephemeral, persistentVolumeClaim, projected, secret (volume ${volume.name})
