"""Rows that every tour obeys, and that a fractional choice of edges breaks.

Rounding decides only which rows are found. Each holds for any set of cities, however it was chosen.
"""

from typing import Any

import numpy as np

from pipeline.kernels.jit import allocating_kernel
from pipeline.problems.domain import Floats, Integers

_MARGIN = 1e-3  # a row that is broken by less would hardly raise the bound


def broken_rows(
    cities: int, low: Integers, high: Integers, values: np.ndarray
) -> tuple[Any, Integers, Integers] | None:
    """Rows over the edges from `low` to `high` that their `values` break, with the rows' limits."""
    from scipy.sparse import csr_array

    found = _short_cycles(cities, low, high, values) or _blossoms(cities, low, high, values)
    if not found:
        return None
    rows, highest = zip(*found, strict=True)
    return csr_array(np.array(rows), dtype=np.int64), np.zeros(len(found), np.int64), np.array(highest)


def _short_cycles(cities: int, low: Integers, high: Integers, values: Floats) -> list[tuple[np.ndarray, int]]:
    """Among k of the cities, but not all, a tour has at most k - 1 edges."""
    found = []
    for inside in _loose_sets(cities, low, high, values):
        row, most = inside[low] & inside[high], int(inside.sum()) - 1
        if values[row].sum() > most + _MARGIN:
            found.append((row, most))
    return found


def _blossoms(cities: int, low: Integers, high: Integers, values: Floats) -> list[tuple[np.ndarray, int]]:
    """Take k cities, and 2t + 1 edges that leave them, the *teeth*. A tour has at most k + t of those edges
    and of the edges among the cities (Edmonds, 1965).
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
