"""Features and heuristic profits of a generation of small genomes. `sorting` does the same for any.

`evaluate_small` never sorts. It gives each item a key that falls along a heuristic's order, and starts from a
pivot: the item at which the previous instance's knapsack was full. Instances of one search are relatives, so
a few vector passes that drop or add one item each finish the job. If the pivot is far off, a new one is
found: by comparing all pairs of a few items, or by bisection among many. The pivot affects speed only.
"""

import math

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import helper, kernel
from knapscape.kernels.vectors import (
    BLOCK,
    Vector,
    convert,
    filled,
    greatest,
    lane_numbers,
    least,
    load,
    store,
    total,
    where,
)
from knapscape.problems.compiled.domain import Genomes
from knapscape.problems.knapsack.compiled.genome import FEATURE_ROWS, ITEMS, ROWS, capacity_of
from knapscape.problems.knapsack.features import correlation
from knapscape.problems.knapsack.heuristics import DEF, MAP, MIW, MPW
from knapscape.problems.knapsack.settings import FEATURES, HEURISTICS, STANDARD_FEATURES

Workspace = NDArray[np.int32]

# A key has 23 bits of order above 9 bits of item number. Unequal values of p / (p + w) differ by at least
# 2⁻²² while p and w are at most 1024, so 23 bits of it order the items exactly as p / w does.
SMALL_VALUE, SMALL_ITEMS = 1024, 512
_ITEM_BITS, _ORDER_SCALE = 9, 2**23
_LANES = 8
_NEAR, _NEAR_AMONG_MANY = 3, 32  # about so many items from its place, a pivot is still worth keeping
_NO_KEY, _ABOVE_ALL = -(2**31), 2**31 - 1

_HEURISTICS, _MIN_WEIGHT = len(HEURISTICS), FEATURES.index("min_w")
_STANDARD = len(STANDARD_FEATURES)
_LOGARITHMS = np.array([math.log(max(value, 1)) for value in range(SMALL_VALUE + 1)])
_PROFITS, _WEIGHTS, _PIVOTS = range(_HEURISTICS, _HEURISTICS + 3)  # rows after the heuristics' keys
WORKSPACE_SHAPE = (_PIVOTS + 1, SMALL_ITEMS + 2 * _LANES)


@kernel
def evaluate_small(genomes: Genomes, settings: Integers, workspace: Workspace, values: Floats) -> None:
    """`Domain.evaluate` for at most `SMALL_ITEMS` items with values up to `SMALL_VALUE`."""
    items = settings[ITEMS]
    for row in range(len(genomes)):
        capacity = _scan(genomes, row, settings, workspace, values)
        if settings[FEATURE_ROWS] > _STANDARD:
            _scan_shape(workspace, items, capacity, values, row)
        if settings[ROWS + DEF]:
            values[settings[ROWS + DEF], row] = _pack_as_given(workspace, items, capacity)
        for heuristic in (MAP, MIW, MPW):
            if settings[ROWS + heuristic]:
                lightest = values[_MIN_WEIGHT, row]
                values[settings[ROWS + heuristic], row] = _pack(
                    workspace, heuristic, items, capacity, lightest
                )


