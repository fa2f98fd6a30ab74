"""Users' packings: checking one, and making one with an online rule."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from knapscape.arrays import Integers
from knapscape.kernels.jit import allocating_kernel
from knapscape.problems.rules import first_that_works
from knapscape.solvers.answers import whole_numbers
from knapscape.solvers.outcome import Failed


@allocating_kernel
def bins_and_least_load(bins: Integers, sizes: Integers, capacity: int) -> tuple[int, int]:
    """The number of bins used, and the least load among them. Zeros unless `bins` is plainly a packing."""
    if len(bins) != len(sizes):
        return 0, 0
    loads: Any = np.zeros(len(sizes) + 1, np.int64)
    for item, chosen in enumerate(bins):
        if not 0 <= chosen < len(loads) or loads[chosen] + sizes[item] > capacity:
            return 0, 0
        loads[chosen] += sizes[item]
    count, least = 0, capacity
    for load in loads:
        if load:
            count, least = count + 1, min(least, load)
    return count, least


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


def by_priority(priority: Callable[..., Any], sizes: Integers, capacity: int) -> list[int]:
    """Each item's bin under an online rule, called as the heuristic designers FunSearch, EoH and ReEvo do.

    As many bins as items are open from the start. `priority(item, bins)` gets the room in each bin that
    fits, empty ones included, and the first with the highest priority takes the item.

    The item is an integer for the first two, and a float for ReEvo, whose rules call the second parameter
    `bins_remain_cap`. Any other rule that raises on integers starts again with floats.
    """
    kinds: tuple[type, ...] = (int, np.float64)
    with suppress(TypeError, ValueError):
        if "bins_remain_cap" in inspect.signature(priority).parameters:
            kinds = kinds[::-1]
    return first_that_works(kinds, lambda kind, bins: _pack(bins, priority, kind, sizes, capacity))


def _pack(
    bins: list[int], priority: Callable[..., Any], kind: type, sizes: Integers, capacity: int
) -> list[int]:
    room = np.full(len(sizes), capacity)
    with np.errstate(all="ignore"):  # such rules often divide by a remainder of 0
        for size in sizes.tolist():
            (fitting,) = (room >= size).nonzero()
            priorities = np.asarray(priority(kind(size), room[fitting]))
            if priorities.shape != fitting.shape or priorities.dtype.kind not in "biuf":
                raise Failed(
                    "invalid",
                    f"it must return a priority for each of the {len(fitting):,} bins that it is given, not "
                    f"{priorities.dtype} of shape {priorities.shape}",
                )
            bins.append(chosen := fitting[priorities.argmax()])
            room[chosen] -= size
    return bins
