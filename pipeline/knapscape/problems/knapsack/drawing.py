"""A knapsack and a solution, as a picture."""

from collections import defaultdict
from typing import Any

import numpy as np

from knapscape.arrays import Integers
from knapscape.problems.knapsack.optimum.bounds import linear_bound

_MOST_NUMBERED = 16  # items


def draw(axes: Any, profits: Integers, weights: Integers, capacity: int, solution: Any) -> None:
    """A point for each item. A small instance also shows its capacity, and what is packed in all."""
    from matplotlib.colors import to_hex

    colour = to_hex("C0")
    packed = np.ones(len(profits), bool) if solution is None else np.asarray(solution) > 0.5
    faces = [colour if is_packed else "none" for is_packed in packed]
    axes.scatter(weights, profits, 22 if len(profits) < 300 else 5, facecolors=faces, edgecolors=colour)
    right, top = weights.max(), profits.max()
    if len(profits) <= _MOST_NUMBERED:
        alike = defaultdict(list)
        for item, point in enumerate(zip(weights.tolist(), profits.tolist(), strict=True)):
            alike[point].append(str(item))
        for point, items in alike.items():
            axes.annotate(", ".join(items), point, (4, 4), textcoords="offset points", fontsize=7)
        axes.axvline(capacity, color="black", linewidth=0.6)
        if solution is not None:
            axes.scatter(weights @ packed, profits @ packed, 150, colour, marker="x", clip_on=False)
        # The same for every solution, so that panels can be compared.
        right, top = max(right, capacity), max(top, linear_bound(profits, weights, capacity))
    axes.set(xlabel="Weight", ylabel="Profit", xlim=(0, 1.08 * right), ylim=(0, 1.08 * top))
