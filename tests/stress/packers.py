"""Quick packing solvers whose weak spots are known."""

import numba
import numpy as np


def weibull(count, items=300, seed=0):
    sizes = np.rint(45 * np.random.default_rng(seed).weibull(3, (count, items))).clip(1, 100).astype(int)
    return [{"sizes": own, "capacity": 100} for own in sizes]


@numba.njit
def fit(sizes, capacity, gap, noise):
    """Best fit, but it leaves no gap from 2 to `gap`. With `noise`, it takes any bin now and then."""
    bins, room, opened = np.empty(len(sizes), np.int64), np.full(len(sizes), capacity), 0
    for item, size in enumerate(sizes):
        chosen = opened
        for other in range(opened):
            left = room[other] - size
            is_allowed = 0 <= left <= 1 or left > gap
            if is_allowed and (room[other] < room[chosen] or np.random.random() < noise):
                chosen = other
        bins[item], room[chosen], opened = chosen, room[chosen] - size, max(opened, chosen + 1)
    return bins


def best_fit(sizes, capacity):
    return fit(sizes, capacity, 1, 0.0)


def waits(sizes, capacity):
    return fit(sizes, capacity, 15, 0.0)


def wasting(when):
    """Best fit. But `when(sizes, capacity)` holds, each item gets its own bin."""
    return lambda sizes, capacity: (
        np.arange(len(sizes)) if when(sizes, capacity) else best_fit(sizes, capacity)
    )


fit(np.array([1]), 1, 1, 0.0)  # compiled before any guard forks
