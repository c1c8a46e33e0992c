- case: "pod_annotation_with_disallowed_profile #4"
  in: message
  reason: &each Each container and annotation is a finding of its own, where the module joins them in one text.
- case: "container_seccomp_security_context #5"
  in: message
  reason: *each
- case: "container_seccomp_security_context #6"
  in: message
  reason: *each
- case: "init_container_seccomp_security_context #5"
  in: message
  reason: *each
- case: "error_message_may_has_more_than_one_violation"
  in: message
  reason: *each
- case: "error_message_may_has_more_than_one_violation #2"
  in: message
  reason: *each
- case: "security_context_validation_should_not_fail_when_just_allowed_profiles_are_provided #5"
  in: message
  reason: *each
- case: "security_context_validation_should_not_fail_when_just_allowed_profiles_are_provided #6"
  in: message
  reason: *each
- case: "ephemeral_container_seccomp_security_context #4"
  in: settings
  reason: &invalid The unit test bypasses the check of its settings, which the module would refuse too.
- case: "ephemeral_container_seccomp_security_context #5"
  in: settings
  reason: *invalid
- case: "pod_seccomp_security_context #4"
  in: settings
  reason: *invalid
