"""The TSP as kernels for the fused loop: its features, its changes and its evaluation."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import allocating_kernel, helper, kernel, routine
from knapscape.kernels.rng import Stream, random_below, random_unit
from knapscape.kernels.vectors import bits_of, convert, filled, lane_numbers, load, store, total, where
from knapscape.problems.compiled.domain import Domain, Genomes
from knapscape.problems.compiled.genes import Genes, list_column
from knapscape.problems.compiled.linking import Linkage
from knapscape.problems.tsp.settings import FEATURES, HEURISTICS, MAX_CITIES, Settings
from knapscape.problems.tsp.solvers import (
    FAR,
    LANES,
    SPARE_ROWS,
    Workspace,
    nearest,
    put,
    set_row,
    solve,
    tour_length,
    workspace_of,
    workspace_shape,
    write_distances,
)
from knapscape.solvers.solver import Arguments

# Features.


def features_of(instances: Sequence[Arguments], names: Sequence[str]) -> Floats:
    """Shape (instances, names), for instances of any sizes. NaN where a feature cannot be computed."""
    values = np.full((len(FEATURES), len(instances)), np.nan)
    for column, (x, y, *given) in enumerate(instances):
        if len(x) <= MAX_CITIES:
            write_features(x.astype(float), y.astype(float), workspace_of(x, y, *given), values, column)
        if given:  # these two need a plane
            values[[FEATURES.index("distance_mean"), FEATURES.index("hull")], column] = np.nan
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
        gap = float(nearest(workspace[city], struck, city, -1)[1])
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
        put(joined, city, FAR)
        for start in range(0, len(gaps), LANES):
            new, old = load(workspace, (city, start), LANES), load(gaps, (start,), LANES)
            store(parents, (start,), where(new < old, city, load(parents, (start,), LANES)))
            store(gaps, (start,), min(new, old))
        city, gap = nearest(gaps, joined, -1, -1)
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


# Changes to the cities.

Coordinates = NDArray[np.int32]

CITIES, SIDE = range(1, 3)
"""Places in the domain's settings."""
_EXPLODE, _IMPLODE, _CLUSTER, _ROTATE, _PROJECT, _SNAP, _SCATTER, _BORROW, _RENUMBER, _STRETCH = range(10)
_COMPARED = 16


@kernel
def reshape(genome: Coordinates, mate: Coordinates, settings: Integers, stream: Stream) -> None:
    """`Domain.reshape`: one of ten changes. Most move the cities of a disc, or a random share of them."""
    cities, side, kind = settings[CITIES], settings[SIDE], random_below(stream, 10)
    x, y = genome[:cities], genome[cities : 2 * cities]
    if kind == _RENUMBER:
        _renumber(x, y, stream)
    elif kind == _STRETCH:
        _stretch(x, side, stream)
        _stretch(y, side, stream)
    else:
        _displace(kind, x, y, mate, side, stream)
    _separate(x, y, side, stream)


@kernel
def move(genome: Coordinates, settings: Integers, stream: Stream) -> None:
    """`Domain.move`: `reshape`, with the instance as its own mate."""
    reshape(genome, genome, settings, stream)


