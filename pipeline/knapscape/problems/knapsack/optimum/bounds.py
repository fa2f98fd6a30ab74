"""An upper bound from the number of items that a good solution can hold (Martello and Toth, 1997).

Where profit is weight plus or minus a constant, the linear bound is too weak to end the search, and this
one is usually the optimum itself.
"""

import numpy as np

from knapscape.arrays import Integers


def cardinality_bound(profits: Integers, weights: Integers, capacity: int, best: int) -> int:
    """A bound on the optimum, given the profit `best` of a solution and that not all items fit."""
    most = int(np.searchsorted(np.cumsum(np.sort(weights)), capacity, "right"))
    fewest = int(np.searchsorted(np.cumsum(np.sort(profits)[::-1]), best, "right")) + 1
    if fewest > most:
        return best
    # A toll on each item enforces "at most `most`", and a negative one "at least `fewest`". The bound is
    # convex in the toll, and least where the relaxation packs just that number of items.
    if _relaxation(profits, weights, capacity)[0] > most:
        count, low, high = most, 0, int(profits.max())
    else:
        count, low, high = fewest, -int(max(profits.max(), weights.max())), 0
    while high - low > 1:
        toll = (low + high) // 2
        if _relaxation(profits - toll, weights, capacity)[0] > count:
            low = toll
        else:
            high = toll
    return max(
        best, min(toll * count + linear_bound(profits - toll, weights, capacity) for toll in (low, high))
    )


def _relaxation(profits: Integers, weights: Integers, capacity: int) -> tuple[float, int, int]:
    """How many items the linear relaxation packs, and the profit and weight of the one that it splits."""
    useful = np.flatnonzero(profits > 0)
    order = useful[np.argsort(-profits[useful] / weights[useful], kind="stable")]
    packed = np.cumsum(weights[order])
    whole = int(np.searchsorted(packed, capacity, "right"))
    if whole == len(order):
        return whole, 0, 1
    profit, weight = int(profits[order[whole]]), int(weights[order[whole]])
    return whole + 1 - (int(packed[whole]) - capacity) / weight, profit, weight


def linear_bound(profits: Integers, weights: Integers, capacity: int) -> int:
    """The linear bound, as its dual. That is valid at any price of capacity, so floats may choose one."""
    _, profit, weight = _relaxation(profits, weights, capacity)
    surpluses = profits.astype(object) * weight - weights.astype(object) * profit
    return (capacity * profit + int(surpluses[surpluses > 0].sum())) // weight
