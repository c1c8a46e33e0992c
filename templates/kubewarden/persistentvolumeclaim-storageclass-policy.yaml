apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: persistentvolumeclaim-storageclass-policy
spec:
  description: Claims use only the allowed storage classes, or none of the denied ones. With a fallback, any other class is replaced.
  fix: Set storageClassName to a class that the policy allows.
  modules: [persistentvolumeclaim-storageclass-policy]
  differences:
    - The annotation volume.beta.kubernetes.io/storage-class, which Kubernetes prefers to the field, is checked and replaced too.
    - A stored claim keeps its class, which Kubernetes does not let anyone change, and can still be resized.
  resources: [persistentvolumeclaims]
  updates: Changed
  settings:
    allowedStorageClasses:
      description: The only classes that claims may use, where "" stands for none. Give this or deniedStorageClasses.
      type: array
      items: {type: string}
      minItems: 1
    deniedStorageClasses:
      description: The classes that claims may not use, where "" stands for none.
      type: array
      items: {type: string}
      minItems: 1
    fallbackStorageClass:
      description: The class that replaces one that may not be used.
      type: string
      pattern: ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$
  let:
    isAcceptable(class): >-
      has(settings.allowedStorageClasses) ? class in settings.allowedStorageClasses
      : !(class in settings.?deniedStorageClasses.orValue([]))
    annotation: "'volume.beta.kubernetes.io/storage-class'"
    inAnnotation: object.metadata.?annotations[?annotation]
    inSpec: object.spec.?storageClassName
    isSpecRefused: "!isAcceptable(inSpec.orValue('')) && (inSpec.hasValue() || !inAnnotation.hasValue())"
    isAnnotationRefused: inAnnotation.hasValue() && !isAcceptable(inAnnotation.value())
    # A stored class is fixed, but applying the first manifest again must give it again.
    canBecomeFallback(class): oldObject == null || old(class) == optional.of(settings.fallbackStorageClass)
    getsFirstClass: inSpec.hasValue() && !old(inSpec).hasValue() && !old(inAnnotation).hasValue()
  settingsChecks:
    - require: has(settings.allowedStorageClasses) != has(settings.deniedStorageClasses)
      field: settings.deniedStorageClasses
      message: exactly one of allowedStorageClasses and deniedStorageClasses must be set
    - when: has(settings.fallbackStorageClass)
      require: isAcceptable(settings.fallbackStorageClass)
      field: settings.fallbackStorageClass
      message: >-
        fallbackStorageClass
        ${has(settings.allowedStorageClasses) ? 'must be in allowedStorageClasses' : 'cannot be in deniedStorageClasses'}
  checks:
    - require: "!isSpecRefused"
      field: object.spec.storageClassName
      message: storage class "${inSpec.orValue('')}" is not allowed
    - require: "!isAnnotationRefused"
      field: object.metadata.annotations[annotation]
      message: storage class "${inAnnotation.value()}" is not allowed
  mutations:
    - when: has(settings.fallbackStorageClass) && isSpecRefused && (canBecomeFallback(inSpec) || getsFirstClass)
      set: object.spec.storageClassName
      value: settings.fallbackStorageClass
    - when: has(settings.fallbackStorageClass) && isAnnotationRefused && canBecomeFallback(inAnnotation)
      set: object.metadata.annotations[annotation]
      value: settings.fallbackStorageClass
