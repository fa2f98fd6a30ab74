"""A knapsack and a solution, as a picture."""

from collections import defaultdict
from typing import Any

import numpy as np

from knapscape.arrays import Integers

_MOST_NUMBERED = 16  # items
_NEAR_CAPACITY = 2  # times the greatest weight. A line further out would crowd the items into a corner
_LABEL_ROOM = 0.05  # as a share of the panel


def draw(axes: Any, profits: Integers, weights: Integers, capacity: int, solution: Any) -> None:
    """A point for each item, on axes that are the same for every solution. Their title has the load."""
    from matplotlib.colors import to_hex

    colour = to_hex("C0")
    packed = np.ones(len(profits), bool) if solution is None else np.asarray(solution) > 0.5
    faces = [colour if is_packed else "none" for is_packed in packed]
    axes.scatter(weights, profits, 22 if len(profits) < 300 else 5, facecolors=faces, edgecolors=colour)
    right, top = float(weights.max()), float(profits.max())
    if capacity <= _NEAR_CAPACITY * right:
        axes.axvline(capacity, color="black", linewidth=0.6)
        right = max(right, capacity)
    right, top = 1.12 * max(right, 1), 1.12 * max(top, 1)
    if len(profits) <= _MOST_NUMBERED:
        alike = defaultdict(list)
        for item, point in enumerate(zip(weights.tolist(), profits.tolist(), strict=True)):
            alike[point].append(str(item))
        for (weight, profit), items in alike.items():
            distances = np.maximum(abs(weights - weight) / right, abs(profits - profit) / top)
            if (distances < _LABEL_ROOM).sum() == len(items):
                label = ", ".join(items)
                axes.annotate(label, (weight, profit), (4, 4), textcoords="offset points", fontsize=7)
    load = f"capacity {capacity:,}" if solution is None else f"{weights @ packed:,} of {capacity:,} packed"
    axes.set(xlabel=f"Weight\n{load}", ylabel="Profit", xlim=(0, right), ylim=(0, top))
