"""The optimum of an instance. Its limits count work, not time, so every machine gives the same answer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from knapscape.arrays import Integers
from knapscape.problems.knapsack.heuristics import order_of
from knapscape.problems.knapsack.instance import checked_items
from knapscape.problems.knapsack.optimum.bounds import cardinality_bound
from knapscape.problems.knapsack.optimum.core import search_core
from knapscape.problems.knapsack.optimum.trail import new_trail, trace_back
from knapscape.problems.problem import BestKnown


class Effort(NamedTuple):
    """The limits of one search: states held at once (32 bytes each), and states merged in all."""

    states: int
    work: int


EFFORTS = (Effort(2**11, 10**6), Effort(2**17, 2 * 10**7), Effort(2**23, 5 * 10**8))
"""Tried in turn, each from the bounds of the last, so that an easy instance allocates little."""


def solve(
    profits: ArrayLike, weights: ArrayLike, capacity: int, efforts: tuple[Effort, ...] = EFFORTS
) -> BestKnown:
    """Solve the instance with integer profits[n] and weights[n], or bound it if the `efforts` run out."""
    return _solved(profits, weights, capacity, efforts)[0]


def work_of(profits: ArrayLike, weights: ArrayLike, capacity: int) -> int:
    """How many states `solve` merges."""
    return _solved(profits, weights, capacity, EFFORTS)[1]


def _solved(
    profits: ArrayLike, weights: ArrayLike, capacity: int, efforts: tuple[Effort, ...]
) -> tuple[BestKnown, int]:
    profits, weights, capacity = checked_items(profits, weights, capacity)
    useful = _useful(profits, weights, capacity)
    profits, weights = profits[useful], weights[useful]
    total = int(profits.sum())
    if weights.sum() <= capacity:
        return BestKnown(total, total), 0

    profits, weights, capacity, profit_unit, _ = _reduced(profits, weights, capacity)
    best, bound, work = 0, total // profit_unit, 0
    for attempt, effort in enumerate(efforts):
        if attempt:
            bound = min(bound, cardinality_bound(profits, weights, capacity, best))
        states = np.empty((2, effort.states, 2), np.int64)
        best, bound, merged = search_core(profits, weights, capacity, best, bound, states, effort.work, None)
        work += merged
        if best == bound:
            break
    return BestKnown(best * profit_unit, bound * profit_unit), work


def best_items(
    profits: ArrayLike, weights: ArrayLike, capacity: int, profit: int, efforts: tuple[Effort, ...] = EFFORTS
) -> Integers:
    """The indices, rising, of the items in the solution that `solve` found. `profit` is its `score`.

    The searches of `solve` are repeated, now leaving a trail, until they reach `profit`. They take the same
    steps, because an upper bound only decides when a search ends. So the same `efforts` always suffice.
    """
    profits, weights, capacity = checked_items(profits, weights, capacity)
    useful = np.flatnonzero(_useful(profits, weights, capacity))
    profits, weights = profits[useful], weights[useful]
    if weights.sum() <= capacity:
        return useful

    profits, weights, capacity, profit_unit, order = _reduced(profits, weights, capacity)
    best, goal = 0, profit // profit_unit
    for effort in efforts:
        states = np.empty((2, effort.states, 2), np.int64)
        trail = new_trail(len(profits), effort.work + effort.states)
        best, _, _ = search_core(profits, weights, capacity, best, goal, states, effort.work, trail)
        if best == goal > 0:
            packed = np.empty(len(profits), bool)
            trace_back(trail, weights, capacity, packed)
            return np.sort(useful[order[packed]])
    raise ValueError(f"{profit} is not the best profit that these efforts find")


def _useful(profits: Integers, weights: Integers, capacity: int) -> NDArray[np.bool_]:
    """Whether each item fits and earns something."""
    return (weights <= capacity) & (profits > 0)


def _reduced(
    profits: Integers, weights: Integers, capacity: int
) -> tuple[Integers, Integers, int, int, Integers]:
    """The instance as the search takes it, then the unit of its profits and each item's former index.

    Items are in order of falling efficiency. Profits and weights lose their common factors, so that the
    bounds round down to values that a solution can have.
    """
    profit_unit, weight_unit = int(np.gcd.reduce(profits)), int(np.gcd.reduce(weights))
    order = order_of("MPW", profits, weights)
    profits, weights = profits[order] // profit_unit, weights[order] // weight_unit
    return profits, weights, capacity // weight_unit, profit_unit, order