@helper
def _scan(genomes: Genomes, row: int, settings: Integers, workspace: Workspace, values: Floats) -> int:
    """Write one genome's features to `values` and its keys to the workspace, and return its capacity."""
    items = settings[ITEMS]
    max_profit = max_weight = total_profit = total_weight = squares = filled(np.int32(0), _LANES)
    min_profit = min_weight = filled(np.int32(SMALL_VALUE), _LANES)
    efficiency = filled(0.0, _LANES)
    for start in range(0, items, _LANES):
        numbers = lane_numbers(np.int32, _LANES) + start
        real = numbers < items
        profits = where(real, load(genomes, (row, start), _LANES), 0)
        weights = where(real, load(genomes, (row, items + start), _LANES), 0)
        store(workspace, (_PROFITS, start), profits)
        store(workspace, (_WEIGHTS, start), weights)

        divisors = where(real, weights, SMALL_VALUE)
        max_profit, max_weight = max(max_profit, profits), max(max_weight, weights)
        min_profit, min_weight = min(min_profit, where(real, profits, SMALL_VALUE)), min(min_weight, divisors)
        total_profit, total_weight = total_profit + profits, total_weight + weights
        squares = squares + profits * profits + weights * weights
        efficiency = efficiency + convert(profits, np.float64) / convert(divisors, np.float64)

        share = convert(profits, np.float32) / convert(profits + divisors, np.float32)
        ties = (SMALL_ITEMS - 1) - numbers
        store(workspace, (MAP, start), _keys(profits, ties, real))
        store(workspace, (MIW, start), _keys(SMALL_VALUE + 1 - weights, ties, real))
        store(workspace, (MPW, start), _keys(convert(share * _ORDER_SCALE, np.int32), ties, real))

    count, total_value = 2 * items, np.int64(total(total_profit + total_weight))
    capacity = capacity_of(genomes, row, settings, total(total_weight))
    values[0, row], values[1, row], values[2, row] = capacity, greatest(max_profit), greatest(max_weight)
    values[3, row], values[4, row] = least(min_profit), least(min_weight)
    values[5, row], values[6, row] = total(efficiency) / count, total_value / count
    values[7, row] = math.sqrt(count * total(squares) - total_value * total_value) / count
    return capacity


@helper
def _scan_shape(workspace: Workspace, items: int, capacity: int, values: Floats, row: int) -> None:
    """Write the `SHAPE_FEATURES` of the instance that `_scan` left in the workspace."""
    profit_sums = weight_sums = profit_squares = weight_squares = products = filled(np.int32(0), _LANES)
    for start in range(0, items, _LANES):
        profits, weights = (
            load(workspace, (_PROFITS, start), _LANES),
            load(workspace, (_WEIGHTS, start), _LANES),
        )
        profit_sums, weight_sums = profit_sums + profits, weight_sums + weights
        profit_squares, weight_squares = (
            profit_squares + profits * profits,
            weight_squares + weights * weights,
        )
        products = products + profits * weights
    profit, weight = np.int64(total(profit_sums)), np.int64(total(weight_sums))
    # Each of these three is items² times what its name says, and exact.
    profit_variance = float(items * total(profit_squares) - profit * profit)
    weight_variance = float(items * total(weight_squares) - weight * weight)
    covariance = float(items * total(products) - profit * weight)

    # Measuring from the first item keeps the sums small where all efficiencies are alike.
    origin, logarithms, squares = _log_efficiency(workspace, 0), 0.0, 0.0
    for item in range(items):
        logarithm = _log_efficiency(workspace, item) - origin
        logarithms, squares = logarithms + logarithm, squares + logarithm * logarithm

    values[_STANDARD, row] = correlation(covariance, profit_variance, weight_variance)
    values[_STANDARD + 1, row] = math.sqrt(max(items * squares - logarithms * logarithms, 0.0)) / items
    values[_STANDARD + 2, row], values[_STANDARD + 3, row] = profit / items, weight / items
    values[_STANDARD + 4, row] = math.sqrt(profit_variance) / profit
    values[_STANDARD + 5, row] = math.sqrt(weight_variance) / weight
    values[_STANDARD + 6, row] = capacity / weight


@helper
def _log_efficiency(workspace: Workspace, item: int) -> float:
    return (
        _LOGARITHMS[np.uint32(workspace[_PROFITS, item])] - _LOGARITHMS[np.uint32(workspace[_WEIGHTS, item])]
    )


@helper
def _keys(order: Vector, ties: Vector, real: Vector) -> Vector:
    return where(real, (order << _ITEM_BITS) | ties, 0) + _NO_KEY


@helper
def _pack_as_given(workspace: Workspace, items: int, capacity: int) -> int:
    room, profit = capacity, 0
    for item in range(items):
        fits = -np.int64(workspace[_WEIGHTS, item] <= room)  # all ones or zero, which needs no branch
        room, profit = room - (fits & workspace[_WEIGHTS, item]), profit + (fits & workspace[_PROFITS, item])
    return profit


