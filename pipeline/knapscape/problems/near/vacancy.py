"""The gaps in a set of instances: the cells that it leaves empty, on a grid for each pair of features.

The grids reach twice the set's range beyond either end of it, since it may be the edge that is missing.
"""

import functools
import itertools
import math

import numpy as np

from knapscape.arrays import Floats

_LEAST_BINS, _MOST_BINS, _BEYOND = 5, 12, 2


class Vacancy:
    """That of instances with these `features`, of shape (instances, features)."""

    def __init__(self, features: Floats) -> None:
        self.bins = min(max(round(math.sqrt(len(features))), _LEAST_BINS), _MOST_BINS)
        """Across the set's own range."""
        self.side = (1 + 2 * _BEYOND) * self.bins
        low, width = features.min(axis=0), np.ptp(features, axis=0)
        width = np.where(width > 0, width, np.maximum(abs(low), 1))
        low, width = low - 1e-9 * width, (1 + 2e-9) * width  # so that both ends lie within the set's own bins
        self.ranges = np.column_stack([low - _BEYOND * width, low + (1 + _BEYOND) * width])
        self.pairs = np.array(list(itertools.combinations(range(features.shape[1]), 2)) or [(0, 0)])
        self.is_taken = np.zeros(len(self.pairs) * self.side**2, bool)
        self.is_taken[self.cells(features)] = True

    def places(self, values: Floats) -> Floats:
        """In bins. `values` has an instance in each row, and the features first."""
        low, high = self.ranges.T
        return (values[:, : len(low)] - low) / (high - low) * self.side

    def cells(self, values: Floats) -> np.ndarray:
        """Each instance's cell in each grid. One beyond a grid counts at its edge."""
        bins = self.places(values).clip(0, self.side - 1).astype(int)
        across, up = bins[:, self.pairs[:, 0]], bins[:, self.pairs[:, 1]]
        return (np.arange(len(self.pairs)) * self.side + across) * self.side + up

    def fills(self, values: Floats) -> np.ndarray:
        """Which instances lie within the grids, and in some empty cell."""
        places = self.places(values)
        is_inside = ((places >= 0) & (places <= self.side)).all(axis=1)
        return is_inside & ~self.is_taken[self.cells(np.nan_to_num(values))].all(axis=1)

    @functools.cached_property
    def distances(self) -> Floats:
        """From each cell to the nearest that is taken in its grid, in bins."""
        from scipy.ndimage import distance_transform_edt

        grids = self.is_taken.reshape(-1, self.side, self.side)
        return np.concatenate([distance_transform_edt(~grid) for grid in grids], None)

    @functools.cached_property
    def is_within(self) -> np.ndarray:
        """Whether each cell lies within the set's range of both its features."""
        inner = np.arange(self.side) // self.bins == _BEYOND
        return np.tile(np.outer(inner, inner).ravel(), len(self.pairs))
