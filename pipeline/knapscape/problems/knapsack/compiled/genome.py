"""A knapsack instance as genes: N profits, N weights and, if the capacity evolves, its ratio."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Integers
from knapscape.kernels.jit import helper, kernel
from knapscape.problems.compiled.domain import Genomes
from knapscape.problems.knapsack.settings import HEURISTICS, RATIO_UNIT

# Places in the domain's settings. RATIO and FIXED are 0 unless they give the capacity, as are LEAST_RATIO and
# MOST_RATIO unless it evolves. FEATURE_ROWS says how many features to compute. From ROWS on come the
# heuristics' rows of the values, 0 for one that is absent, and from EXTREMES on the ranges of max_p,
# max_w, min_p and min_w.
ITEMS, MIN_VALUE, MAX_VALUE, RATIO, FIXED, LEAST_RATIO, MOST_RATIO, FEATURE_ROWS, ROWS = range(1, 10)
EXTREMES = ROWS + len(HEURISTICS)
SETTINGS = EXTREMES + 8


@helper
def capacity_of(genomes: Genomes, row: int, settings: Integers, total_weight: int) -> int:
    """The capacity of one genome."""
    if settings[FIXED]:
        return settings[FIXED]
    ratio: Any = settings[RATIO] if settings[RATIO] else np.int64(genomes[row, 2 * settings[ITEMS]])
    return max(1, ratio * total_weight // RATIO_UNIT)


@kernel
def unpack(
    genomes: Genomes, settings: Integers, profits: Integers, weights: Integers, capacities: Integers
) -> None:
    """Fill `profits` and `weights`, of shape (instances, items), and `capacities`."""
    items = settings[ITEMS]
    for row in range(len(genomes)):
        total_weight = 0
        for item in range(items):
            profits[row, item], weights[row, item] = genomes[row, item], genomes[row, items + item]
            total_weight += genomes[row, items + item]
        capacities[row] = capacity_of(genomes, row, settings, total_weight)


@kernel
def write_capacities(genomes: np.ndarray, settings: Integers, capacities: Integers) -> None:
    """That of each genome, which may be packed."""
    for row in range(len(genomes)):
        total_weight: Any = 0
        for weight in genomes[row][settings[ITEMS] : 2 * settings[ITEMS]]:
            total_weight += np.int64(weight)
        capacities[row] = capacity_of(genomes, row, settings, total_weight)


def items_of(genomes: Genomes, items: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The profits and the weights, each of shape (instances, items)."""
    return genomes[:, :items], genomes[:, items : 2 * items]
