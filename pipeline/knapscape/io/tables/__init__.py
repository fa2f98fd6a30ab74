"""Tables as people type them: cells, numbers, headers, counts and totals."""
