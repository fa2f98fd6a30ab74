"""How the solvers of a comparison stand: their means and ranks, and the tests of who is ahead."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from knapscape.analysis import statistics
from knapscape.analysis.contest import Contest, Duel, correct, friedman_by_groups
from knapscape.arrays import Floats

_MOST_PAIRS, _MOST_DIFFERENCES = 5000, 2 * 10**8


class Standings:
    """Those of the solvers with these `names`.

    Args:
        names: The solvers'.
        scores: Shape (instances, solvers). NaN where a solver has failed. Scores that tie must be equal.
        gaps: The same shape. NaN also where a gap is undefined.
        yardsticks: For each instance, what its gaps are measured from.
        maximise: Whether a higher score is better.
        groups: For each instance, a number from 0 up that its near-copies share.
    """

    def __init__(
        self,
        names: Sequence[str],
        scores: Floats,
        gaps: Floats,
        yardsticks: Floats,
        maximise: bool,
        groups: np.ndarray,
    ) -> None:
        self._names, self._scores, self._yardsticks, self._groups = names, scores, yardsticks, groups
        self._sign, self._has_failed = -1 if maximise else 1, np.isnan(scores)
        self.has_gaps = bool((np.isnan(gaps) == self._has_failed).all())
        """If not, the tests take differences of scores in their place."""
        self._losses = gaps if self.has_gaps else self._sign * scores
        self._ranks = scipy.stats.rankdata(np.where(self._has_failed, np.inf, self._sign * scores), axis=1)
        self.mean_ranks = _by_group(self._ranks, groups).mean(axis=0)
        """Of each solver. A group of near-copies counts once."""

    def figures(self, rows: Any = slice(None)) -> list[dict[str, float]]:
        """The means of each solver over some instances. Scores and gaps are those that it has answered."""
        groups = np.unique(self._groups[rows], return_inverse=True)[1]
        ranks, yardsticks, found = (
            _by_group(self._ranks[rows], groups).mean(axis=0),
            self._yardsticks[rows],
            [],
        )
        for place, (scores, gaps) in enumerate(zip(self._scores[rows].T, self._losses[rows].T, strict=True)):
            has_score = ~np.isnan(scores)
            gap = statistics.mean(gaps, 2, -math.inf, math.inf, groups) if self.has_gaps else None
            total = abs(yardsticks[has_score]).sum()
            has_total = self.has_gaps and total > 0
            found.append(
                {
                    "mean_score": float(scores[has_score].mean()) if has_score.any() else math.nan,
                    "mean_gap": gap.value if gap else math.nan,
                    "gap_low": gap.low if gap else math.nan,
                    "gap_high": gap.high if gap else math.nan,
                    "total_gap": float((gaps * abs(yardsticks))[has_score].sum() / total)
                    if has_total
                    else math.nan,
                    "mean_rank": float(ranks[place]),
                    "unanswered": int((~has_score).sum()),
                }
            )
        return found

    def best_single_and_each(self) -> dict[str, Any]:
        """The solver with the fewest failures and then the least mean, beside the best one on each instance.

        The means are of gaps, or of scores if there are none.
        """
        answered = np.maximum((~self._has_failed).sum(axis=0), 1)
        means = np.nansum(self._losses, axis=0) / answered
        single, least = (
            int(np.lexsort((means, self._has_failed.sum(axis=0)))[0]),
            np.fmin.reduce(self._losses, axis=1),
        )
        if np.isnan(least).all():
            return {}
        sign = 1 if self.has_gaps else self._sign
        return {
            "solver": self._names[single],
            "single": sign * float(means[single]),
            "each": sign * float(np.nanmean(least)),
            "share": float((self._losses[:, single] == least).mean()),
        }

    def contest(self, mine: str) -> Contest:
        """Wilcoxon's tests of the pairs, with Holm's correction for all pairs.

        If they are too many, only `mine` and the solvers with the best mean ranks are set against each other
        one. The correction still allows for all, since the data has chosen those.
        """
        known = self._losses[~self._has_failed]
        # A failure is worse than any answer, by more than any two answers differ.
        penalty = known.max() + 2 * (np.ptp(known) or 1) if len(known) else 0
        losses = _by_group(np.where(self._has_failed, penalty, self._losses), self._groups).T.copy()
        order = np.argsort(self.mean_ranks, kind="stable").tolist()
        pairs = math.comb(len(order), 2)
        most = max(min(_MOST_PAIRS, _MOST_DIFFERENCES // losses.shape[1]), len(order) - 1)
        own = self._names.index(mine)
        chosen = dict.fromkeys(itertools.islice(itertools.combinations(order, 2), most))
        for other in (other for other in order if other != own):
            if (other, own) not in chosen:
                chosen[own, other] = None
        duels = [self._duel(first, second, losses[first] - losses[second]) for first, second in chosen]
        friedman = friedman_by_groups(self._ranks, self._groups)
        return Contest(self._names, correct(duels, pairs - len(duels)), friedman)

    def _duel(self, first: int, second: int, differences: Floats) -> Duel:
        # What is left of a group in which gains and losses cancel is rounding.
        differences = np.where(abs(differences) < 1e-13 * abs(differences).max(), 0, differences)
        p_value, effect = statistics.signed_rank_test(-differences)
        both = self._losses[:, first] - self._losses[:, second]
        mean = statistics.mean(both, 2, -math.inf, math.inf, self._groups)
        wins, losses = int((differences < 0).sum()), int((differences > 0).sum())
        return Duel(self._names[first], self._names[second], mean, wins, losses, p_value, effect)


def _by_group(values: Floats, groups: np.ndarray) -> Floats:
    """The mean of values[instances, solvers] in each group."""
    sizes = np.bincount(groups)
    if len(sizes) == len(values):
        return values
    order = np.argsort(groups, kind="stable")
    return np.add.reduceat(values[order], sizes.cumsum() - sizes) / sizes[:, None]
