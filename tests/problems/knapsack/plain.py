"""The knapsack domain in plain Python, to check the kernels against."""

import statistics
from fractions import Fraction


def heuristic_profit(name, profits, weights, capacity):
    keys = {
        "Def": lambda item: 0,
        "MaP": lambda item: -profits[item],
        "MiW": lambda item: weights[item],
        "MPW": lambda item: -Fraction(profits[item], weights[item]),
    }
    total = 0
    for item in sorted(range(len(profits)), key=keys[name]):  # stable: ties go to the lower index
        if weights[item] <= capacity:
            capacity -= weights[item]
            total += profits[item]
    return total


def features(profits, weights, capacity):
    values = profits + weights
    efficiency = sum(profit / weight for profit, weight in zip(profits, weights, strict=True)) / len(values)
    extremes = [max(profits), max(weights), min(profits), min(weights)]
    return [capacity, *extremes, efficiency, statistics.fmean(values), statistics.pstdev(values)]
