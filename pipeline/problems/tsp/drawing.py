"""How a report draws tours."""

from typing import Any

import numpy as np

from pipeline.problems.protocol import Arguments
from pipeline.problems.tsp.heuristics import tour_of
from pipeline.problems.tsp.parameters import HEURISTICS
from pipeline.problems.tsp.solutions import length_of

PLANES = (("distance_cv", "nearest_mean"), ("tree_cv", "tree_leaves"), ("given_order", "start_offset"))
TITLES = {
    "distance_cv": "Spread of all distances",
    "nearest_mean": "Distance to the nearest city",
    "tree_cv": "Spread of the spanning tree's edges",
    "tree_leaves": "Share of leaves in that tree",
    "given_order": "Length of the tour in the given order",
    "start_offset": "Remoteness of city 0",
}
ABOUT_EXAMPLES = (
    "Each point is a city, and the square is city 0. A built-in winner's tour is in colour, and that of the "
    "best other built-in heuristic is dotted."
)


def draw_example(axes: Any, instance: Arguments, solver: str | None, colour: str) -> None:
    """Draw `instance` on Matplotlib's `axes`, with the answer of the built-in `solver` if one is named."""
    x, y = instance
    tours = {name: np.resize(tour_of(name, x, y), len(x) + 1) for name in HEURISTICS}
    rival = min((name for name in tours if name != solver), key=lambda name: length_of(tours[name], x, y))
    axes.plot(x[tours[rival]], y[tours[rival]], ":", color="grey", linewidth=0.8)
    if solver in tours:
        axes.plot(x[tours[solver]], y[tours[solver]], color=colour, linewidth=1.2)
    axes.scatter(x, y, 9 if len(x) < 300 else 2, colour, zorder=3)
    axes.scatter(x[0], y[0], 30, "black", marker="s", zorder=4)
    axes.set(xlabel=f"Dotted: {rival}", xticks=[], yticks=[])
    axes.set_aspect("equal", "datalim")
