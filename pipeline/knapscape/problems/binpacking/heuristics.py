"""The packing rules on one instance, and the score of a packing. `evaluation.py` is their fast path."""

import numpy as np

from knapscape.arrays import Integers
from knapscape.kernels.jit import helper, kernel
from knapscape.problems.binpacking.settings import HEURISTICS

FIRST, BEST, WORST, NEXT = range(4)


def packing(rule: str, sizes: Integers, capacity: int) -> Integers:
    """Each item's bin under one of `RULES`. Bins are numbered from 0, as they are opened."""
    if rule.endswith("D"):
        order, bins = np.argsort(-sizes, kind="stable"), np.empty(len(sizes), np.int64)
        bins[order] = packing(rule[:2], sizes[order], capacity)
        return bins
    bins, room = np.empty(len(sizes), np.int64), np.empty(len(sizes), np.int64)
    pack(HEURISTICS.index(rule), sizes, capacity, room, bins)
    return bins


@kernel
def pack(rule: int, sizes: Integers, capacity: int, room: Integers, bins: Integers) -> None:
    """Fill `bins`. `room` is scratch space for what is left in each."""
    opened = 0
    for item, size in enumerate(sizes):
        chosen = opened
        for each in range(max(opened - 1, 0) if rule == NEXT else 0, opened):
            if room[each] >= size and (
                chosen == opened or (room[each] < room[chosen] if rule == BEST else room[each] > room[chosen])
            ):
                chosen = each
                if rule == FIRST:
                    break
        if chosen == opened:
            room[opened], opened = capacity, opened + 1
        room[chosen], bins[item] = room[chosen] - size, chosen


def fill(squares: int, bins: int, capacity: int) -> float:
    """Falkenauer's *fill*, the mean of (load / capacity)², from the sum of the `bins`' squared loads.

    It is a rising function of the exact fraction, so rounding never breaks a tie or reverses an order.
    """
    return (squares // bins + squares % bins / bins) / (capacity * capacity)


fill_in_kernel = helper(fill)
