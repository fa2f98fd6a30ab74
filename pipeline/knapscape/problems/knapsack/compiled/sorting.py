"""`Domain.evaluate` for any size and values, by the same kernels that measure the instances of files."""

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import allocating_kernel, helper
from knapscape.problems.compiled.domain import Genomes
from knapscape.problems.knapsack.compiled.genome import FEATURE_ROWS, ITEMS, ROWS, unpack
from knapscape.problems.knapsack.features import fill_features, fill_order_features, fill_shape_features
from knapscape.problems.knapsack.heuristics import fill_heuristic_profits
from knapscape.problems.knapsack.settings import HEURISTICS, ORDER_FEATURES, SHAPE_FEATURES, STANDARD_FEATURES

_STANDARD, _SHAPE, _ORDER = len(STANDARD_FEATURES), len(SHAPE_FEATURES), len(ORDER_FEATURES)
_HEURISTICS = len(HEURISTICS)


@allocating_kernel
def evaluate_any(genomes: Genomes, settings: Integers, workspace: NDArray[np.int32], values: Floats) -> None:
    """All but the `ORDER_FEATURES`, which take long to compile and are seldom wanted."""
    instances, count = _instances(genomes, settings), len(genomes)
    standard, shape = np.empty((count, _STANDARD)), np.empty((count, _SHAPE))
    fill_features(*instances, standard)
    _copy_across(standard, values, 0)
    if settings[FEATURE_ROWS] > _STANDARD:
        fill_shape_features(*instances, shape)
        _copy_across(shape, values, _STANDARD)
    scores = np.empty((count, _HEURISTICS), np.int64)
    fill_heuristic_profits(*instances, np.arange(_HEURISTICS), scores)
    for heuristic in range(_HEURISTICS):
        if settings[ROWS + heuristic]:
            for row in range(count):
                values[settings[ROWS + heuristic], row] = scores[row, heuristic]


@allocating_kernel
def evaluate_all(genomes: Genomes, settings: Integers, workspace: NDArray[np.int32], values: Floats) -> None:
    """`evaluate_any`, and the `ORDER_FEATURES` too."""
    evaluate_any(genomes, settings, workspace, values)
    order = np.empty((len(genomes), _ORDER))
    fill_order_features(*_instances(genomes, settings), order)
    _copy_across(order, values, _STANDARD + _SHAPE)


@allocating_kernel
def _instances(genomes: Genomes, settings: Integers) -> tuple[Integers, Integers, Integers, Integers]:
    """All profits end to end, all weights, the offset of each instance in them, and the capacities."""
    count, items = len(genomes), settings[ITEMS]
    profits, weights = np.empty((count, items), np.int64), np.empty((count, items), np.int64)
    offsets, capacities = np.empty(count + 1, np.int64), np.empty(count, np.int64)
    unpack(genomes, settings, profits, weights, capacities)
    for row in range(count + 1):
        offsets[row] = row * items
    return profits.reshape(-1), weights.reshape(-1), offsets, capacities


@helper
def _copy_across(features: Floats, values: Floats, first_row: int) -> None:
    for instance in range(len(features)):
        for feature in range(features.shape[1]):
            values[first_row + feature, instance] = features[instance, feature]
