"""95% intervals and significance tests.

An interval stays within the range of its measure. A sample that never varies gives no estimate of its error,
so it has no interval, and neither has one observation.
"""

import itertools
import math
from collections.abc import Callable

import numpy as np
import scipy  # it loads a module at first use, and most reports can do without the slow `stats`
from numpy.typing import ArrayLike

from knapscape.reporting.tables import Number

LEVEL = 0.05
# Even if one side wins them all, fewer observations than this leave the sign test's p-value above LEVEL.
FEWEST_FOR_SIGN_TEST = 6
# SciPy's chi-squared approximation to Friedman's statistic is reliable from this many observations on.
FEWEST_FOR_FRIEDMAN = 11
_MOST_COUNTED = 50


def _varies(sample: np.ndarray) -> bool:
    """Whether the values differ by more than rounding."""
    return len(sample) > 1 and np.ptp(sample) > 1e-12 * np.abs(sample).max()


def _around(value: float, error: float, count: int, digits: int, lowest: float, highest: float) -> Number:
    """Student's interval for a standard `error` that was estimated from `count` observations."""
    half = float(scipy.special.stdtrit(count - 1, 1 - LEVEL / 2)) * error
    return Number(value, digits, max(value - half, lowest), min(value + half, highest), sampled=True)


def mean(
    values: ArrayLike, digits: int, lowest: float, highest: float, groups: np.ndarray | None = None
) -> Number:
    """The mean of the values that are not NaN, with an interval from `lowest` to `highest` at most.

    `groups` int[values] counts from 0, and is the same for values that are not independent of each other. The
    error comes from leaving out one group at a time (the jackknife). Without groups, that gives Student's
    usual interval.
    """
    known = np.asarray(values, dtype=float)
    groups = (np.arange(len(known)) if groups is None else groups)[~np.isnan(known)]
    known = known[~np.isnan(known)]
    value = float(known.mean()) if len(known) else math.nan
    return _mean_of_groups(value, np.bincount(groups, known), np.bincount(groups), digits, lowest, highest)


def _mean_of_groups(
    value: float, totals: np.ndarray, sizes: np.ndarray, digits: int, lowest: float, highest: float
) -> Number:
    totals, sizes = totals[sizes > 0], sizes[sizes > 0]
    if not _varies(totals / sizes):
        return Number(value, digits, sampled=True)
    shifts = (sizes * value - totals) / (sizes.sum() - sizes)  # of the mean, when each group is left out
    return _around(value, math.sqrt((len(sizes) - 1) * shifts.var()), len(sizes), digits, lowest, highest)


def percentage(flags: np.ndarray, groups: np.ndarray | None = None) -> Number:
    """The percentage of true flags, with Wilson's interval, which stays open at 0 and at 100.

    If some flags share one of the `groups`, the interval is that of `mean`. Where the groups do not vary,
    it is Wilson's with each group as one observation.
    """
    share, count = np.count_nonzero(flags) / len(flags), len(flags)
    if groups is not None:
        # Each stretch of one group is counted at once. Most groups are a single stretch.
        starts = np.append(0, 1 + np.flatnonzero(groups[1:] != groups[:-1]))
        sizes = np.bincount(groups[starts], np.diff(starts, append=len(flags)))
        totals = np.bincount(groups[starts], np.add.reduceat(np.asarray(flags, bool), starts, dtype=np.int32))
        number, count = _mean_of_groups(100 * share, 100 * totals, sizes, 1, 0, 100), len(sizes[sizes > 0])
        if count < len(flags) and (number.has_interval or count == 1):
            return number
    # Wilson's interval, written out because scipy.stats takes most of a second to import.
    z_squared, observed = float(scipy.special.ndtri(1 - LEVEL / 2)) ** 2, round(share * count) / count
    middle = (count * observed + z_squared / 2) / (count + z_squared)
    half = math.sqrt(z_squared * (count * observed * (1 - observed) + z_squared / 4)) / (count + z_squared)
    low, high = middle - half if observed > 0 else 0, middle + half if observed < 1 else 1
    return Number(100 * share, 1, 100 * low, 100 * high, sampled=True)


def jackknife(value: float, without_each: ArrayLike, highest: float) -> Number:
    """A count over pooled passes, with an interval from its values when each pass in turn is left out."""
    others = np.asarray(without_each, dtype=float)
    if not _varies(others):
        return Number(value, 0, sampled=True)
    # A count grows with the passes, unlike a mean. This scale makes the interval exact for a plain sum.
    return _around(value, math.sqrt(len(others) * others.var(ddof=1)), len(others), 0, 0, highest)


