"""Instances for `worst` with a packing planted in them, so that a good one is always known.

A planted packing is a `BestKnown` with a list of each item's bin, from 0 on, and a bound of 0 if it has none.
"""

import numpy as np
from numpy.random import Generator

from knapscape.arrays import Integers
from knapscape.problems.binpacking.optimum import branch
from knapscape.problems.binpacking.settings import Settings
from knapscape.problems.fields.chance import below, between, step
from knapscape.problems.problem import BestKnown


def good_packing(sizes: Integers, capacity: int, steps: int) -> BestKnown:
    """The best that so many `steps` of branch and bound find."""
    order, (in_order, bins) = np.argsort(-sizes, kind="stable"), np.empty((2, len(sizes)), np.int64)
    bound = branch(sizes[order], capacity, steps, in_order)
    bins[order] = in_order
    return BestKnown(int(bins.max()) + 1, bound, bins.tolist())


def cut_bins(settings: Settings, rng: Generator) -> tuple[Integers, BestKnown]:
    """The sizes that come from cutting a few bins at random, in a random order."""
    items, count = list[tuple[int, int]](), 2 + int(settings.items / 3 * rng.random() ** 2)
    for number in range(settings.items):
        if number >= count and len(items) >= settings.min_items:
            break
        left = settings.capacity
        while left >= settings.min_size and len(items) < settings.items:
            size = between(settings.min_size, min(left, settings.max_size), rng)
            items.append((size, number))
            left = left - size if left - size > settings.capacity // 20 else 0
    sizes, bins = rng.permutation(items).T
    return sizes.copy(), BestKnown(items[-1][1] + 1, 0, bins.tolist())


def change(sizes: list[int], bins: list[int], capacity: int, rng: Generator) -> None:
    """One change in place, after which the planted bins still hold their items."""
    item, place, kind = below(len(sizes), rng), below(len(sizes), rng), below(12, rng)
    own = [at for at, number in enumerate(bins) if number == bins[item]]
    mate, slack = own[below(len(own), rng)], capacity - sum([sizes[at] for at in own])
    if kind < 4:  # size passes to an item from another in its bin, or from the bin's free room
        amount = step(sizes[mate], rng)
        amount = min(amount, slack) if mate == item else amount
        sizes[item] += amount
        if mate != item:
            sizes[mate] -= amount
    elif kind < 6:  # the item arrives at another time
        sizes.insert(place, sizes.pop(item))
        bins.insert(place, bins.pop(item))
    elif kind == 6:
        sizes[item], sizes[place] = sizes[place], sizes[item]
        bins[item], bins[place] = bins[place], bins[item]
    elif kind == 7:  # it is cut in two
        part = between(0, sizes[item], rng)
        sizes[item] -= part
        bins.insert(place, bins[item])
        sizes.insert(place, part + slack)
    elif kind == 8 and mate != item:
        sizes[mate] += sizes[item]
        del sizes[item], bins[item]
    elif kind == 9:  # the same passes between all pairs of these two sizes that share a bin
        amount, one, other = step(sizes[mate] / 4, rng), sizes[item], sizes[mate]
        takers = {bins[at]: at for at, size in enumerate(sizes) if size == one}
        for number, giver in {bins[at]: at for at, size in enumerate(sizes) if size == other}.items():
            if takers.get(number, giver) != giver:
                sizes[takers[number]] += amount
                sizes[giver] -= amount
    elif bins[place] != bins[item]:  # another bin becomes a copy, each item next to its model
        source, target = bins[item], bins[place]
        pairs = [
            (size, new)
            for size, old in zip(sizes, bins, strict=True)
            for new in ((old, target) if old == source else () if old == target else (old,))
        ]
        sizes[:], bins[:] = zip(*pairs, strict=True)
