"""Knapsack solvers for `worst`: heuristics, exact ones with a bug each, and a branch and bound."""

import numpy as np


def greedy_or_single(profits, weights, capacity):
    """The better of packing by efficiency and the best single item. It gets at least half the optimum."""
    total, room = 0, capacity
    for item in np.argsort(-profits / weights, kind="stable"):
        if weights[item] <= room:
            total, room = total + profits[item], room - weights[item]
    return max(total, profits[weights <= capacity].max(initial=0))


def by_profit(profits, weights, capacity):
    """It packs the most profitable items first, and stops at one that does not fit."""
    order = np.argsort(-profits, kind="stable")
    return profits[order][weights[order].cumsum() <= capacity].sum()


def correct(profits, weights, capacity, kind=np.int64):
    best = np.zeros(capacity + 1, kind)
    for profit, weight in zip(profits.astype(kind), weights, strict=True):
        if weight <= capacity:
            best[weight:] = np.maximum(best[weight:], best[:-weight] + profit)
    return int(best[-1])


def tie(profits, weights, capacity):
    """It sorts the items through a dict, so of two that are equally efficient, one is lost."""
    kept = list({ratio: item for item, ratio in enumerate(profits / weights)}.values())
    return correct(profits[kept], weights[kept], capacity)


def exact_fit(profits, weights, capacity):
    """It misses solutions of three or more items that fill the knapsack exactly."""
    total = weights[:, None] + weights
    pairs = np.triu(profits[:, None] + profits, 1)[total == capacity]
    return max(correct(profits, weights, capacity - 1), *pairs, *profits[weights == capacity], 0)


def overflow(profits, weights, capacity):
    """Its sums have eleven bits."""
    return correct(profits, weights, capacity) % 2**11


def repeated_weight(profits, weights, capacity):
    """It keeps one item of each weight above 100."""
    kept = list({weight if weight > 100 else -item: item for item, weight in enumerate(weights)}.values())
    return correct(profits[kept], weights[kept], capacity)


def never_fits(profits, weights, capacity):
    """It stops at the first item that is heavier than the capacity."""
    end = np.argmax(np.append(weights, capacity + 1) > capacity)
    return correct(profits[:end], weights[:end], capacity)


BUGS = (tie, exact_fit, overflow, repeated_weight, never_fits)


def nodes(profits, weights, capacity, gives_profit=False):
    """The nodes of a depth-first branch and bound under Dantzig's bound."""
    order = np.argsort(-profits / weights, kind="mergesort")
    profits, weights = [int(profits[item]) for item in order], [int(weights[item]) for item in order]
    count, best, stack = 0, 0, [(0, 0, capacity)]
    while stack:
        first, profit, room = stack.pop()
        count, best, bound, left = count + 1, max(best, profit), profit, room
        for item in range(first, len(profits)):
            if weights[item] > left:
                bound += left * profits[item] // weights[item]
                break
            bound, left = bound + profits[item], left - weights[item]
        if bound > best:
            stack.append((first + 1, profit, room))
            if weights[first] <= room:
                stack.append((first + 1, profit + profits[first], room - weights[first]))
    return best if gives_profit else count


def branch_and_bound(profits, weights, capacity):
    """The profit that it finds."""
    return nodes(profits, weights, capacity, True)
