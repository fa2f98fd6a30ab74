"""A knapsack and a solution, as a picture."""

import textwrap
from typing import Any

import numpy as np

from knapscape.arrays import Integers

_MOST_NUMBERED = 16  # items
_NEAR_CAPACITY = 2  # times the greatest weight. A line further out would crowd the items into a corner
_LABEL_ROOM, _LABEL_WIDTH = 0.01, 10  # a share of the figure's width, and characters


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
    right, top = 1.2 * max(right, 1), 1.1 * max(top, 1)
    if len(profits) <= _MOST_NUMBERED:
        _number(axes, weights / right, profits / top)
    load = f"capacity {capacity:,}" if solution is None else f"{weights @ packed:,} of {capacity:,} packed"
    axes.set(xlabel=f"Weight\n{load}", ylabel="Profit", xlim=(0, right), ylim=(0, top))


def _number(axes: Any, across: np.ndarray, up: np.ndarray) -> None:
    """Label the items at these shares of the panel. Most lie near a rising line, so labels go below it."""
    unlabelled, room = np.ones(len(up), bool), _LABEL_ROOM / axes.get_position().width
    while unlabelled.any():
        first = unlabelled.argmax()
        is_near = unlabelled & (np.maximum(abs(across - across[first]), abs(up - up[first])) < room)
        unlabelled &= ~is_near
        label = textwrap.fill(", ".join(map(str, np.flatnonzero(is_near))), _LABEL_WIDTH)
        corner = across[is_near].max(), up[is_near].mean()
        shift, edge = (2, "bottom") if corner[1] < 0.2 else (0, "top")
        options = {"xycoords": "axes fraction", "textcoords": "offset points", "fontsize": 7, "va": edge}
        axes.annotate(label, corner, (4, shift), **options).set_in_layout(False)
