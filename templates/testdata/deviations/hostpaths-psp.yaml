- case: TestRejection/volumeMount /var/local/aaa should be readOnly
  in: message
  reason: &each A finding about a mount ends with its container, where the module repeats the bare line.
- case: TestRejection/several errors
  in: message
  reason: *each
