"""Whether a profit that a solver claims is possible. It is asked after each call, so it is one kernel."""

import numpy as np

from knapscape.arrays import Integers
from knapscape.kernels.jit import allocating_kernel
from knapscape.problems.knapsack.heuristics import MPW, sort_items
from knapscape.problems.knapsack.optimum.core import search_core
from knapscape.problems.knapsack.optimum.solver import EFFORTS

_STATES, _WORK = EFFORTS[0]


@allocating_kernel
def most_profit(profits: Integers, weights: Integers, capacity: int, claim: float) -> int:
    """An upper bound on the profit. If `claim` is above the optimum, it is usually the optimum."""
    orders, items = np.empty((2, len(profits)), np.int64), np.empty((2, len(profits)), np.int64)
    sort_items(MPW, profits, weights, orders)
    count, total, greedy, room = 0, 0, 0, capacity
    for item in orders[0]:
        if weights[item] <= capacity and profits[item] > 0:
            items[0, count], items[1, count] = profits[item], weights[item]
            count, total = count + 1, total + profits[item]
            if weights[item] <= room:
                greedy, room = greedy + profits[item], room - weights[item]
    if claim <= greedy or greedy == total:
        return total
    states = np.empty((2, _STATES, 2), np.int64)
    # The search stops as soon as it has a solution that reaches its ceiling.
    ceiling = total if claim >= total else int(claim)
    _, bound, _ = search_core(items[0, :count], items[1, :count], capacity, 0, ceiling, states, _WORK, None)
    return total if bound >= claim else bound
