"""The matrix of distances on which all kernels of the TSP work, and the search for a row's least entry."""

import math

import numpy as np
from numpy.typing import NDArray

from pipeline.kernels.jit import helper, kernel
from pipeline.kernels.vectors import filled, lane_numbers, least, load

Row = NDArray[np.int32]
Workspace = NDArray[np.int32]
"""A row of distances for each city, and then `SPARE_ROWS`. Rows are padded to whole vectors with `FAR`."""

LANES, SPARE_ROWS = 16, 4
FAR = 2**30 - 1
"""Further than any city. All its bits are set, so `distance | FAR` is `FAR`, and that strikes a city out."""
_PLACE_BITS = 13  # enough for MAX_CITIES
_SHORT = 2 ** (31 - _PLACE_BITS) - 1


def workspace_shape(cities: int) -> tuple[int, int]:
    """A row has room for a tour that ends at its start."""
    return cities + SPARE_ROWS, (cities // LANES + 1) * LANES


def workspace_of(x: np.ndarray, y: np.ndarray) -> Workspace:
    """A new workspace that holds the distances of these cities."""
    workspace = np.zeros(workspace_shape(len(x)), np.int32)
    write_distances(x.astype(float), y.astype(float), workspace)
    return workspace


def distances_of(x: np.ndarray, y: np.ndarray) -> NDArray[np.int64]:
    """Shape (cities, cities)."""
    return workspace_of(x, y)[: len(x), : len(x)].astype(np.int64)


@kernel
def write_distances(x: np.ndarray, y: np.ndarray, workspace: Workspace) -> None:
    """Each is rounded to the nearest whole number, as TSPLIB's EUC_2D does."""
    for city in range(len(x)):
        row, own_x, own_y = workspace[city], float(x[city]), float(y[city])
        for other in range(len(x)):
            across, up = x[other] - own_x, y[other] - own_y
            row[other] = np.int32(math.sqrt(across * across + up * up) + 0.5)
        for other in range(len(x), len(row)):
            row[other] = FAR


@helper
def nearest(row: Row, struck: Row) -> tuple[int, int]:
    """The first place of the least of `row`, and that value. Places where `struck` is `FAR` are left out."""
    # A short distance and its place fit in one number, so one pass finds both.
    lowest, places = filled(np.int32(2**31 - 1), LANES), lane_numbers(np.int32, LANES)
    for start in range(0, len(row), LANES):
        distances = min(load(row, (start,), LANES) | load(struck, (start,), LANES), _SHORT)
        lowest, places = min(lowest, distances << _PLACE_BITS | places), places + LANES
    key = least(lowest)
    if key >> _PLACE_BITS < _SHORT:
        return key & (1 << _PLACE_BITS) - 1, key >> _PLACE_BITS
    best = 0
    for place in range(len(row)):
        best = place if row[place] | struck[place] < row[best] | struck[best] else best
    return best, row[best] | struck[best]


@helper
def set_row(row: Row, cities: int, value: int) -> None:
    """`value` for each city, and `FAR` in the padding."""
    for place in range(len(row)):
        row[place] = value if place < cities else FAR
