apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: reserved-labels
spec:
  description: Only the system may set labels that are reserved for it.
  fix: Use a label under a prefix of your own.
  resources: [workloads, nodes, services]
  updates: Changed
  bestPractice: true
  settings:
    labels:
      description: Reserved keys. One without a slash also reserves every key under that prefix.
      type: array
      items: {type: string}
      default: [kubernetes.azure.com]
    allowedLabels:
      description: Keys under a reserved prefix that anyone may set.
      type: array
      items: {type: string}
      default: []
    allowedUsers:
      description: Users who are exempt, beside those of Kubernetes and AKS.
      type: array
      items: {type: string}
      default: []
    allowedGroups:
      description: Groups that are exempt, beside those of Kubernetes and AKS.
      type: array
      items: {type: string}
      default: []
    excludedNamespaces:
      description: Namespaces whose service accounts are exempt. Safeguards fills in its own.
      type: array
      items: {type: string}
      default: [kube-system]
  let:
    isReserved(key): >-
      (key in settings.labels || settings.labels.exists(entry, !entry.contains('/') && key.startsWith(entry + '/'))) &&
      !(key in settings.allowedLabels)
  when: "!isSystemRequester"
  checks:
    - for: key in object.metadata.labels
      require: "!isReserved(key) || !changed(object.metadata.?labels[?key])"
      field: object.metadata.labels[key]
      message: Label ${key} is reserved for AKS use only
    - for: key in podMetadata.labels
      when: kind != 'Pod'
      require: "!isReserved(key) || !changed(podMetadata.?labels[?key])"
      field: podMetadata.labels[key]
      message: Label ${key} is reserved for AKS use only
