"""Features and heuristic profits of a generation of genomes.

`evaluate_small` never sorts. It gives each item a key that falls along a heuristic's order, and starts from
the pivot key at which the previous instance's knapsack was full. Instances of one search resemble each other,
so a few vector passes that drop or add one item each finish the job. The pivot affects speed only.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pipeline.kernels.jit import allocating_kernel, helper, kernel
from pipeline.kernels.vectors import BLOCK, convert, greatest, lane_numbers, least, load, store, total, where
from pipeline.knapsack.features import fill_features
from pipeline.knapsack.genome import ITEMS, ROWS, capacity_of
from pipeline.knapsack.heuristics import fill_heuristic_profits
from pipeline.knapsack.parameters import FEATURES, HEURISTICS
from pipeline.novelty.domain import Floats, Genomes, Integers

Workspace = NDArray[np.int32]

# A key has 23 bits of order above 9 bits of item number. Unequal values of p / (p + w) differ by at least
# 2⁻²² while p and w are at most 1024, so 23 bits of it order the items exactly as p / w does.
SMALL_VALUE, SMALL_ITEMS = 1024, 512
_ITEM_BITS, _ORDER_SCALE = 9, 2**23
_NO_KEY, _ABOVE_ALL = -(2**31), 2**31 - 1

_HEURISTICS, _FEATURES = len(HEURISTICS), len(FEATURES)
_PROFITS, _WEIGHTS, _PIVOTS = range(_HEURISTICS, _HEURISTICS + 3)  # rows after the heuristics' keys
WORKSPACE_SHAPE = (_PIVOTS + 1, SMALL_ITEMS + BLOCK)


@kernel
def evaluate_small(genomes: Genomes, settings: Integers, workspace: Workspace, values: Floats) -> None:
    """`Domain.evaluate` for at most `SMALL_ITEMS` items with values up to `SMALL_VALUE`."""
    for row in range(len(genomes)):
        capacity = _scan(genomes, row, settings, workspace, values)
        for heuristic in range(_HEURISTICS):
            if settings[ROWS + heuristic]:
                values[settings[ROWS + heuristic], row] = _pack(
                    workspace, heuristic, settings[ITEMS], capacity
                )


@helper
def _scan(genomes: Genomes, row: int, settings: Integers, workspace: Workspace, values: Floats) -> int:
    """Write one genome's features to `values` and its keys to the workspace, and return its capacity."""
    items = settings[ITEMS]
    max_profit = max_weight = total_profit = total_weight = squares = 0
    min_profit = min_weight = SMALL_VALUE
    efficiency = 0.0
    for start in range(0, items, BLOCK):
        numbers = lane_numbers(np.int32, BLOCK) + start
        real = numbers < items
        profits = where(real, load(genomes, (row, start), BLOCK), 0)
        weights = where(real, load(genomes, (row, items + start), BLOCK), 0)
        store(workspace, (_PROFITS, start), profits)
        store(workspace, (_WEIGHTS, start), weights)

        max_profit, max_weight = max(max_profit, greatest(profits)), max(max_weight, greatest(weights))
        min_profit = min(min_profit, least(where(real, profits, SMALL_VALUE)))
        min_weight = min(min_weight, least(where(real, weights, SMALL_VALUE)))
        total_profit, total_weight = total_profit + total(profits), total_weight + total(weights)
        squares += total(profits * profits + weights * weights)
        divisors = max(weights, 1)
        efficiency += total(convert(profits, np.float64) / convert(divisors, np.float64))

        share = convert(profits, np.float32) / convert(profits + divisors, np.float32)
        order = convert(share * _ORDER_SCALE, np.int32) - _ORDER_SCALE // 2
        ties = (SMALL_ITEMS - 1) - numbers
        store(workspace, (0, start), where(real, ties, _NO_KEY))
        store(workspace, (1, start), where(real, (profits << _ITEM_BITS) | ties, _NO_KEY))
        store(workspace, (2, start), where(real, ((0 - weights) << _ITEM_BITS) | ties, _NO_KEY))
        store(workspace, (3, start), where(real, (order << _ITEM_BITS) | ties, _NO_KEY))

    capacity, count, total_value = (
        capacity_of(genomes, row, settings, total_weight),
        2 * items,
        total_profit + total_weight,
    )
    values[0, row] = capacity
    values[1, row], values[2, row], values[3, row], values[4, row] = (
        max_profit,
        max_weight,
        min_profit,
        min_weight,
    )
    values[5, row], values[6, row] = efficiency / count, total_value / count
    values[7, row] = math.sqrt(count * squares - total_value * total_value) / count
    return capacity


@helper
def _pack(workspace: Workspace, heuristic: int, items: int, capacity: int) -> int:
    """The profit of packing, by falling key, each item that still fits."""
    pivot = workspace[_PIVOTS, heuristic]
    room, profit = capacity, 0
    for start in range(0, items, BLOCK):
        packed = load(workspace, (heuristic, start), BLOCK) >= pivot
        room -= total(where(packed, load(workspace, (_WEIGHTS, start), BLOCK), 0))
        profit += total(where(packed, load(workspace, (_PROFITS, start), BLOCK), 0))

    while room < 0:  # the pivot was too low: take the last item out again
        last = _ABOVE_ALL
        for start in range(0, items, BLOCK):
            keys = load(workspace, (heuristic, start), BLOCK)
            last = min(last, least(where(keys >= pivot, keys, _ABOVE_ALL)))
        room, profit = room + workspace[_WEIGHTS, _item(last)], profit - workspace[_PROFITS, _item(last)]
        pivot = last + 1

    passed = pivot
    while True:  # the items from the pivot up all fit, so the heuristic goes on from there
        best = _NO_KEY
        for start in range(0, items, BLOCK):
            keys = load(workspace, (heuristic, start), BLOCK)
            fits = (keys < passed) & (load(workspace, (_WEIGHTS, start), BLOCK) <= room)
            best = max(best, greatest(where(fits, keys, _NO_KEY)))
        if best == _NO_KEY:
            workspace[_PIVOTS, heuristic] = pivot
            return profit
        room, profit = room - workspace[_WEIGHTS, _item(best)], profit + workspace[_PROFITS, _item(best)]
        pivot, passed = passed, best  # the very last item is often a small one from far down the order


@helper
def _item(key: int) -> int:
    return ~key & (SMALL_ITEMS - 1)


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
