"""How `worst` makes and changes knapsacks. An evolved capacity is any whole number within its ratios."""

import numpy as np
from numpy.random import Generator

from knapscape.problems.fields.chance import below, between, often_most, step
from knapscape.problems.fields.together import Values
from knapscape.problems.knapsack.kinds import MIXED, PLAIN, Kind
from knapscape.problems.knapsack.settings import RATIO_UNIT, Settings


class Moves:
    """For the knapsacks that the `settings` allow. Random ones are of this `kind`."""

    def __init__(self, settings: Settings, kind: Kind) -> None:
        self._kind = kind
        self._settings, self._low, self._high = settings, settings.min_value, settings.max_value

    def random(self, rng: Generator) -> Values:
        """With any capacity."""
        count = often_most(self._settings.min_items, self._settings.items, rng)
        if self._kind.name == PLAIN:
            profits, weights = rng.integers(self._low, self._high + 1, (2, count)).tolist()
        else:
            profits, weights = (side.tolist() for side in self._kind.items(count, rng))
        return self._allowed(profits, weights, between(1, sum(weights), rng))

    def start(self, rng: Generator) -> Values:
        """One of a chosen class. Or else mostly a few items, among which ties are common."""
        if self._kind.name != PLAIN and (self._kind.name != MIXED or below(4, rng)):
            return self.random(rng)
        least, most = self._settings.min_items, self._settings.items
        count = (
            often_most(least, most, rng) if below(3, rng) == 0 else between(least, min(least + 5, most), rng)
        )
        profits, weights = (self._values(count, rng) for _ in range(2))
        return self._allowed(profits, weights, between(1, sum(weights), rng))

    def vary(self, instance: Values, rng: Generator) -> Values:
        """`instance` with one change."""
        sides, capacity = [instance["profits"].tolist(), instance["weights"].tolist()], instance["capacity"]
        (profits, weights), side = sides, below(2, rng)
        values, others, count = sides[side], sides[1 - side], len(profits)
        item, other = below(count, rng), below(count, rng)
        match below(14, rng):
            case 0 | 1:
                values[item] += step(values[item], rng)
            case 2:
                values[item] = self._values(1, rng)[0]
            case 3:  # a tie, or nearly one
                values[item] = (values[other], others[item], capacity)[below(3, rng)] + between(-1, 1, rng)
            case 4:
                capacity += step(capacity, rng)
            case 5:  # some items fit exactly, or nearly
                capacity = sum(weight for weight in weights if below(2, rng)) + between(-1, 1, rng)
            case 6:
                profits[item], profits[other] = profits[other], profits[item]
                weights[item], weights[other] = weights[other], weights[item]
            case 7 if count < self._settings.items:
                added = (profits[other], weights[other]) if side else self._values(2, rng)
                profits.insert(item, added[0])
                weights.insert(item, added[1])
                capacity += below(2, rng) * added[1]
            case 8 if count > self._settings.min_items:
                profits.pop(item)
                capacity -= weights.pop(item) * side
            case 7 | 9:
                profits[item], weights[item] = profits[other], weights[other]
            case 8 | 10:  # another size, at the same efficiency, and perhaps with room for it
                factor, before = 4 ** (2 * rng.random() - 1), weights[item]
                profits[item], weights[item] = round(profits[item] * factor), self._inside(before * factor)
                capacity += side * (weights[item] - before)
            case 11:  # one side, or both, on another scale
                factor = min(4 ** (2 * rng.random() - 1), self._high / max(values))
                for scaled in sides if below(2, rng) else [values]:
                    scaled[:] = [round(value * factor) for value in scaled]
                    capacity = round(capacity * factor) if scaled is weights else capacity
            case 12:  # profits move towards a straight line over the weights
                slope, share = 1.3 * rng.random(), min(1.0, 1.3 * rng.random())
                line = (profits[item] + slope * (weight - weights[item]) for weight in weights)
                profits = [round(old + share * (new - old)) for old, new in zip(profits, line, strict=True)]
            case _:
                order = rng.permutation(count).tolist()
                profits, weights = ([old[place] for place in order] for old in sides)
        return self._allowed(profits, weights, capacity)

    def _allowed(self, profits: list[int], weights: list[int], capacity: int) -> Values:
        """The instance with the nearest values that the keys allow. Its capacity is left to `repair`."""
        profits, weights = (
            side if self._low <= min(side) and max(side) <= self._high else list(map(self._inside, side))
            for side in (profits, weights)
        )
        return {"profits": np.array(profits), "weights": np.array(weights), "capacity": capacity}

    def capacity_for(self, weights: list[int], capacity: int) -> int:
        """The one nearest to `capacity` that the `knapsack` keys allow for these `weights`."""
        settings = self._settings
        least, most = (ratio * sum(weights) // RATIO_UNIT for ratio in settings.whole_ratios)
        if settings.ratios[0] < settings.ratios[1] == 1:  # so that there can be room to spare
            most += 1
        return settings.fixed_capacity or max(min(capacity, most), least, 1)

    def _values(self, count: int, rng: Generator) -> list[int]:
        """Near the least value, near the greatest, or anywhere."""
        span, kind = int((self._high - self._low + 1) ** rng.random()), below(4, rng)
        low = self._high - span if kind == 2 else self._low
        high = self._low + span if kind < 2 else self._high
        return [between(low, high, rng) for _ in range(count)]

    def _inside(self, value: float) -> int:
        return min(max(round(value), self._low), self._high)
