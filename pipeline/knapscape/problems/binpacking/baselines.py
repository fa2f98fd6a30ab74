"""Two online rules from theory. Unlike the fit rules, they may pass over a bin with room."""

import numpy as np

from knapscape.arrays import Integers
from knapscape.kernels.jit import allocating_kernel

HARMONIC_CLASSES = 12


@allocating_kernel
def sum_of_squares(sizes: Integers, capacity: int) -> Integers:
    """Each item's bin under Sum of Squares (Csirik et al. 2006).

    N(h) counts the bins that are filled to h, for 0 < h < capacity. An item goes where the sum of N(h)² ends
    up least, and on a tie to the fullest such bin.
    """
    bins, below = np.empty(len(sizes), np.int64), np.empty(len(sizes), np.int64)
    # The bins of one level form a stack, from `top` down through `below`. `levels` lists those in use.
    counts, top = np.zeros(capacity + 1, np.int32), np.empty(capacity + 1, np.int32)
    levels, used, opened = np.empty(len(sizes), np.int64), 0, 0
    for item, size in enumerate(sizes):
        best, place, least = 0, -1, 2 * counts[size] + 1 if size < capacity else 0
        for other in range(used):
            level = levels[other]
            if level + size <= capacity:
                change = 1 - 2 * counts[level] + (2 * counts[level + size] + 1) * (level + size < capacity)
                if change < least or (change == least and level > best):
                    best, place, least = level, other, change
        if best:
            chosen = top[best]
            top[best], counts[best] = below[chosen], counts[best] - 1
            if not counts[best]:
                levels[place], used = levels[used - 1], used - 1
        else:
            chosen, opened = opened, opened + 1
        bins[item], level = chosen, best + size
        if level < capacity:
            if not counts[level]:
                levels[used], used = level, used + 1
            below[chosen], top[level], counts[level] = top[level], chosen, counts[level] + 1
    return bins


@allocating_kernel
def harmonic(sizes: Integers, capacity: int) -> Integers:
    """Each item's bin under Harmonic (Lee and Lee 1985).

    Items of which k fit in a bin, and no more, form class k. The last class has all the smaller ones too.
    Each class is packed by next fit, in bins of its own.
    """
    bins, opened = np.empty(len(sizes), np.int64), 0
    current, room = np.zeros(HARMONIC_CLASSES + 1, np.int64), np.zeros(HARMONIC_CLASSES + 1, np.int64)
    for item, size in enumerate(sizes):
        kind = min(capacity // size, HARMONIC_CLASSES)
        if room[kind] < size:
            current[kind], room[kind], opened = opened, capacity, opened + 1
        bins[item], room[kind] = current[kind], room[kind] - size
    return bins
