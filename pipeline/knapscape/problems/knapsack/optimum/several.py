"""The optimum of an instance with several constraints. A solution is a boolean for each item."""

import time

import numpy as np

from knapscape.arrays import Integers
from knapscape.constraints.relaxation import relax
from knapscape.problems.knapsack.heuristics import greedy_solution
from knapscape.problems.knapsack.optimum.covers import broken_rows
from knapscape.problems.knapsack.optimum.enumeration import search
from knapscape.problems.knapsack.settings import HEURISTICS
from knapscape.problems.problem import BestKnown
from knapscape.problems.proofs.branch_and_cut import minimise
from knapscape.problems.proofs.program import SECONDS, Program, suggest
from knapscape.solvers.solver import Arguments

MOST_ITEMS = 100  # beyond that, no proof is sought
QUICK_WORK, MOST_WORK = 10**7, 10**9  # of the depth-first search, before HiGHS suggests a solution and after
SUGGESTING_NODES, CUTTING_NODES = 1000, 200
LARGEST = 10**9  # HiGHS is not called where a value is larger


def solve_several(profits: Integers, weights: Integers, capacity: Integers) -> BestKnown:
    """The optimum, or else the best solution found, under the linear bound."""
    instance = profits, weights, capacity
    bound, prices = relax(*instance)
    best = max((greedy_solution(name, *instance) for name in HEURISTICS), key=profits.dot)
    is_proved = bound < int(profits @ best) + 1  # profits are whole
    if not is_proved and len(profits) <= MOST_ITEMS:
        best, is_proved = _improved(instance, prices, best)
    profit = int(profits @ best)
    return BestKnown(profit, profit if is_proved or bound < profit + 1 else bound, best)


def _improved(instance: Arguments, prices: np.ndarray, best: np.ndarray) -> tuple[np.ndarray, bool]:
    """A solution that is at least as good as `best`, and whether it is proved to be the optimum.

    The depth-first search is the stronger where most weights are above 0, and branch and cut where few are.
    """
    profits, weights, capacity = instance
    best, is_proved = search(instance, prices, best, QUICK_WORK)
    if is_proved:
        return best, True
    if max(profits.max(), weights.max()) > LARGEST:
        return search(instance, prices, best, MOST_WORK)

    low, high = np.zeros_like(profits), np.ones_like(profits)
    program = Program(-profits, low, high, weights, np.zeros_like(capacity), capacity)
    packed = suggest(program, nodes=SUGGESTING_NODES)
    if packed is not None and profits @ packed > profits @ best:
        best = packed > 0
    best, is_proved = search(instance, prices, best, MOST_WORK)
    if is_proved:
        return best, True

    packed, least_cost = minimise(
        program,
        -int(profits @ best),
        time.monotonic() + SECONDS,
        lambda items, values: broken_rows(weights[:, items], capacity, values),
        CUTTING_NODES,
    )
    best = best if packed is None else packed > 0
    return best, -least_cost == int(profits @ best)
