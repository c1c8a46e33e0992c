apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: unique-service-selector
spec:
  description: No two Services in a namespace have the same selector, whatever their ports.
  fix: Give the Service a selector of its own.
  modules: [unique-service-selector-policy]
  differences:
    - A Service that is updated does not collide with itself.
  resources: [services]
  updates: Changed
  lookups:
    - {apiVersion: v1, kind: Service}
  let:
    selector: object.spec.?selector.orValue({})
    others: >-
      lookupBy('Service', request.namespace, 'spec.selector', selector)
        .map(service, service.metadata.name).filter(name, name != objectName)
  checks:
    - when: size(selector) > 0
      require: size(others) == 0
      field: object.spec.selector
      message: >-
        service is using selector(s) already defined by these services: ["${others.join('", "')}"]
