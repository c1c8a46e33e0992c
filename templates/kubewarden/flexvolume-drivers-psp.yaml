apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: flexvolume-drivers-psp
spec:
  description: Each flexVolume uses a listed driver.
  fix: Use a listed driver, or a CSI volume.
  modules: [flexvolume-drivers-psp, psp-flexvolume-drivers]
  differences:
    - Where the rules name workloads, their Pod templates are checked.
  resources: [workloads]
  updates: Changed
  settings:
    allowedFlexVolumes:
      description: The drivers that may be used. With none, no flexVolume may be.
      type: array
      items:
        type: object
        properties:
          driver: {description: "Its name, such as example/lvm.", type: string, required: true}
      default: []
  checks:
    - for: volume in podSpec.volumes
      when: has(volume.flexVolume)
      require: volume.flexVolume.driver in settings.allowedFlexVolumes.map(entry, entry.driver)
      field: volume.flexVolume.driver
      message: "Pod has at least one invalid flex volume driver: ${volume.flexVolume.driver} (volume ${volume.name})"
