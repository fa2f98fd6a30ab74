"""The fields of one number, and of a list of numbers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from knapscape.problems.fields.base import Count, Field, Span, correlation
from knapscape.problems.fields.chance import below, between


@dataclass(frozen=True)
class _Bounded(Field):
    low: float
    high: float

    def __post_init__(self) -> None:
        self.check_span(self.low, self.high)

    @cached_property
    def span(self) -> Span:
        """The numbers that a search may use."""
        return Span(self.low, self.high)

    @property
    def can_vary(self) -> bool:
        return self.low < self.high


@dataclass(frozen=True)
class Number(_Bounded):
    """One number.

    Args:
        low: The least that a search may use.
        high: The greatest. If both are integers, so is the number.
    """

    form = "Number(low, high), such as Number(2, 5)"
    axes = 0

    def random(self, length: int, rng: Generator) -> Any:
        return self.span.draw_one(rng)

    def mutated(self, value: Any, others: Sequence[Any], rng: Generator) -> Any:
        span, kind = self.span, below(6, rng)
        lists = [other for other in others if np.ndim(other) == 1]
        if kind == 0:
            return (span.low, span.high)[below(2, rng)]
        if kind <= 2 and lists:  # an exact fit, as of a capacity
            numbers = lists[below(len(lists), rng)]
            total = numbers[rng.random(len(numbers)) < rng.random()].sum().item()
            if span.low <= total <= span.high:
                return span.near(total, rng)
        return span.nudged(value, rng)

    def moved(self, value: Any, others: Sequence[Any], rng: Generator) -> Any:
        return self.span.part(rng).draw_one(rng)

    def features(self, name: str, value: Any) -> dict[str, float]:
        return {name: value} if self.can_vary else {}

    def stored(self, value: Any) -> Any:
        return self.span.numbers_in(value, 0, "one number").item()

    def simpler(self, value: Any) -> Iterator[Any]:
        return self.span.simpler(value)


@dataclass(frozen=True)
class Numbers(_Bounded):
    """An array of numbers.

    Args:
        low: The least that a search may use.
        high: The greatest. If both are integers, so are the numbers.
        count: How many: a number, `(least, most)`, or the name of a field of the same length.
    """

    count: Count

    form = "Numbers(low, high, count), such as Numbers(1, 100, count=(2, 30))"
    axes = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_count(self.count)

    @property
    def length(self) -> Count:
        return self.count

    def random(self, length: int, rng: Generator) -> np.ndarray:
        return self.span.draw(length, rng)

    def plain_start(self, length: int, rng: Generator) -> np.ndarray:
        return self.span.part(rng).draw(length, rng)

    def mutated(self, value: np.ndarray, others: Sequence[Any], rng: Generator) -> np.ndarray:
        span, numbers = self.span, value.copy()
        item, other = below(len(value), rng), below(len(value), rng)
        own = value[item].item()
        match below(14, rng):
            case 0 | 1 | 2:
                numbers[item] = span.nudged(own, rng)
            case 3:
                numbers[item] = span.draw_one(rng)
            case 4:
                numbers[item] = (span.low, span.high)[below(2, rng)]
            case 5:  # a tie with any other number of the instance, or nearly one
                models = [value[other], *(_at(item, field, rng) for field in others)]
                numbers[item] = span.near(models[below(len(models), rng)].item(), rng)
            case 6 | 7:  # a tie with the nearest that differs
                distances = np.where(value == own, np.inf, abs(value - own))
                numbers[item] = value[distances.argmin()]
            case 8 | 9:  # ties stay
                numbers[value == own] = span.nudged(own, rng)
            case 10:  # the total stays
                numbers[item] = span.nudged(own, rng)
                numbers[other] = span.nearest((numbers[other] + own - numbers[item]).item())
            case 11:
                numbers[item] = span.near(_completing(value, others, rng), rng)
            case 12:
                return self._coarser(value, rng)
            case _:
                return span.fitted(value * 2 ** (2 * rng.random() - 1))
        return numbers

    def moved(self, value: np.ndarray, others: Sequence[Any], rng: Generator) -> np.ndarray:
        span, length = self.span, len(value)
        linked = [other for other in others if np.shape(other) == value.shape]
        match below(7, rng):
            case 0:  # a few values, each many times
                return rng.choice(span.draw(between(1, 4, rng), rng), length)
            case 1:  # some of them from one stretch
                return np.where(rng.random(length) < rng.random(), span.part(rng).draw(length, rng), value)
            case 2:  # closer together, or further apart
                centre = span.draw_one(rng)
                return span.fitted(centre + (value - value.mean()) * 4 ** (2 * rng.random() - 1))
            case 3:  # most of them small, or most of them large
                shares = rng.random(length) ** 6 ** (2 * rng.random() - 1)
                return span.fitted(span.low + (span.high - span.low) * shares)
            case 4:  # in the order of another field, or else of their places
                keys = linked[below(len(linked), rng)] if linked and below(4, rng) else np.arange(length)
                noise = rng.normal(0, rng.random() ** 2 * (keys.std() + 1e-9), length)
                return np.sort(value)[((keys + noise) * (-1, 1)[below(2, rng)]).argsort().argsort()]
            case 5:
                return self._coarser(value, rng)
        return span.part(rng).draw(length, rng)

    def features(self, name: str, value: np.ndarray) -> dict[str, float]:
        if not self.can_vary:
            return {}
        mean = value.sum() / len(value)
        deviations = value - mean
        spread = math.sqrt(deviations @ deviations / len(value))
        return {
            f"{name}_mean": mean,
            f"{name}_std": spread,
            f"{name}_skew": ((deviations / spread) ** 3).sum() / len(value) if spread else 0.0,
            f"{name}_trend": correlation(np.arange(len(value)), value),
        }

    def stored(self, value: Any) -> np.ndarray:
        return self.span.numbers_in(value, 1, "a list of numbers")

    def simpler(self, value: np.ndarray) -> Iterator[np.ndarray]:
        """All copies of one number together, and then each single one."""
        numbers, counts = np.unique(value, return_counts=True)
        for number in numbers[counts > 1].tolist():
            for simpler in self.span.simpler(number):
                yield np.where(value == number, simpler, value)
        for place, number in enumerate(value.tolist()):
            for simpler in self.span.simpler(number):
                numbers = value.copy()
                numbers[place] = simpler
                yield numbers

    def _coarser(self, value: np.ndarray, rng: Generator) -> np.ndarray:
        """Multiples of one unit, among which ties and exact sums are common."""
        unit = (abs(value).max() or 1) / between(2, 12, rng)
        multiples = np.rint(value / unit)
        if self.span.is_whole:
            unit = max(1, int(unit)) if below(2, rng) else 1
        return self.span.fitted(multiples * unit)


def _at(item: int, value: Any, rng: Generator) -> np.generic:
    """A number of another field's `value`: that of the same item, if it has one."""
    numbers = np.ravel(value)
    return numbers[item if np.ndim(value) == 1 and item < len(numbers) else below(len(numbers), rng)]


def _completing(numbers: np.ndarray, others: Sequence[Any], rng: Generator) -> float:
    """A number that makes an exact sum: of a few of `numbers`, or with them a single number of `others`."""
    first, second, third = (numbers[below(len(numbers), rng)].item() for _ in range(3))
    sums = [first + second, abs(first - second), first + second - third]
    for single in (other for other in others if np.ndim(other) == 0):
        sums += [single - first, single - first - second, single / between(2, 5, rng)]
    return sums[below(len(sums), rng)]
