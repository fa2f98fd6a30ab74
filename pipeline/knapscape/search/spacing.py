"""A set that admits a point only if no member is within a threshold of it. It keeps a search's wins apart.

Members are hashed by their cell on a grid over the first two axes. Cells are much wider than the threshold,
so most tests look into one cell, and find it empty.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Floats
from knapscape.kernels.jit import helper

_CELL_WIDTH = 16  # in thresholds
_MAX_CELL = 2.0**62


class SpacedSet(NamedTuple):
    """Members are numbered from 1, so that 0 can end a chain."""

    points: Floats
    heads: NDArray[np.int32]
    """The latest member of each bucket."""
    links: NDArray[np.int32]
    """The member before each one in its bucket."""
    threshold: float
    cells_per_unit: float


def new_spaced_set(capacity: int, dimensions: int, threshold: float) -> SpacedSet:
    """An empty set with room for `capacity` points."""
    return SpacedSet(
        np.empty((capacity + 1, dimensions)),
        heads=np.zeros(1 << capacity.bit_length(), np.int32),
        links=np.empty(capacity + 1, np.int32),
        threshold=float(threshold),
        cells_per_unit=1 / (_CELL_WIDTH * max(threshold, 1e-9)),
    )


@helper
def clear_spaced_set(spaced: SpacedSet) -> None:
    """Forget all members."""
    for bucket in range(len(spaced.heads)):
        spaced.heads[bucket] = 0


@helper
def admit(spaced: SpacedSet, size: int, points: Floats, column: int) -> bool:
    """Add points[:, column] to the `size` members unless one is within the threshold. Say if it was added."""
    x, y = points[0, column], points[min(1, len(points) - 1), column]
    reach = 1.001 * spaced.threshold  # the margin absorbs rounding
    for cell_x in range(_cell(spaced, x - reach), _cell(spaced, x + reach) + 1):
        for cell_y in range(_cell(spaced, y - reach), _cell(spaced, y + reach) + 1):
            member = spaced.heads[_bucket(spaced, cell_x, cell_y)]
            while member:
                distance = 0.0
                for axis in range(len(points)):
                    offset = spaced.points[member, axis] - points[axis, column]
                    distance += offset * offset
                if distance <= spaced.threshold * spaced.threshold:
                    return False
                member = spaced.links[member]
    bucket = _bucket(spaced, _cell(spaced, x), _cell(spaced, y))
    spaced.links[size + 1], spaced.heads[bucket] = spaced.heads[bucket], size + 1
    for axis in range(len(points)):
        spaced.points[size + 1, axis] = points[axis, column]
    return True


@helper
def _cell(spaced: SpacedSet, coordinate: float) -> int:
    # Half a cell's shift keeps whole numbers, which raw features are, off the cells' edges.
    return math.floor(min(max(coordinate * spaced.cells_per_unit + 0.5, -_MAX_CELL), _MAX_CELL))


@helper
def _bucket(spaced: SpacedSet, cell_x: int, cell_y: int) -> int:
    return ((cell_x * 0x2545F4914F6CDD1D + cell_y * 0x5851F42D4C957F2D) >> 32) & (len(spaced.heads) - 1)
