"""The standard features of an instance: the eight of Marrero et al. (2024)."""

import math

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Integers
from knapscape.kernels.jit import kernel
from knapscape.problems.knapsack.settings import STANDARD_FEATURES


def features_of(
    profits: Integers, weights: Integers, offsets: Integers, capacities: Integers
) -> NDArray[np.float64]:
    """The `STANDARD_FEATURES`, shape (instances, 8). Instance i has items offsets[i]:offsets[i + 1]."""
    arrays = [np.require(array, np.int64, ["C", "W"]) for array in (profits, weights, offsets, capacities)]
    result = np.empty((len(capacities), len(STANDARD_FEATURES)))
    fill_features(*arrays, result)
    return result


@kernel
def fill_features(
    profits: Integers, weights: Integers, offsets: Integers, capacities: Integers, result: NDArray[np.float64]
) -> None:
    """The kernel of `features_of`."""
    for instance in range(len(capacities)):
        first, end = offsets[instance], offsets[instance + 1]
        values = 2 * (end - first)
        max_profit = min_profit = profits[first]
        max_weight = min_weight = weights[first]
        total = efficiency = squares = 0.0
        for item in range(first, end):
            max_profit, min_profit = max(max_profit, profits[item]), min(min_profit, profits[item])
            max_weight, min_weight = max(max_weight, weights[item]), min(min_weight, weights[item])
            total += profits[item] + weights[item]
            efficiency += profits[item] / weights[item]
        mean = total / values
        for item in range(first, end):
            squares += (profits[item] - mean) ** 2 + (weights[item] - mean) ** 2
        row = result[instance]
        row[0] = capacities[instance]
        row[1], row[2], row[3], row[4] = max_profit, max_weight, min_profit, min_weight
        # This is half the mean of profit / weight, which is the scale of the paper's Table 1 and its data.
        row[5], row[6], row[7] = efficiency / values, mean, math.sqrt(squares / values)
