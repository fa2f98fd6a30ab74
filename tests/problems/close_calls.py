"""Small instances whose solutions differ by a few units in millions, and their optima by enumeration.

Each `check_` function draws one, and says whether the exact solver's answer is "proved", "not proved" or
"wrong". A solution that does not fit, and a bound that cuts off the optimum, are wrong too.
"""

import functools
import itertools
from fractions import Fraction
from unittest import mock

import numpy as np

from knapscape.constraints.relaxation import relax
from knapscape.problems.binpacking.optimum import fewest_bins, fullest_bins
from knapscape.problems.binpacking.settings import MAX_CAPACITY
from knapscape.problems.knapsack.instance import MAX_TOTAL
from knapscape.problems.knapsack.optimum import several
from knapscape.problems.tsp import optimum as tsp
from knapscape.problems.tsp.settings import MAX_COORDINATE
from knapscape.problems.tsp.solvers import distances_of


def _verdict(is_sound, is_proved):
    if not is_sound:
        return "wrong"
    return "proved" if is_proved else "not proved"


def check_knapsack(random, digits=15):
    items, constraints = int(random.integers(5, 13)), int(random.integers(2, 5))
    profit = min(10 ** int(random.integers(5, digits + 1)), MAX_TOTAL // items - 20)
    weight = min(profit, MAX_TOTAL // (items * constraints) - 20)
    profits = profit + random.integers(0, 20, items)
    weights = weight + random.integers(0, 20, (constraints, items))
    fitting = int(random.integers(2, items - 1))
    capacity = fitting * weight + random.integers(5 * fitting, 15 * fitting, constraints)

    subsets = np.array(list(itertools.product((0, 1), repeat=items)))
    optimum = int((subsets @ profits)[(subsets @ weights.T <= capacity).all(axis=1)].max())
    best = several.solve_several(profits, weights, capacity)
    fits = (weights @ best.solution <= capacity).all() and profits @ best.solution == best.score
    bound = min(best.bound, relax(profits, weights, capacity).bound)
    return _verdict(fits and optimum <= bound, best.score == best.bound)


def check_knapsack_by_cuts(random):
    """Without the depth-first search, which would settle any instance this small."""
    with mock.patch.multiple(several, QUICK_WORK=0, MOST_WORK=0, CUTTING_NODES=None):
        return check_knapsack(random, digits=8)


def _close_sizes(random):
    """Sizes within a few units of a half, a third, a quarter or a fifth of the bin."""
    capacity = int(random.choice([6_000, 60_000, 600_000, MAX_CAPACITY, MAX_CAPACITY]))
    items = int(random.integers(5, 11))
    parts = random.choice(random.choice([2, 3, 4, 5], random.integers(1, 4)), items)
    return capacity // parts + random.integers(-6, 7, items), capacity


def _all_loads(sizes, capacity):
    """The bins' loads in every packing."""
    packings = {()}
    for size in sizes.tolist():
        packings = {
            tuple(sorted((*loads[:place], load + size, *loads[place + 1 :])))
            for loads in packings
            for place, load in enumerate((*loads, 0))
            if load + size <= capacity
        }
    return packings


def _loads(bins, sizes):
    return [int(sizes[bins == number].sum()) for number in np.unique(bins)]


def _fill(loads):
    return Fraction(sum(load * load for load in loads), len(loads))


def check_fewest_bins(random):
    sizes, capacity = _close_sizes(random)
    while fewest_bins(sizes, capacity, search=False).proved:  # too easy to need the search
        sizes, capacity = _close_sizes(random)
    optimum, best = min(map(len, _all_loads(sizes, capacity))), fewest_bins(sizes, capacity)
    loads = _loads(best.solution, sizes)
    fits = max(loads) <= capacity and len(loads) == best.score
    return _verdict(fits and best.bound <= optimum, best.proved)


def check_fullest_bins(random):
    sizes, capacity = _close_sizes(random)
    bins = fullest_bins(sizes, capacity)
    if bins is None:
        return "not proved"
    loads, optimum = _loads(bins, sizes), max(map(_fill, _all_loads(sizes, capacity)))
    return _verdict(max(loads) <= capacity and _fill(loads) == optimum, True)


@functools.cache
def _all_tours(cities):
    return np.array([(0, *others) for others in itertools.permutations(range(1, cities))])


def check_tour(random):
    """Cities within a few units of the points of a coarse grid, which many tours pass almost as fast."""
    cities, side = int(random.integers(6, 10)), int(random.integers(2, 5))
    reach = min(10 ** int(random.integers(4, 10)), MAX_COORDINATE - 5)
    grid = np.linspace(-reach, reach, side).astype(np.int64)
    x, y = random.choice(grid, (2, cities)) + random.integers(-5, 6, (2, cities))
    distances, tours = distances_of(x, y), _all_tours(cities)
    optimum = distances[tours, np.roll(tours, 1, axis=1)].sum(axis=1).min()

    with mock.patch.object(tsp, "FEW_CITIES", 0):
        bound = tsp.shortest_tour(x, y, search=False).bound
        with mock.patch.object(tsp, "_BOUND_STEPS", 0):  # so that only the search can give a proof
            best = tsp.shortest_tour(x, y)
    is_tour = sorted(best.solution) == list(range(cities))
    fits = is_tour and distances[best.solution, np.roll(best.solution, 1)].sum() == best.score
    return _verdict(fits and max(bound, best.bound) <= optimum, best.proved)
