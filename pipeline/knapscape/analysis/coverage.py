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


class _Marked(NamedTuple):
    bins: Marks
    published: Marks
    pairs: Marks
    pioneers: Marks


@dataclass(frozen=True)
class Grid:
    """`bins` equal bins over each of `ranges`, of shape (features, 2).

    The methods take a matrix with one instance a row, whose first columns are the features.
    """

    ranges: Floats
    bins: int

    def filled(self, features: Floats) -> Marks:
        """The bins that hold an instance. The last bin is closed, and values outside the range fill none."""
        return self._marked(features, in_pairs=False, as_published=False).bins

    def published(self, features: Floats) -> Marks:
        """The bins as the paper's tables count them: `bins` edges, with the two outer regions as bins too."""
        return self._marked(features, in_pairs=False).published

    def pairs(self, features: Floats) -> Marks:
        """The cells that hold an instance, on the grid of each pair of features."""
        return self._marked(features, as_published=False).pairs

    def pioneers(self, features: Floats) -> Marks:
        """Which instances fill a bin or a cell that no earlier one does."""
        return self._marked(features).pioneers

    def footprint(self, by_target: list[Floats]) -> Footprint:
        """All four measures' marks, from a matrix for each target."""
        bins, published, pairs, _ = zip(*map(self._marked, by_target), strict=True)
        return Footprint(
            np.any(bins, axis=0), np.any(published, axis=0), np.array(bins), np.any(pairs, axis=0)
        )

    def measure(self, features: Floats, targets: ArrayLike) -> Footprint:
        """The footprint of instances whose `targets` are any labels."""
        labels = np.unique(np.asarray(targets), return_inverse=True)[1]
        return self.footprint([features[labels == label] for label in range(labels.max(initial=0) + 1)])

    def ceilings(self, targets: int) -> dict[str, int]:
        """The most that each measure can be."""
        empty = self.footprint([np.empty((0, len(self.ranges)))] * targets)
        return {name: marks.size for name, marks in empty._asdict().items()}

    def _marked(self, features: Floats, in_pairs: bool = True, as_published: bool = True) -> _Marked:
        """The last bin of each axis takes the values that have none."""
        count, side = len(self.ranges), self.bins + 1
        bins, published = np.zeros((count, side), bool), np.zeros((count * as_published, side), bool)
        pairs, pioneers = (
            np.zeros((math.comb(count, 2) * in_pairs, side, side), bool),
            np.empty(len(features), bool),
        )
        features, places = np.require(features, float, ["C", "W"]), np.empty(count, np.int64)
        _mark(features, *self._edges, places, bins, published, pairs, pioneers)
        return _Marked(bins[:, :-1], published, pairs[:, :-1, :-1], pioneers)

    @functools.cached_property
    def _edges(self) -> list[Floats]:
        """Of the bins, and of the published ones."""
        lows, highs = np.asarray(self.ranges, float).T
        return [np.linspace(lows, highs, count, axis=1).copy() for count in (self.bins + 1, self.bins)]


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
def _mark(
    features: Floats,
    edges: Floats,
    published_edges: Floats,
    places: NDArray[np.int64],
    bins: Marks,
    published: Marks,
    pairs: Marks,
    pioneers: Marks,
) -> None:
    """`published` and `pairs` may be empty."""
    for instance in range(len(features)):
        pair, is_known = 0, True
        for feature in range(len(edges)):
            value = features[instance, feature]
            place = places[feature] = _bin_of(value, edges, feature)
            is_known, bins[feature, place] = is_known & bins[feature, place], True
            for earlier in range(feature if len(pairs) else 0):
                is_known &= pairs[pair, places[earlier], place]
                pairs[pair, places[earlier], place], pair = True, pair + 1
            if len(published):
                inner = _bin_of(value, published_edges, feature) + (value == published_edges[feature, -1])
                published[feature, 0 if value < published_edges[feature, 0] else 1 + inner] = True
        pioneers[instance] = not is_known
