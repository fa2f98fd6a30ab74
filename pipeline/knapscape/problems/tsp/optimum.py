"""The shortest tour: by dynamic programming for a few cities, and by branch and cut for more."""

import functools
import math
import time

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import allocating_kernel
from knapscape.kernels.vectors import filled, load, store
from knapscape.problems.problem import BestKnown
from knapscape.problems.proofs.branch_and_cut import Cut, minimise
from knapscape.problems.proofs.program import SECONDS, Program
from knapscape.problems.tsp.settings import HEURISTICS
from knapscape.problems.tsp.solvers import LANES, Given, distances_of, tour_of, two_opt

FEW_CITIES, MOST_SOLVED = 14, 200
_BOUND_STEPS, _MOST_BOUND_WORK = 200, 2 * 10**9
_KICKS_A_CITY = 25


def shortest_tour(x: np.ndarray, y: np.ndarray, given: Given = None, search: bool = True) -> BestKnown:
    """The best tour found, and a bound. Without `search`, or past the limits, a heuristic supplies it."""
    tours = [] if len(x) <= FEW_CITIES else [tour_of(name, x, y, given) for name in HEURISTICS]
    return shortest_on(distances_of(x, y, given), tours, search)


def shortest_on(distances: Integers, tours: list[Integers], search: bool = True) -> BestKnown:
    """As `shortest_tour`, for any symmetric `distances`. Beyond `FEW_CITIES` it needs some known `tours`."""
    if len(distances) <= FEW_CITIES:
        tour, length = _by_subsets(distances)
        return BestKnown(length, length, tour)
    tour = min(tours, key=functools.partial(_length, distances))
    steps = min(_BOUND_STEPS, _MOST_BOUND_WORK // distances.size)
    bound = math.ceil(_tree_bound(distances, _length(distances, tour), steps))
    if search and len(distances) <= MOST_SOLVED and bound < _length(distances, tour):
        tour, least = _by_cuts(distances, _improved(distances, tour))
        bound = max(bound, least)
    return BestKnown(_length(distances, tour), bound, tour)


def first_edge_off_every_optimum(distances: Integers, edges: list[tuple[int, int]]) -> int | None:
    """The place of the first of `edges` that no shortest tour has with those before it. For `FEW_CITIES`.

    The other edges are made longer by one. So the shortest tour has as many of these as an optimal one can.
    """
    count = len(distances)
    if count * (count + 1) * int(distances.max()) >= 2**31 - count:
        return None
    costs, best = (count + 1) * distances + 1, (count + 1) * _by_subsets(distances)[1] + count
    for place, (one, other) in enumerate(edges):
        costs[one, other] = costs[other, one] = costs[one, other] - 1
        if _by_subsets(costs)[1] > best - place - 1:
            return place
    return None


def _length(distances: Integers, tour: Integers) -> int:
    return int(distances[tour, np.roll(tour, 1)].sum())


@allocating_kernel
def _by_subsets(distances: Integers) -> tuple[Integers, int]:
    """The tour and its length, by Held and Karp's table.

    `paths[cities, end]` is the shortest way from the last city, through the set `cities`, to `end`.
    """
    last = len(distances) - 1
    steps, paths = np.zeros((last + 1, LANES), np.int32), np.empty((1 << last, LANES), np.int32)
    for city in range(last + 1):
        for other in range(last + 1):
            steps[city, other] = distances[city, other]
    store(paths, (0, 0), load(steps, (last, 0), LANES))
    for cities in range(1, 1 << last):
        shortest, left = filled(np.int32(2**31 - 1), LANES), cities
        while left:
            city, left = trailing_zeros(left), left & left - 1
            shortest = min(shortest, load(steps, (city, 0), LANES) + paths[cities ^ 1 << city, city])
        store(paths, (cities, 0), shortest)
    tour, cities = np.full(last + 1, last), (1 << last) - 1
    for place in range(last):  # backwards, by the steps that gave those lengths
        end, city = tour[place], 0
        while (
            not cities >> city & 1 or paths[cities ^ 1 << city, city] + steps[city, end] != paths[cities, end]
        ):
            city += 1
        tour[place + 1], cities = city, cities ^ 1 << city
    return tour, paths[-1, last]


def _improved(distances: Integers, tour: Integers) -> Integers:
    """A tour that is no longer: again and again, swap two stretches of the best one and apply 2-opt.

    The shorter the known tour, the more edges the proof can rule out at its start.
    """
    cities, length, random = len(tour), _length(distances, tour), np.random.default_rng(0)
    workspace = np.pad(distances, (0, 1)).astype(np.int32)
    for first, second, third in np.sort(random.integers(cities, size=(_KICKS_A_CITY * cities, 3))).tolist():
        stretches = tour[:first], tour[second:third], tour[first:second], tour[third:], tour[:1]
        trial = np.concatenate(stretches).astype(np.int32)  # `two_opt` needs a spare place at the end
        two_opt(workspace, cities, trial)
        if (new_length := int(distances[trial[:-1], trial[1:]].sum())) <= length:
            tour, length = trial[:-1].astype(np.int64), new_length
    return tour


def _by_cuts(distances: Integers, known: Integers) -> tuple[Integers, int]:
    """The best tour found, which may be the `known` one, and a bound.

    The model is Dantzig, Fulkerson and Johnson's (1954): choose two edges at each city, and no short cycles.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import depth_first_order

    cities = len(distances)
    low, high = np.triu_indices(cities, 1)
    ones, twos = np.ones_like(low), np.full(cities, 2)
    degrees = coo_array((np.tile(ones, 2), (np.append(low, high), np.tile(np.arange(len(low)), 2))))
    chosen, bound = minimise(
        Program(distances[low, high], np.zeros_like(low), ones, degrees, twos, twos),
        _length(distances, known),
        time.monotonic() + SECONDS,
        lambda edges, values: broken_rows(cities, low[edges], high[edges], values),
    )
    if chosen is None:
        return known, bound
    edges = coo_array((np.ones(cities), (low[chosen > 0], high[chosen > 0])), (cities, cities))
    return depth_first_order(edges, 0, directed=False)[0].astype(np.int64), bound


@allocating_kernel
def _tree_bound(distances: Integers, known: int, steps: int) -> float:
    """Held and Karp's lower bound. Every tour is a *one-tree*: two edges at city 0, and a tree on the rest.

    A toll at each city changes all tours alike, and is raised where the shortest tree has too many edges.
    The tree sees tolls in 1,024ths and up to 2**27, so that doubles hold its sums without rounding.
    """
    cities, best, pace = len(distances), 0.0, 2.0
    tolls, rounded = np.zeros(cities), np.zeros(cities)
    for _ in range(steps):
        length, surplus = _one_tree(distances, rounded)
        best, squares = max(best, length), float((surplus * surplus).sum())
        if not squares:
            break
        for city in range(cities):
            tolls[city] += pace * (known - length) / squares * surplus[city]
            rounded[city] = np.rint(min(max(tolls[city], -(2**27)), 2**27) * 1024) / 1024
        pace *= 1 - 8 / steps
    return best


@allocating_kernel
def _one_tree(distances: Integers, tolls: Floats) -> tuple[float, Integers]:
    """The shortest one-tree's length with tolls, less a tour's tolls, and each city's edges beyond two."""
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


# Rows that every tour obeys, and that a fractional choice of edges breaks.

_MARGIN = 1e-3  # a row that is broken by less would hardly raise the bound


def broken_rows(cities: int, low: Integers, high: Integers, values: np.ndarray) -> list[Cut]:
    """Rows over the edges from `low` to `high` that their `values` break."""
    return _short_cycles(cities, low, high, values) or _blossoms(cities, low, high, values)


def _short_cycles(cities: int, low: Integers, high: Integers, values: Floats) -> list[Cut]:
    """Among k of the cities, but not all, a tour has at most k - 1 edges."""
    found = []
    for inside in _loose_sets(cities, low, high, values):
        row, most = inside[low] & inside[high], int(inside.sum()) - 1
        if values[row].sum() > most + _MARGIN:
            found.append((row, most))
    return found


def _blossoms(cities: int, low: Integers, high: Integers, values: Floats) -> list[Cut]:
    """Take k cities, and 2t + 1 edges that leave them, the *teeth* (Edmonds, 1965).

    A tour has at most k + t of the teeth and of the edges among those cities.
    """
    found = []
    for inside in _loose_sets(cities, low, high, np.minimum(values, 1 - values)):
        leaving = inside[low] != inside[high]
        teeth = leaving & (values > 0.5)
        if leaving.any() and teeth.sum() % 2 == 0:
            teeth[np.where(leaving, abs(values - 0.5), np.inf).argmin()] ^= True
        row, most = (inside[low] & inside[high]) | teeth, int(inside.sum() + teeth.sum() // 2)
        if values[row].sum() > most + _MARGIN:
            found.append((row, most))
    return found


def _loose_sets(cities: int, low: Integers, high: Integers, weights: Floats) -> np.ndarray:
    """Masks of sets of up to half the cities that are weakly tied to the rest, with the weakest of all."""
    from scipy.sparse.csgraph import connected_components

    ties = np.zeros((cities, cities))
    ties[low, high] = ties[high, low] = np.where(weights > _MARGIN / cities, weights, 0)
    count, parts = connected_components(ties, directed=False)
    sets = np.vstack([parts == np.arange(count)[:, None], _phases(ties)])
    sets[2 * sets.sum(axis=1) > cities] ^= True
    return np.array(list({inside.tobytes(): inside for inside in sets if inside.any()}.values()))


@allocating_kernel
def _phases(ties: Floats) -> np.ndarray:
    """The set that each phase of Stoer and Wagner's minimum cut (1997) splits off. It overwrites `ties`."""
    cities = len(ties)
    sets, group = np.zeros((cities - 1, cities), np.bool_), np.arange(cities)
    pull, is_waiting = np.zeros(cities), np.zeros(cities, np.bool_)
    for phase in range(cities - 1):
        for city in range(cities):
            pull[city], is_waiting[city] = 0.0, group[city] == city
        before = last = 0
        for _ in range(cities - phase - 1):  # add the group that is tied most to those added so far
            is_waiting[last], strongest = False, -1
            for city in range(cities):
                if is_waiting[city]:
                    pull[city] += ties[last, city]
                    if strongest < 0 or pull[city] > pull[strongest]:
                        strongest = city
            before, last = last, strongest
        for city in range(cities):  # the last group is split off, and then merged with the one before
            ties[before, city] += ties[last, city]
            ties[city, before] = ties[before, city]
            if group[city] == last:
                sets[phase, city], group[city] = True, before
    return sets
