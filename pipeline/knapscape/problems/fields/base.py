"""What all fields have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from knapscape.errors import InputError
from knapscape.problems.fields.chance import below, between, step

Count = int | tuple[int, int] | str
"""A number of items, the least and the most, or the name of a field that has as many."""

_LARGEST = 10**15
_MOST_ITEMS = 10**6


class Span(NamedTuple):
    """The numbers from `low` to `high`: the whole ones only, if both are integers."""

    low: Any
    high: Any

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, Integral) and isinstance(self.high, Integral)

    @property
    def simplest(self) -> Any:
        """The number nearest to zero, at which shrinking aims."""
        return self.nearest(0)

    def nearest(self, value: float) -> Any:
        """The number of this span that is nearest to `value`."""
        value = min(max(value, self.low), self.high)
        return round(value) if self.is_whole else float(value)

    def fitted(self, values: np.ndarray) -> np.ndarray:
        """`nearest` for each of `values`."""
        inside = np.minimum(np.maximum(values, self.low), self.high)
        return np.rint(inside).astype(np.int64) if self.is_whole else inside.astype(float)

    def draw(self, shape: Any, rng: Generator) -> np.ndarray:
        """Uniform numbers."""
        if self.is_whole:
            return rng.integers(self.low, self.high + 1, shape)
        return rng.uniform(self.low, self.high, shape)

    def draw_one(self, rng: Generator) -> Any:
        """One uniform number."""
        if self.is_whole:
            return between(self.low, self.high, rng)
        return self.low + rng.random() * (self.high - self.low)

    def part(self, rng: Generator) -> "Span":
        """A stretch of any order of magnitude, mostly at the low end. A short one makes ties common."""
        width = self.high - self.low
        length = (
            min(width, int((width + 2) ** rng.random())) if self.is_whole else width * 0.01 ** rng.random()
        )
        start = (self.low, self.low, self.high - length, Span(self.low, self.high - length).draw_one(rng))
        low = start[below(4, rng)]
        return Span(low, low + length)

    def nudged(self, value: Any, rng: Generator) -> Any:
        """`value` after a step of any order of magnitude."""
        if self.is_whole:
            return self.nearest(value + step(min(max(abs(value), 2), self.high - self.low), rng))
        return self.nearest(value + (self.high - self.low) * 1e-4 ** rng.random() * (rng.random() - 0.5))

    def near(self, value: Any, rng: Generator) -> Any:
        """Mostly `value` itself, and otherwise the least that differs from it."""
        least = 1 if self.is_whole else 1e-6 * (self.high - self.low)
        return self.nearest(value + least * (0, 0, 0, 0, -1, 1)[below(6, rng)])

    def simpler(self, value: Any) -> Iterator[Any]:
        """Numbers between `value` and the simplest: that one first, then halfway there, and so on."""
        if self.is_whole:
            sign, distance = (1 if value > self.simplest else -1), abs(int(value) - self.simplest)
            while distance > 0:
                yield int(value) - sign * distance
                distance //= 2
            return
        shorter = [math.trunc(value * 10**digits) / 10**digits for digits in range(-3, 7)]
        for simpler in dict.fromkeys([self.simplest, *shorter]):
            if abs(simpler) < abs(value) and self.low <= simpler <= self.high:
                yield simpler

    def numbers_in(self, value: Any, axes: int, form: str) -> np.ndarray:
        """`value` as an array of this span's type. Raises `ValueError` unless it has that `form`.

        It may lie outside the span, which limits only what a search makes.
        """
        try:
            array = np.asarray(value)
        except ValueError:
            raise ValueError(f"must be {form}, but its rows differ in length") from None
        if array.dtype.kind not in "biuf" or array.ndim != axes:
            raise ValueError(f"must be {form}, not {value!r:.60}")
        if array.dtype.kind == "f":
            if not (abs(array) <= _LARGEST).all():
                raise ValueError("holds a number that is missing, or beyond ±1e15")
            if self.is_whole and (array % 1).any():
                raise ValueError(
                    f"holds {array[array % 1 != 0].flat[0]}, but its field has whole bounds. "
                    f"To allow fractions, declare the field with a bound such as {self.high:.1f}"
                )
        return array.astype(np.int64 if self.is_whole else float)


class Field(ABC):
    """One key of an instance. Its methods take and give the *stored* value, a number or an array.

    None of them changes the value that it is given.
    """

    form: ClassVar[str]
    """How such a field is written, for messages."""
    axes: ClassVar[int]
    """Of its stored value."""

    @property
    def length(self) -> Count | None:
        """How many items it has. None for a single number."""
        return None

    @property
    def can_vary(self) -> bool:
        """Whether it has more than one value of a given length."""
        return True

    @abstractmethod
    def random(self, length: int, rng: Generator) -> Any:
        """A value as plain sampling gives it."""

    @abstractmethod
    def mutated(self, value: Any, others: Sequence[Any], rng: Generator) -> Any:
        """`value` with one small change, which may tie it to the values of the `others` fields."""

    @abstractmethod
    def moved(self, value: Any, others: Sequence[Any], rng: Generator) -> Any:
        """`value` with a large change."""

    @abstractmethod
    def features(self, name: str, value: Any) -> dict[str, float]:
        """Numbers that describe `value`, under names that start with the field's `name`."""

    @abstractmethod
    def stored(self, value: Any) -> Any:
        """The stored form of what a user or a file gives. Raises `ValueError`, to follow the field's name."""

    @abstractmethod
    def simpler(self, value: Any) -> Iterator[Any]:
        """Values of the same length that are one step simpler, the largest steps first."""

    def plain_start(self, length: int, rng: Generator) -> Any:
        """A value from which to look for worst cases: one with ties, or with much structure."""
        return self.moved(self.random(length, rng), (), rng)

    def handed(self, value: Any) -> Any:
        """What a user's code gets."""
        return value

    def written(self, value: Any) -> Any:
        """What JSON holds."""
        return np.asarray(value).tolist()

    def taken(self, value: Any, places: Sequence[int]) -> Any:
        """The items at these `places`. A place that comes twice gives a copy."""
        return value[np.array(places, int)]

    def redrawn(self, value: Any, place: int, rng: Generator) -> Any:
        """`value` with a new item at `place`."""
        value = value.copy()
        value[place] = self.random(1, rng)[0]
        return value

    def refuse(self, cause: str) -> InputError:
        """The error for a mistake in how this field is written."""
        return InputError(f"{self!r}: {cause}. Write it as {self.form}")

    def check_span(self, low: Any, high: Any) -> None:
        """Raise unless these are the ends of a `Span`."""
        if not all(isinstance(end, Real) and not isinstance(end, bool) for end in (low, high)):
            raise self.refuse("its bounds must be numbers")
        if not -_LARGEST <= low <= high <= _LARGEST:
            raise self.refuse("its bounds must be in order, and within ±1e15")

    def check_count(self, count: Any, most: int = _MOST_ITEMS) -> None:
        """Raise unless `count` is a `Count`."""
        if isinstance(count, str):
            return
        ends = count if isinstance(count, tuple | list) else (count, count)
        if len(ends) != 2 or not all(isinstance(end, Integral) for end in ends):
            raise self.refuse("its length must be a whole number, (least, most), or another field's name")
        if not 1 <= ends[0] <= ends[1] <= most:
            raise self.refuse(f"its least and its greatest length must be in order, and from 1 to {most:,}")


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Pearson's, or 0 where either holds one value only."""
    one, other = one - one.sum() / len(one), other - other.sum() / len(other)
    scale = math.sqrt((one @ one) * (other @ other))
    return float(one @ other) / scale if scale else 0.0
