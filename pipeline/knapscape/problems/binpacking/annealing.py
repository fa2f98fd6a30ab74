"""How bad a plan is for a solver, and whole climbs over plans for our own solvers, compiled."""

import math

import numpy as np

from knapscape.arrays import Integers
from knapscape.kernels.jit import allocating_kernel, kernel, routine
from knapscape.kernels.rng import Stream, random_unit
from knapscape.problems.binpacking.baselines import harmonic, sum_of_squares
from knapscape.problems.binpacking.patterns import (
    END,
    FIRST,
    JOINED,
    MOST_ITEMS,
    MOST_KINDS,
    SIZE,
    TOTAL,
    copies_of,
    copy_plan,
    load_of,
    write_kinds,
    write_neighbour,
)
from knapscape.problems.binpacking.settings import HEURISTICS, RULES
from knapscape.problems.binpacking.solvers import pack

_USUAL = 3  # bins of one load, from which on there would be more in a larger instance
_MOST_IN_A_BIN = 6  # items on average, so that an instance has enough bins to tell
_ITEM_COST = 0.003  # bins, so that of equally bad instances the smaller one wins
_SIMPLICITY = 3e-4  # what a further size must add to a ratio that is to last
SOLVERS = (*RULES, "SS", "Harmonic")
_SORTING, _SQUARES, _HARMONIC = len(HEURISTICS), SOLVERS.index("SS"), SOLVERS.index("Harmonic")


@kernel
def multiple_of(plan: Integers, bins: int, limits: Integers) -> int:
    """By what the counts are multiplied. If only their proportions matter, by as much as is allowed."""
    items = 0
    for kind in range(plan[JOINED, TOTAL]):
        items += copies_of(plan, kind)
    return 1 if bins else max(limits[MOST_ITEMS] // items, 1)


@kernel
def height_of(
    plan: Integers, bins: int, multiple: int, sizes: Integers, packing: Integers, loads: Integers
) -> float:
    """What a climb maximises: about the solver's bins over the planted ones. `loads` is scratch space.

    For a set number of `bins`, the solver's emptiest bin counts for less, the emptier it is. Otherwise the
    ratio is to last. Then a bin whose load is rare counts by that load, since there would be no more of
    them in a larger instance. And planted bins that fit together count as one.
    """
    capacity, used = plan[SIZE, TOTAL], 0
    for item in range(len(sizes)):
        while used <= packing[item]:
            loads[used], used = 0, used + 1
        loads[packing[item]] += sizes[item]
    if bins:
        least = capacity
        for place in range(used):
            least = min(least, loads[place])
        return (used - 0.5 + 0.5 * least / capacity - _ITEM_COST * len(sizes)) / bins
    planted, counted, alike = 0.0, 0.0, 0
    for row in range(FIRST, END):
        if plan[row, TOTAL]:
            planted += multiple * plan[row, TOTAL] / (capacity // load_of(plan, row))
    for place in range(used):
        if place == 0 or loads[place - 1] != loads[place]:
            alike = 0
            for other in range(used):
                alike += loads[other] == loads[place]
        counted += 1 if alike >= _USUAL else loads[place] / capacity
    intricacy = plan[JOINED, TOTAL] + len(sizes) / multiple / 30
    return counted / max(planted, len(sizes) / _MOST_IN_A_BIN, 1) - _SIMPLICITY * intricacy


@routine
def _sort_largest_first(plan: Integers, multiple: int, sizes: Integers) -> int:
    """Write the plan's items, and return their number."""
    count, above = 0, plan[SIZE, TOTAL] + 1
    while above:
        largest = 0
        for kind in range(plan[JOINED, TOTAL]):
            largest = max(largest, plan[SIZE, kind] * (plan[SIZE, kind] < above))
        for kind in range(plan[JOINED, TOTAL]):
            for _ in range(multiple * copies_of(plan, kind) * (plan[SIZE, kind] == largest)):
                sizes[count], count = largest, count + 1
        above = largest
    return count


@allocating_kernel
def climb(
    solver: int, plan: Integers, bins: int, limits: Integers, steps: int, heat: float, stream: Stream
) -> float:
    """Anneal from `plan` against one of the `SOLVERS`. Leave the highest there, and return its height."""
    current, changed, cuts = plan.copy(), plan.copy(), np.empty(MOST_KINDS, np.int64)
    sizes, packing, room = np.empty((3, limits[MOST_ITEMS]), np.int64)
    record = height = -math.inf
    for step in range(steps):
        if step and not write_neighbour(current, changed, bins, limits, stream):
            break
        multiple, capacity = multiple_of(changed, bins, limits), changed[SIZE, TOTAL]
        if _SORTING <= solver < _SQUARES:
            count = _sort_largest_first(changed, multiple, sizes)
        else:
            count = write_kinds(changed, multiple, sizes, cuts)
            for item in range(count):
                sizes[item] = changed[SIZE, sizes[item]]
        if solver == _SQUARES:
            packing = sum_of_squares(sizes[:count], capacity)
        elif solver == _HARMONIC:
            packing = harmonic(sizes[:count], capacity)
        else:
            pack(solver % _SORTING, sizes[:count], capacity, room, packing)
        found = height_of(changed, bins, multiple, sizes[:count], packing, room)
        if found >= height + heat * (1 - step / steps) * math.log(1 - random_unit(stream)):
            current, changed, height = changed, current, found
            if height > record:
                record = height
                copy_plan(current, plan)
    return record
