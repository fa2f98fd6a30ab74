"""How a report draws knapsacks."""

from typing import Any

import numpy as np

from pipeline.problems.knapsack.heuristics import heuristic_items
from pipeline.problems.knapsack.parameters import HEURISTICS
from pipeline.problems.protocol import Arguments

PLANES = (("capacity", "mean"), ("mean", "std"), ("capacity", "std"))
"""For runs with the standard features, the two on the axes of each panel."""
TITLES = {
    "capacity": "Capacity",
    "mean": "Mean of profits and weights",
    "std": "Spread of profits and weights (std)",
}
"""The label of each one's axis."""
ABOUT_EXAMPLES = "Each point is an item. For a built-in heuristic, the items that it leaves out are hollow."


def draw_example(axes: Any, instance: Arguments, solver: str | None, colour: str) -> None:
    """Draw `instance` on Matplotlib's `axes`, with the answer of the built-in `solver` if one is named."""
    profits, weights, capacity = instance
    packed = np.full(len(profits), solver not in HEURISTICS)
    if solver in HEURISTICS:
        packed[heuristic_items(solver, profits, weights, capacity)] = True
    faces = [colour if is_packed else "none" for is_packed in packed]
    axes.scatter(weights, profits, 22 if len(profits) < 300 else 5, facecolors=faces, edgecolors=colour)
    axes.set(xlabel="Weight", ylabel="Profit", xlim=(0, 1.05 * weights.max()), ylim=(0, 1.05 * profits.max()))
