apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: csi-storage-class
spec:
  description: New StorageClasses use a CSI driver, not an in-tree provisioner.
  fix: Use the CSI provisioner, such as disk.csi.azure.com or file.csi.azure.com.
  resources: [storageclasses.storage.k8s.io]
  operations: [CREATE] # the provisioner cannot change
  settings:
    provisioners:
      description: The in-tree provisioners to refuse.
      type: array
      items: {type: string}
      default: [kubernetes.io/azure-disk, kubernetes.io/azure-file]
  settingsChecks:
    - require: "!('kubernetes.io/no-provisioner' in settings.provisioners)"
      field: settings.provisioners
      message: kubernetes.io/no-provisioner marks local volumes, and has no CSI driver to move to
  checks:
    - require: "!(object.provisioner in settings.provisioners)"
      field: object.provisioner
      message: Storage class ${objectName} use intree provisioner ${object.provisioner} is not allowed
