"""How far a score is behind a better one. That number is the *severity*: 1 is a tie, and higher is worse."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knapscape.arrays import Floats
from knapscape.solvers.tolerance import Tolerance

_FAR_AHEAD = 1e-9


class Scale(NamedTuple):
    """What the severities of one run mean: the ratio of the scores, or else 1 plus the shortfall.

    A ratio means nothing where a score is zero or less. So a run that meets one uses shortfalls throughout.
    """

    maximise: bool
    tolerance: Tolerance
    unit: float | None = None
    """What a shortfall is divided by, or None for ratios."""

    def severity(self, score: float, better: float) -> float:
        """Below 1 if `score` wins. It is infinite if `score` is behind, and the scores have no ratio."""
        high, low = (better, score) if self.maximise else (score, better)
        shortfall = float(self.tolerance.difference(high, low)) if high != low else 0.0
        if not shortfall:
            return 1.0
        if self.unit is not None:
            return 1 + shortfall / self.unit if shortfall > 0 else 1 / (1 - shortfall / self.unit)
        if min(high, low) > self.tolerance.floor:
            return high / low
        return math.inf if shortfall > 0 else _FAR_AHEAD

    def error(self, runs: Sequence[Sequence[float]]) -> float:
        """The standard error of the severity of mean scores, from each run's two scores."""
        return math.sqrt(np.mean(self.deviations(runs) ** 2) / max(len(runs) - 1, 1))

    def deviations(self, runs: Sequence[Sequence[float]]) -> Floats:
        """How far each of the `runs` lies from the others, as a severity (the jackknife)."""
        scores, count = np.array(runs, float), len(runs)
        if (scores == scores[0]).all():
            return np.zeros(1)
        without = [self.severity(*means) for means in ((scores.sum(axis=0) - scores) / (count - 1)).tolist()]
        finite = np.array([own for own in without if own < math.inf] or [0])
        return (count - 1) * abs(finite - finite.mean())
