apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: disallow-service-nodeport
spec:
  description: No Service is of type NodePort. A LoadBalancer passes, though it may open node ports too.
  fix: Use a ClusterIP Service, behind an Ingress or a Gateway.
  modules: [disallow-service-nodeport]
  differences:
    - Only Services are checked, and not other kinds that have a spec.type.
  resources: [services]
  updates: Changed
  checks:
    - require: object.spec.?type.orValue('') != 'NodePort'
      field: object.spec.type
      message: Service of type NodePort are not allowed
