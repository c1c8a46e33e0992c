apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: do-not-expose-admission-controller-webhook-services
spec:
  description: >-
    The Service port of an admission webhook is no Ingress backend, NodePort or load balancer. An API
    server shows webhook configurations to no webhook, so it can enforce this only on Services and Ingresses.
  fix: Keep the webhook's Service a ClusterIP, and out of every Ingress.
  modules: [do-not-expose-admission-controller-webhook-services]
  differences:
    - Ingress backends that name their port count too.
    - With rules for Services and Ingresses, exposing a webhook's Service afterwards is refused.
  resources:
    - validatingwebhookconfigurations.admissionregistration.k8s.io
    - mutatingwebhookconfigurations.admissionregistration.k8s.io
    - services
    - ingresses.networking.k8s.io
  updates: Changed
  lookups:
    - {apiVersion: v1, kind: Service}
    - {apiVersion: networking.k8s.io/v1, kind: Ingress}
    - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration}
    - {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration}
  let:
    # A target is a webhook's reference to a Service: namespace, name and port.
    portOf(target): target.?port.orValue(443)
    portsOf(service): service.?spec.ports.orValue([])
    opens(service, target): >-
      service.?spec.type.orValue('') in ['NodePort', 'LoadBalancer'] && portsOf(service).exists(p, p.port == portOf(target))
    serviceOf(target): lookup('Service', target.namespace, target.name).orValue({})
    # A backend is an Ingress's reference to a Service: name and port.
    reaches(backend, target): >-
      backend.name == target.name && (has(backend.port.number)
        ? backend.port.number == portOf(target)
        : portsOf(serviceOf(target)).exists(p, p.?name == backend.port.?name && p.port == portOf(target)))
    routesTo(ingress, target): >-
      ingress.spec.?defaultBackend.service.hasValue() && reaches(ingress.spec.defaultBackend.service, target) ||
      ingress.spec.?rules.orValue([]).exists(rule, rule.?http.paths.orValue([]).exists(path,
        has(path.backend.service) && reaches(path.backend.service, target)))
    ingressesOf(target): >-
      lookupBy('Ingress', target.namespace, 'spec.rules[].http.paths[].backend.service.name', target.name) +
      lookupBy('Ingress', target.namespace, 'spec.defaultBackend.service.name', target.name)
    configurationsHere: >-
      lookupBy('ValidatingWebhookConfiguration', '', 'webhooks[].clientConfig.service.namespace', request.namespace) +
      lookupBy('MutatingWebhookConfiguration', '', 'webhooks[].clientConfig.service.namespace', request.namespace)
    targetsHere(configuration): >-
      configuration.webhooks.map(w, w.clientConfig.?service.namespace.orValue('') == request.namespace, w.clientConfig.service)
  checks:
    - for: webhook in object.webhooks
      let: {target: webhook.clientConfig.service}
      when: kind.endsWith('WebhookConfiguration') && has(webhook.clientConfig.service)
      require: "!opens(serviceOf(target), target) && !ingressesOf(target).exists(ingress, routesTo(ingress, target))"
      message: Webhook service ${target.namespace}/${target.name} is exposed by an Ingress, NodePort or LoadBalancer
    - when: kind == 'Service' && object.spec.type in ['NodePort', 'LoadBalancer']
      require: "!configurationsHere.exists(c, targetsHere(c).exists(target, target.name == objectName && opens(object, target)))"
      field: object.spec.type
      message: Webhook service ${request.namespace}/${objectName} would be exposed as a ${object.spec.type}
    - for: configuration in configurationsHere
      when: kind == 'Ingress'
      require: "!targetsHere(configuration).exists(target, routesTo(object, target))"
      field: object.spec
      message: it would expose a webhook of ${configuration.metadata.name}
