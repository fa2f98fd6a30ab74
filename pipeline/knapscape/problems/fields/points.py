"""The field of points in a square."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from knapscape.problems.fields.base import Count, Field, Span
from knapscape.problems.fields.chance import below, between
from knapscape.problems.fields.numbers import Numbers


@dataclass(frozen=True)
class Points(Field):
    """An array of shape (count, 2).

    Args:
        count: How many: a number, `(least, most)`, or the name of a field of the same length.
        side: A search uses coordinates from 0 to this. If it is an integer, so are they.
    """

    count: Count
    side: float

    form = "Points(count, side), such as Points((4, 30), 1000)"
    axes = 2

    def __post_init__(self) -> None:
        self.check_count(self.count)
        self.check_span(0, self.side)
        if not self.side:
            raise self.refuse("its side must be above 0")

    @cached_property
    def span(self) -> Span:
        """The coordinates that a search may use."""
        return Span(0, self.side)

    @property
    def length(self) -> Count:
        return self.count

    def random(self, length: int, rng: Generator) -> np.ndarray:
        return self.span.draw((length, 2), rng)

    def mutated(self, value: np.ndarray, others: Sequence[Any], rng: Generator) -> np.ndarray:
        span, points = self.span, value.copy()
        item, first, second = (below(len(value), rng) for _ in range(3))
        axis, reach = below(2, rng), self.side * 0.001 ** rng.random()
        match below(10, rng):
            case 0:
                points[item] = span.draw(2, rng)
            case 1:  # on another point, or beside it
                points[item] = span.fitted(value[first] + below(2, rng) * rng.normal(0, reach, 2))
            case 2:  # level with another
                points[item, axis] = value[first, axis]
            case 3:
                points[item, axis] = (0, self.side)[below(2, rng)]
            case 4:  # on a line with two others, and as far from one as they are apart, or half as far
                share = (0.5, 2)[below(2, rng)]
                points[item] = span.fitted(value[first] + share * (value[second] - value[first]))
            case _:
                points[item] = span.fitted(value[item] + rng.normal(0, reach, 2))
        return points

    def moved(self, value: np.ndarray, others: Sequence[Any], rng: Generator) -> np.ndarray:
        centre, chosen = self.span.draw(2, rng), rng.random((len(value), 1)) < 0.2 + rng.random()
        match below(5, rng):
            case 0:  # towards one place
                moved = centre + (value - centre) * 0.02 ** rng.random()
            case 1:  # towards a line
                moved = centre + (value - centre) * rng.permutation([1, 0.01 ** rng.random()])
            case 2:  # on a grid
                unit = self.side / between(2, 10, rng)
                moved = np.rint(value / unit) * unit
            case 3:  # on a circle
                angles = 2 * np.pi * rng.random(len(value))
                moved = self.side / 2 * (1 + np.column_stack([np.cos(angles), np.sin(angles)]))
            case _:
                moved = self.random(len(value), rng)
        return self.span.fitted(np.where(chosen, moved, value))

    def features(self, name: str, value: np.ndarray) -> dict[str, float]:
        from scipy.spatial import KDTree

        radii = np.hypot(*(value - value.mean(axis=0)).T)
        radius = radii.mean() or 1.0
        nearest = KDTree(value).query(value, 2)[0][:, 1].mean() if len(value) > 1 else 0.0
        return {
            f"{name}_radius": radii.mean(),
            f"{name}_radius_cv": radii.std() / radius,
            f"{name}_nearest": nearest / radius,
            f"{name}_first_offset": radii[0] / radius,
        }

    def stored(self, value: Any) -> np.ndarray:
        points = self.span.numbers_in(value, 2, "a list of pairs (x, y)")
        if points.shape[1] != 2:
            raise ValueError(f"must be a list of pairs (x, y), but its rows hold {points.shape[1]} numbers")
        return points

    def simpler(self, value: np.ndarray) -> Iterator[np.ndarray]:
        yield value - value.min(axis=0)
        for coordinates in Numbers(0, self.side, 1).simpler(value.ravel()):
            yield coordinates.reshape(-1, 2)
