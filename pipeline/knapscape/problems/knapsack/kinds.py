"""The classes of random knapsacks in Pisinger, "Where are the hard knapsack problems?" (2005).

Each has a *range* R, up to which its weights are drawn. A profit may then pass R, as weight + R / 10 does.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from numpy.random import Generator

PLAIN, MIXED = "uncorrelated", "mixed"
"""Under the second, each instance is of a random class, whose range is lowered until no value passes R."""

Items = tuple[np.ndarray, np.ndarray]
"""Profits and weights."""

_MULTIPLES = 10


class _Class(NamedTuple):
    draw: Callable[[np.ndarray, int, Generator], Items]
    """From uniform numbers up to R, one for each item, and R."""
    factor: float = 1.0
    slack: int = 0
    """No value is above `factor` × R + `slack`."""


def _uncorrelated(weights: np.ndarray, top: int, rng: Generator) -> Items:
    return rng.integers(1, top + 1, len(weights)), weights


def _weakly(weights: np.ndarray, top: int, rng: Generator) -> Items:
    return rng.integers(np.maximum(weights - top // 10, 1), weights + top // 10 + 1), weights


def _strongly(weights: np.ndarray, top: int, rng: Generator) -> Items:
    return weights + top // 10, weights


def _almost_strongly(weights: np.ndarray, top: int, rng: Generator) -> Items:
    return weights + top // 10 + rng.integers(-(top // 500), top // 500 + 1, len(weights)), weights


def _similar_weights(profits: np.ndarray, top: int, rng: Generator) -> Items:
    return profits, 100 * top + rng.integers(top // 10 + 1, size=len(profits))


def _spanner(
    draw: Callable[[np.ndarray, int, Generator], Items], weights: np.ndarray, top: int, rng: Generator
) -> Items:
    """span(2, 10): every item is a multiple of one of two."""
    base = -(-2 * np.array(draw(np.resize(weights, 2), top, rng)) // _MULTIPLES)
    profits, weights = base[:, rng.integers(2, size=len(weights))] * rng.integers(
        1, _MULTIPLES + 1, len(weights)
    )
    return profits, weights


def _multiple_strongly(weights: np.ndarray, top: int, rng: Generator) -> Items:
    """mstr(3R / 10, 2R / 10, 6)."""
    return weights + np.where(weights % 6, 2 * top // 10, 3 * top // 10), weights


def _circle(weights: np.ndarray, top: int, rng: Generator) -> Items:
    """circle(2 / 3)."""
    heights = np.sqrt(weights * (4.0 * top - weights))
    return np.maximum(2 * heights // 3, 1).astype(np.int64), weights


CLASSES = {
    PLAIN: _Class(_uncorrelated),
    "weakly_correlated": _Class(_weakly, 1.1),
    "strongly_correlated": _Class(_strongly, 1.1),
    "inverse_strongly_correlated": _Class(lambda profits, top, rng: (profits, profits + top // 10), 1.1),
    "almost_strongly_correlated": _Class(_almost_strongly, 1.102),
    "subset_sum": _Class(lambda weights, top, rng: (weights.copy(), weights)),
    "similar_weights": _Class(_similar_weights, 100.1),
    "spanner_uncorrelated": _Class(functools.partial(_spanner, _uncorrelated), 2, _MULTIPLES),
    "spanner_weakly_correlated": _Class(functools.partial(_spanner, _weakly), 2.2, _MULTIPLES),
    "spanner_strongly_correlated": _Class(functools.partial(_spanner, _strongly), 2.2, _MULTIPLES),
    "multiple_strongly_correlated": _Class(_multiple_strongly, 1.3),
    "profit_ceiling": _Class(lambda weights, top, rng: (-(-weights // 3) * 3, weights), 1, 2),
    "circle": _Class(_circle, 1.155),
}


class Kind(NamedTuple):
    """Random items of the class `name`, or `MIXED`, whose weights are drawn from `low` to `top`."""

    name: str
    low: int
    top: int

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest that a value may be."""
        if self.name in (PLAIN, MIXED):
            return self.low, self.top
        _, factor, slack = CLASSES[self.name]
        return 1, round(factor * self.top) + slack

    def items(self, count: int, rng: Generator) -> Items:
        """So many, of a class other than `PLAIN`."""
        if self.name != MIXED:
            return CLASSES[self.name].draw(rng.integers(self.low, self.top + 1, count), self.top, rng)
        draw, factor, slack = list(CLASSES.values())[rng.integers(len(CLASSES))]
        top = max(int((self.top - slack) / factor), 1)
        profits, weights = draw(rng.integers(min(self.low, top), top + 1, count), top, rng)
        return profits.clip(*self.limits), weights.clip(*self.limits)