@routine
def _displace(
    kind: int, x: Coordinates, y: Coordinates, mate: Coordinates, side: int, stream: Stream
) -> None:
    anchor, strength, share = random_below(stream, len(x)), random_unit(stream), random_unit(stream) ** 2
    radius, (cos, sin) = side * (0.05 + 0.95 * share), _direction(stream)
    centre_x, centre_y = x[anchor] + 0.3 * radius * sin, y[anchor] - 0.3 * radius * cos
    step = 1 + 0.3 * radius * strength
    for city in range(len(x)):
        across, up = x[city] - centre_x, y[city] - centre_y
        distance = math.sqrt(across * across + up * up)
        if city != anchor and (
            random_unit(stream) > share if kind in (_CLUSTER, _SCATTER, _BORROW) else distance > radius
        ):
            continue
        if kind == _EXPLODE:  # towards the rim
            factor = (radius - strength * strength * (radius - distance)) / max(distance, 1e-9)
            across, up = across * factor, up * factor
        elif kind == _IMPLODE:
            across, up = across * strength, up * strength
        elif kind == _CLUSTER:
            across, up = step * _noise(stream), step * _noise(stream)
        elif kind == _ROTATE:
            across, up = across * cos - up * sin, across * sin + up * cos
        elif kind == _PROJECT:  # towards a line through the centre
            aside = (1 - strength * strength) * (up * cos - across * sin)
            across, up = across + aside * sin, up - aside * cos
        elif kind == _SNAP:
            across, up = step * math.floor(across / step + 0.5), step * math.floor(up / step + 0.5)
        elif kind == _SCATTER:
            across, up = (
                across + side * strength * strength * _noise(stream),
                up + side * strength * strength * _noise(stream),
            )
        else:
            across, up = mate[city] - centre_x, mate[len(x) + city] - centre_y
        x[city], y[city] = _inside(centre_x + across, side), _inside(centre_y + up, side)


@routine
def _separate(x: Coordinates, y: Coordinates, side: int, stream: Stream) -> None:
    """Nudge cities that share a point apart, if there is room. Many heuristics divide by a distance."""
    for city in range(1, len(x)):
        for reach in range(1, 13):
            shared = 0
            for start in range(0, city, _COMPARED):
                same = (load(x, (start,), _COMPARED) == x[city]) & (load(y, (start,), _COMPARED) == y[city])
                shared |= bits_of(same & (lane_numbers(np.int32, _COMPARED) < city - start))
            if not shared:
                break
            x[city] = _inside(x[city] + 2 * reach * _noise(stream), side)
            y[city] = _inside(y[city] + 2 * reach * _noise(stream), side)


@routine
def _renumber(x: Coordinates, y: Coordinates, stream: Stream) -> None:
    """Change the order of the cities, which is where two of the heuristics start."""
    kind = random_below(stream, 3)
    if kind == 0:  # another city comes first
        _swap(x, y, 0, 1 + random_below(stream, len(x) - 1))
    elif kind == 1:
        for _ in range(1 + int(len(x) * random_unit(stream) ** 3)):
            _swap(x, y, random_below(stream, len(x)), random_below(stream, len(x)))
    else:  # along a stretch, each city is followed by the nearest of the later ones, or by the furthest
        sign, start = 1.0 if random_below(stream, 4) else -1.0, random_below(stream, len(x) - 2)
        for place in range(
            start * random_below(stream, 2), min(start + random_below(stream, len(x)) + 1, len(x) - 2)
        ):
            best, least = place + 1, np.inf
            for city in range(place + 1, len(x)):
                distance = sign * (float(x[city] - x[place]) ** 2 + float(y[city] - y[place]) ** 2)
                best, least = (city, distance) if distance < least else (best, least)
            _swap(x, y, place + 1, best)


@routine
def _stretch(values: Coordinates, side: int, stream: Stream) -> None:
    """Bend one axis, and spread it over the whole side, or now and then over a part."""
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
    bend, width = 2 * random_unit(stream) - 1, side * min(1.0, 0.1 + 3 * random_unit(stream))
    for city in range(len(values)):
        place = (values[city] - low) / max(high - low, 1)
        values[city] = _inside(width * (place + bend * place * (1 - place)), side)


@helper
def _swap(x: Coordinates, y: Coordinates, one: int, other: int) -> None:
    x[one], x[other], y[one], y[other] = x[other], x[one], y[other], y[one]


@helper
def _noise(stream: Stream) -> float:
    """From -1 to 1, and most often near 0."""
    return random_unit(stream) - random_unit(stream)


@helper
def _direction(stream: Stream) -> tuple[float, float]:
    """The cosine and sine of a random angle, by arithmetic that every machine rounds alike."""
    across, up = _noise(stream), _noise(stream) + 1e-18
    length = math.sqrt(across * across + up * up)
    return across / length, up / length


