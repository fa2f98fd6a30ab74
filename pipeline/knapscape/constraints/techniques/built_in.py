"""The built-in techniques, each written as a user would write it. Copy one to start your own.

A function gets the members and then the child: their `profits`[rows] and `violations`[rows, constraints]. It
returns the rows, best first. Sorts are stable, so among equals the older solution comes first.

`SR`, `EPS` and `repair` run from here. For `LP`, `QP`, `FR` and `BO` a sweep takes the faster engine.py,
which tests hold to these. `allocating_kernel` is `numba.njit` with a cache on disk.
"""

import numpy as np
from numpy.random import Generator

from knapscape.constraints.relaxation import relax
from knapscape.constraints.techniques.technique import Technique
from knapscape.kernels.jit import allocating_kernel

BY_PROFIT = 0.45
"""How often `SR` compares an infeasible solution by profit: P_f of Runarsson and Yao."""
EPSILON_END, EPSILON_POWER, EPSILON_SHARE = 10_000, 5, 0.2
"""For `EPS`: T_c, cp and θ / N of Takahama and Sakai.

They are the evaluation at which ε reaches 0, the power of its fall, and the share of the first population
that it starts by admitting. Their T_c is a share of the budget, which no technique is told.
"""


def linear_penalty(
    profits: np.ndarray, violations: np.ndarray, evaluations: int, rng: Generator
) -> np.ndarray:
    """`LP`: by the profit less the violations."""
    return np.argsort(violations.sum(axis=1) - profits, kind="stable")


def quadratic_penalty(
    profits: np.ndarray, violations: np.ndarray, evaluations: int, rng: Generator
) -> np.ndarray:
    """`QP`: by the profit less the squares of the violations."""
    return np.argsort((violations**2).sum(axis=1) - profits, kind="stable")


@allocating_kernel
def feasibility_rules(
    profits: np.ndarray, violations: np.ndarray, evaluations: int, rng: Generator
) -> np.ndarray:
    """`FR`: by the violation, and where that is equal, by the profit."""
    return _least_violation_first(profits, _totals(violations))


def bi_objective(profits: np.ndarray, violations: np.ndarray, evaluations: int, rng: Generator) -> np.ndarray:
    """`BO`: profit and violation are two objectives, and the rows are sorted as NSGA-II does.

    One row dominates another if it is worse in neither objective, and better in one. The first front is the
    rows that nothing dominates, the second those that only the first dominates, and so on. Within a front,
    rows whose neighbours are far apart come first.
    """
    objectives = np.column_stack([profits, -violations.sum(axis=1)])
    no_worse = np.all(objectives[:, None] >= objectives, axis=2)
    dominates = no_worse & ~no_worse.T
    order, left = list[int](), np.ones(len(profits), bool)
    while left.any():
        front = np.flatnonzero(left & ~dominates[left].any(axis=0))
        crowding = np.zeros(len(front))
        for values in objectives[front].T:
            line = np.argsort(values, kind="stable")
            crowding[line[1:-1]] += (values[line[2:]] - values[line[:-2]]) / (np.ptp(values) or 1)
            crowding[line[[0, -1]]] = np.inf
        order += front[np.argsort(-crowding, kind="stable")].tolist()
        left[front] = False
    return np.array(order)


@allocating_kernel
def stochastic_ranking(
    profits: np.ndarray, violations: np.ndarray, evaluations: int, rng: Generator
) -> np.ndarray:
    """`SR` (Runarsson and Yao 2000, Figure 2): a bubble sort that sometimes ignores the violation."""
    total, order = _totals(violations), np.arange(len(profits))
    for _ in range(len(order)):
        swapped = False
        for place in range(len(order) - 1):
            upper, lower = order[place], order[place + 1]
            by_profit = rng.random() < BY_PROFIT or total[upper] == total[lower] == 0
            if profits[lower] > profits[upper] if by_profit else total[lower] < total[upper]:
                order[place], order[place + 1], swapped = lower, upper, True
        if not swapped:
            break
    return order


@allocating_kernel
def epsilon_constrained(
    profits: np.ndarray, violations: np.ndarray, evaluations: int, rng: Generator, state: np.ndarray
) -> np.ndarray:
    """`EPS` (Takahama and Sakai 2006): as `FR`, but a violation up to ε counts as none, and ε falls to 0."""
    total, members = _totals(violations), len(profits) - 1
    if evaluations == members:  # ε starts at the violation that a fifth of the first population keeps to
        state[0] = np.sort(total[:members])[max(1, round(EPSILON_SHARE * members)) - 1]
    epsilon = state[0] * max(0, 1 - evaluations / EPSILON_END) ** EPSILON_POWER
    return _least_violation_first(profits, np.where(total <= epsilon, 0, total))


def by_efficiency(profits: np.ndarray, weights: np.ndarray, capacities: np.ndarray) -> tuple[np.ndarray, ...]:
    """The `state` of `repair`: the items by falling profit per weight, and their weights in that order.

    Several weights are added up at their prices in the linear relaxation, as Chu and Beasley (1998) do.
    """
    prices = relax(profits, weights, capacities).prices if len(capacities) > 1 else np.ones(1)
    order = np.argsort(prices @ weights / np.maximum(profits, 1e-9), kind="stable")
    return order, np.ascontiguousarray(weights.T[order])


@allocating_kernel
def drop_then_add(
    packed: np.ndarray,
    profits: np.ndarray,
    weights: np.ndarray,
    capacities: np.ndarray,
    rng: Generator,
    state: tuple[np.ndarray, ...],
) -> None:
    """`repair`: drop the least efficient items until the rest fit, then add the most efficient that fit."""
    (order, needs), room = state, capacities.copy()
    for constraint in range(len(room)):
        load = 0
        for item in range(len(packed)):
            load += weights[constraint, item] * packed[item]
        room[constraint] -= load
    place = len(order)
    while room.min() < 0:
        place -= 1
        while not packed[order[place]]:
            place -= 1
        packed[order[place]] = False
        for constraint in range(len(room)):
            room[constraint] += needs[place, constraint]
    for place, item in enumerate(order):
        if (needs[place, 0] <= room[0]) & ~packed[item]:  # one branch rules out most items
            fits = True
            for constraint in range(len(room)):
                fits &= needs[place, constraint] <= room[constraint]
            packed[item] = fits
            for constraint in range(len(room) * fits):
                room[constraint] -= needs[place, constraint]


@allocating_kernel
def _totals(violations: np.ndarray) -> np.ndarray:
    """`violations.sum(axis=1)`, which numba makes several times slower."""
    total = np.zeros(len(violations))
    for (row, _), violation in np.ndenumerate(violations):
        total[row] += violation
    return total


@allocating_kernel
def _least_violation_first(profits: np.ndarray, total: np.ndarray) -> np.ndarray:
    """An insertion sort, which is quick because the members are nearly in order."""
    order = np.arange(len(profits))
    for row in range(len(order)):
        place = row
        while place and (total[row], -profits[row]) < (total[order[place - 1]], -profits[order[place - 1]]):
            order[place], place = order[place - 1], place - 1
        order[place] = row
    return order


BUILT_IN = {
    "LP": linear_penalty,
    "QP": quadratic_penalty,
    "FR": feasibility_rules,
    "BO": bi_objective,
    "SR": stochastic_ranking,
    "EPS": epsilon_constrained,
    "repair": Technique(feasibility_rules, repair=drop_then_add, start=by_efficiency),
}
