"""A run's instances and results in the formats of other tools."""
