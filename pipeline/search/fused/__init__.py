"""The search as one compiled loop: a fast path that finds exactly what the plain loop finds."""
