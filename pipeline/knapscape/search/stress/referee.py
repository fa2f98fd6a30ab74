"""Deciding whether the solver is behind at one point: quickly for a search, and then for good.

Samples are spent where the sign is in doubt. An *effect* is the mean of the samples' leads over their
standard deviation, so it says how many samples it takes to see the sign.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knapscape.arrays import Floats
from knapscape.problems.shifts.shift import Point
from knapscape.search.stress.trials import SURVEY, Steps, Trials, trials_of
from knapscape.solvers.confirmation import least_effect, log_winnings_on

FIRST_SAMPLES = 4

_FIRST_FRESH, _SURVEY_SHARE, _TIES_SHARE = 16, 1 / 8, 1 / 16  # the shares are of `most_samples`
_MOST_FOR_A_LOSS, _SURE_AT_A_LOOK = 32, 1 - 0.05 / 4  # up to 32 samples take four looks
_USUAL_RISK = 1e-4  # of one confirmation
_DISTINCT = 1.7  # times the weakest effect
_CLEAR, _UNLIKELY = 2.5, 1.65  # standard errors


class Surveyed(NamedTuple):
    """A first look at a point."""

    seems_broken: bool
    """Whether it is worth confirming."""
    trials: Trials


@dataclass(frozen=True)
class Referee:
    """The tests of one run."""

    most_samples: int
    """Of one confirmation."""
    independent_samples: Callable[[Point], float]
    """As `Home` gives them."""
    level: float = 0.0
    """The mean of `Trials.shares` that counts as a tie. It is above 0 if the solver is behind at home."""
    overlooked: float = 0.0
    """A smaller loss than this could not be confirmed even at home, so it need not be ruled out."""
    counts_failures: bool = True
    """Not if the solver also fails at home, for then no shift is to blame."""
    curve_samples: int = FIRST_SAMPLES
    """The fewest of a `sketch`."""

    def has_failed(self, trials: Trials) -> bool:
        """Whether these trials are a break, whatever the scores."""
        return self.counts_failures and bool(trials.failures)

    def harm(self, trials: Trials) -> float:
        """Above 0 if the solver has done worse than a tie. It orders trials from the best to the worst."""
        if self.has_failed(trials):
            return math.inf
        return float(trials.shares.mean()) - self.level if len(trials.own) else -math.inf

    def has_held(self, trials: Trials) -> bool:
        """Whether a loss that matters is ruled out, by a one-sided t-test at 5%."""
        if len(trials.own) < 2:
            return False
        return bool(trials.shares.mean() - self.level + trials.reach(0.95) <= self.overlooked)

    def sketch(self, point: Point) -> Steps[Trials]:
        """Enough samples for a curve. A few that all tie would pass for an exact figure."""
        trials = yield from trials_of(point, SURVEY, FIRST_SAMPLES)
        if len(trials.own) and not trials.failures:
            count = max(self.curve_samples, FIRST_SAMPLES if np.ptp(trials.shares) else _FIRST_FRESH)
            trials = yield from trials_of(point, SURVEY, count)
        return trials

    def shows_loss(self, sketched: Trials) -> Steps[bool]:
        """Whether the solver fails there, or is behind with 95% confidence. In doubt, it samples on."""
        trials = sketched
        while not self.has_failed(trials):
            if len(trials.own) < 2 or self.harm(trials) <= 0:
                return False
            if self.harm(trials) > trials.reach(_SURE_AT_A_LOOK):
                break
            if trials.request.size >= _MOST_FOR_A_LOSS:
                return False
            trials = yield from trials_of(trials.request.point, SURVEY, 2 * trials.request.size)
        return True

    def hope(self, trials: Trials) -> float:
        """Orders trials by their effect. Where the solvers always tie, no further shift is likely to help."""
        leads = trials.shares - self.level
        if self.has_failed(trials):
            return math.inf
        return -math.inf if trials.is_left_out or not leads.any() else _effect_of(leads)

    def weakest(self, point: Point) -> float:
        """About the least effect that can be confirmed there."""
        return max(least_effect(self.most_samples, _USUAL_RISK), self._margin(point))

    def survey(self, point: Point, distinctly: bool = False) -> Steps[Surveyed]:
        """Sample until the sign seems clear. To replace a larger change, a loss must show `distinctly`."""
        weakest, count = self.weakest(point), FIRST_SAMPLES
        if distinctly:
            weakest = max(weakest, _DISTINCT * least_effect(self.most_samples, _USUAL_RISK))
        while True:
            trials = yield from trials_of(point, SURVEY, count)
            if self.has_failed(trials):
                return Surveyed(True, trials)
            if trials.is_left_out or not len(trials.own):
                return Surveyed(False, trials)
            leads = trials.shares - self.level
            effect, error = _effect_of(leads), 1 / math.sqrt(len(leads))
            if not leads.any():
                if count >= _TIES_SHARE * self.most_samples:
                    return Surveyed(False, trials)
            elif effect + _UNLIKELY * error < weakest and (
                distinctly or len(point) > 1 or self.has_held(trials)
            ):
                return Surveyed(False, trials)
            elif effect >= max(weakest, _CLEAR * error) or count >= _SURVEY_SHARE * self.most_samples:
                return Surveyed(effect >= weakest, trials)
            count = _more_than(count)

    def confirmation(self, point: Point, risk: float, stream: str = "fresh") -> Steps[tuple[bool, Trials]]:
        """Whether fresh samples show a break at `point`, and those samples.

        If the two solvers are really the same, the chance that it says so is at most `risk`.
        """
        sign, trials = yield from self._sign(point, risk, stream, (1,))
        return sign > 0, trials

    def standing(self, risk: float) -> Steps[tuple[int, Trials]]:
        """At home: 1 if the solver is behind, -1 if it is ahead, and 0 if that is open. Also the samples."""
        return (yield from self._sign((), risk / 2, "fresh", (1, -1)))

    def shown_sign(self, trials: Trials, risk: float) -> int:
        """As `standing`, for trials that cannot be added to."""
        leads = trials.shares - self.level
        sign = int(np.sign(leads.sum()))
        agrees = sign * trials.shortfalls.sum() > 0  # a few large instances may outweigh the rest
        return sign if agrees and log_winnings_on(sign * leads, _FIRST_FRESH) >= -math.log(risk) else 0

    def _sign(
        self, point: Point, risk: float, stream: str, sought: tuple[int, ...]
    ) -> Steps[tuple[int, Trials]]:
        count, margin = _FIRST_FRESH, self._margin(point) if point else 0.0
        needed = max(least_effect(self.most_samples, risk), margin)
        while True:
            trials = yield from trials_of(point, stream, count)
            if point and self.has_failed(trials):
                return 1, trials
            if trials.is_left_out or not len(trials.own):
                return 0, trials
            effect, sign = _effect_of(trials.shares - self.level), self.shown_sign(trials, risk)
            if sign in sought and abs(effect) >= margin:
                return sign, trials
            hope = max(own * effect for own in sought) + 1 / math.sqrt(len(trials.own))
            if count >= self.most_samples or hope < needed:
                return 0, trials
            count = min(_more_than(count), self.most_samples)

    def _margin(self, point: Point) -> float:
        """The user's data is itself a sample. A smaller effect could be an accident of those very items."""
        return 1 / math.sqrt(max(self.independent_samples(point), 1) - 0.5)


def _more_than(count: int) -> int:
    """4, 8, 12, 16, 24, 32, 48 and so on."""
    return count + max(2 ** int(math.log2(count)) // 2, FIRST_SAMPLES)


def _effect_of(leads: Floats) -> float:
    deviation = float(leads.std(ddof=1)) if len(leads) > 1 else 0.0
    if not deviation:
        return math.copysign(math.inf, leads[0]) if leads[0] else 0.0
    return float(leads.mean()) / deviation
