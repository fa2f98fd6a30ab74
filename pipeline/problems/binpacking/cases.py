"""Bin packing for `worst`. A case has a packing planted in it, so that a good one is always known."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pipeline.kernels.rng import Random
from pipeline.problems import cases
from pipeline.problems.binpacking.branching import branch
from pipeline.problems.binpacking.features import features_of
from pipeline.problems.binpacking.optimum import fewest_bins
from pipeline.problems.binpacking.parameters import Parameters
from pipeline.problems.binpacking.solutions import bins_and_least_load
from pipeline.problems.cases import Plain, between, fewer, lowered, step
from pipeline.problems.domain import Integers
from pipeline.problems.protocol import Arguments, Floats, Problem

_MOST_ITEMS = 200
_QUICK_STEPS, _THOROUGH_STEPS = 200, 200_000


class Planted(NamedTuple):
    """The sizes in order of arrival, and each one's bin. The bins are 0 to `used` - 1."""

    sizes: list[int]
    bins: list[int]
    used: int
    bound: int = 0
    """A lower bound on the number of bins, or 0 if only the total size gives one."""


class Cases(cases.Cases):
    """Up to `binpacking.items` items. A climb keeps its number of planted bins."""

    needs_solutions = True

    def __init__(self, problem: Problem, settings: Parameters) -> None:
        self.problem, self.sizes, self._most = problem, (1, settings.items), settings.items
        self._low, self._high, self._capacity = settings.min_size, settings.max_size, settings.capacity
        if settings.score != "bins":
            self.unserved = "the highest fill takes too long to prove. Use binpacking.score=bins"
        elif settings.items > _MOST_ITEMS:
            self.unserved = f"the exact solver is too slow beyond {_MOST_ITEMS} items. Lower binpacking.items"

    def counts(self) -> dict[str, cases.Count]:
        """Also the total size in bins, rounded up. Few bins give high ratios, which would hide the rest."""
        load = cases.Count(lambda instance: -(-sum(instance[0]) // instance[1]), 1, max(10, self._most // 3))
        return super().counts() | {"least_bins": load}

    def random(self, random: Random) -> Planted:
        return self._packed(
            random.numpy.integers(self._low, self._high + 1, self._size(random)), _QUICK_STEPS
        )

    def start(self, earlier: Plain | None, random: Random) -> Planted:
        """An earlier find, twice over if there is room. Or a few bins, each cut at random into items."""
        if earlier:
            sizes = earlier[0]
            return self.case_of([np.repeat(sizes, 1 + (2 * len(sizes) <= self._most and random.below(2)))])
        items, count = list[tuple[int, int]](), 1 + int(self._most / 3 * random.unit() ** 2 + 1)
        for each in range(count):
            left = self._capacity
            while left >= self._low and len(items) < self._most:
                items.append((size := between(self._low, min(left, self._high), random), each))
                left = left - size if left - size > self._capacity // 20 else 0
        order = random.numpy.permutation(len(items)).tolist()
        return Planted([items[at][0] for at in order], [items[at][1] for at in order], items[-1][1] + 1)

    def vary(self, case: Planted, random: Random) -> Planted:
        while True:
            sizes, bins = case.sizes.copy(), case.bins.copy()
            self._change(sizes, bins, random)
            if len(sizes) <= self._most and self._low <= min(sizes) and max(sizes) <= self._high:
                return Planted(sizes, bins, case.used)

    def _change(self, sizes: list[int], bins: list[int], random: Random) -> None:
        """One change in place, after which the planted bins still hold their items."""
        item, place, kind = random.below(len(sizes)), random.below(len(sizes)), random.below(12)
        own = [at for at, each in enumerate(bins) if each == bins[item]]
        mate, slack = own[random.below(len(own))], self._capacity - sum([sizes[at] for at in own])
        if kind < 4:  # size passes to an item from another in its bin, or from the bin's free room
            amount = step(sizes[mate], random)
            amount = min(amount, slack) if mate == item else amount
            sizes[item] += amount
            sizes[mate] -= amount * (mate != item)
        elif kind < 6:  # the item arrives at another time
            sizes.insert(place, sizes.pop(item))
            bins.insert(place, bins.pop(item))
        elif kind == 6:
            sizes[item], sizes[place], bins[item], bins[place] = (
                sizes[place],
                sizes[item],
                bins[place],
                bins[item],
            )
        elif kind == 7:  # it is cut in two
            part = between(0, sizes[item], random)
            sizes[item] -= part
            bins.insert(place, bins[item])
            sizes.insert(place, part + slack)
        elif kind == 8 and mate != item:
            sizes[mate] += sizes[item]
            del sizes[item], bins[item]
        elif kind == 9:  # the same passes between all pairs of these two sizes that share a bin
            amount, one, other = step(sizes[mate] / 4, random), sizes[item], sizes[mate]
            takers = {bins[at]: at for at, size in enumerate(sizes) if size == one}
            for each, giver in {bins[at]: at for at, size in enumerate(sizes) if size == other}.items():
                if takers.get(each, giver) != giver:
                    sizes[takers[each]] += amount
                    sizes[giver] -= amount
        elif bins[place] != bins[item]:  # another bin becomes a copy, each item next to its model
            source, target = bins[item], bins[place]
            pairs = [
                (size, each)
                for size, old in zip(sizes, bins, strict=True)
                for each in ((old, target) if old == source else () if old == target else (old,))
            ]
            sizes[:], bins[:] = zip(*pairs, strict=True)

    def optimum(self, case: Planted) -> tuple[float, float]:
        return case.used, max(case.bound, -(-sum(case.sizes) // self._capacity))

    def solution(self, case: Planted) -> tuple[float, Any]:
        if len(set(self.optimum(case))) > 1 and (best := fewest_bins(*self.arguments(case))).cost < case.used:
            return best.cost, best.solution
        return case.used, case.bins

    def features(self, instances: Sequence[Arguments], names: Sequence[str]) -> Floats:
        return features_of(instances, names)

    def smaller(self, instance: Plain) -> Iterator[Plain]:
        sizes, capacity = instance
        for kept in fewer(len(sizes), 1):
            yield [[sizes[place] for place in kept], capacity]
        for item in range(len(sizes) - 1):  # two neighbours become one
            if (size := sizes[item] + sizes[item + 1]) <= self._high:
                yield [[*sizes[:item], size, *sizes[item + 2 :]], capacity]
        yield from ([less, capacity] for less in lowered(sizes, self._low))

    def plain(self, case: Planted) -> Plain:
        return [case.sizes, self._capacity]

    def arguments(self, case: Planted) -> Arguments:
        return np.array(case.sizes), self._capacity

    def case_of(self, instance: Plain) -> Planted:
        return self._packed(np.array(instance[0]), _THOROUGH_STEPS)

    def nearness(self, instance: Arguments, solution: Any) -> float:
        """The fuller its emptiest bin, the closer a packing is to needing another."""
        if self.problem.maximise or getattr(solution, "dtype", None) != np.int64:
            return 0.0
        return bins_and_least_load(solution, *instance)[1] / self._capacity

    def _packed(self, sizes: Integers, steps: int) -> Planted:
        order, (in_order, bins) = np.argsort(-sizes, kind="stable"), np.empty((2, len(sizes)), np.int64)
        bound = branch(sizes[order], self._capacity, steps, in_order)
        bins[order] = in_order
        return Planted(sizes.tolist(), bins.tolist(), int(bins.max()) + 1, bound)
