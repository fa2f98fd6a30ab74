"""A `Shift`, and the round values at which ours are tried."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from knapscape.problems.fields.together import Values

Point = tuple[tuple[str, Any], ...]
"""Some shifts, each with its value. The empty one is *home*: the user's data, with no shift."""

ITEMS = "items"
GROWTH = 4
"""Sizes are tried up to so many times the user's."""
SHARES = (0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
"""For a shift that moves things part of the way to somewhere."""

_ROUND = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8)


class Shift(NamedTuple):
    """One way in which data may differ from the user's.

    Args:
        change: `change(instance, value, rng)` returns the changed instance, or None if it cannot be changed
            so far. Ours has none for `items`, since samples are drawn at that size.
        values: The numbers to try, on one side of `home` or on both.
        home: The value that stands for no change.
        text: For sentences, as in "Behind with {} depots". It may also be a function of the value.
        is_smooth: Whether near values have a like effect, so that not all of them need be tried.
    """

    change: Callable[[Values, Any, Generator], Values | None] | None
    values: Sequence[float]
    home: float = 0
    text: str | Callable[[Any], str] = ""
    is_smooth: bool = True

    def phrase(self, name: str, value: Any) -> str:
        """Such as "at 300 items"."""
        if callable(self.text):
            return self.text(value)
        return self.text.format(value) if self.text else f"at {name} = {value:g}"


def label_of(point: Point) -> str:
    """Such as "items=300, spread=0.5"."""
    return ", ".join(f"{name}={value:.12g}" for name, value in point) or "home"


def round_numbers(low: float, high: float, is_whole: bool) -> list[Any]:
    """About ten for each power of ten, from `low` to `high`. Both must be above 0."""
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    numbers = [float(f"{digits}e{power}") for power in powers for digits in _ROUND]
    return sorted({int(number) if is_whole else number for number in numbers if low <= number <= high})


def middle_of(values: Sequence[Any]) -> Any:
    """The median, which is always one of the `values`."""
    return np.quantile(values, 0.5, method="lower").item()


def counts_round(counts: Sequence[int], least: int, most: int) -> list[int]:
    """Numbers of items to try round the user's `counts`, within these limits."""
    usual = middle_of(counts)
    low, high = max(least, min(10, usual // 4), 1), min(most, max(GROWTH * usual, *counts))
    found = round_numbers(low, high, True) or [low]
    return sorted({low, *found, *([high] if high > 1.1 * found[-1] else [])}) if low < high else []


def items_shift(counts: Sequence[int], least: int, most: int, noun: str = ITEMS) -> Shift:
    """That of the number of items, where the user's instances have these `counts`."""
    return Shift(None, counts_round(counts, least, most), middle_of(counts), f"at {{:,}} {noun}")


def correlated_order(keys: np.ndarray, correlation: float, rng: Generator) -> np.ndarray:
    """An order of the items in which their `keys` have about this rank correlation with their places."""
    ranks = np.lexsort((rng.random(len(keys)), keys)).argsort()
    noise = math.sqrt(1 - correlation**2) * len(keys) / math.sqrt(12) * rng.standard_normal(len(keys))
    return np.argsort(correlation * ranks + noise)
