"""Knapsacks for `worst`. A case is the plain instance: profits, weights and the capacity."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pipeline.kernels.rng import Random
from pipeline.problems import cases
from pipeline.problems.cases import Plain, between, divisors, drops, fewer, lowered, step
from pipeline.problems.knapsack.features import features_of
from pipeline.problems.knapsack.genome import RATIO_UNIT
from pipeline.problems.knapsack.optimum.solver import EFFORTS, best_items, solve
from pipeline.problems.knapsack.parameters import FEATURES, Parameters
from pipeline.problems.knapsack.structure import structure_of
from pipeline.problems.protocol import Arguments, Floats, Problem

_MOST_ITEMS = 1000


class Cases(cases.Cases):
    """Up to `knapsack.items` items. An evolved capacity is any whole number within its ratios."""

    def __init__(self, problem: Problem, settings: Parameters) -> None:
        self.problem, self._settings, self.sizes = problem, settings, (1, settings.items)
        self._low, self._high = settings.min_value, settings.max_value
        if settings.items > _MOST_ITEMS:
            self.unserved = f"the exact solver is too slow beyond {_MOST_ITEMS:,} items. Lower knapsack.items"

    def random(self, random: Random) -> Plain:
        profits, weights = random.numpy.integers(self._low, self._high + 1, (2, self._size(random))).tolist()
        return self._allowed(profits, weights, between(1, sum(weights), random))

    def start(self, earlier: Plain | None, random: Random) -> Plain:
        """Mostly a few items. Their numbers span any order of magnitude, so that ties are common."""
        if earlier:
            return earlier
        count = (
            self._size(random) if random.below(3) == 0 else between(1, min(6, self._settings.items), random)
        )
        profits, weights = (self._values(count, random) for _ in range(2))
        return self._allowed(profits, weights, between(1, sum(weights), random))

    def vary(self, case: Plain, random: Random) -> Plain:
        sides, capacity = [case[0].copy(), case[1].copy()], case[2]
        (profits, weights), side = sides, random.below(2)
        values, others, count = sides[side], sides[1 - side], len(profits)
        item, other = random.below(count), random.below(count)
        match random.below(14):
            case 0 | 1:
                values[item] += step(values[item], random)
            case 2:
                values[item] = self._values(1, random)[0]
            case 3:  # a tie, or nearly one
                values[item] = (values[other], others[item], capacity)[random.below(3)] + between(
                    -1, 1, random
                )
            case 4:
                capacity += step(capacity, random)
            case 5:  # some items fit exactly, or nearly
                capacity = sum(weight for weight in weights if random.below(2)) + between(-1, 1, random)
            case 6:
                profits[item], weights[item], profits[other], weights[other] = (
                    profits[other],
                    weights[other],
                    profits[item],
                    weights[item],
                )
            case 7 if count < self._settings.items:
                added = (profits[other], weights[other]) if side else self._values(2, random)
                profits.insert(item, added[0])
                weights.insert(item, added[1])
                capacity += random.below(2) * added[1]
            case 8 if count > 1:
                profits.pop(item)
                capacity -= weights.pop(item) * side
            case 7 | 9:
                profits[item], weights[item] = profits[other], weights[other]
            case 8 | 10:  # another size, at the same efficiency, and perhaps with room for it
                factor, before = 4 ** (2 * random.unit() - 1), weights[item]
                profits[item], weights[item] = round(profits[item] * factor), self._inside(before * factor)
                capacity += side * (weights[item] - before)
            case 11:  # one side, or both, on another scale
                factor = min(4 ** (2 * random.unit() - 1), self._high / max(values))
                for each in sides if random.below(2) else [values]:
                    each[:] = [round(value * factor) for value in each]
                    capacity = round(capacity * factor) if each is weights else capacity
            case 12:  # profits move towards a straight line over the weights
                slope, share = 1.3 * random.unit(), min(1.0, 1.3 * random.unit())
                line = (profits[item] + slope * (weight - weights[item]) for weight in weights)
                profits = [round(old + share * (new - old)) for old, new in zip(profits, line, strict=True)]
            case _:
                order = random.numpy.permutation(count).tolist()
                profits, weights = ([each[place] for place in order] for each in sides)
        return self._allowed(profits, weights, capacity)

    def optimum(self, case: Plain) -> tuple[float, float]:
        return solve(case[0], case[1], case[2], EFFORTS[:1])

    def solution(self, case: Plain) -> tuple[float, Any]:
        profits, weights, capacity = case
        best = solve(profits, weights, capacity).best
        return best, np.isin(range(len(profits)), best_items(profits, weights, capacity, best)).astype(int)

    def features(self, instances: Sequence[Arguments], names: Sequence[str]) -> Floats:
        profits, weights, capacities = zip(*instances, strict=True)
        offsets = np.cumsum([0, *map(len, profits)])
        arrays = np.concatenate(profits), np.concatenate(weights), offsets, np.array(capacities)
        return np.hstack([features_of(*arrays), structure_of(*arrays)])[:, list(map(FEATURES.index, names))]

    def smaller(self, instance: Plain) -> Iterator[Plain]:
        return itertools.starmap(self._allowed, self._steps(*instance))

    def _steps(self, profits: list[int], weights: list[int], capacity: int) -> Iterator[Plain]:
        for kept in fewer(len(profits), 1):
            few, light = ([each[place] for place in kept] for each in (profits, weights))
            yield [few, light, capacity]
            yield [few, light, capacity - sum(weights) + sum(light)]
        for item in range(len(profits) - 1):  # two neighbours become one
            yield [
                *(
                    [*each[:item], sum(each[item : item + 2]), *each[item + 2 :]]
                    for each in (profits, weights)
                ),
                capacity,
            ]
        for divisor in divisors(max(*profits, *weights)):
            cheap, light = ([round(value / divisor) for value in each] for each in (profits, weights))
            for room in range(int(capacity / divisor), int(capacity / divisor) + 2):
                yield from ([cheap, light, room], [profits, light, room])
            yield [cheap, weights, capacity]
        for drop in drops(min(profits), self._low):
            yield [[profit - drop for profit in profits], weights, capacity]
        for drop, times in itertools.product(drops(min(weights), self._low), range(4)):
            yield [profits, [weight - drop for weight in weights], capacity - times * drop]
        for light in lowered(weights, self._low):
            drop = max(before - now for before, now in zip(weights, light, strict=True))
            for room in dict.fromkeys((capacity - sum(weights) + sum(light), capacity - drop, capacity)):
                yield [profits, light, room]
        yield from ([cheap, weights, capacity] for cheap in lowered(profits, self._low))
        yield from ([profits, weights, capacity - drop] for drop in drops(capacity, 1))

    def _values(self, count: int, random: Random) -> list[int]:
        """Near the least value, near the greatest, or anywhere."""
        span, kind = int((self._high - self._low + 1) ** random.unit()), random.below(4)
        low, high = (
            (self._low, self._low + span)
            if kind < 2
            else (self._high - span if kind == 2 else self._low, self._high)
        )
        return [between(low, high, random) for _ in range(count)]

    def _inside(self, value: float) -> int:
        return min(max(round(value), self._low), self._high)

    def _allowed(self, profits: list[int], weights: list[int], capacity: int) -> Plain:
        """The nearest instance that the `knapsack` keys allow."""
        settings = self._settings
        profits, weights = (
            each if self._low <= min(each) and max(each) <= self._high else list(map(self._inside, each))
            for each in (profits, weights)
        )
        ratios = settings.evolved_ratios if settings.capacity == "evolved" else [settings.capacity_ratio] * 2
        least, most = (round(ratio * RATIO_UNIT) * sum(weights) // RATIO_UNIT for ratio in ratios)
        most += ratios[0] < ratios[1] == 1  # so that there can be room to spare
        return [profits, weights, settings.fixed_capacity or max(min(capacity, most), least, 1)]
