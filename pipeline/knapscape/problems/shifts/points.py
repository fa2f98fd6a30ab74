"""The shifts of points in the plane. Each keeps them within the box that they span."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from knapscape.arrays import Floats
from knapscape.problems.fields.together import Values
from knapscape.problems.shifts.shift import SHARES, Shift, correlated_order, middle_of, round_numbers

_RATIOS = (1.25, 1.5, 2, 3, 4, 6, 8, 12, 20)
_WAYS, _TO_THE_END = (0.25, 0.5, 0.75, 1.0), (0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 1.0)
_FAR_SHARE = 0.05


@dataclass(frozen=True)
class PointList:
    """The points of each of a user's `instances`."""

    instances: Sequence[Values]
    noun: str
    """What they are called, such as "cities"."""
    of: Callable[[Values], np.ndarray]
    """Those of an instance, shape (points, 2)."""
    placed: Callable[[Values, np.ndarray], Values]
    """An instance with other points."""
    taken: Callable[[Values, np.ndarray], Values]
    """An instance with its items at these places."""

    def shifts(self, prefix: str = "") -> dict[str, Shift]:
        """All of them, in the order in which they apply. Their names start with `prefix`."""
        noun, count = self.noun, middle_of([len(self.of(instance)) for instance in self.instances])
        places = round_numbers(min(3, count), max(0.8 * count, min(3, count)), True)
        ways = (*(-way for way in _WAYS), *_WAYS)

        def by(move: Callable[..., Floats]) -> Callable[..., Values]:
            return functools.partial(self._moved, move)

        shifts = {
            "clusters": Shift(by(_clustered), SHARES, 0, f"with {noun} drawn into clusters by {{:.0%}}"),
            "ring": Shift(by(_on_a_ring), SHARES, 0, f"with {noun} drawn to a ring by {{:.0%}}"),
            "grid": Shift(by(_on_a_grid), _TO_THE_END, 0, f"with {noun} drawn to a grid by {{:.0%}}"),
            "outliers": Shift(by(_with_outliers), _RATIOS, 1, f"with a few {noun} {{:g}} times as far out"),
            "aspect": Shift(by(_flattened), _RATIOS, 1, "at an aspect ratio that is stretched {:g} times"),
            "kinds": Shift(by(_at_few_places), places, count, f"with the {noun} at {{:,}} places"),
            "start": Shift(by(_with_first_moved), ways, 0, self._about_start),
            "order": Shift(self._in_order, _TO_THE_END, 0, f"with {noun} sorted from the left by {{:.0%}}"),
        }
        return {prefix + name: shift for name, shift in shifts.items()}

    def _about_start(self, way: float) -> str:
        goal = "the centre" if way < 0 else "a corner"
        return f"with the first of the {self.noun} moved to {goal} by {abs(way):.0%}"

    def _moved(self, move: Callable[..., Floats], instance: Values, value: Any, rng: Generator) -> Values:
        """`move` gets and gives points in the unit square."""
        points = np.asarray(self.of(instance))
        low, width = points.min(axis=0), np.ptp(points, axis=0)
        moved = low + width * move((points - low) / np.where(width, width, 1), value, rng)
        return self.placed(instance, moved if points.dtype.kind == "f" else np.rint(moved).astype(np.int64))

    def _in_order(self, instance: Values, trend: float, rng: Generator) -> Values:
        return self.taken(instance, np.append(0, 1 + correlated_order(self.of(instance)[1:, 0], trend, rng)))


def _nearest_of(places: Floats, points: Floats) -> Floats:
    from scipy.spatial import KDTree

    return places[KDTree(places).query(points)[1]]


def _clustered(points: Floats, share: float, rng: Generator) -> Floats:
    centres = rng.random((max(2, round(math.sqrt(len(points)) / 2)), 2))
    return points + share * (_nearest_of(centres, points) - points)


def _on_a_ring(points: Floats, share: float, rng: Generator) -> Floats:
    angles = np.arctan2(points[:, 1] - 0.5, points[:, 0] - 0.5)
    return points + share * (0.5 + np.column_stack([np.cos(angles), np.sin(angles)]) / 2 - points)


def _on_a_grid(points: Floats, share: float, rng: Generator) -> Floats:
    """Each has its own crossing: the leftmost points form the first column, and so on."""
    side = max(math.ceil(math.sqrt(len(points))), 2)
    columns = points[:, 0].argsort().argsort() // side
    rows = np.lexsort((points[:, 1], columns)).argsort() % side
    return points + share * (np.column_stack([columns, rows]) / (side - 1) - points)


def _with_outliers(points: Floats, ratio: float, rng: Generator) -> Floats:
    """All but a few move towards the centre."""
    moved = 0.5 + (points - 0.5) / ratio
    far = 1 + rng.permutation(len(points) - 1)[: math.ceil(_FAR_SHARE * len(points))]
    moved[far] = points[far]
    return moved


def _flattened(points: Floats, ratio: float, rng: Generator) -> Floats:
    return points / [1, ratio]


def _at_few_places(points: Floats, count: int, rng: Generator) -> Floats:
    return _nearest_of(rng.permutation(points)[:count], points)


def _with_first_moved(points: Floats, way: float, rng: Generator) -> Floats:
    """The first is where a tour starts, or a depot."""
    goal = 0.5 if way < 0 else np.rint(points[0])
    return np.vstack([points[0] + abs(way) * (goal - points[0]), points[1:]])
