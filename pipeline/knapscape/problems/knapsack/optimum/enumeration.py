"""The proof of an optimum under several constraints: a depth-first search in exact integers.

Put a price on each capacity. An item's *surplus* is its profit less the price of its weights. A solution's
profit is then at most the price of all capacity plus all surpluses above 0. It falls short of that by each
surplus that it forgoes, each negative one that it takes, and the price of the room that it leaves.
"""

import math

import numpy as np

from knapscape.arrays import Integers
from knapscape.kernels.jit import allocating_kernel
from knapscape.solvers.solver import Arguments


def search(instance: Arguments, prices: np.ndarray, known: np.ndarray, work: int) -> tuple[np.ndarray, bool]:
    """The best solution found, perhaps the `known` one, and whether it is proved to be the best.

    Any `prices` from 0 up give a true answer, and good ones a quick one. `work` limits the steps times the
    constraints.
    """
    profits, weights, capacity = instance
    capacity = np.minimum(capacity, weights.sum(axis=1))
    # Prices become whole numbers of 1 / scale, with the finest scale at which no sum passes 63 bits.
    largest = float(profits.sum() + prices @ weights.sum(axis=1)) + 1
    if largest >= 2**60:
        prices, largest = np.zeros_like(prices), float(profits.sum()) + 1
    scale = 2 ** (60 - math.ceil(math.log2(largest)))
    whole = np.where(weights.any(axis=1), prices * scale, 0).astype(np.int64)
    surpluses = profits * scale - whole @ weights
    bound = int(whole @ capacity + np.maximum(surpluses, 0).sum())

    order = np.argsort(-abs(surpluses), kind="stable")  # the clearest decisions come first
    packed = known[order]
    is_proved = _depth_first(
        profits[order],
        np.ascontiguousarray(weights.T[order]),
        surpluses[order],
        capacity,
        whole,
        bound,
        scale,
        work // len(capacity),
        packed,
    )
    return packed[order.argsort()], is_proved


@allocating_kernel
def _depth_first(
    profits: Integers,
    weights: Integers,
    surpluses: Integers,
    room: Integers,
    prices: Integers,
    bound: int,
    scale: int,
    steps: int,
    best: np.ndarray,
) -> bool:
    """Improve the solution `best`, and return whether all others were ruled out within so many `steps`.

    `weights` is [items, constraints]. `room` starts as the capacities, and `bound` counts in 1 / `scale`.
    """
    items, constraints = weights.shape
    later, to_beat = np.zeros((items + 1, constraints), np.int64), 0  # the weights from each item on
    for item in range(items - 1, -1, -1):
        to_beat += profits[item] if best[item] else 0
        for each in range(constraints):
            later[item, each] = later[item + 1, each] + weights[item, each]
    packed, tried = np.zeros(items, np.bool_), np.zeros(items + 1, np.int64)
    bounds = np.full(items + 1, bound)  # what is left of the bound, once the items before are decided
    item = profit = 0
    for _ in range(steps):
        if item == items:
            if profit > to_beat:
                to_beat = profit
                for place in range(items):
                    best[place] = packed[place]
            item -= 1
        if packed[item]:
            packed[item], profit = False, profit - profits[item]
            for each in range(constraints):
                room[each] += weights[item, each]
        if tried[item] == 2:
            if item == 0:
                return True
            item -= 1
            continue

        # First do what the item's surplus advises, and then the opposite.
        is_advised = tried[item] == 0
        tried[item] += 1
        left = bounds[item] if is_advised else bounds[item] - abs(surpluses[item])
        needed = (to_beat + 1) * scale
        if left < needed:
            continue
        if is_advised == (surpluses[item] > 0):
            packed[item], profit = True, profit + profits[item]
            for each in range(constraints):
                room[each] -= weights[item, each]
        least_room = wasted = 0
        for each in range(constraints):
            least_room = min(least_room, room[each])
            wasted += prices[each] * max(room[each] - later[item + 1, each], 0)
        if least_room == 0 and left - wasted >= needed:
            item += 1
            bounds[item], tried[item] = left, 0
    return False
