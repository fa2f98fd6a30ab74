"""A user's knapsack solvers, and a feature."""

import time

import numba
import numpy as np
from packing import pack

_pack = numba.njit(pack)


def backward(profits, weights, capacity):
    return pack(profits, weights, capacity, range(len(profits) - 1, -1, -1))


def fractional(profits, weights, capacity):
    """A score that is no whole number, and is below one that a packing reaches."""
    return 0.985 * pack(profits, weights, capacity, np.argsort(-profits, kind="stable"))


def nearly_richest(profits, weights, capacity):
    return int(fractional(profits, weights, capacity))


def lightest_first(profits, weights, capacity):
    """It returns its solution."""
    order = np.argsort(weights, kind="stable")
    packed = np.zeros(len(weights), bool)
    packed[order] = weights[order].cumsum() <= capacity
    return packed


def shuffled(profits, weights, capacity, seed):
    return pack(profits, weights, capacity, np.random.default_rng(seed).permutation(len(profits)))


@numba.njit
def compiled(profits, weights, capacity):
    return _pack(profits, weights, capacity, np.arange(len(profits))[::-1])


def dawdling(profits, weights, capacity):
    time.sleep(0.003)
    return backward(profits, weights, capacity)


def boastful(profits, weights, capacity):
    """On some instances it claims the profit of all the items, which no packing reaches."""
    return profits.sum() if weights[0] % 3 == 0 else backward(profits, weights, capacity)


def fragile(profits, weights, capacity):
    """On some instances it raises, and on others it packs too much."""
    if weights[0] % 5 == 0:
        raise ValueError("a multiple of five")
    if weights[0] % 5 == 1:
        return np.ones(len(weights), bool)
    return backward(profits, weights, capacity)


def skipped_items(profits, weights, capacity):
    """A cost in place of a score."""
    return 1 + int((weights.cumsum() > capacity).sum())


def heavy_share(profits, weights, capacity):
    return np.mean(weights > weights.mean())
