- case: reject using params with selector returning empty list
  in: message
  reason: The API server finds the params, and has its own words for finding none.
