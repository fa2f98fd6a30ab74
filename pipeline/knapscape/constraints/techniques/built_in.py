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
from knapscape.kernels.jit import allocating_kernel, helper

BY_PROFIT = 0.45
"""How often `SR` compares an infeasible solution by profit: P_f of Runarsson and Yao."""
EPSILON_END, EPSILON_POWER, EPSILON_SHARE = 10_000, 5, 0.2
"""For `EPS`: T_c, cp and θ / N of Takahama and Sakai.

They are the evaluation at which ε reaches 0, the power of its fall, and the share of the first population
that it starts by admitting. Their T_c is a share of the budget, which no technique is told.
"""
_PASSES, _MOST = 6, 2**31 - 1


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
        swaps, upper = 0, order[0]
        for place in range(1, len(order)):  # without branches, since no processor can foresee these
            lower = order[place]
            by_profit = (rng.random() < BY_PROFIT) | ((total[upper] == 0) & (total[lower] == 0))
            swap = (by_profit & (profits[lower] > profits[upper])) | (
                ~by_profit & (total[lower] < total[upper])
            )
            step = swap * (lower - upper)
            order[place - 1], upper, swaps = upper + step, lower - step, swaps + swap
        order[-1] = upper
        if not swaps:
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
    for row in range(len(total)):
        total[row] *= total[row] > epsilon
    return _least_violation_first(profits, total)


def by_efficiency(profits: np.ndarray, weights: np.ndarray, capacities: np.ndarray) -> tuple[np.ndarray, ...]:
    """The `state` of `repair`: the items by falling profit per weight, and each one's place among them.

    Several weights are added up at their prices in the linear relaxation, as Chu and Beasley (1998) do.
    The weights come last, cut off at 32 bits, for a quick first test.
    """
    prices = relax(profits, weights, capacities).prices if len(capacities) > 1 else np.ones(1)
    order = np.argsort(prices @ weights / np.maximum(profits, 1e-9), kind="stable")
    return order, np.argsort(order).astype(np.int32), np.minimum(weights, _MOST).astype(np.int32)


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
    (order, places, rough), room = state, capacities.copy()
    for constraint in range(len(room)):
        load, own = 0, weights[constraint]
        for item in range(len(packed)):
            load += own[item] if packed[item] else 0
        room[constraint] -= load
    # A child needs few changes. For those, a vector pass over all items beats walking along the order.
    place, passes = len(order), _PASSES
    while _tightest(room)[1] < 0:
        place, passes = _last_packed(packed, places) if passes > 0 else place - 1, passes - 1
        if packed[order[place]]:
            packed[order[place]] = False
            for constraint in range(len(room)):
                room[constraint] += weights[constraint, order[place]]
    place, passes = -1, _PASSES
    while True:
        tightest, left = _tightest(room)
        place = (
            _next_light(packed, places, place, rough[tightest], min(left, _MOST)) if passes > 0 else place + 1
        )
        while place < len(order) and (packed[order[place]] | (weights[tightest, order[place]] > left)):
            place += 1
        if place >= len(order):
            return
        fits, passes = True, passes - 1
        for constraint in range(len(room)):
            fits &= weights[constraint, order[place]] <= room[constraint]
        packed[order[place]] = fits
        for constraint in range(len(room) * fits):
            room[constraint] -= weights[constraint, order[place]]


@helper
def _tightest(room: np.ndarray) -> tuple[int, int]:
    """The constraint that has the least room, and that room."""
    tightest = 0
    for constraint in range(1, len(room)):
        tightest = constraint if room[constraint] < room[tightest] else tightest
    return tightest, room[tightest]


@helper
def _last_packed(packed: np.ndarray, places: np.ndarray) -> int:
    last = np.int32(0)
    for item in range(len(packed)):
        last = max(last, np.int32(places[item] * packed[item]))
    return np.int64(last)  # type: ignore[return-value]


@helper
def _next_light(packed: np.ndarray, places: np.ndarray, after: int, weights: np.ndarray, most: int) -> int:
    """The first place `after` this one of an item that is not packed, and weighs at `most` so much."""
    none = first = np.int32(len(packed))
    for item in range(len(packed)):
        place = places[item]
        first = min(
            first,
            place if ~packed[item] & (weights[item] <= np.int32(most)) & (place > np.int32(after)) else none,
        )
    return np.int64(first)  # type: ignore[return-value]


@allocating_kernel
def _totals(violations: np.ndarray) -> np.ndarray:
    """`violations.sum(axis=1)`, which numba makes several times slower."""
    total = np.empty(len(violations))
    for row in range(len(total)):
        own = violations[row, 0]
        for constraint in range(1, violations.shape[1]):
            own += violations[row, constraint]
        total[row] = own
    return total


@allocating_kernel
def _least_violation_first(profits: np.ndarray, total: np.ndarray) -> np.ndarray:
    """An insertion sort, which is quick because the members are nearly in order."""
    order = np.arange(len(profits))
    for row in range(len(order)):
        place, own = row, (total[row], -profits[row])
        while place and own < (total[order[place - 1]], -profits[order[place - 1]]):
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
