"""How a report draws packings."""

from typing import Any

import numpy as np

from pipeline.problems.binpacking.heuristics import packing
from pipeline.problems.binpacking.parameters import RULES
from pipeline.problems.protocol import Arguments

PLANES = (("mean", "std"), ("trend", "autocorrelation"), ("descents", "pair_fill"))
TITLES = {
    "mean": "Mean size / capacity",
    "std": "Spread of the sizes (std)",
    "trend": "Trend of the sizes",
    "autocorrelation": "Likeness of neighbours (autocorrelation)",
    "descents": "Share of items below the one before",
    "pair_fill": "Load of neighbours that fit together",
}
ABOUT_EXAMPLES = (
    "For a built-in rule, each column is a bin of its packing, and later items are paler. "
    "For any other solver, each column is an item, in the order of arrival."
)


def draw_example(axes: Any, instance: Arguments, solver: str | None, colour: str) -> None:
    """Draw `instance` on Matplotlib's `axes`, with the answer of the built-in `solver` if one is named."""
    from matplotlib.colors import to_rgba_array

    sizes, capacity = instance
    bins = packing(solver, sizes, capacity) if solver in RULES else np.arange(len(sizes))
    loads, bottoms = np.zeros((2, len(sizes)))
    for item, each in enumerate(bins.tolist()):
        bottoms[item], loads[each] = loads[each], loads[each] + sizes[item]
    shades = to_rgba_array([colour] * len(sizes), np.linspace(1, 0.3, len(sizes)))
    width = min(12, 110 / (bins.max() + 1))
    axes.vlines(bins, bottoms + 0.01 * capacity, bottoms + sizes, colors=shades, linewidth=width)
    axes.axhline(capacity, color="black", linewidth=0.6)
    axes.set(xlabel="Bin" if solver in RULES else "Item", ylabel="Load", ylim=(0, 1.04 * capacity))
    axes.grid(False)
