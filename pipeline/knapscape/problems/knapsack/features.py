"""The features of knapsacks. The glossary in settings.py says what each means."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import allocating_kernel, helper, kernel
from knapscape.problems.knapsack.heuristics import MAP, MIW, MPW, sizes_of, sort_items
from knapscape.problems.knapsack.settings import ORDER_FEATURES, SHAPE_FEATURES, STANDARD_FEATURES


def features_of(
    profits: Integers,
    weights: Integers,
    offsets: Integers,
    capacities: Integers,
    names: Sequence[str] = STANDARD_FEATURES,
) -> Floats:
    """Shape (instances, names), for one constraint. Instance i has items offsets[i]:offsets[i + 1]."""
    arrays = [np.require(array, np.int64, ["C", "W"]) for array in (profits, weights, offsets, capacities)]
    columns: dict[str, Floats] = {}
    for group, fill in (
        (STANDARD_FEATURES, fill_features),
        (SHAPE_FEATURES, fill_shape_features),
        (ORDER_FEATURES, fill_order_features),
    ):
        if set(names) & set(group):
            values = np.empty((len(capacities), len(group)))
            fill(*arrays, values)
            columns.update(zip(group, values.T, strict=True))
    return np.column_stack([columns[name] for name in names])


def constraint_features(profits: Integers, weights: Integers, capacity: Any) -> list[float]:
    """The `CONSTRAINT_FEATURES` of an instance with any number of constraints."""
    weights, capacities = np.atleast_2d(weights), np.atleast_1d(capacity)
    totals, sizes = weights.sum(axis=1), sizes_of(weights, capacities)
    tightness = np.where(capacities >= totals, 1, capacities / np.maximum(totals, 1))
    pearson = np.corrcoef(profits, sizes)[0, 1] if np.ptp(profits) and np.ptp(sizes) else 0
    return [len(profits), len(capacities), tightness.mean(), tightness.min(), pearson, (weights > 0).mean()]


@kernel
def fill_features(
    profits: Integers, weights: Integers, offsets: Integers, capacities: Integers, result: Floats
) -> None:
    """Write each instance's `STANDARD_FEATURES` to its row of `result`."""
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


@kernel
def fill_shape_features(
    profits: Integers, weights: Integers, offsets: Integers, capacities: Integers, result: Floats
) -> None:
    """Write each instance's `SHAPE_FEATURES` to its row of `result`."""
    for instance in range(len(capacities)):
        first, end = offsets[instance], offsets[instance + 1]
        total_profit = total_weight = 0
        for item in range(first, end):
            total_profit, total_weight = total_profit + profits[item], total_weight + weights[item]
        items = end - first
        mean_profit, mean_weight = total_profit / items, total_weight / items
        profit_squares = weight_squares = products = 0.0
        for item in range(first, end):
            profit, weight = profits[item] - mean_profit, weights[item] - mean_weight
            profit_squares, weight_squares = (
                profit_squares + profit * profit,
                weight_squares + weight * weight,
            )
            products += profit * weight
        row = result[instance]
        row[0] = correlation(products, profit_squares, weight_squares)
        row[1] = _efficiency_spread(profits[first:end], weights[first:end])
        row[2], row[3] = mean_profit, mean_weight
        row[4] = math.sqrt(profit_squares / items) / mean_profit if total_profit else 0.0
        row[5] = math.sqrt(weight_squares / items) / mean_weight
        row[6] = capacities[instance] / total_weight


@helper
def correlation(covariance: float, first_variance: float, second_variance: float) -> float:
    """Pearson's correlation, or 0 if a variance is 0. The three arguments may share any positive factor."""
    product = first_variance * second_variance
    return min(max(covariance / math.sqrt(product), -1.0), 1.0) if product > 0 else 0.0


@helper
def _efficiency_spread(profits: Integers, weights: Integers) -> float:
    """The standard deviation of ln(profit / weight), over the items that have a profit. Welford's method."""
    count, mean, squares = 0, 0.0, 0.0
    for item in range(len(profits)):
        if profits[item]:
            value, count = math.log(profits[item] / weights[item]), count + 1
            offset = value - mean
            mean += offset / count
            squares += offset * (value - mean)
    return math.sqrt(squares / max(count, 1))


@allocating_kernel
def fill_order_features(
    profits: Integers, weights: Integers, offsets: Integers, capacities: Integers, result: Floats
) -> None:
    """Write each instance's `ORDER_FEATURES` to its row of `result`."""
    for instance in range(len(capacities)):
        items = slice(offsets[instance], offsets[instance + 1])
        own_profits, own_weights = profits[items], weights[items]
        orders = np.empty((2, len(own_profits)), np.int64)
        result[instance, 0] = _dominance(own_profits, own_weights, orders)

        # The break item is the first, by falling efficiency, that does not fit.
        sort_items(MPW, own_profits, own_weights, orders)
        room, packed, place, bound = capacities[instance], 0, len(own_profits), 0.0
        for at, item in enumerate(orders[0]):
            if own_weights[item] <= room:
                room, packed = room - own_weights[item], packed + own_profits[item]
            elif at < place:
                place, bound = at, packed + room / own_weights[item] * own_profits[item]
        result[instance, 1] = max(1 - packed / bound, 0.0) if bound else 0.0
        result[instance, 2] = place / len(own_profits)


@allocating_kernel
def _dominance(profits: Integers, weights: Integers, orders: Integers) -> float:
    """The share of pairs in which one item is better in profit or weight, and worse in neither.

    Going through the items by rising weight, a Fenwick tree counts the lighter ones of less profit.
    """
    count = len(profits)
    sort_items(MAP, profits, weights, orders)
    ranks, rank = np.empty(count, np.int64), 0  # from 1 for the least profit, and equal for equal ones
    for at in range(count - 1, -1, -1):
        rank += at == count - 1 or profits[orders[0, at]] != profits[orders[0, at + 1]]
        ranks[orders[0, at]] = rank

    sort_items(MIW, profits, weights, orders)
    tree, copies, undominated, start = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64), 0, 0
    for at in range(count):
        rank = ranks[orders[0, at]]
        undominated, copies[rank] = undominated + copies[rank], copies[rank] + 1
        node = rank - 1
        while node:
            undominated, node = undominated + tree[node], node & (node - 1)
        if at == count - 1 or weights[orders[0, at + 1]] != weights[orders[0, at]]:
            for item in orders[0, start : at + 1]:  # those of this weight now count as lighter
                node, copies[ranks[item]] = ranks[item], 0
                while node <= count:
                    tree[node], node = tree[node] + 1, node + (node & -node)
            start = at + 1
    return 1 - undominated / (count * (count - 1) // 2) if count > 1 else 0.0
