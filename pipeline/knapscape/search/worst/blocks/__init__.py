"""The search over instances in blocks: which climbs to make, and the two ways to climb."""
