"""Dynamic programming over a core of items that grows from the break item (Pisinger's minknap, 1997).

Items are in order of falling profit per weight. The *break item* is the first that does not fit, and the
*break solution* packs all before it. The *core* is a range of items round the break item.

A *state* is the weight and profit of the break solution with some items of the core flipped. States are kept
in order of weight, less those that another dominates and those whose linear bound cannot beat the best
solution known.
"""

import numpy as np

from knapscape.arrays import Integers
from knapscape.kernels.jit import helper, kernel
from knapscape.problems.knapsack.optimum.trail import (
    FLIPPED,
    KEPT,
    NO_ITEM,
    Trail,
    note_best,
    note_merge,
    note_state,
)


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
def _richest_within(states: Integers, count: int, room: int) -> int:
    """The index of the richest of states[:count, 2] that fits `room`, or -1 if none does."""
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        if states[middle, 0] <= room:
            low = middle + 1
        else:
            high = middle
    return low - 1


@kernel
def search_core(
    profits: Integers,
    weights: Integers,
    capacity: int,
    best: int,
    ceiling: int,
    states: Integers,
    work: int,
    trail: Trail | None,
) -> tuple[int, int, int]:
    """Improve the profit `best` and the upper bound `ceiling`. Returns both, and how many states it merged.

    Every item must fit, but not all together. The search ends early when states[2, limit, 2] could
    overflow, or after it has merged `work` states. A `trail` needs room for `work` + limit marks.
    """
    items = len(profits)
    split = break_weight = break_profit = 0
    while break_weight + weights[split] <= capacity:
        break_weight += weights[split]
        break_profit += profits[split]
        split += 1
    profit = _filled(profits, weights, split, break_profit, capacity - break_weight)
    if profit > best:
        best = profit
        note_best(trail, 0, 0, NO_ITEM, split)
    old, new = states[0], states[1]
    old[0, 0], old[0, 1] = break_weight, break_profit
    count = 1
    merges = marks = 0
    left, right = split - 1, split  # the next items to take out and to put in
    # What a unit of room can still earn, and what shedding a unit of excess weight costs at least.
    gain_profit, gain_weight = profits[right], weights[right]
    loss_profit, loss_weight = profits[left], weights[left]

    while count > 0 and best < ceiling and (left >= 0 or right < items):
        if work < 0 or 2 * count > len(new):
            bound = -1
            for index in range(count):
                room = capacity - old[index, 0]
                rate = gain_profit / gain_weight if room >= 0 else loss_profit / loss_weight
                # Half a unit covers the rounding of a product below 10¹⁵.
                bound = max(bound, old[index, 1] + np.int64(np.floor(max(room * rate, -(2.0**53)) + 0.5)))
            state = _richest_within(old, count, capacity)
            if state >= 0:
                profit = _filled(profits, weights, right, old[state, 1], capacity - old[state, 0])
                if profit > best:
                    best = profit
                    note_best(trail, merges, state, NO_ITEM, right)
            # One more item from outside the core often fills the knapsack exactly.
            for sign, first, end in ((-1, 0, left + 1), (1, right, items)):
                for item in range(first, end):
                    state = _richest_within(old, count, capacity - sign * weights[item])
                    if state >= 0 and old[state, 1] + sign * profits[item] > best:
                        best = old[state, 1] + sign * profits[item]
                        note_best(trail, merges, state, item, items)
            return best, min(ceiling, max(best, bound)), marks

        if left < 0 or (right < items and right - split < split - left):
            item, step_profit, step_weight = right, profits[right], weights[right]
            right += 1
            gain_profit, gain_weight = (profits[right], weights[right]) if right < items else (0, 1)
        else:
            item, step_profit, step_weight = left, -profits[left], -weights[left]
            left -= 1
            if left >= 0:
                loss_profit, loss_weight = profits[left], weights[left]
        # Most items far from the break item cannot be flipped in any better solution (Dembo and Hammer).
        surplus, room = break_profit + step_profit - best - 1, capacity - break_weight - step_weight
        if not _reaches(surplus, room, profits[split], weights[split]):
            continue

        work -= 2 * count
        note_merge(trail, merges, item, marks)
        kept = same = flipped = last_place = last_copy = 0
        richest = -1
        while same < count or flipped < count:
            place = marks + same + flipped
            if flipped == count or (same < count and old[same, 0] <= old[flipped, 0] + step_weight):
                weight, profit = old[same, 0], old[same, 1]
                parent, copy = same, 0
                same += 1
            else:
                weight, profit = old[flipped, 0] + step_weight, old[flipped, 1] + step_profit
                parent, copy = flipped, FLIPPED
                flipped += 1
            note_state(trail, place, copy)
            if profit <= richest:
                continue
            richest = profit
            if weight <= capacity:
                if profit > best:
                    note_best(trail, merges, parent, item if copy == FLIPPED else NO_ITEM, items)
                best = max(best, profit)
                promising = _reaches(profit - best - 1, capacity - weight, gain_profit, gain_weight)
            else:
                promising = left >= 0 and _reaches(
                    profit - best - 1, capacity - weight, loss_profit, loss_weight
                )
            if promising:
                if kept > 0 and new[kept - 1, 0] == weight:
                    kept -= 1
                    note_state(trail, last_place, last_copy)
                new[kept, 0], new[kept, 1] = weight, profit
                kept += 1
                note_state(trail, place, copy | KEPT)
                last_place, last_copy = place, copy
        merges, marks = merges + 1, marks + 2 * count
        old, new, count = new, old, kept
    return best, best, marks
