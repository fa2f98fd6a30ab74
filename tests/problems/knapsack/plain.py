"""The knapsack domain in plain Python, to check the kernels against."""

import math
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


def structure(profits, weights, capacity):
    items, pairs = len(profits), list(zip(profits, weights, strict=True))
    varies = len(set(profits)) > 1 and len(set(weights)) > 1
    dominated = sum(
        one != other and one[0] >= other[0] and one[1] <= other[1] for one in pairs for other in pairs
    )
    room, bound, place = capacity, 0, 0
    for profit, weight in sorted(pairs, key=lambda pair: -Fraction(*pair)):
        bound += profit * min(1, Fraction(room, weight))
        if weight > room:
            break
        room, place = room - weight, place + 1
    return [
        statistics.correlation(profits, weights) if varies else 0,
        statistics.pstdev(math.log(profit / weight) for profit, weight in pairs),
        *map(statistics.fmean, (profits, weights)),
        *(statistics.pstdev(side) / statistics.fmean(side) for side in (profits, weights)),
        capacity / sum(weights),
        dominated / max(math.comb(items, 2), 1),
        float(1 - heuristic_profit("MPW", profits, weights, capacity) / bound),
        place / items,
    ]
