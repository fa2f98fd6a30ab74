"""The map of `method=spread`: a grid for each pair of the descriptor's axes, with an instance in each cell.

Instances are numbered in the order of their evaluation. The grids need no given range: they span the points
seen. Each time the number of points has doubled, the grids are drawn anew if the points have outgrown them.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Floats
from knapscape.kernels.jit import helper, kernel, routine
from knapscape.kernels.rng import Random, Stream, random_below, random_unit

NEW = -1
"""In place of a parent: the child is a new random instance."""

_NEW_SHARE = 0.02
_TOURNAMENT = 10
_EVALUATIONS_A_CELL = 7  # which gives 10 × 10 grids for six features on the default budget
_LEAST_BINS, _MOST_BINS = 3, 100
_INSTANCES, _FILLED, _DRAWN_AT = range(3)
_LOW, _HIGH, _ORIGIN, _SCALE = range(4)


class Cells(NamedTuple):
    """The map as arrays, for kernels."""

    points: Floats
    """Shape (instances, dimensions)."""
    merits: Floats
    """Each instance's, as `solutions.merit` gives it."""
    children: NDArray[np.int32]
    """How often each instance has been a parent."""
    pairs: NDArray[np.int32]
    """The two axes of each grid."""
    holders: NDArray[np.int32]
    """Each cell's instance, called its *holder*, or -1."""
    visits: NDArray[np.int32]
    """How many instances have fallen into each cell."""
    filled: NDArray[np.int32]
    """The cells that have an instance."""
    counts: NDArray[np.int64]
    """Three counts: the instances, the filled cells, and the instances when the grids were last checked."""
    axes: Floats
    """Shape (4, dimensions): the least and greatest value seen, where the grids start, and bins per unit."""
    places: NDArray[np.int32]
    """Scratch space for one point's bin on each axis."""
    bins: int


def new_cells(capacity: int, dimensions: int) -> Cells:
    """Room for `capacity` instances, which `clear_cells` empties. A single axis is paired with itself."""
    pairs = np.array(list(itertools.combinations(range(dimensions), 2)) or [(0, 0)], np.int32)
    wanted = capacity / _EVALUATIONS_A_CELL / len(pairs)
    bins = min(max(round(math.sqrt(wanted) if dimensions > 1 else wanted), _LEAST_BINS), _MOST_BINS)
    return Cells(
        points=np.empty((capacity, dimensions)),
        merits=np.empty(capacity),
        children=np.empty(capacity, np.int32),
        pairs=pairs,
        holders=np.empty(len(pairs) * bins**2, np.int32),
        visits=np.empty(len(pairs) * bins**2, np.int32),
        filled=np.empty(len(pairs) * bins**2, np.int32),
        counts=np.empty(3, np.int64),
        axes=np.empty((4, dimensions)),
        places=np.empty(dimensions, np.int32),
        bins=bins,
    )


@helper
def clear_cells(cells: Cells) -> None:
    """Forget all instances."""
    cells.counts[_INSTANCES] = cells.counts[_FILLED] = cells.counts[_DRAWN_AT] = 0
    for axis in range(len(cells.places)):
        cells.axes[_LOW, axis], cells.axes[_HIGH, axis] = np.inf, -np.inf


@helper
def _choose_parent(cells: Cells, stream: Stream) -> int:
    """The best of the holders of a few random cells. Of equals, the one with the least wear.

    Half the time the cells come from one row or column of a grid. So near misses become parents too, in a
    range of a feature that has no win yet.
    """
    best, bins, line = _any_cell(cells, stream), cells.bins, random_below(stream, 4)
    step = 1 if line == 0 else bins
    first, (merit, wear) = best - best // step % bins * step, _standing(cells, best)
    for _ in range(_TOURNAMENT - 1):
        cell = np.uint32(first + step * random_below(stream, bins)) if line < 2 else _any_cell(cells, stream)
        cell = best if cells.holders[cell] < 0 else cell
        its_merit, its_wear = _standing(cells, cell)
        is_better = (its_merit > merit) | ((its_merit == merit) & (its_wear < wear))
        best, merit, wear = (cell, its_merit, its_wear) if is_better else (best, merit, wear)
    cells.children[cells.holders[best]] += 1
    return cells.holders[best]


@helper
def _standing(cells: Cells, cell: np.uint32) -> tuple[float, int]:
    """The holder's merit, and its *wear*, which grows with its children and with the visits to its cell."""
    holder = np.uint32(cells.holders[cell])
    return cells.merits[holder], (1 + cells.children[holder]) * cells.visits[cell]


@helper
def _any_cell(cells: Cells, stream: Stream) -> np.uint32:
    """A random one of the filled cells."""
    return np.uint32(cells.filled[np.uint32(random_below(stream, cells.counts[_FILLED]))])


