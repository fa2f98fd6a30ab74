"""The wins that a search keeps, and how near to a win the other instances are."""

from typing import Any

import numpy as np

from knapscape.arrays import Floats
from knapscape.kernels.jit import helper, kernel
from knapscape.problems.space import Genome
from knapscape.search.method import Batch, Found
from knapscape.search.parameters import SearchParameters
from knapscape.search.spacing import SpacedSet, admit, new_spaced_set


class SolutionSet:
    """The wins of one search, without those that lie at almost the same point as an earlier one."""

    def __init__(self, parameters: SearchParameters, dimensions: int) -> None:
        self._min_gap = parameters.least_lead
        self._spaced = new_spaced_set(parameters.evaluations, dimensions, parameters.solution_threshold)
        self._genomes: list[Genome] = []
        self._values: list[Floats] = []

    def offer(self, batch: Batch, is_wanted: np.ndarray) -> None:
        """Keep the new wins of `batch`, where they are wanted."""
        added = np.empty(len(batch.gaps), np.int64)
        count = _admit_all(
            batch.points, is_wanted & (batch.gaps >= self._min_gap), len(self._genomes), added, *self._spaced
        )
        new = added[:count]
        self._genomes += [batch.genomes[child] for child in new.tolist()]
        self._values.append(batch.values.take(new, axis=0))

    def found(self) -> Found:
        """All that were kept."""
        return Found(self._genomes, np.concatenate(self._values))


@kernel
def _admit_all(points: Floats, offered: np.ndarray, size: int, added: np.ndarray, *fields: Any) -> int:
    count = 0
    for point in range(points.shape[1]):
        if offered[point] and admit(SpacedSet(*fields), size + count, points, point):
            added[count] = point
            count += 1
    return count


def merit(gap: Any, score: Any, min_gap: float) -> Any:
    """How near an instance is to a win: 0 for a win, and below 0 for any other.

    The gap's shortfall is measured against the target's own `score`, so an instance is not rewarded for
    merely having small numbers. `gap` and `score` may be arrays.
    """
    return -np.maximum(min_gap - gap, 0.0) / (np.fmax(np.abs(score), 0.0) + min_gap)


merit_in_kernel = helper(merit)
