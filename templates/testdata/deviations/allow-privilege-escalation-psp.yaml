- case: reject pod with container with security context and allowPrivilegeEscalation set to true
  in: settings
  reason: The case passes a setting that the module does not have, and ignores. Here an unknown setting fails the build.
