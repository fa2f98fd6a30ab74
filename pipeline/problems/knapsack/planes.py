"""How a report draws knapsacks that have the built-in features."""

PLANES = (("capacity", "mean"), ("mean", "std"), ("capacity", "std"))
"""The features across and up in each panel."""
TITLES = {
    "capacity": "Capacity",
    "mean": "Mean of profits and weights",
    "std": "Spread of profits and weights (std)",
}
"""The label of each one's axis."""
