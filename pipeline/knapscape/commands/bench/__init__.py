"""`Bench`: the evaluation of `compare`, for loops that write heuristics."""
