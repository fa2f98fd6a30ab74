"""The shortest tour: by dynamic programming for a few cities, and by integer programming for more."""

import math
import time

import numpy as np

from pipeline.kernels.jit import allocating_kernel
from pipeline.problems.domain import Floats, Integers
from pipeline.problems.exact import SECONDS, Best, solve_integers
from pipeline.problems.tsp.distances import distances_of
from pipeline.problems.tsp.heuristics import tour_of
from pipeline.problems.tsp.parameters import HEURISTICS

FEW_CITIES, MAX_CITIES = 14, 200
_BOUND_STEPS, _MOST_BOUND_WORK = 200, 2 * 10**9


def shortest_tour(x: np.ndarray, y: np.ndarray, search: bool = True) -> Best:
    """The best tour found, and a bound. Without `search`, or past the limits, a heuristic supplies it."""
    tours = [] if len(x) <= FEW_CITIES else [tour_of(name, x, y) for name in HEURISTICS]
    return shortest_on(distances_of(x, y), tours, search)


def shortest_on(distances: Integers, tours: list[Integers], search: bool = True) -> Best:
    """As `shortest_tour`, for any symmetric `distances`. Beyond `FEW_CITIES` it needs some known `tours`."""

    def length_of(tour: Integers) -> int:
        return int(distances[tour, np.roll(tour, 1)].sum())

    if len(distances) <= FEW_CITIES:
        tour = _by_subsets(distances)
        return Best(tour, length_of(tour), length_of(tour))
    tour, steps = min(tours, key=length_of), min(_BOUND_STEPS, _MOST_BOUND_WORK // distances.size)
    bound = math.ceil(_tree_bound(distances, length_of(tour), steps) * (1 - 1e-12))
    if search and len(distances) <= MAX_CITIES and bound < length_of(tour):
        found, least = _by_cuts(distances)
        tour, bound = tour if found is None else found, max(bound, least)
    return Best(tour, length_of(tour), bound)


@allocating_kernel
def _by_subsets(distances: Integers) -> Integers:
    """Held and Karp's table: the shortest path from the last city through each set, to each of its cities."""
    others = len(distances) - 1
    steps = distances.astype(np.int32)
    paths = np.full((1 << others, others), 2**30, np.int32)
    for city in range(others):
        paths[1 << city, city] = steps[others, city]
    for cities in range(1, 1 << others):
        for end in range(others):
            rest = cities ^ 1 << end
            if 0 < rest < cities:
                least = np.int32(2**30)
                for before in range(others):
                    least = min(least, np.int32(paths[rest, before] + steps[end, before]))
                paths[cities, end] = least
    tour, cities = np.full(others + 1, others), (1 << others) - 1
    for place in range(1, others + 1):
        least = np.int32(2**30)
        for city in range(others):
            length = np.int32(paths[cities, city] + steps[tour[place - 1], city])
            if length < least:
                tour[place], least = city, length
        cities ^= 1 << tour[place]
    return tour


def _by_cuts(distances: Integers) -> tuple[Integers | None, int]:
    """Choose two edges at each city, and forbid the short cycles that this gives, until one is left.

    This is the model of Dantzig, Fulkerson and Johnson (1954). Returns a tour, given time, and a bound.
    """
    from scipy.sparse import coo_array, vstack
    from scipy.sparse.csgraph import connected_components, depth_first_order

    cities, deadline, bound = len(distances), time.monotonic() + SECONDS, 0
    low, high = np.triu_indices(cities, 1)
    rows = [coo_array((np.ones(2 * len(low)), (np.append(low, high), np.tile(np.arange(len(low)), 2))))]
    lowest, highest = [2] * cities, [2] * cities
    while (seconds := deadline - time.monotonic()) > 0:
        chosen, least = solve_integers(distances[low, high], vstack(rows), lowest, highest, 1, seconds)
        bound = max(bound, least)
        if chosen is None:
            break
        edges = coo_array((np.ones(cities), (low[chosen > 0], high[chosen > 0])), (cities, cities))
        count, cycles = connected_components(edges, directed=False)
        if count == 1 and least == distances[low, high] @ chosen:
            return depth_first_order(edges, 0, directed=False)[0].astype(np.int64), bound
        for cycle in range(count * (count > 1)):
            inside = (cycles == cycle) ^ (2 * np.count_nonzero(cycles == cycle) > cities)  # the smaller side
            rows.append(coo_array([1.0 * (inside[low] & inside[high])]))
            lowest, highest = [*lowest, 0], [*highest, int(inside.sum()) - 1]
    return None, bound


@allocating_kernel
def _tree_bound(distances: Integers, known: int, steps: int) -> float:
    """Held and Karp's bound. A tour is a tree on the other cities, and two edges at city 0.

    A toll at each city changes all tours alike, and is raised where the shortest tree has too many edges.
    """
    cities, best, pace = len(distances), 0.0, 2.0
    tolls = np.zeros(cities)
    for _ in range(steps):
        length, surplus = _one_tree(distances, tolls)
        best, squares = max(best, length), float((surplus * surplus).sum())
        if not squares:
            break
        for city in range(cities):
            tolls[city] += pace * (known - length) / squares * surplus[city]
        pace *= 1 - 8 / steps
    return best


@allocating_kernel
def _one_tree(distances: Integers, tolls: Floats) -> tuple[float, Integers]:
    """Its length under the tolls, less what a tour pays in them, and each city's edges beyond two."""
    cities, city, length = len(tolls), 1, -2 * tolls.sum()
    gaps, parents, surplus = np.full(cities, np.inf), np.zeros(cities, np.int64), np.full(cities, -2)
    for _ in range(cities - 2):
        parents[city], following = -1, 0  # it is in the tree
        for other in range(1, cities):
            if parents[other] >= 0:
                gap = distances[city, other] + tolls[city] + tolls[other]
                if gap < gaps[other]:
                    gaps[other], parents[other] = gap, city
                following = other if gaps[other] < gaps[following] else following
        city, length = following, length + gaps[following]
        surplus[city] += 1
        surplus[parents[city]] += 1
    taken = 0
    for _ in range(2):
        city, least = 0, np.inf
        for other in range(1, cities):
            if other != taken and distances[0, other] + tolls[other] < least:
                city, least = other, distances[0, other] + tolls[other]
        taken, length = city, length + least + tolls[0]
        surplus[city] += 1
    surplus[0] = 0
    return length, surplus
