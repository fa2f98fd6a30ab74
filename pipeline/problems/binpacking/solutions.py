"""Users' packings: checking one, and making one with an online rule."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pipeline.problems.code import Failed
from pipeline.problems.domain import Integers
from pipeline.problems.functions import whole_numbers


def loads_of(solution: Any, sizes: Integers, capacity: int) -> Integers:
    """The load of each bin that is used. Raises `ValueError` unless `solution` is a packing."""
    bins = whole_numbers(solution)
    if len(bins) != len(sizes):
        raise ValueError(f"it returned {len(bins):,} bins for {len(sizes):,} items")
    if bins.min() < 0:
        raise ValueError(f"it put item {bins.argmin()} in bin {bins.min()}, but bins are counted from 0 or 1")
    labels, places = np.unique(bins, return_inverse=True)
    loads = np.bincount(places, sizes).astype(np.int64)
    if loads.max() > capacity:
        raise ValueError(
            f"its bin {labels[loads.argmax()]} holds {loads.max():,}, and the capacity is {capacity:,}"
        )
    return loads


def by_priority(priority: Callable[..., Any], sizes: Integers, capacity: int) -> Integers:
    """Each item's bin under an online rule, called as the heuristic designers FunSearch, EoH and ReEvo do.

    As many bins as items are open from the start. `priority(item, bins)` gets the room in each bin that
    fits, empty ones included, and the first with the highest priority takes the item.
    """
    room, bins = np.full(len(sizes), capacity), np.empty(len(sizes), np.int64)
    with np.errstate(all="ignore"):  # such rules often divide by a remainder of 0
        for item, size in enumerate(sizes.tolist()):
            (fitting,) = (room >= size).nonzero()
            priorities = np.asarray(priority(size, room[fitting]))
            if priorities.shape != fitting.shape or priorities.dtype.kind not in "biuf":
                raise Failed(
                    "invalid",
                    f"it must return a priority for each of the {len(fitting):,} bins that it is given, not "
                    f"{priorities.dtype} of shape {priorities.shape}",
                )
            bins[item] = chosen = fitting[priorities.argmax()]
            room[chosen] -= size
    return bins
