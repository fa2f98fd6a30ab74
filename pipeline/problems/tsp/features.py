"""The features of the TSP. None changes with the unit of length, but for the rounding of distances."""

import math
from collections.abc import Sequence

import numpy as np

from pipeline.kernels.jit import helper, kernel, routine
from pipeline.kernels.vectors import convert, filled, load, store, total, where
from pipeline.problems.protocol import Arguments, Floats
from pipeline.problems.tsp.distances import FAR, LANES, Workspace, nearest, set_row, workspace_of
from pipeline.problems.tsp.parameters import FEATURES


def features_of(instances: Sequence[Arguments], names: Sequence[str]) -> Floats:
    """Shape (instances, names), for instances of any sizes."""
    values = np.empty((len(FEATURES), len(instances)))
    for column, (x, y) in enumerate(instances):
        write_features(x.astype(float), y.astype(float), workspace_of(x, y), values, column)
    return values[[FEATURES.index(name) for name in names]].T


def feature_ranges(cities: int) -> dict[str, Sequence[float]]:
    """Each feature's range: from a square grid or a circle, to a few tight clusters or a lone outlier."""
    spacing, lone = min(2.5 / math.sqrt(cities), 1.0), min(math.sqrt(cities - 1), 4.0)
    return {
        "distance_mean": (0.0, 0.8),
        "distance_cv": (0.0 if cities < 10 else 0.3, 1.5),
        "nearest_mean": (0.0, spacing),
        "nearest_cv": (0.0, lone),
        "tree_mean": (0.0, spacing),
        "tree_cv": (0.0, lone),
        "tree_leaves": (0.0, 0.8 if cities < 20 else 0.5),
        "hull": (0.0, 1.0),
        "given_order": (0.0, 1.5),
        "start_offset": (0.5, 2.0),
    }


@kernel
def write_features(x: np.ndarray, y: np.ndarray, workspace: Workspace, values: Floats, column: int) -> None:
    """Write the `FEATURES` to one column of `values`. The workspace holds the distances."""
    cities, struck = len(x), workspace[len(x)]
    sums = squares = filled(0.0, LANES)
    near = near_squares = in_order = from_start = 0.0
    set_row(struck, cities, 0)
    for city in range(cities):
        for start in range(0, len(struck), LANES):
            part = load(workspace, (city, start), LANES)
            distances = convert(where(part < FAR, part, 0), np.float64)
            sums, squares = sums + distances, squares + distances * distances
        struck[city] = FAR
        gap, struck[city] = float(nearest(workspace[city], struck)[1]), 0
        near, near_squares = near + gap, near_squares + gap * gap
        in_order += workspace[city, city + 1 if city + 1 < cities else 0]
        from_start += workspace[0, city]
    pairs, (tree, tree_squares, leaves) = cities * (cities - 1), _spanning_tree(workspace, cities)
    mean, diagonal = total(sums) / pairs, math.sqrt(_extent(x) ** 2 + _extent(y) ** 2)
    features = (
        _ratio(mean, diagonal),
        _variation(total(sums), total(squares), pairs),
        _ratio(near / cities, mean),
        _variation(near, near_squares, cities),
        _ratio(tree / (cities - 1), mean),
        _variation(tree, tree_squares, cities - 1),
        leaves / cities,
        _corners(x, y) / cities,
        _ratio(in_order / cities, mean),
        _ratio(from_start / (cities - 1), mean),
    )
    for row, value in enumerate(features):
        values[row, column] = value


@helper
def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@helper
def _variation(sum_: float, squares: float, count: int) -> float:
    """The standard deviation over the mean."""
    return _ratio(math.sqrt(max(squares * count - sum_ * sum_, 0.0)), sum_)


@helper
def _extent(values: np.ndarray) -> float:
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
    return float(high - low)


@routine
def _spanning_tree(workspace: Workspace, cities: int) -> tuple[float, float, int]:
    """The sum of the edges of Prim's shortest tree from city 0, that of their squares, and its leaves."""
    joined, gaps, parents = workspace[cities], workspace[cities + 1], workspace[cities + 2]
    degrees, city, length, squares = workspace[cities + 3], 0, 0.0, 0.0
    set_row(joined, cities, 0)
    set_row(gaps, cities, FAR)
    set_row(degrees, cities, 0)
    for _ in range(cities - 1):
        joined[city] = FAR
        for start in range(0, len(gaps), LANES):
            new, old = load(workspace, (city, start), LANES), load(gaps, (start,), LANES)
            store(parents, (start,), where(new < old, city, load(parents, (start,), LANES)))
            store(gaps, (start,), min(new, old))
        city, gap = nearest(gaps, joined)
        length, squares = length + gap, squares + float(gap) * gap
        degrees[city] += 1
        degrees[parents[city]] += 1
    leaves = 0
    for city in range(cities):
        leaves += degrees[city] == 1
    return length, squares, leaves


@routine
def _corners(x: np.ndarray, y: np.ndarray) -> int:
    """How many corners the convex hull has, by wrapping a string round the cities."""
    first = 0
    for city in range(len(x)):
        if x[city] < x[first] or (x[city] == x[first] and y[city] < y[first]):
            first = city
    corner = first
    for count in range(1, len(x)):
        best, ahead, up = corner, 0.0, 0.0
        for city in range(len(x)):
            across, rise = float(x[city] - x[corner]), float(y[city] - y[corner])
            turn = ahead * rise - up * across
            if turn < 0 or (turn == 0 and across * across + rise * rise > ahead * ahead + up * up):
                best, ahead, up = city, across, rise
        if x[best] == x[first] and y[best] == y[first]:
            return count
        corner = best
    return len(x)
