"""The best packing: by an integer program, or for a small instance by a quick search."""

import math
import time
from fractions import Fraction
from typing import Any

import numpy as np

from knapscape.arrays import Integers
from knapscape.kernels.jit import allocating_kernel, kernel
from knapscape.problems.binpacking.solvers import packing
from knapscape.problems.problem import BestKnown
from knapscape.problems.proofs.branch_and_cut import minimise
from knapscape.problems.proofs.program import SECONDS, Program

# The arc-flow model of Valério de Carvalho (1999). A bin is a path over the loads 0 to capacity, on which
# each arc adds one item. A packing is a flow.

MAX_ARCS = 20_000
_RULES = ("FFD", "BFD", "FF", "BF")


def fewest_bins(sizes: Integers, capacity: int, search: bool = True, known: Any = None) -> BestKnown:
    """The best packing found, and a bound. Without `search`, or past the limits, heuristics supply it.

    They also start from any `known` packing, and join those of its bins that fit together.
    """
    packings = [packing(rule, sizes, capacity) for rule in _RULES]
    if known is not None:
        places = np.unique(known, return_inverse=True)[1]
        packings.append(packing("FFD", np.bincount(places, sizes).astype(np.int64), capacity)[places])
    bins = min(packings, key=np.max)
    bound, used = lower_bound(sizes, capacity), int(bins.max()) + 1
    if search and used > bound and (graph := _Graph.of(sizes, capacity)):
        flow, least = minimise(graph.fewest(bound, used), used, time.monotonic() + SECONDS)
        bins = bins if flow is None else graph.packing(flow)
        bound = max(bound, least)
    return BestKnown(int(bins.max()) + 1, bound, bins)


def fullest_bins(sizes: Integers, capacity: int) -> Integers | None:
    """The packing with the highest fill, which may need more than the fewest bins. None if not proved."""

    def mean_square(bins: Integers) -> Fraction:
        loads = np.bincount(bins, sizes).astype(np.int64)
        return Fraction(int(loads @ loads), len(loads))

    if not (graph := _Graph.of(sizes, capacity)):
        return None
    deadline = time.monotonic() + SECONDS
    best = max((packing(rule, sizes, capacity) for rule in _RULES), key=mean_square)
    for count in range(lower_bound(sizes, capacity), len(sizes) + 1):
        squares = math.floor(mean_square(best) * count)  # what so many bins must exceed
        if int(sizes.sum()) * capacity <= squares:  # a load squared is at most the load times the capacity
            break
        program = graph.fullest(count)
        flow, least = minimise(program, -squares, deadline)
        if least < (-squares if flow is None else program.costs @ flow):
            return None
        best = best if flow is None else graph.packing(flow)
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
                latest = {load for load in latest if load + size <= capacity} - tails
                tails, latest = tails | latest, {load + size for load in latest}
            arcs += [(load, size) for load in sorted(tails)]
            loads |= {load + size for load in tails}
            if len(arcs) > MAX_ARCS:
                return None
        return cls(sizes, *np.array(arcs + [(load, 0) for load in sorted(loads)[1:]]).T)

    def fewest(self, least_bins: int, most_bins: int) -> Program:
        """The program for the fewest bins. Its variables are the flow on each arc."""
        from scipy.sparse import coo_array, vstack

        kinds, counts = np.unique(self.sizes, return_counts=True)
        arcs, heads = np.arange(len(self.steps)), np.where(self.is_end, 0, self.tails + self.steps)
        nodes = np.unique(np.append(heads, self.tails), return_inverse=True)[1]
        balance = coo_array((np.repeat([1, -1], len(arcs)), (nodes, np.tile(arcs, 2))))
        # The first of these rows counts the bins, and each other one the items of a size.
        row_of_arc = np.searchsorted(kinds, self.steps, "right")
        uses = coo_array((np.ones_like(arcs), (row_of_arc, arcs)))
        balanced = np.zeros(balance.shape[0], np.int64)
        lowest, highest = [np.concatenate([balanced, [bins], counts]) for bins in (least_bins, most_bins)]
        most = np.append(most_bins, counts)[row_of_arc]
        costs = self.is_end.astype(np.int64)
        return Program(costs, np.zeros_like(arcs), most, vstack([balance, uses]), lowest, highest)

    def fullest(self, bins: int) -> Program:
        """The program for the largest sum of squared loads in so many `bins`, which costs its negative.

        After the flows come *tallies*: for each load, the number of bins that hold no more. They carry the
        costs, because branching on a tally raises the bound far more than branching on one load's bins.
        """
        from scipy.sparse import block_array, eye_array

        flows, squares = self.fewest(bins, bins), self.tails[self.is_end] ** 2
        arcs, loads = len(self.steps), len(squares)
        zeros = np.zeros(loads, np.int64)
        # A tally, less the one before, is the flow on the load's own end. Those are the last arcs.
        ends, increases = eye_array(loads, arcs, k=arcs - loads), eye_array(loads) - eye_array(loads, k=-1)
        return Program(
            np.append(np.zeros(arcs, np.int64), np.diff(squares, append=0)),
            np.append(flows.low, zeros),
            np.append(flows.high, zeros + bins),
            block_array([[flows.rows, None], [-ends, increases]]),
            np.append(flows.lowest, zeros),
            np.append(flows.highest, zeros),
        )

    def packing(self, flow: Integers) -> Integers:
        """Each item's bin, by following the flow one path at a time."""
        leaving: dict[int, list[int]] = {}
        flow = flow[: len(self.steps)]
        for tail, step in np.column_stack([self.tails, self.steps]).repeat(flow, axis=0).tolist():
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


