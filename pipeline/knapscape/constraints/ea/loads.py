"""The EA's sums for several constraints, `COLUMNS` at a time. Each helper does nothing if `loads` is None.

A solution's violation is the sum of its constraints' violations v. Its *cost*, which `fitness` subtracts, is
the sum of (linear × the constraint's penalty + quadratic × v) × v.
"""

import numpy as np

from knapscape.constraints.ea.arithmetic import choose
from knapscape.constraints.ea.breeding import Child, change_for, cross
from knapscape.constraints.ea.state import BITS, COLUMNS, Arrays, Loads, Run, words_for
from knapscape.errors import require
from knapscape.kernels.jit import helper
from knapscape.kernels.vectors import Vector, aligned_empty, filled, load, lowest_bit, store, total

MEMORY_ROWS = 4
MAX_EXACT = 2**53


def new_loads(weights: np.ndarray, capacities: np.ndarray, population: int) -> Loads:
    """The memory for runs on weights[constraints, items] and capacities[constraints]."""
    require(
        weights.sum(dtype=float) < MAX_EXACT,
        "the weights add up to 2^53 or more, which only an instance with one constraint may",
    )
    (constraints, items), slots = weights.shape, population + 1
    shapes = (2 * items + 1,), (), (slots, words_for(items)), (slots,), (), (MEMORY_ROWS,)
    loads = Loads(*(aligned_empty((*shape, constraints + -constraints % COLUMNS), float) for shape in shapes))
    for array in loads:
        array.fill(0)
    loads.changes[:-1:2, :constraints], loads.changes[1::2, :constraints] = weights.T, -weights.T
    loads.capacities[:constraints], loads.penalties[:] = capacities, 1
    return loads


@helper
def are_several(loads: Loads | None) -> bool:
    """Whether the run keeps `Loads`. Once compiled, this is a constant."""
    return loads is not None


@helper
def _cost(run: Run, loads: Loads, at: int, violations: Vector) -> Vector:
    penalties = float(run.linear) * load(loads.penalties, (at,), COLUMNS)
    return (penalties + float(run.quadratic) * violations) * violations


@helper
def weighed(run: Run, arrays: Arrays, loads: Loads | None, child: Child) -> Child:
    """`child` with its violation and cost. Its excess goes into the free slot."""
    if loads is None:
        return child
    first, second, cut, chance, sums, profit, _, duplicate, _ = child
    # As in `breed`, two flips are always evaluated. Those that do not happen take the row of zeros.
    one, two = (
        change_for(arrays, first, second, cut, run.flips[0]),
        change_for(arrays, first, second, cut, run.flips[1]),
    )
    one = choose(chance >= run.flip_thresholds[0], one, 2 * run.items)
    two = choose(chance >= run.flip_thresholds[1], two, 2 * run.items)
    violation = cost = filled(0.0, COLUMNS)
    for at in range(0, len(loads.capacities), COLUMNS):
        excess = cross(arrays.words, loads.words, loads.changes, (first, second), cut, at, COLUMNS)
        excess = excess + load(loads.excess, (second, at), COLUMNS)
        excess = excess + (load(loads.changes, (one, at), COLUMNS) + load(loads.changes, (two, at), COLUMNS))
        flip = 2
        while chance >= run.flip_thresholds[flip]:
            change = change_for(arrays, first, second, cut, run.flips[flip])
            excess, flip = excess + load(loads.changes, (change, at), COLUMNS), flip + 1
        store(loads.excess, (run.order[run.size], at), excess)
        violation, cost = violation + max(excess, 0.0), cost + _cost(run, loads, at, max(excess, 0.0))
    return Child(first, second, cut, chance, sums, profit, int(total(violation)), duplicate, total(cost))


@helper
def write_loads(run: Run, arrays: Arrays, loads: Loads | None, child: Child, slot: int) -> None:
    """Write the child's running loads into `slot`."""
    if loads is None:
        return
    words, first, second, cut = loads.words, child.first, child.second, child.cut
    for at in range(0, len(loads.capacities), COLUMNS):
        gain = cross(arrays.words, words, loads.changes, (first, second), cut, at, COLUMNS)
        for word in range((cut >> 6) + 1):
            store(words, (slot, word, at), load(words, (first, word, at), COLUMNS))
        for word in range((cut >> 6) + 1, words.shape[1]):
            store(words, (slot, word, at), load(words, (second, word, at), COLUMNS) + gain)
        flip = 0
        while child.chance >= run.flip_thresholds[flip]:
            item = np.int64(run.flips[flip])
            gain = load(loads.changes, (change_for(arrays, first, second, cut, item), at), COLUMNS)
            for word in range((item >> 6) + 1, words.shape[1]):
                store(words, (slot, word, at), load(words, (slot, word, at), COLUMNS) + gain)
            flip += 1


@helper
def add_up_loads(arrays: Arrays, loads: Loads | None, slot: int, violation: int) -> int:
    """Work out the loads of the bits in `slot`. Returns their violation, or without loads the one given."""
    if loads is None:
        return violation
    violations = filled(0.0, COLUMNS)
    for at in range(0, len(loads.capacities), COLUMNS):
        sums = filled(0.0, COLUMNS)
        for word in range(len(arrays.best)):
            store(loads.words, (slot, word, at), sums)
            bits = arrays.words[slot, word, BITS]
            while bits:
                sums = sums + load(loads.changes, (2 * (64 * word + lowest_bit(bits)), at), COLUMNS)
                bits &= bits - 1
        excess = sums - load(loads.capacities, (at,), COLUMNS)
        store(loads.excess, (slot, at), excess)
        violations = violations + max(excess, 0.0)
    return int(total(violations))


@helper
def flip_loads(loads: Loads | None, slot: int, item: int, change: int, violation: int) -> int:
    """Add that row of the changes to the loads of `slot`. It returns as `add_up_loads` does."""
    if loads is None:
        return violation
    violations = filled(0.0, COLUMNS)
    for at in range(0, len(loads.capacities), COLUMNS):
        gain = load(loads.changes, (change, at), COLUMNS)
        for word in range((item >> 6) + 1, loads.words.shape[1]):
            store(loads.words, (slot, word, at), load(loads.words, (slot, word, at), COLUMNS) + gain)
        excess = load(loads.excess, (slot, at), COLUMNS) + gain
        store(loads.excess, (slot, at), excess)
        violations = violations + max(excess, 0.0)
    return int(total(violations))


@helper
def violation_at(run: Run, loads: Loads | None, slot: int, constraint: int) -> float:
    """By how much the solution in `slot` passes one capacity."""
    if loads is None:
        return float(run.violation[slot])
    return max(loads.excess[slot, constraint], 0.0)


@helper
def price_members(run: Run, loads: Loads | None) -> None:
    """Work out the members' costs, after a change of the coefficients or the penalties."""
    if loads is None:
        return
    for rank in range(run.size):
        slot, cost = run.order[rank], filled(0.0, COLUMNS)
        for at in range(0, len(loads.capacities), COLUMNS):
            cost = cost + _cost(run, loads, at, max(load(loads.excess, (slot, at), COLUMNS), 0.0))
        run.cost[slot] = total(cost)
