"""A range of costs that is asked for, in place of the highest."""

import math
from typing import NamedTuple

import numpy as np

from knapscape.arrays import Floats

AIMED, KEPT = 0.7, 0.5
"""Where costs are noisy, the inner shares of a band in which a climb ends, and in which fresh runs must lie.

The rest is left for the noise of whoever measures a find again.
"""


class Band(NamedTuple):
    """Both ends are above 0."""

    low: float
    high: float

    @property
    def centre(self) -> float:
        """As many times `low` as `high` is times it."""
        return math.sqrt(self.low * self.high)

    def distance(self, cost: float) -> float:
        """From the `centre`, as the logarithm of their ratio."""
        return abs(math.log(max(cost / self.centre, 1e-30)))

    def holds(self, cost: float, share: float = 1.0) -> bool:
        """Whether `cost` lies in this inner `share` of the band."""
        is_central = share == 1 or self.distance(cost) <= share * self.distance(self.high)
        return self.low <= cost <= self.high and is_central

    def usual_seconds(self, seconds: Floats) -> tuple[Floats, np.ndarray]:
        """From timings of shape (runs, cases): each case's usual one, and whether its range lies in the band.

        Other work on the machine only adds time, and may do so for seconds on end. So a case's range starts
        at one of its quickest runs, and is as wide as it takes to hold nine in ten runs of all the cases.
        """
        quick = np.quantile(seconds, 0.1, axis=0)
        slow = quick * np.quantile(seconds / quick, 0.9)
        return np.sqrt(quick * slow), (self.low <= quick) & (slow <= self.high)
