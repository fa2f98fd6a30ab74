"""Features and heuristic profits of a generation of genomes.

`evaluate_small` never sorts. It gives each item a key that falls along a heuristic's order, and starts from a
pivot: the item at which the previous instance's knapsack was full. Instances of one search are relatives, so
a few vector passes that drop or add one item each finish the job. The pivot affects speed only.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pipeline.kernels.jit import allocating_kernel, helper, kernel
from pipeline.kernels.vectors import (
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
from pipeline.problems.domain import Floats, Genomes, Integers
from pipeline.problems.knapsack.features import fill_features
from pipeline.problems.knapsack.genome import ITEMS, ROWS, capacity_of
from pipeline.problems.knapsack.heuristics import DEF, MAP, MIW, MPW, fill_heuristic_profits
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS

Workspace = NDArray[np.int32]

# A key has 23 bits of order above 9 bits of item number. Unequal values of p / (p + w) differ by at least
# 2⁻²² while p and w are at most 1024, so 23 bits of it order the items exactly as p / w does.
SMALL_VALUE, SMALL_ITEMS = 1024, 512
_ITEM_BITS, _ORDER_SCALE = 9, 2**23
_LANES = 8
_NO_KEY, _ABOVE_ALL = -(2**31), 2**31 - 1

_HEURISTICS, _FEATURES, _MIN_WEIGHT = len(HEURISTICS), len(FEATURES), FEATURES.index("min_w")
_PROFITS, _WEIGHTS, _PIVOTS = range(_HEURISTICS, _HEURISTICS + 3)  # rows after the heuristics' keys
WORKSPACE_SHAPE = (_PIVOTS + 1, SMALL_ITEMS + 2 * _LANES)


@kernel
def evaluate_small(genomes: Genomes, settings: Integers, workspace: Workspace, values: Floats) -> None:
    """`Domain.evaluate` for at most `SMALL_ITEMS` items with values up to `SMALL_VALUE`."""
    items = settings[ITEMS]
    for row in range(len(genomes)):
        capacity = _scan(genomes, row, settings, workspace, values)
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
    weights = profits = filled(np.int32(0), _LANES)
    for start in range(0, items, _LANES):
        packed = load(workspace, (heuristic, start), _LANES) > pivot
        weights = weights + where(packed, load(workspace, (_WEIGHTS, start), _LANES), 0)
        profits = profits + where(packed, load(workspace, (_PROFITS, start), _LANES), 0)
    room, profit = capacity - total(weights), np.int64(total(profits))

    while room < 0:  # the pivot was too low: take the last item out again
        last = filled(np.int32(_ABOVE_ALL), _LANES)
        for start in range(0, items, _LANES):
            keys = load(workspace, (heuristic, start), _LANES)
            last = min(last, where(keys > pivot, keys, _ABOVE_ALL))
        pivot = least(last)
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
def _item(key: int) -> np.uint32:
    return np.uint32(~key & (SMALL_ITEMS - 1))  # unsigned, which spares the test for a negative index


@allocating_kernel
def evaluate_any(genomes: Genomes, settings: Integers, workspace: Workspace, values: Floats) -> None:
    """`Domain.evaluate` for any size and values, by sorting."""
    count, items = len(genomes), settings[ITEMS]
    profits, weights = np.empty(count * items, np.int64), np.empty(count * items, np.int64)
    offsets, capacities = np.zeros(count + 1, np.int64), np.empty(count, np.int64)
    for row in range(count):
        total_weight = 0
        for item in range(items):
            profits[row * items + item] = genomes[row, item]
            weights[row * items + item] = genomes[row, items + item]
            total_weight += genomes[row, items + item]
        offsets[row + 1], capacities[row] = (
            (row + 1) * items,
            capacity_of(genomes, row, settings, total_weight),
        )
    features, scores = np.empty((count, _FEATURES)), np.empty((count, _HEURISTICS), np.int64)
    fill_features(profits, weights, offsets, capacities, features)
    fill_heuristic_profits(profits, weights, offsets, capacities, scores)
    for row in range(count):
        for feature in range(_FEATURES):
            values[feature, row] = features[row, feature]
        for heuristic in range(_HEURISTICS):
            if settings[ROWS + heuristic]:
                values[settings[ROWS + heuristic], row] = scores[row, heuristic]