# A quick search for the fewest bins, for the millions of small instances that `worst` tries.


@allocating_kernel
def branch(sizes: Integers, capacity: int, steps: int, bins: Integers) -> int:
    """Write the best packing found in so many `steps` to `bins`, and return a bound on the bins.

    `sizes` must be largest first. It asks for one bin fewer again and again, until that proves impossible.
    """
    total, large, count = 0, 0, len(sizes)
    for size in sizes:
        total, large = total + size, large + (2 * size > capacity)
    bound = max(-(-total // capacity), large)
    room, trial = np.empty(count, np.int64), np.empty(count, np.int64)
    while count >= bound:
        for each in range(count):
            room[each] = capacity
        left = fit(sizes, count * capacity - total, steps, room[:count], trial)
        if left <= 0:
            return count + 1 if left == 0 else bound
        count, steps = 0, left
        for item in range(len(sizes)):
            bins[item], count = trial[item], max(count, trial[item])
    return bound


@kernel
def fit(sizes: Integers, spare: int, steps: int, room: Integers, bins: Integers) -> int:
    """Pack `sizes`, largest first, into `room`. Returns the steps left, 0 if impossible, or -1 if unknown.

    Room that is too small for any item is lost, and no more than `spare` may be.
    """
    item = first = 0
    while item < len(sizes):
        size, chosen = sizes[item], -1
        start = bins[item - 1] if item and sizes[item - 1] == size else 0  # equal items keep their order
        for each in range(max(first, start), len(room)):
            left = room[each] - size
            if left >= 0 and (left >= sizes[-1] or left <= spare):
                chosen = each
                for before in range(start, each):  # a bin with as much room has been tried
                    chosen = -1 if room[before] == room[each] else chosen
                if chosen >= 0:
                    break
        if chosen >= 0:
            room[chosen], bins[item] = room[chosen] - size, chosen
            spare -= room[chosen] * (room[chosen] < sizes[-1])
            item, first = item + 1, 0
        elif item == 0:
            return 0
        elif steps <= 1:
            return -1
        else:
            item, steps, chosen = item - 1, steps - 1, bins[item - 1]
            spare += room[chosen] * (room[chosen] < sizes[-1])
            room[chosen], first = room[chosen] + sizes[item], chosen + 1
    return steps