@helper
def _inside(value: float, side: int) -> int:
    """The nearest whole coordinate. One beyond an edge is mirrored there, so that few land on the edges."""
    return min(max(int(side - abs(side - abs(value)) + 0.5), 0), side)


# Evaluation.

_ROWS = SIDE + 1  # in the settings: the heuristics' rows of the values, 0 for one that is absent
_GREEDY = HEURISTICS.index("Greedy")


@allocating_kernel
def _instance(genomes: Genomes, row: int, settings: Integers) -> tuple[Integers, Integers]:
    x, y = np.empty(settings[CITIES], np.int64), np.empty(settings[CITIES], np.int64)
    for city in range(len(x)):
        x[city], y[city] = genomes[row, city], genomes[row, len(x) + city]
    return x, y


@allocating_kernel
def _score(solution: np.ndarray, genomes: Genomes, row: int, settings: Integers) -> float:
    cities = settings[CITIES]
    if len(solution) != cities + (len(solution) > cities and solution[0] == solution[-1]):
        return np.nan
    tour, is_visited = np.empty(cities, np.int64), np.zeros(cities, np.bool_)
    for place in range(cities):
        tour[place] = city = np.int64(solution[place]) if 0 <= solution[place] < cities else 0
        if city != solution[place] or is_visited[city]:
            return np.nan
        is_visited[city] = True
    return float(tour_length(tour, *_instance(genomes, row, settings)))


@allocating_kernel
def _is_possible(claim: float, genomes: Genomes, row: int, settings: Integers) -> bool:
    """From the length of `Greedy`'s tour up."""
    (x, y), cities = _instance(genomes, row, settings), settings[CITIES]
    workspace = np.zeros((cities + SPARE_ROWS, (cities // LANES + 1) * LANES), np.int32)
    write_distances(x, y, workspace)
    longest = cities * max(_extent(x), _extent(y))
    return claim == np.rint(claim) and solve(_GREEDY, workspace, cities) <= claim <= longest


class TSPGenes(Genes):
    """A genome is the x of all cities, and then their y."""

    _keys: Settings
    linkage = Linkage(_instance, _score, _is_possible)

    def kernels(self, features: Sequence[str]) -> Domain:
        keys, settings = self._keys, np.zeros(_ROWS + len(HEURISTICS), np.int64)
        settings[[CITIES, SIDE]] = keys.cities, keys.side
        return Domain(
            features=FEATURES,
            ranges=np.array([self._ranges[name] for name in FEATURES], float),
            bounds=np.array([(0, keys.side)] * (2 * keys.cities), np.int32),
            settings=settings,
            heuristics={name: place for place, name in enumerate(HEURISTICS, _ROWS)},
            workspace_shape=workspace_shape(keys.cities),
            evaluate=evaluate,
            move=move,
            reshape=reshape,
        )

    def arguments(self, genomes: Sequence[np.ndarray]) -> list[Arguments]:
        return [tuple(genome[: 2 * self._keys.cities].astype(np.int64).reshape(2, -1)) for genome in genomes]

    def columns(self, packed: Mapping[str, np.ndarray]) -> dict[str, Any]:
        return dict(zip("xy", map(list_column, np.hsplit(packed["genomes"], 2)), strict=True))


@kernel
def evaluate(genomes: Genomes, settings: Integers, workspace: Workspace, values: Floats) -> None:
    """`Domain.evaluate`."""
    cities = settings[CITIES]
    for instance in range(len(genomes)):
        x, y = genomes[instance][:cities], genomes[instance][cities : 2 * cities]
        write_distances(x, y, workspace)
        write_features(x, y, workspace, values, instance)
        for heuristic in range(len(HEURISTICS)):
            row = settings[_ROWS + heuristic]
            if row:
                values[row, instance] = solve(heuristic, workspace, cities)
