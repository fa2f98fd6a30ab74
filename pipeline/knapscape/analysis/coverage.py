"""How well instances cover the feature space. The four measures count the marks in a `Footprint`."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from knapscape.arrays import Floats
from knapscape.kernels.jit import helper, kernel

Marks = NDArray[np.bool_]


class Footprint(NamedTuple):
    """The bins and cells that a set of instances fills."""

    bins: Marks
    """The bins of each feature's range that hold an instance: shape (features, bins)."""
    published_bins: Marks
    """The same as `Grid.published` counts them: shape (features, bins + 1)."""
    solver_bins: Marks
    """`bins` for the instances of each target solver: shape (targets, features, bins)."""
    pair_cells: Marks
    """The cells that hold an instance, on a grid for each pair of features: shape (pairs, bins, bins)."""

    def counts(self) -> dict[str, int]:
        """The four measures."""
        return {name: int(marks.sum()) for name, marks in self._asdict().items()}


def pooled(footprints: Iterable[Footprint]) -> Footprint:
    """The footprint of all the sets together, which must have the same targets."""
    return Footprint(*(np.any(marks, axis=0) for marks in zip(*footprints, strict=True)))


@dataclass(frozen=True)
class Grid:
    """`bins` equal bins over each of `ranges`, of shape (features, 2).

    The methods take a matrix with one instance a row, whose first columns are the features.
    """

    ranges: Floats
    bins: int

    def filled(self, features: Floats) -> Marks:
        """The bins that hold an instance. The last bin is closed, and values outside the range fill none."""
        marks = np.zeros((len(self.ranges), self.bins + 1), bool)
        _mark_bins(np.require(features, float, ["C", "W"]), self._bin_edges, marks)
        return marks[:, :-1]

    def published(self, features: Floats) -> Marks:
        """The bins as the paper's tables count them: `bins` edges, with the two outer regions as bins too."""
        marks = np.zeros((len(self.ranges), self.bins + 1), bool)
        for feature, edges in enumerate(self._edges(self.bins)):
            marks[feature, np.searchsorted(edges, features[:, feature], side="right")] = True
        return marks

    def pairs(self, features: Floats) -> Marks:
        """The cells that hold an instance, on the grid of each pair of features."""
        marks = np.zeros((math.comb(len(self.ranges), 2), self.bins + 1, self.bins + 1), bool)
        places = np.empty(len(self.ranges), np.int64)
        _mark_pairs(np.require(features, float, ["C", "W"]), self._bin_edges, places, marks)
        return marks[:, :-1, :-1]

    def footprint(self, by_target: list[Floats]) -> Footprint:
        """All four measures' marks, from a matrix for each target."""
        solver_bins = np.array([self.filled(features) for features in by_target])
        return Footprint(
            np.logical_or.reduce(solver_bins),
            np.any([self.published(features) for features in by_target], axis=0),
            solver_bins,
            np.any([self.pairs(features) for features in by_target], axis=0),
        )

    def measure(self, features: Floats, targets: ArrayLike) -> Footprint:
        """The footprint of instances whose `targets` are any labels."""
        labels = np.unique(np.asarray(targets), return_inverse=True)[1]
        return self.footprint([features[labels == label] for label in range(labels.max(initial=0) + 1)])

    def ceilings(self, targets: int) -> dict[str, int]:
        """The most that each measure can be."""
        empty = self.footprint([np.empty((0, len(self.ranges)))] * targets)
        return {name: marks.size for name, marks in empty._asdict().items()}

    @functools.cached_property
    def _bin_edges(self) -> Floats:
        return self._edges(self.bins + 1)

    def _edges(self, count: int) -> Floats:
        lows, highs = np.asarray(self.ranges, float).T
        return np.ascontiguousarray(np.linspace(lows, highs, count, axis=1))


@helper
def _bin_of(value: float, edges: Floats, feature: int) -> int:
    """The bin of `value`, or the number of bins if it has none."""
    bins = edges.shape[1] - 1
    low, high = edges[feature, 0], edges[feature, bins]
    if not low <= value <= high:
        return bins
    # The estimate can be off by one for a value on an edge, so it is checked against the edges.
    place = min(int((value - low) * (bins / (high - low))), bins - 1)
    return min(place - (value < edges[feature, place]) + (value >= edges[feature, place + 1]), bins - 1)


@kernel
def _mark_bins(features: Floats, edges: Floats, marks: Marks) -> None:
    for feature in range(len(edges)):
        for instance in range(len(features)):
            marks[feature, _bin_of(features[instance, feature], edges, feature)] = True


@kernel
def _mark_pairs(features: Floats, edges: Floats, places: NDArray[np.int64], marks: Marks) -> None:
    for instance in range(len(features)):
        pair = 0
        for feature in range(len(edges)):
            places[feature] = _bin_of(features[instance, feature], edges, feature)
            for earlier in range(feature):
                marks[pair, places[earlier], places[feature]] = True
                pair += 1
