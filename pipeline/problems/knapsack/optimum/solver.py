"""The optimum of an instance. Its limits count work, not time, so every machine gives the same answer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pipeline.problems.knapsack.heuristics import efficiency_order
from pipeline.problems.knapsack.instance import checked_items
from pipeline.problems.knapsack.optimum.bounds import cardinality_bound
from pipeline.problems.knapsack.optimum.core import search_core


class Effort(NamedTuple):
    """The limits of one search: states held at once (32 bytes each), and states merged in all."""

    states: int
    work: int


EFFORTS = (Effort(2**11, 10**6), Effort(2**17, 2 * 10**7), Effort(2**23, 5 * 10**8))
"""Tried in turn, each from the bounds of the last, so that an easy instance allocates little."""


class Optimum(NamedTuple):
    """The profit of the best solution found, and a profit that no solution exceeds."""

    best: int
    upper_bound: int

    @property
    def proved(self) -> bool:
        """Whether `best` is the optimum."""
        return self.best == self.upper_bound


def solve(
    profits: ArrayLike, weights: ArrayLike, capacity: int, efforts: tuple[Effort, ...] = EFFORTS
) -> Optimum:
    """Solve the instance with integer profits[n] and weights[n], or bound it if the `efforts` run out."""
    profits, weights, capacity = checked_items(profits, weights, capacity)
    useful = (weights <= capacity) & (profits > 0)
    profits, weights = profits[useful], weights[useful]
    total = int(profits.sum())
    if weights.sum() <= capacity:
        return Optimum(total, total)

    # Without their common factors, the bounds round down to values that a solution can have.
    profit_unit, weight_unit = int(np.gcd.reduce(profits)), int(np.gcd.reduce(weights))
    order = efficiency_order(profits, weights)
    profits, weights = profits[order] // profit_unit, weights[order] // weight_unit
    capacity //= weight_unit

    best, bound = 0, total // profit_unit
    for attempt, effort in enumerate(efforts):
        if attempt:
            bound = min(bound, cardinality_bound(profits, weights, capacity, best))
        states = np.empty((2, effort.states, 2), np.int64)
        best, bound = search_core(profits, weights, capacity, best, bound, states, effort.work)
        if best == bound:
            break
    return Optimum(best * profit_unit, bound * profit_unit)