def deviation(values: ArrayLike, digits: int, highest: float) -> Number:
    """The standard deviation of two or more values from 0 to `highest`, with a normal sample's interval."""
    known = np.asarray(values, dtype=float)
    value, freedom = float(known.std(ddof=1)), len(known) - 1
    if not _varies(known):
        return Number(value, digits, sampled=True)
    low, high = value * np.sqrt(freedom / scipy.stats.chi2.ppf([1 - LEVEL / 2, LEVEL / 2], freedom))
    widest = highest / 2 * math.sqrt(len(known) / freedom)  # with half of the values at each end
    return Number(value, digits, float(low), min(float(high), widest), sampled=True)


def normal_statistic(
    values: ArrayLike, statistic: Callable[..., np.ndarray], digits: int, highest: float
) -> Number:
    """A statistic, such as the maximum, of values from 0 to `highest`, with its error in normal samples."""
    known = np.asarray(values, dtype=float)
    value = float(statistic(known, axis=0))
    if not _varies(known):
        return Number(value, digits, sampled=True)
    simulated = statistic(np.random.default_rng(0).standard_normal((4000, len(known))), axis=1)
    return _around(value, float(simulated.std() * known.std(ddof=1)), len(known), digits, 0, highest)


def sign_test(wins: int, losses: int) -> float:
    """The two-sided p-value of this split, if a win is as likely as a loss. Ties are left out."""
    return min(1.0, 2 * float(scipy.special.bdtr(min(wins, losses), wins + losses, 0.5)))


def signed_rank_test(differences: np.ndarray) -> tuple[float, float]:
    """Wilcoxon's two-sided p-value, and the rank-biserial correlation, from -1 to 1. Zeros are left out."""
    # Equal differences must tie, even if they were rounded on different ways.
    mantissas, exponents = np.frexp(differences[differences != 0])
    differences = np.ldexp(np.round(mantissas, 10), exponents)
    if not len(differences):
        return 1.0, 0.0
    ranks = scipy.stats.rankdata(abs(differences))
    effect = float(ranks @ np.sign(differences) / ranks.sum())
    if len(ranks) > _MOST_COUNTED or len(np.unique(ranks)) == len(ranks):
        return float(scipy.stats.wilcoxon(differences).pvalue), effect
    # With ties SciPy turns to a normal curve from 14 on, which finds too many winners. So count all signs.
    ways = np.ones(1)
    for doubled in (2 * ranks).astype(int).tolist():
        ways = np.append(ways, np.zeros(doubled)) + np.append(np.zeros(doubled), ways)
    smaller = int(2 * min(ranks[differences > 0].sum(), ranks[differences < 0].sum()))
    return min(1.0, float(2 * ways[: smaller + 1].sum() / ways.sum())), effect


def fewest_to_tell(tests: int) -> int:
    """How many observations one side must win, all of them, to pass the correction for so many `tests`."""
    return next(count for count in itertools.count(1) if tests * sign_test(count, 0) < LEVEL)


def binomial_test(count: int, trials: int, chance: float) -> float:
    """The one-sided p-value of `count` or more successes, if each of the `trials` has this `chance`."""
    return float(scipy.special.bdtrc(count - 1, trials, chance))


def t_test(differences: ArrayLike) -> float:
    """The two-sided p-value of a mean of 0, as in the interval of `mean`. It is NaN where that has none."""
    known = np.asarray(differences, dtype=float)
    known = known[~np.isnan(known)]
    if not _varies(known):
        return math.nan
    statistic = known.mean() / known.std(ddof=1) * math.sqrt(len(known))
    return 2 * float(scipy.special.stdtr(len(known) - 1, -abs(statistic)))


def friedman(ranks: np.ndarray) -> tuple[float, float]:
    """Friedman's statistic and p-value for ranks [observations, three or more strategies]."""
    if (ranks == ranks[:, :1]).all():
        return 0.0, 1.0
    result = scipy.stats.friedmanchisquare(*ranks.T)
    return float(result.statistic), float(result.pvalue)


def holm(p_values: ArrayLike, untested: int = 0) -> np.ndarray:
    """Holm's step-down correction of a family of p-values, in which so many more count as 1.

    A NaN, for a test that failed, stays one.
    """
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * (untested + np.arange(len(raw), 0, -1)))
    return np.minimum(adjusted, 1)
