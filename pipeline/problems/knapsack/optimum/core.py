"""Dynamic programming over a core of items that grows from the break item (Pisinger's minknap, 1997).

Items are in order of falling efficiency. A state is the weight and profit of the break solution with some
items of the core flipped. States are kept in order of weight, less those that another dominates and those
whose linear bound cannot beat the best solution known.
"""

import numpy as np

from pipeline.kernels.jit import helper, kernel
from pipeline.problems.knapsack.instance import Integers


@helper
def _reaches(surplus: int, room: int, profit: int, weight: int) -> bool:
    """Whether surplus + room × profit / weight ≥ 0, exactly, for magnitudes up to 2⁵³."""
    estimate = float(surplus) * float(weight) + float(room) * float(profit)
    # The estimate is off by less than 2⁵⁵. A large one therefore has the right sign, and behind a small one
    # is a sum that fits 64 bits, which wrapping arithmetic gets right even where the products overflow.
    if abs(estimate) > 2.0**62:
        return estimate > 0
    return bool(np.int64(np.uint64(surplus) * np.uint64(weight) + np.uint64(room) * np.uint64(profit)) >= 0)


@helper
def _filled(profits: Integers, weights: Integers, first: int, profit: int, room: int) -> int:
    """`profit` after packing into `room` each item from `first` on that still fits."""
    for item in range(first, len(profits)):
        if weights[item] <= room:
            room -= weights[item]
            profit += profits[item]
    return profit


@helper
def _paired(states: Integers, count: int, profit: int, room: int) -> int:
    """`profit` plus that of the richest of states[:count, 2] that fits `room`, or 0 if none does."""
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        if states[middle, 0] <= room:
            low = middle + 1
        else:
            high = middle
    return profit + states[low - 1, 1] if low else 0


@kernel
def search_core(
    profits: Integers, weights: Integers, capacity: int, best: int, ceiling: int, states: Integers, work: int
) -> tuple[int, int]:
    """Improve the profit `best` and the upper bound `ceiling`, and return both.

    Every item must fit, but not all together. The search ends early when states[2, limit, 2] could
    overflow, or after it has merged `work` states.
    """
    items = len(profits)
    split = break_weight = break_profit = 0
    while break_weight + weights[split] <= capacity:
        break_weight += weights[split]
        break_profit += profits[split]
        split += 1
    best = max(best, _filled(profits, weights, split, break_profit, capacity - break_weight))
    old, new = states[0], states[1]
    old[0, 0], old[0, 1] = break_weight, break_profit
    count = 1
    left, right = split - 1, split  # the next items to take out and to put in
    # What a unit of room can still earn, and what shedding a unit of excess weight costs at least.
    gain_profit, gain_weight = profits[right], weights[right]
    loss_profit, loss_weight = profits[left], weights[left]

    while count > 0 and best < ceiling and (left >= 0 or right < items):
        if work < 0 or 2 * count > len(new):
            bound = least_room = fullest = -1
            for index in range(count):
                room = capacity - old[index, 0]
                if room >= 0:
                    least_room, fullest = room, old[index, 1]
                rate = gain_profit / gain_weight if room >= 0 else loss_profit / loss_weight
                # Half a unit covers the rounding of a product below 10¹⁵.
                bound = max(bound, old[index, 1] + np.int64(np.floor(max(room * rate, -(2.0**53)) + 0.5)))
            best = max(best, _filled(profits, weights, right, fullest, least_room))
            # One more item from outside the core often fills the knapsack exactly.
            for item in range(left + 1):
                best = max(best, _paired(old, count, -profits[item], capacity + weights[item]))
            for item in range(right, items):
                best = max(best, _paired(old, count, profits[item], capacity - weights[item]))
            return best, min(ceiling, max(best, bound))

        if left < 0 or (right < items and right - split < split - left):
            step_profit, step_weight = profits[right], weights[right]
            right += 1
            gain_profit, gain_weight = (profits[right], weights[right]) if right < items else (0, 1)
        else:
            step_profit, step_weight = -profits[left], -weights[left]
            left -= 1
            if left >= 0:
                loss_profit, loss_weight = profits[left], weights[left]
        # Most items far from the break item cannot be flipped in any better solution (Dembo and Hammer).
        surplus, room = break_profit + step_profit - best - 1, capacity - break_weight - step_weight
        if not _reaches(surplus, room, profits[split], weights[split]):
            continue

        work -= 2 * count
        kept = same = flipped = 0
        richest = -1
        while same < count or flipped < count:
            if flipped == count or (same < count and old[same, 0] <= old[flipped, 0] + step_weight):
                weight, profit = old[same, 0], old[same, 1]
                same += 1
            else:
                weight, profit = old[flipped, 0] + step_weight, old[flipped, 1] + step_profit
                flipped += 1
            if profit <= richest:
                continue
            richest = profit
            if weight <= capacity:
                best = max(best, profit)
                promising = _reaches(profit - best - 1, capacity - weight, gain_profit, gain_weight)
            else:
                promising = left >= 0 and _reaches(
                    profit - best - 1, capacity - weight, loss_profit, loss_weight
                )
            if promising:
                if kept > 0 and new[kept - 1, 0] == weight:
                    kept -= 1
                new[kept, 0], new[kept, 1] = weight, profit
                kept += 1
        old, new, count = new, old, kept
    return best, best
