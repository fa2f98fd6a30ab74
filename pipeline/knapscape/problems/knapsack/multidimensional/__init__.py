"""Knapsacks with several constraints, such as weight and volume. `sweep` and `inspect` take them."""
