"""The archive of novelty search in plain Python. Each call is one kernel over a whole batch.

Points have the shape (dimensions, points), and all distances are squared.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from knapscape.arrays import Floats
from knapscape.kernels.jit import helper, kernel
from knapscape.search.neighbours import Index, clear_index, find_nearest, insert, new_index

# The kernels take the arrays one by one, because numba is slow to work out a named tuple's type.


class Neighbours(NamedTuple):
    """Some points, and how far each is from its k nearest neighbours."""

    points: Floats
    nearest: Floats
    """The k distances, rising: shape (k, points)."""
    novelty: Floats
    """The mean of those distances, not squared: shape (points,)."""

    def meet(self, others: Floats) -> None:
        """Let the points `others` count as neighbours too."""
        _merge_all(*self, others)

    def take_over(self, other: "Neighbours", chosen: Sequence[bool]) -> None:
        """Replace each `chosen` point by the one of the same number in `other`."""
        _take_over(np.array(chosen), *self, *other)


class Archive:
    """Up to `capacity` points, among which exact nearest neighbours are found in logarithmic time."""

    def __init__(self, capacity: int, dimensions: int) -> None:
        self._index = new_index(capacity, dimensions)
        self._room = capacity
        _clear_index(*self._index)

    def neighbours(self, points: Floats, k: int) -> "Neighbours":
        """The `k` nearest to each of `points`, in the archive and among the other `points`."""
        found = Neighbours(points, np.empty((k, points.shape[1])), np.empty(points.shape[1]))
        _find_all(*found, *self._index)
        return found

    def add(self, points: Floats, chosen: Sequence[bool]) -> None:
        """Add each of `points` that is `chosen`."""
        self._room -= sum(chosen)
        if self._room < 0:
            raise OverflowError("the archive is full")
        _insert_all(points, np.array(chosen), np.empty((1, points.shape[1])), *self._index)


@kernel
def _merge_all(points: Floats, nearest: Floats, novelty: Floats, others: Floats) -> None:
    for point in range(points.shape[1]):
        for other in range(others.shape[1]):
            _merge(nearest, points, point, others, other)
        novelty[point] = _mean_distance(nearest, point)


@kernel
def _take_over(chosen: np.ndarray, points: Floats, nearest: Floats, novelty: Floats, *new: Floats) -> None:
    for point in range(len(chosen)):
        if chosen[point]:
            for axis in range(len(points)):
                points[axis, point] = new[0][axis, point]
            for place in range(len(nearest)):
                nearest[place, point] = new[1][place, point]
            novelty[point] = new[2][point]


@helper
def _mean_distance(nearest: Floats, point: int) -> float:
    total = 0.0
    for place in range(len(nearest)):
        total += math.sqrt(nearest[place, point])
    return total / len(nearest)


@helper
def _merge(nearest: Floats, points: Floats, point: int, others: Floats, other: int) -> None:
    distance = 0.0
    for axis in range(len(points)):
        offset = points[axis, point] - others[axis, other]
        distance += offset * offset
    for place in range(len(nearest)):
        held = nearest[place, point]
        nearest[place, point], distance = min(held, distance), max(held, distance)


@kernel
def _find_all(points: Floats, nearest: Floats, novelty: Floats, *arrays: Any) -> None:
    for point in range(points.shape[1]):
        for place in range(len(nearest)):
            nearest[place, point] = np.inf
        for other in range(points.shape[1]):
            if other != point:
                _merge(nearest, points, point, points, other)
        find_nearest(Index(*arrays), points, point, nearest)
        novelty[point] = _mean_distance(nearest, point)


@kernel
def _insert_all(points: Floats, chosen: np.ndarray, reach: Floats, *arrays: Any) -> None:
    for point in range(points.shape[1]):
        if chosen[point]:
            reach[0, point] = 0.0  # the query only has to find the point's leaf
            find_nearest(Index(*arrays), points, point, reach)
            insert(Index(*arrays), points, point)


@kernel
def _clear_index(*arrays: Any) -> None:
    clear_index(Index(*arrays))
