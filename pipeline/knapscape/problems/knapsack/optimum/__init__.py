"""The exact optimum of an instance, or a bound on it."""
