"""The five landscape features of a growing sample (Liefooghe and Malan 2023, Section 4.1).

The *sample* is the first population and every accepted child. `parameters.LANDSCAPE` lists the features.
Three of them need the sample in order of profit and of violation. Both orders are kept between checkpoints,
and only the new points are sorted and merged in.
"""

import math

import numpy as np

from knapscape.constraints.ea.arithmetic import choose
from knapscape.kernels.jit import helper

PROFIT, VIOLATION = 0, 1
DIGIT_BITS = 8


@helper
def _extend_order(
    sample: np.ndarray, axis: int, known: int, order: np.ndarray, scratch: np.ndarray, counts: np.ndarray
) -> None:
    """Make `order`, which sorts the first `known` points along `axis`, sort the whole sample."""
    fresh = len(sample) - known
    source, target = scratch[0], scratch[1]
    lowest = highest = sample[known, axis]
    for index in range(fresh):
        point = source[index] = np.uint32(known + index)
        lowest, highest = min(lowest, sample[point, axis]), max(highest, sample[point, axis])

    # A radix sort, because comparisons would be mispredicted half of the time.
    shift = 0
    while shift < 64 and (highest - lowest) >> shift:
        for digit in range(len(counts)):
            counts[digit] = 0
        for index in range(fresh):
            counts[(sample[source[index], axis] - lowest) >> shift & (2**DIGIT_BITS - 1)] += 1
        start = 0
        for digit in range(len(counts)):
            start, counts[digit] = start + counts[digit], start
        for index in range(fresh):
            digit = (sample[source[index], axis] - lowest) >> shift & (2**DIGIT_BITS - 1)
            target[counts[digit]] = source[index]
            counts[digit] += 1
        source, target = target, source
        shift += DIGIT_BITS

    while fresh:
        point = source[np.uint32(fresh - 1)]
        while known and sample[order[np.uint32(known - 1)], axis] > sample[point, axis]:
            order[np.uint32(known + fresh - 1)] = order[np.uint32(known - 1)]
            known -= 1
        order[np.uint32(known + fresh - 1)] = point
        fresh -= 1


@helper
def _rank_infeasible(sample: np.ndarray, axis: int, order: np.ndarray, ranks: np.ndarray) -> None:
    """For each point, the infeasible points below it less those above: twice its average rank, centred."""
    seen, below, previous = 0, 0, -1
    for index in range(len(order)):
        point = order[index]
        below = choose(sample[point, axis] == previous, below, seen)
        previous = sample[point, axis]
        seen += sample[point, VIOLATION] > 0
        ranks[point] = below
    seen, above, previous = 0, 0, -1
    for index in range(len(order)):
        point = order[np.uint32(len(order) - 1 - index)]
        above = choose(sample[point, axis] == previous, above, seen)
        previous = sample[point, axis]
        seen += sample[point, VIOLATION] > 0
        ranks[point] -= above


@helper
def _spearman(sample: np.ndarray, ranks: np.ndarray) -> float:
    product = profit_square = violation_square = 0.0
    for point in range(len(sample)):
        infeasible = sample[point, VIOLATION] > 0
        profit = float(np.int32(ranks[PROFIT, point]) * infeasible)
        violation = float(np.int32(ranks[VIOLATION, point]) * infeasible)
        product += profit * violation
        profit_square += profit * profit
        violation_square += violation * violation
    return min(max(product / math.sqrt(profit_square * violation_square), -1.0), 1.0) if product else 0.0


@helper
def _ideal_share(sample: np.ndarray, orders: np.ndarray, parts: int) -> float:
    """The share of points that are in the best of `parts` parts on both axes, ties included."""
    size = len(sample)
    profit = sample[orders[PROFIT, size - 1 - size // parts], PROFIT]
    violation = sample[orders[VIOLATION, size // parts], VIOLATION]
    ideal = 0
    for point in range(size):
        ideal += (sample[point, PROFIT] >= profit) & (sample[point, VIOLATION] <= violation)
    return ideal / size


@helper
def measure(
    sample: np.ndarray, known: int, work: np.ndarray, counts: np.ndarray, features: np.ndarray
) -> None:
    """Fill `features` float64[5] from `sample` int64[points, 2], which has grown from `known` points.

    `work` uint32[4, points or more] keeps the two orders between calls. `counts` is uint32[256].
    """
    orders, scratch = work[:2], work[2:]
    for axis in range(2):
        _extend_order(sample, axis, known, orders[axis], scratch, counts)
    feasible, crossings = np.int64(sample[0, VIOLATION] == 0), 0
    for point in range(len(sample) - 1):
        feasible += sample[point + 1, VIOLATION] == 0
        crossings += (sample[point + 1, VIOLATION] == 0) != (sample[point, VIOLATION] == 0)
    _rank_infeasible(sample, PROFIT, orders[PROFIT, : len(sample)], scratch[PROFIT])
    _rank_infeasible(sample, VIOLATION, orders[VIOLATION, feasible : len(sample)], scratch[VIOLATION])
    features[0] = feasible / len(sample)
    features[1] = crossings / (len(sample) - 1)
    features[2] = _spearman(sample, scratch)
    features[3] = _ideal_share(sample, orders, 2)
    features[4] = _ideal_share(sample, orders, 5)
