- case: TestRejection/not all types in allowedTypes
  in: message
  reason: &each Each volume is a finding of its own, where the module joins them in one text.
- case: TestIgnoreInitContainersVolumes
  in: message
  reason: *each
