apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: disallow-service-loadbalancer
spec:
  description: No Service is of type LoadBalancer.
  fix: Use a ClusterIP Service, behind an Ingress or a Gateway.
  modules: [disallow-service-loadbalancer]
  differences:
    - Only Services are checked, and not other kinds that have a spec.type.
  resources: [services]
  updates: Changed
  checks:
    - require: object.spec.?type.orValue('') != 'LoadBalancer'
      field: object.spec.type
      message: Service of type LoadBalancer are not allowed
