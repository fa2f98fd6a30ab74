"""Rules that switch between techniques, and the trees that are learned for that."""