@helper
def add_batch(cells: Cells, points: Floats, merits: Floats) -> None:
    """Add an instance for each of `merits`. `points` has the shape (dimensions, at least that many)."""
    first, end = cells.counts[_INSTANCES], cells.counts[_INSTANCES] + len(merits)
    for instance in range(first, end):
        cells.merits[instance], cells.children[instance] = merits[instance - first], 0
        for axis in range(len(points)):
            cells.points[instance, axis] = value = points[axis, instance - first]
            cells.axes[_LOW, axis] = min(cells.axes[_LOW, axis], value)
            cells.axes[_HIGH, axis] = max(cells.axes[_HIGH, axis], value)
    cells.counts[_INSTANCES] = end
    if end >= 2 * cells.counts[_DRAWN_AT]:
        cells.counts[_DRAWN_AT] = end
        if first == 0 or _has_spread(cells):
            _draw_grids(cells)
            first = 0
    for instance in range(first, end):
        _file(cells, instance)


@routine
def _has_spread(cells: Cells) -> bool:
    """Whether the points seen reach beyond the grids by more than half a cell."""
    for axis in range(len(cells.places)):
        extent, scale = cells.axes[_HIGH, axis] - cells.axes[_LOW, axis], cells.axes[_SCALE, axis]
        if extent * scale > cells.bins + 0.5 or (scale == 0 and extent > 0):
            return True
    return False


@routine
def _draw_grids(cells: Cells) -> None:
    for axis in range(len(cells.places)):
        extent = cells.axes[_HIGH, axis] - cells.axes[_LOW, axis]
        cells.axes[_ORIGIN, axis] = cells.axes[_LOW, axis]
        cells.axes[_SCALE, axis] = cells.bins / extent if extent > 1e-300 else 0.0
    for cell in range(len(cells.holders)):
        cells.holders[cell], cells.visits[cell] = -1, 0
    cells.counts[_FILLED] = 0


@helper
def _file(cells: Cells, instance: int) -> None:
    """Give the instance its cell in each grid, unless the holder is better. So the latest win stays."""
    bins, merit = cells.bins, cells.merits[instance]
    for axis in range(len(cells.places)):
        place = (cells.points[instance, axis] - cells.axes[_ORIGIN, axis]) * cells.axes[_SCALE, axis]
        cells.places[axis] = int(min(max(place, 0.0), bins - 1.0))
    for pair in range(len(cells.pairs)):
        across, up = (
            cells.places[np.uint32(cells.pairs[pair, 0])],
            cells.places[np.uint32(cells.pairs[pair, 1])],
        )
        cell = np.uint32((pair * bins + across) * bins + up)  # unsigned, which spares a test for negatives
        holder = cells.holders[cell]
        cells.visits[cell] += 1
        if holder < 0:
            cells.filled[cells.counts[_FILLED]], holder = cell, instance
            cells.counts[_FILLED] += 1
        cells.holders[cell] = holder + (instance - holder) * (merit >= cells.merits[np.uint32(holder)])


class Map:
    """`Cells` for a method in plain Python. Each call is one kernel over a whole batch."""

    def __init__(self, capacity: int, dimensions: int) -> None:
        self._cells = new_cells(capacity, dimensions)
        _clear(*self._cells)

    def add(self, points: Floats, merits: Floats) -> None:
        """Add the next instances, whose `points` have the shape (dimensions, instances)."""
        if self._cells.counts[_INSTANCES] + len(merits) > len(self._cells.merits):
            raise OverflowError("the map is full")
        _add(points, merits, *self._cells)

    def couples(self, count: int, random: Random) -> Sequence[Sequence[int]]:
        """For each of `count` children, the numbers of its parent and of a mate, or `NEW` for both."""
        couples = np.empty((count, 2), np.int64)
        random.lend(_choose, couples, tuple(self._cells))
        return couples.tolist()


@helper
def choose_couples(cells: Cells, couples: NDArray[np.int64], stream: Stream) -> None:
    """Fill `couples` as `Map.couples` does."""
    for child in range(len(couples)):
        if not cells.counts[_FILLED] or random_unit(stream) < _NEW_SHARE:
            couples[child, 0] = couples[child, 1] = NEW
        else:
            couples[child, 0] = _choose_parent(cells, stream)
            couples[child, 1] = cells.holders[_any_cell(cells, stream)]


@kernel
def _clear(*fields: Any) -> None:
    clear_cells(Cells(*fields))


@kernel
def _add(points: Floats, merits: Floats, *fields: Any) -> None:
    add_batch(Cells(*fields), points, merits)


@kernel
def _choose(couples: NDArray[np.int64], fields: Any, stream: Stream) -> None:
    choose_couples(Cells(*fields), couples, stream)
