apiVersion: admitc.dev/v1
kind: Template
metadata:
  name: pss-host-probes
spec:
  description: No probe or lifecycle hook makes the kubelet call another host. This is checked from 1.34.
  fix: Remove host from the probe or hook.
  podSecurity: Baseline
  resources: [workloads]
  updates: Changed
  settings:
    podSecurityStandardsVersion:
      description: The N of the standard's version 1.N. Safeguards fills in its own.
      type: integer
      default: 37
  let:
    namesHost(handler): handler.?httpGet.host.orValue('') != '' || handler.?tcpSocket.host.orValue('') != ''
  when: since(34)
  checks:
    - for: container in containers
      require: >-
        !['livenessProbe', 'readinessProbe', 'startupProbe'].exists(probe, namesHost(container[?probe])) &&
        !['postStart', 'preStop'].exists(hook, namesHost(container.?lifecycle[?hook]))
      message: The host field of probes and lifecycle hooks is forbidden under baseline security policy
