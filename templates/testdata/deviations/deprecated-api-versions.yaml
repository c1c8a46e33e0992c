- case: Reject because deprecated
  in: settings
  reason: The case misspells a setting, which the module ignores and admitc refuses.
