"""What describes an instance with several constraints. None of the features has a unit."""

from collections.abc import Sequence

import numpy as np

from knapscape.problems.knapsack.multidimensional.instance import AnyInstance, rows_of
from knapscape.problems.knapsack.multidimensional.solvers import sizes_of

FEATURES = ("items", "constraints", "tightness", "least_tightness", "correlation", "density")
"""A constraint's *tightness* is its capacity as a share of its total weight, up to 1: here are the mean and
the least. `correlation` is Pearson's, of the items' profits and sizes. `density` is the share of the weights
that are above 0.
"""


def features_of(instances: Sequence[AnyInstance]) -> np.ndarray:
    """Shape (instances, FEATURES)."""
    return np.array(list(map(_features, instances)), float)


def _features(instance: AnyInstance) -> list[float]:
    weights, capacities = rows_of(instance)
    totals, sizes = weights.sum(axis=1), sizes_of(instance)
    tightness = np.where(capacities >= totals, 1, capacities / np.maximum(totals, 1))
    correlation = (
        np.corrcoef(instance.profits, sizes)[0, 1] if np.ptp(instance.profits) and np.ptp(sizes) else 0
    )
    return [*weights.shape[::-1], tightness.mean(), tightness.min(), correlation, (weights > 0).mean()]
