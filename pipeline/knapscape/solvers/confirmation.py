"""The one test of whether a solver is ahead on an instance, where scores or seconds vary from run to run.

A search keeps the instances on which its target was lucky, so its own figures prove nothing. Each candidate
is solved again on fresh seeds. We then *bet* that the target leads in each of those runs. If the two solvers
are really the same, a lead is as likely as the same shortfall, so the bet is fair, and its winnings reach x
with a chance of at most 1 / x, however long we play. A candidate is confirmed when its winnings are so high
that luck cannot explain them, given how many candidates there are. Those in doubt get more runs.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from knapscape.arrays import Floats
from knapscape.solvers.tolerance import Tolerance

RISK = 0.005
"""The most that the chance may be that a whole run tells apart two solvers that are really the same."""

_MOST_RUNS, _MOST_TIMED_RUNS = 3840, 160
_STAKES = np.array([1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 8])  # per usual size of a lead; we bet a share on each
_LEAST_ROUND = 1000  # runs that a round may take in all, however few the first took
_ROUNDS_IF_UNVARYING, _UNVARYING_SAMPLE = 16, 10


def log_winnings_on(leads: Floats, first: int) -> float:
    """The logarithm of the winnings of one bet on these `leads`. The `first` of them set the stakes."""
    start = leads[: max(first, int(np.argmax(leads != 0)) + 1)] if len(leads) else np.ones(1)
    return float(_mixed(_by_stake(leads / (math.sqrt((start**2).mean()) or 1))))


def least_effect(runs: int, risk: float) -> float:
    """About the least mean lead, over its root mean square, that so many `runs` confirm at this `risk`."""
    return math.sqrt(2 * math.log(len(_STAKES) / risk) / runs)


def _by_stake(shares: Floats) -> Floats:
    """Each run multiplies the winnings by 1 + tanh(stake × lead), which is 1 on average in a fair bet."""
    return np.array([(math.log(2) - np.logaddexp(0, -2 * stake * shares)).sum(axis=0) for stake in _STAKES])


def _mixed(by_stake: Floats) -> Floats:
    return np.logaddexp.reduce(by_stake, axis=0) - math.log(len(_STAKES))


class Claim(NamedTuple):
    """That the solver `target` is ahead of all the others, and what it takes to show that."""

    target: int
    varying: Sequence[bool]
    """For each solver, whether chance could make the target seem ahead of it, or it behind the target."""
    maximise: bool
    least_lead: float
    """Between the mean scores. If `timed`, the share by which the others' median times must be longer."""
    runs: int
    """The fresh runs of the first round. Each later round doubles the total."""
    risk: float
    """This test's share of `RISK`."""
    tolerance: Tolerance = Tolerance()
    timed: bool = False
    skips_failures: bool = False
    """Whether a mean leaves failed calls out. Otherwise a solver that has failed once has no mean."""


