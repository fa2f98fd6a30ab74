"""The best packing, by the arc-flow model of Valério de Carvalho (1999) in the solver HiGHS.

A bin is a path over the loads 0 to capacity, on which each arc adds one item. A packing is a flow.
"""

import time
from typing import Any

import numpy as np

from pipeline.problems.binpacking.heuristics import fill, packing
from pipeline.problems.domain import Integers
from pipeline.problems.exact import SECONDS, Best, solve_integers

MAX_ARCS = 20_000


def fewest_bins(sizes: Integers, capacity: int, search: bool = True) -> Best:
    """The best packing found, and a bound. Without `search`, or past the limits, heuristics supply it."""
    bins = min((packing(rule, sizes, capacity) for rule in ("FFD", "BFD", "FF", "BF")), key=np.max)
    bound = lower_bound(sizes, capacity)
    if search and bins.max() >= bound and (graph := _Graph.of(sizes, capacity)):
        flow, least = graph.solve(graph.is_end * 1.0, bound, bins.max() + 1)
        bins = bins if flow is None else graph.packing(flow)
        bound = max(bound, least)
    return Best(bins, int(bins.max()) + 1, bound)


def fullest_bins(sizes: Integers, capacity: int) -> Integers | None:
    """The packing with the highest fill, which may need more than the fewest bins. None if not proved."""
    if not (graph := _Graph.of(sizes, capacity)):
        return None
    deadline = time.monotonic() + SECONDS
    best, most, costs = None, 0.0, -1.0 * graph.is_end * graph.tails**2
    for count in range(lower_bound(sizes, capacity), len(sizes) + 1):
        if sizes.sum() / (count * capacity) <= most:  # a squared share is at most the share
            break
        flow, least = graph.solve(costs, count, count, deadline - time.monotonic())
        if least != (np.inf if flow is None else costs @ flow):
            return None
        if flow is not None and fill(-least, count, capacity) > most:
            best, most = graph.packing(flow), fill(-least, count, capacity)
    return best


def lower_bound(sizes: Integers, capacity: int) -> int:
    """Martello and Toth's bound L2 on the bins: an item above capacity - k leaves no room for one of k."""
    ordered = np.sort(sizes)
    totals, small = np.append(0, ordered.cumsum()), np.append(1, ordered[2 * ordered <= capacity])
    first, end = np.searchsorted(ordered, small), np.searchsorted(ordered, capacity - small, "right")
    by_volume = len(sizes) - end - (totals[first] - totals[end]) // capacity
    return int(max(by_volume.max(), np.count_nonzero(2 * sizes > capacity)))


class _Graph:
    """Arc a leads from the load `tails[a]` over an item of `steps[a]`. With a step of 0 it ends a bin."""

    def __init__(self, sizes: Integers, tails: Integers, steps: Integers) -> None:
        self.sizes, self.tails, self.steps, self.is_end = sizes, tails, steps, steps == 0

    @classmethod
    def of(cls, sizes: Integers, capacity: int) -> "_Graph | None":
        """None beyond `MAX_ARCS`. A path takes larger items first, which spares most arcs."""
        loads, arcs = {0}, list[tuple[int, int]]()
        kinds, counts = np.unique(sizes, return_counts=True)
        for size, count in zip(kinds[::-1].tolist(), counts[::-1].tolist(), strict=True):
            tails, latest = set[int](), loads
            for _ in range(count):
                latest = {each for each in latest if each + size <= capacity} - tails
                tails, latest = tails | latest, {each + size for each in latest}
            arcs += [(each, size) for each in sorted(tails)]
            loads |= {each + size for each in tails}
            if len(arcs) > MAX_ARCS:
                return None
        return cls(sizes, *np.array(arcs + [(each, 0) for each in sorted(loads)[1:]]).T)

    def solve(
        self, costs: np.ndarray, least_bins: int, most_bins: int, seconds: float = SECONDS
    ) -> tuple[Any, Any]:
        """As `solve_integers`, for the flow on each arc."""
        from scipy.sparse import coo_array, vstack

        kinds, counts = np.unique(self.sizes, return_counts=True)
        arcs, heads = np.arange(len(costs)), np.where(self.is_end, 0, self.tails + self.steps)
        nodes = np.unique(np.append(heads, self.tails), return_inverse=True)[1]
        balance = coo_array((np.repeat([1, -1], len(arcs)), (nodes, np.tile(arcs, 2))))
        # The first of these rows counts the bins, and each other one the items of a size.
        uses = coo_array((np.ones(len(arcs)), (np.searchsorted(kinds, self.steps, "right"), arcs)))
        lowest, highest = [
            np.concatenate([np.zeros(balance.shape[0]), [bins], counts]) for bins in (least_bins, most_bins)
        ]
        return solve_integers(costs, vstack([balance, uses]), lowest, highest, len(self.sizes), seconds)

    def packing(self, flow: Integers) -> Integers:
        """Each item's bin, by following the flow one path at a time."""
        leaving: dict[int, list[int]] = {}
        for tail, step in zip(
            self.tails.repeat(flow).tolist(), self.steps.repeat(flow).tolist(), strict=True
        ):
            leaving.setdefault(tail, []).append(step)
        placed = []
        for number in range(len(leaving[0])):
            held = 0
            while step := leaving[held].pop():
                placed.append((step, number))
                held += step
        bins = np.empty(len(self.sizes), np.int64)
        bins[np.argsort(self.sizes, kind="stable")] = [number for _, number in sorted(placed)]
        return bins
