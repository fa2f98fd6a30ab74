"""What a solver and its rival scored on some samples, and how a search asks for that."""

import math
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
import scipy

from knapscape.arrays import Floats
from knapscape.problems.shifts.shift import Point
from knapscape.solvers.outcome import Failure

GIVEN, SURVEY = "given", "survey"
"""Two *streams* of samples: the user's own instances, and those by which a search finds its way.

The survey shifts the same draws at every point, so its curves are smooth. Any other stream is fresh at each.
"""


class Request(NamedTuple):
    """For the first `size` samples of a `stream` at a `point`."""

    point: Point
    stream: str
    size: int


class Estimate(NamedTuple):
    """How far the solver is behind, as a share of the rival's score, with a 95% interval. NaN for none."""

    behind: float
    low: float
    high: float
    samples: int


@dataclass(frozen=True)
class Trials:
    """The answer to a `Request`. The arrays hold the samples that both solvers have answered."""

    request: Request
    shortfalls: Floats
    """By how much the solver's score is worse. It is 0 where the two differ by rounding alone."""
    own: Floats
    rival: Floats
    failures: Sequence[Failure] = ()
    """Of the solver, where the rival has answered."""
    decisions: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """By the problem's name for each, the solver's mean share and the rival's."""
    rows: Sequence[int] = ()
    """The number of each of those samples in its stream."""

    @property
    def shares(self) -> Floats:
        """Each shortfall over the mean size of its two scores, which favours neither solver."""
        return self.shortfalls / self._sizes

    @property
    def is_left_out(self) -> bool:
        """Whether most samples were invalid, or were lost to a failure of the rival."""
        return 2 * (len(self.own) + len(self.failures)) < self.request.size and not self.failures

    @property
    def estimate(self) -> Estimate:
        """It is the ratio of the totals, in which each sample is weighted so that a large one counts once."""
        shares = self.shares
        if not len(shares):
            return Estimate(math.nan, math.nan, math.nan, 0)
        # Where the rival always scores 0, the share is of the solver's score.
        base = float((abs(self.rival) / self._sizes).mean()) or 2.0
        mean, half = float(shares.mean()), self.reach(0.975) if np.ptp(shares) else math.nan
        return Estimate(mean / base, (mean - half) / base, (mean + half) / base, len(shares))

    def reach(self, confidence: float) -> float:
        """How far above the mean of two or more `shares` Student's one-sided interval ends."""
        count = len(self.own)
        return float(scipy.special.stdtrit(count - 1, confidence) * self.shares.std(ddof=1)) / count**0.5

    @property
    def _sizes(self) -> Floats:
        sizes = (abs(self.own) + abs(self.rival)) / 2
        return np.where(sizes > 0, sizes, 1)


Found = TypeVar("Found")
Steps = Generator[list[Request], list[Trials], Found]
Together = Callable[[Sequence[Steps[Any]]], list[Any]]
"""Runs searches side by side, and gives what each has found."""


def trials_of(point: Point, stream: str, count: int) -> Steps[Trials]:
    """One request, for `yield from`."""
    (trials,) = yield [Request(point, stream, count)]
    return trials