class Confirmation:
    """Tests a `claim` on so many `candidates`. Solve each of its `rounds`, and `add` the scores.

    Its arrays about leads have the shape (candidates, rivals).
    """

    def __init__(self, candidates: int, claim: Claim, seed: int) -> None:
        solvers, self._claim = len(claim.varying), claim
        self.holds = np.zeros(candidates, bool)
        """For which candidates the claim holds, once the rounds are over."""
        self.middles = np.full((candidates, solvers), np.nan)
        """Their fresh mean scores, or median times."""
        self._random = np.random.default_rng(seed)
        self._is_tested = np.delete(np.logical_or(claim.varying, claim.varying[claim.target]), claim.target)
        self._samples: list[list[Floats]] = [[] for _ in range(candidates)]
        self._sums, self._squares, self._sizes, self._highest = np.zeros((4, candidates, solvers - 1))
        self._lowest = np.zeros_like(self._sums)
        self._log_winnings = np.zeros((len(_STAKES), candidates, solvers - 1))
        self._runs = np.zeros(candidates, int)

    def rounds(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The numbers of the candidates to solve next, and their seeds, of shape (runs, those candidates)."""
        candidates, first_runs = len(self.holds), self._claim.runs
        rows, runs, total = np.arange(candidates), first_runs, 0
        while len(rows):
            yield rows, self._random.integers(2**31, size=(runs, len(rows)))
            total += runs
            self.holds = self._confirmed()
            # No round costs more than the first, unless that was a short one.
            runs, room = total, max(max(candidates * first_runs, _LEAST_ROUND) // total, 1)
            rows = self._most_promising(rows[~self.holds[rows]], total)[:room]

        # A lead that was the same in every run may only have missed a rare disaster. So a sample of such
        # candidates must hold through many more runs, and if one of them falls, so must all the others.
        steady = np.flatnonzero(self.holds & self._is_unvarying())
        sample = steady[:: max(1, math.ceil(len(steady) / _UNVARYING_SAMPLE))]
        for group in (sample, np.setdiff1d(steady, sample)):
            for _ in range(_ROUNDS_IF_UNVARYING - 1):
                rows = group[self.holds[group]]
                if len(rows):
                    yield rows, self._random.integers(2**31, size=(first_runs, len(rows)))
                    self.holds[rows] = self._has_lead()[rows]
            if self.holds[sample].all():
                break

    def add(self, rows: np.ndarray, scores: Floats) -> None:
        """Take in a round's `scores`, of shape (runs, rows, solvers). A failed call gives NaN."""
        leads, is_first = self._leads(scores), (self._runs[rows] == 0)[:, None]
        # The stakes may depend on the sizes of the leads, which say nothing of their signs.
        sizes = np.where(self._sizes[rows] > 0, self._sizes[rows], np.sqrt((leads**2).mean(axis=0)))
        shares = leads / np.where(sizes > 0, sizes, 1)
        self._log_winnings[:, rows] += _by_stake(shares)
        self._sizes[rows] = sizes
        self._sums[rows] += shares.sum(axis=0)
        self._squares[rows] += (shares**2).sum(axis=0)
        self._highest[rows] = np.fmax(leads.max(axis=0), np.where(is_first, np.nan, self._highest[rows]))
        self._lowest[rows] = np.fmin(leads.min(axis=0), np.where(is_first, np.nan, self._lowest[rows]))
        self._runs[rows] += len(scores)
        for column, row in enumerate(rows.tolist()):
            self._samples[row].append(scores[:, column])
            self.middles[row] = self._middle(np.concatenate(self._samples[row]))

    def _has_lead(self) -> np.ndarray:
        """For each candidate, whether the fresh means or medians show the least lead over every rival."""
        claim = self._claim
        own, rivals = self.middles[:, [claim.target]], np.delete(self.middles, claim.target, axis=1)
        leads = rivals / np.fmax(own, 1e-9) - 1 if claim.timed else self._differences(own, rivals)
        is_ahead = np.isnan(rivals) | ((leads >= claim.least_lead) & (leads > 0))
        return is_ahead.all(axis=1) & ~np.isnan(own[:, 0])

    def _confirmed(self) -> np.ndarray:
        """Of m candidates, the k best pass if each has won m / (k × risk) times its stake.

        That is the rule of Benjamini and Hochberg. If no lead is real, `risk` bounds the chance of a pass.
        """
        log_winnings = np.where(self._is_tested, _mixed(self._log_winnings), np.inf).min(axis=1)
        log_winnings[~self._has_lead()] = -np.inf
        count = len(log_winnings)
        needed = np.log(count / (self._claim.risk * np.arange(1, count + 1)))
        enough = np.flatnonzero(-np.sort(-log_winnings) >= needed)
        return log_winnings >= needed[enough[-1]] if len(enough) else np.zeros(count, bool)

    def _most_promising(self, rows: np.ndarray, runs: int) -> np.ndarray:
        """Those of `rows`, after so many `runs`, that would pass at their present pace. Best first."""
        claim = self._claim
        most = max(_MOST_TIMED_RUNS if claim.timed else _MOST_RUNS, 4 * claim.runs)
        if 2 * runs > most:
            return rows[:0]
        effects = self._sums[rows] / np.sqrt(np.maximum(self._squares[rows], 1e-300) * runs)
        effects = np.where(self._is_tested, effects, np.inf).min(axis=1)
        needed = least_effect(most, claim.risk / len(self._runs))
        order = np.argsort(-effects, kind="stable")
        return rows[order][(effects >= needed)[order] & self._has_lead()[rows[order]]]

    def _is_unvarying(self) -> np.ndarray:
        """For each candidate, whether a lead in score that could have varied never did."""
        return (self._is_tested & (self._highest == self._lowest)).any(axis=1) & (not self._claim.timed)

    def _leads(self, scores: Floats) -> Floats:
        """The target's lead over each rival in each run."""
        claim = self._claim
        own, rivals = scores[..., [claim.target]], np.delete(scores, claim.target, axis=-1)
        if claim.timed:
            # The lead beyond the margin. It is capped, or one stall of the machine would outweigh all else.
            margin = math.log1p(claim.least_lead)
            ratios = np.maximum(rivals, 1e-9) / np.maximum(own, 1e-9)
            leads = np.clip(np.log(ratios) - margin, -margin, margin)
        else:
            leads = self._differences(own, rivals)
        if claim.skips_failures:
            return np.nan_to_num(leads)
        # A call that failed is behind by the largest difference in the other runs.
        sides = np.isnan(rivals).astype(int) - np.isnan(own)
        largest = np.fmax.reduce(np.abs(leads), axis=0, initial=0.0)
        return np.where(np.isnan(leads), sides * np.where(largest > 0, largest, 1.0), leads)

    def _differences(self, own: Floats, rivals: Floats) -> Floats:
        difference = self._claim.tolerance.difference(own, rivals)
        return difference if self._claim.maximise else -difference

    def _middle(self, samples: Floats) -> Floats:
        """For each solver, from `samples` of shape (runs, solvers)."""
        if self._claim.skips_failures:
            samples = samples[~np.isnan(samples).any(axis=1)]
        if not len(samples):
            return np.full(samples.shape[1], np.nan)
        if self._claim.timed:
            return np.median(samples, axis=0)
        return samples[0] + (samples - samples[0]).mean(axis=0)  # which is exact if they are all equal
