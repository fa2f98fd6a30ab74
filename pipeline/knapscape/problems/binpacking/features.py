"""Features, for sixteen instances at a time. Sizes count as shares of the capacity."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Floats
from knapscape.kernels.jit import helper, kernel
from knapscape.kernels.vectors import (
    Vector,
    aligned_empty,
    bits_of,
    convert,
    filled,
    lane,
    load,
    where,
)
from knapscape.problems.binpacking.settings import FEATURES, Settings
from knapscape.solvers.solver import Arguments

LANES = 16
Lanes = NDArray[np.int32]
"""Shape (items or bins, `LANES`): an instance in each column, so one vector operation serves them all."""


def features_of(instances: Sequence[Arguments], names: Sequence[str]) -> Floats:
    """Shape (instances, names), for instances of any sizes."""
    values = np.empty((len(instances), len(FEATURES), 1))
    for (sizes, capacity), row in zip(instances, values, strict=True):
        lanes = aligned_empty((len(sizes), LANES), np.int32)
        lanes[:] = sizes[:, None]
        write_features(lanes, capacity, row, 0, 1)
    return values[:, [FEATURES.index(name) for name in names], 0]


def feature_ranges(settings: Settings) -> dict[str, Sequence[float]]:
    """All the values that each feature can take."""
    low, high = settings.min_size / settings.capacity, settings.max_size / settings.capacity
    return (
        dict.fromkeys(FEATURES, (0.0, 1.0))
        | dict.fromkeys(("mean", "median", "max", "min"), (low, high))
        | dict.fromkeys(("trend", "autocorrelation"), (-1.0, 1.0))
        | {"std": (0.0, (high - low) / 2)}
    )


@kernel
def write_features(sizes: Lanes, capacity: int, values: Floats, first: int, count: int) -> None:
    """Write the `FEATURES` of the first `count` lanes to the columns of `values` from `first` on."""
    items, before = len(sizes), load(sizes, (0, 0), LANES)
    least = most = before
    total = squares = by_place = products = pair_loads = filled(0.0, LANES)
    huge = over_third = over_quarter = over_tenth = descents = fitting = filled(np.int32(0), LANES)
    for item in range(items):
        size = load(sizes, (item, 0), LANES)
        least, most, total = min(least, size), max(most, size), total + convert(size, np.float64)
        huge, over_third = _count(huge, size * 2 > capacity), _count(over_third, size * 3 > capacity)
        over_quarter = _count(over_quarter, size * 4 > capacity)
        over_tenth = _count(over_tenth, size * 10 > capacity)
        if item:
            fits = before + size <= capacity
            descents, fitting = _count(descents, size < before), _count(fitting, fits)
            pair_loads = pair_loads + convert(where(fits, before + size, 0), np.float64)
        before = size
    mean, earlier = total / items, filled(0.0, LANES)
    for item in range(items):
        offset = convert(load(sizes, (item, 0), LANES), np.float64) - mean
        squares, products = squares + offset * offset, products + offset * earlier
        by_place, earlier = by_place + offset * (item - (items - 1) / 2), offset
    middle = _ranked(sizes, (items - 1) // 2, least, most) + _ranked(sizes, items // 2, least, most)

    pairs, places = max(items - 1, 1), items * (items * items - 1) / 12
    for at in range(count):
        spread, fit = lane(squares, at), lane(fitting, at)
        features = (
            lane(mean, at) / capacity,
            math.sqrt(spread / items) / capacity,
            lane(middle, at) / 2 / capacity,
            lane(most, at) / capacity,
            lane(least, at) / capacity,
            lane(huge, at) / items,
            lane(over_third - huge, at) / items,
            lane(over_quarter - over_third, at) / items,
            (items - lane(over_quarter, at)) / items,
            (items - lane(over_tenth, at)) / items,
            lane(by_place, at) / math.sqrt(spread * places) if spread else 0.0,  # trend
            lane(products, at) / spread if spread else 0.0,  # autocorrelation
            lane(descents, at) / pairs,
            fit / pairs,
            lane(pair_loads, at) / fit / capacity if fit else 0.0,
        )
        for row, value in enumerate(features):
            values[row, first + at] = value


@helper
def _count(counts: Vector, holds: Vector) -> Vector:
    return where(holds, counts + 1, counts)


@helper
def _ranked(sizes: Lanes, rank: int, low: Vector, high: Vector) -> Vector:
    """Each lane's size that has `rank` others before it when sorted, by halving the range `low` to `high`."""
    while bits_of(low < high):
        middle, within = (
            low + convert(convert(high - low, np.float32) * 0.5, np.int32),
            filled(np.int32(0), LANES),
        )
        for item in range(len(sizes)):
            within = _count(within, load(sizes, (item, 0), LANES) <= middle)
        low, high = where(within > rank, low, middle + 1), where(within > rank, middle, high)
    return low