@helper
def _pack(workspace: Workspace, heuristic: int, items: int, capacity: int, lightest: float) -> np.int64:
    """The profit of packing, by falling key, each item that still fits."""
    pivot = workspace[heuristic, workspace[_PIVOTS, heuristic]]
    room, profit = _pack_above(workspace, heuristic, items, capacity, pivot)
    if abs(room) * items > (_NEAR if items <= BLOCK else _NEAR_AMONG_MANY) * capacity:
        pivot = (
            _first_left_out(workspace, heuristic, items, capacity)
            if items <= BLOCK
            else _bisected(workspace, heuristic, items, capacity)
        )
        room, profit = _pack_above(workspace, heuristic, items, capacity, pivot)

    while room < 0:  # the pivot was too low: take the last item out again
        pivot = _least_above(workspace, heuristic, items, pivot)
        room, profit = room + workspace[_WEIGHTS, _item(pivot)], profit - workspace[_PROFITS, _item(pivot)]

    best, in_order = pivot, True  # the items above the pivot all fit, so the heuristic goes on from there
    while best != _NO_KEY:
        in_order &= workspace[_WEIGHTS, _item(best)] <= room
        if workspace[_WEIGHTS, _item(best)] <= room:
            room, profit = room - workspace[_WEIGHTS, _item(best)], profit + workspace[_PROFITS, _item(best)]
        if room < lightest:
            break
        fitting = filled(np.int32(_NO_KEY), _LANES)
        for start in range(0, items, _LANES):
            keys = load(workspace, (heuristic, start), _LANES)
            fits = (keys < best) & (load(workspace, (_WEIGHTS, start), _LANES) <= room)
            fitting = max(fitting, where(fits, keys, _NO_KEY))
        # An item from far down the order, which only filled the last gap, would be a poor pivot.
        pivot, best = best if in_order else pivot, greatest(fitting)
    workspace[_PIVOTS, heuristic] = _item(pivot)
    return profit


@helper
def _pack_above(
    workspace: Workspace, heuristic: int, items: int, capacity: int, pivot: int
) -> tuple[int, np.int64]:
    """The room that is left, and the profit, after packing all items whose key is above the pivot."""
    weights = profits = filled(np.int32(0), _LANES)
    for start in range(0, items, _LANES):
        packed = load(workspace, (heuristic, start), _LANES) > pivot
        weights = weights + where(packed, load(workspace, (_WEIGHTS, start), _LANES), 0)
        profits = profits + where(packed, load(workspace, (_PROFITS, start), _LANES), 0)
    return capacity - total(weights), np.int64(total(profits))


@helper
def _first_left_out(workspace: Workspace, heuristic: int, items: int, capacity: int) -> np.int32:
    """The best pivot for up to a block of items: the key of the first that does not fit, or else of any."""
    keys, loads = load(workspace, (heuristic, 0), BLOCK), load(workspace, (_WEIGHTS, 0), BLOCK)
    for item in range(items):
        loads = where(keys < workspace[heuristic, item], loads + workspace[_WEIGHTS, item], loads)
    first = greatest(where((loads > capacity) & (lane_numbers(np.int32, BLOCK) < items), keys, _NO_KEY))
    return workspace[heuristic, 0] if first == _NO_KEY else first


@helper
def _bisected(workspace: Workspace, heuristic: int, items: int, capacity: int) -> np.int32:
    """`_first_left_out` for any number of items, or the last item's key if all fit."""
    low, high = _NO_KEY, _ABOVE_ALL  # the items above `high` fit
    while high - low > 1:
        middle = (low + high) >> 1
        if _pack_above(workspace, heuristic, items, capacity, np.int32(middle))[0] < 0:
            low = middle
        else:
            high = middle
    return _least_above(workspace, heuristic, items, np.int32(low))


@helper
def _least_above(workspace: Workspace, heuristic: int, items: int, pivot: int) -> np.int32:
    """The key of the last item that is above the pivot."""
    last = filled(np.int32(_ABOVE_ALL), _LANES)
    for start in range(0, items, _LANES):
        keys = load(workspace, (heuristic, start), _LANES)
        last = min(last, where(keys > pivot, keys, _ABOVE_ALL))
    return least(last)


@helper
def _item(key: int) -> np.uint32:
    return np.uint32(~key & (SMALL_ITEMS - 1))  # unsigned, which spares the test for a negative index
