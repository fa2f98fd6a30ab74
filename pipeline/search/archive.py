"""Sets of points for methods in plain Python. Each call is one kernel over a whole batch.

Points have the shape (dimensions, points), and all distances are squared.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pipeline.kernels.jit import helper, kernel
from pipeline.problems.protocol import Floats
from pipeline.search.neighbours import Index, clear_index, find_nearest, insert, new_index
from pipeline.search.spacing import SpacedSet, admit, clear_spaced_set, new_spaced_set

# The kernels take a set's arrays one by one. numba needs longer to recognise a named tuple than to run them.


class Archive:
    """Up to `capacity` points, among which exact nearest neighbours are found in logarithmic time."""

    def __init__(self, capacity: int, dimensions: int) -> None:
        self._index = new_index(capacity, dimensions)
        self._room = capacity
        _clear_index(*self._index)

    def nearest(self, points: Floats, k: int) -> Floats:
        """Each point's distances to its `k` nearest in the archive and the other `points`: (k, points)."""
        nearest = np.full((k, points.shape[1]), np.inf)
        _find_all(points, nearest, *self._index)
        return nearest

    def add(self, points: Floats, chosen: Sequence[bool]) -> None:
        """Add each of `points` that is `chosen`."""
        self._room -= sum(chosen)
        if self._room < 0:
            raise OverflowError("the archive is full")
        _insert_all(points, np.array(chosen), np.empty((1, points.shape[1])), *self._index)


class SpacedPoints:
    """Up to `capacity` points, of which no two are within `threshold` of each other."""

    def __init__(self, capacity: int, dimensions: int, threshold: float) -> None:
        self._set = new_spaced_set(capacity, dimensions, threshold)
        self._size = 0
        _clear_spaced(*self._set)

    def admit(self, points: Floats, offered: np.ndarray) -> np.ndarray:
        """Add, in order, each `offered` point that keeps its distance. Return the numbers of those added."""
        if self._size + len(offered) >= len(self._set.points):
            raise OverflowError("the set is full")
        added = np.empty(len(offered), np.int64)
        count = _admit_all(points, offered, self._size, added, *self._set)
        self._size += count
        return added[:count]


@kernel
def merge_nearest(nearest: Floats, points: Floats, others: Floats) -> None:
    """Let `others` count as neighbours too in `nearest`, the rising distances of `points`: (k, points)."""
    for point in range(points.shape[1]):
        for other in range(others.shape[1]):
            _merge(nearest, points, point, others, other)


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
def _find_all(points: Floats, nearest: Floats, *arrays: Any) -> None:
    for point in range(points.shape[1]):
        for other in range(points.shape[1]):
            if other != point:
                _merge(nearest, points, point, points, other)
        find_nearest(Index(*arrays), points, point, nearest)


@kernel
def _insert_all(points: Floats, chosen: np.ndarray, reach: Floats, *arrays: Any) -> None:
    for point in range(points.shape[1]):
        if chosen[point]:
            reach[0, point] = 0.0  # the query only has to find the point's leaf
            find_nearest(Index(*arrays), points, point, reach)
            insert(Index(*arrays), points, point)


@kernel
def _admit_all(points: Floats, offered: np.ndarray, size: int, added: np.ndarray, *fields: Any) -> int:
    count = 0
    for point in range(points.shape[1]):
        if offered[point] and admit(SpacedSet(*fields), size + count, points, point):
            added[count] = point
            count += 1
    return count


@kernel
def _clear_index(*arrays: Any) -> None:
    clear_index(Index(*arrays))


@kernel
def _clear_spaced(*fields: Any) -> None:
    clear_spaced_set(SpacedSet(*fields))
