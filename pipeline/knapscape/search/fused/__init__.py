"""A method and its loop as one kernel: a fast path that finds exactly what the plain loop finds."""
