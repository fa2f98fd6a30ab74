"""Online packing rules in numba, so that a benchmark can afford millions of calls."""

import numba
import numpy as np


def weibull(count: int, items: int, rng: np.random.Generator) -> list[dict]:
    """Sizes of 45 × Weibull(3), rounded into 1 to 100, for bins of 100."""
    sizes = np.rint(45 * rng.weibull(3, (count, items))).clip(1, 100).astype(int)
    return [{"sizes": own, "capacity": 100} for own in sizes]


@numba.njit(cache=True)
def pack(
    sizes: np.ndarray, capacity: int, tight: float, gap: float, loosest: bool, patience: float, relative: bool
) -> np.ndarray:
    """Take a bin that is left with `tight` or less, else one with more than `gap`, else a new one.

    Of the second kind it takes the tightest, or the `loosest`. While over `patience` × √items of those are
    open, any bin goes before a new one. If `relative`, `tight` and `gap` are shares of the mean size so far.
    """
    bins, room, labels = np.empty(len(sizes), np.int64), np.empty(len(sizes), np.int64), np.arange(len(sizes))
    count = opened = total = 0
    for item, size in enumerate(sizes):
        total += size
        unit = total / (item + 1) if relative else 1.0
        best = roomy = -1
        waiting = 0
        for place in range(count):
            left = room[place] - size
            waiting += room[place] > gap * unit
            if left >= 0 and (best < 0 or room[place] < room[best]):
                best = place
            if left > gap * unit and (
                roomy < 0 or (room[place] > room[roomy] if loosest else room[place] < room[roomy])
            ):
                roomy = place
        chosen = roomy
        is_tight = best >= 0 and room[best] - size <= tight * unit
        if is_tight or (roomy < 0 and waiting > patience * np.sqrt(item + 1)):
            chosen = best
        if chosen < 0:
            chosen, room[count], labels[count], count, opened = count, capacity, opened, count + 1, opened + 1
        bins[item], room[chosen] = labels[chosen], room[chosen] - size
        if not room[chosen]:
            count -= 1
            room[chosen], labels[chosen] = room[count], labels[count]
    return bins


def best_fit(sizes: np.ndarray, capacity: int) -> np.ndarray:
    return pack(sizes, capacity, np.inf, 0.0, False, np.inf, False)


def waiting(sizes: np.ndarray, capacity: int) -> np.ndarray:
    """It waits for exact fits, as rules do that were tuned on `weibull`."""
    return pack(sizes, capacity, 1.0, 21.0, True, np.inf, False)


def best_fit_rule(item: int, bins: np.ndarray) -> np.ndarray:
    return item - bins


def jittery(sizes: np.ndarray, capacity: int, seed: int, own: int) -> np.ndarray:
    """`waiting`, with thresholds of its own on each call."""
    tight, gap = np.random.default_rng([seed, own]).uniform([0, 10], [4, 30])
    return pack(sizes, capacity, tight, gap, True, np.inf, False)


def behind(solver, instances: list[dict]) -> float:
    """The share by which `solver` uses more bins than best fit, in all."""
    own, rival = (sum(solve(**each).max() + 1 for each in instances) for solve in (solver, best_fit))
    return float(own / rival - 1)
