"""What random instances cover: the yardstick for the coverage of a search."""

from collections.abc import Sequence

import numpy as np

from knapscape.analysis.coverage import Footprint, Grid
from knapscape.arrays import Floats
from knapscape.kernels.rng import Random
from knapscape.problems.checked import CheckedProblem, Feature
from knapscape.search.evaluator import Evaluator

_BATCH = 1024


def random_footprint(
    problem: CheckedProblem, features: Sequence[Feature], grid: Grid, counts: Sequence[int], seed: int
) -> Footprint:
    """The footprint of `counts[i]` random instances for each target i, whoever wins them. No solver runs."""
    evaluator, random = Evaluator(problem, features, []), Random(seed)

    def values_of(count: int) -> Floats:
        sizes = [min(_BATCH, count - start) for start in range(0, count, _BATCH)]
        batches = [
            evaluator.evaluate(problem.space.sample(size, random), np.empty((size, 0))) for size in sizes
        ]
        return np.concatenate([np.empty((0, len(features))), *batches])

    return grid.footprint([values_of(count) for count in counts])
