"""Where in the feature space each solver wins.

Every feature is cut into a few bins of equally many instances. All that is learned is counted on those bins,
for one pair of features at a time, so it can be drawn and put into words.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from knapscape.arrays import Floats

BINS = 8
_PARTS = 5  # into which the passes are dealt
_DIGITS = 3  # of a cut, so that the rule which is shown is the rule which is tested


class Region(NamedTuple):
    """The instances with `low` <= value < `high` for each (feature, low, high) in `limits`."""

    limits: list[tuple[int, float, float]]

    def holds(self, features: Floats) -> np.ndarray:
        """For each row of `features`, whether it lies in the region."""
        inside = np.ones(len(features), bool)
        for feature, low, high in self.limits:
            inside &= (low <= features[:, feature]) & (features[:, feature] < high)
        return inside

    def describe(self, names: list[str]) -> str:
        """Such as "0.2 ≤ cv_w < 0.5 and correlation ≥ 0.6"."""
        parts = []
        for feature, low, high in self.limits:
            if low == -np.inf:
                parts.append(f"{names[feature]} < {high:,.12g}")
            elif high == np.inf:
                parts.append(f"{names[feature]} ≥ {low:,.12g}")
            else:
                parts.append(f"{low:,.12g} ≤ {names[feature]} < {high:,.12g}")
        return " and ".join(parts) or "anywhere"


class WinnerMap:
    """What a sample says of its winners.

    Args:
        features: Shape (instances, features). A single feature is paired with itself.
        winners: The number of each instance's winner.
        solvers: How many solvers there are.
        passes: Each instance's pass. Those of one pass are alike, so a region must suit several.
    """

    def __init__(self, features: Floats, winners: np.ndarray, solvers: int, passes: np.ndarray) -> None:
        self.cuts = [cuts_of(column) for column in features.T]
        """For each feature, the values at which a new bin starts."""
        self._solvers, bins = solvers, self._bins(features)
        pairs = list(combinations(range(len(self.cuts)), 2)) or [(0, 0)]
        parts = np.unique(passes, return_inverse=True)[1] % _PARTS
        self._by_part = {pair: self._count(bins, winners, pair, parts) for pair in pairs}
        self._counts = {pair: counts.sum(axis=0) for pair, counts in self._by_part.items()}
        self.best_single = int(np.bincount(winners).argmax())
        """The solver that wins most often."""
        self.pair = max(pairs, key=lambda pair: self._counts[pair].max(axis=0).sum())
        """The two features whose cells separate the winners best."""

    def counts(self, features: Floats, winners: np.ndarray) -> np.ndarray:
        """The wins among other instances in each cell of `pair`, shape (solvers, BINS, BINS)."""
        return self._count(self._bins(features), winners, self.pair, np.zeros_like(winners))[0]

    def choose(self, features: Floats) -> np.ndarray:
        """For each instance, the solver that won most often in its cell of `pair`, or else overall."""
        counts, bins = self._counts[self.pair], self._bins(features)
        choices = np.where(counts.any(axis=0), counts.argmax(axis=0), self.best_single)
        return choices[bins[self.pair[0]], bins[self.pair[1]]]

    def region_of(self, solver: int) -> Region:
        """The box, on any two features, that holds most of the solver's wins and fewest of the others'.

        That difference of shares is taken in each part of the passes, and its mean counts less its error.
        """
        # The widest spans come first, so a limit that changes nothing is left out.
        widest_first = sorted(combinations(range(BINS + 1), 2), key=lambda span: span[0] - span[1])
        starts, ends = np.array(widest_first).T
        spans = (starts[:, None] <= np.arange(BINS)) & (np.arange(BINS) < ends[:, None])
        best, limits = 1e-9, []
        for pair, counts in self._by_part.items():
            sides = counts[:, solver], counts.sum(axis=1) - counts[:, solver]
            own, others = (side / side.sum(axis=(1, 2), keepdims=True).clip(1) for side in sides)
            leads = spans @ (own - others) @ spans.T
            excess = leads.mean(axis=0) - leads.std(axis=0) / np.sqrt(max(len(leads) - 1, 1))
            if excess.max() > best + 1e-12:
                best, box = excess.max(), np.unravel_index(excess.argmax(), excess.shape)
                limits = [
                    self._limit(feature, starts[at], ends[at]) for feature, at in zip(pair, box, strict=True)
                ]
        return Region([limit for limit in limits if np.isfinite(limit[1:]).any()])

    def _limit(self, feature: int, start: int, end: int) -> tuple[int, float, float]:
        edges = [-np.inf, *self.cuts[feature], *[np.inf] * BINS]
        return feature, edges[start], edges[end]

    def _bins(self, features: Floats) -> list[np.ndarray]:
        return [
            np.searchsorted(cuts, column, "right") for cuts, column in zip(self.cuts, features.T, strict=True)
        ]

    def _count(
        self, bins: list[np.ndarray], winners: np.ndarray, pair: tuple[int, int], parts: np.ndarray
    ) -> np.ndarray:
        """Shape (parts, solvers, BINS, BINS)."""
        shape = (parts.max(initial=0) + 1, self._solvers, BINS, BINS)
        cells = np.ravel_multi_index((parts, winners, bins[pair[0]], bins[pair[1]]), shape)
        return np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(float)


def cuts_of(values: Floats, bins: int = BINS) -> Floats:
    """Round numbers that part `values` into about so many `bins` of equally many."""
    distinct = np.unique(values)
    if len(distinct) <= bins:
        return distinct[1:]
    exact = np.quantile(values, np.arange(1, bins) / bins, method="higher")
    # Values that lie close together, far from 0, need more digits to be told apart.
    for digits in range(_DIGITS, 13):
        cuts = np.unique([float(f"{cut:.{digits}g}") for cut in exact])
        if len(cuts) == len(np.unique(exact)):
            break
    return cuts[cuts > distinct[0]]
