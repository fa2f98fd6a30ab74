"""95% intervals and significance tests. One observation has no interval."""

import math
from collections.abc import Callable
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from pipeline.reports.tables import Number

LEVEL = 0.05
# SciPy's chi-squared approximation to Friedman's statistic is reliable above this many instances.
FEWEST_INSTANCES = 11


def _around(value: float, error: float, count: int, digits: int) -> Number:
    half = float(stats.t.ppf(1 - LEVEL / 2, count - 1)) * error
    return Number(value, digits, value - half, value + half)


def mean(values: ArrayLike, digits: int = 2, lowest: float = -math.inf, highest: float = math.inf) -> Number:
    """The mean of the values that are not NaN, with Student's interval cut to the possible range."""
    known = np.asarray(values, dtype=float)
    known = known[~np.isnan(known)]
    if len(known) < 2:
        return Number(float(known[0]) if len(known) else math.nan, digits)
    number = _around(
        float(known.mean()), float(known.std(ddof=1)) / math.sqrt(len(known)), len(known), digits
    )
    return Number(number.value, digits, max(number.low, lowest), min(number.high, highest))


def percentage(flags: np.ndarray) -> Number:
    """The percentage of true flags, with Wilson's interval, which stays open at 0 and at 100."""
    low, high = stats.binomtest(int(flags.sum()), len(flags)).proportion_ci(1 - LEVEL, method="wilson")
    return Number(100 * float(flags.mean()), 1, 100 * float(low), 100 * float(high))


def jackknife(value: float, without_each: ArrayLike, highest: float = math.inf) -> Number:
    """A count over pooled passes, with an interval from its values when each pass in turn is left out."""
    others = np.asarray(without_each, dtype=float)
    if len(others) < 2:
        return Number(value, 0)
    # A count grows with the passes, unlike a mean. This scale makes the interval exact for a plain sum.
    number = _around(value, math.sqrt(len(others) * others.var(ddof=1)), len(others), 0)
    return Number(value, 0, max(number.low, 0), min(number.high, highest))


def deviation(values: ArrayLike, digits: int) -> Number:
    """The standard deviation of two or more values, with its interval for a normal sample."""
    known = np.asarray(values, dtype=float)
    value, freedom = float(known.std(ddof=1)), len(known) - 1
    low, high = value * np.sqrt(freedom / stats.chi2.ppf([1 - LEVEL / 2, LEVEL / 2], freedom))
    return Number(value, digits, float(low), float(high))


def normal_statistic(values: ArrayLike, statistic: Callable[..., np.ndarray], digits: int) -> Number:
    """A statistic such as the maximum, with its error in normal samples of this size and spread."""
    known = np.asarray(values, dtype=float)
    if len(known) < 2:
        return Number(float(statistic(known, axis=0)), digits)
    simulated = statistic(np.random.default_rng(0).standard_normal((4000, len(known))), axis=1)
    error = float(simulated.std() * known.std(ddof=1))
    return _around(float(statistic(known, axis=0)), error, len(known), digits)


def friedman(ranks: np.ndarray) -> tuple[float, float]:
    """Friedman's statistic and p-value for ranks [instances, three or more strategies]."""
    if (ranks == ranks[:, :1]).all():
        return 0.0, 1.0
    result = stats.friedmanchisquare(*ranks.T)
    return float(result.statistic), float(result.pvalue)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's step-down correction of a family of p-values."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1)


def pairwise(ranks: np.ndarray) -> dict[tuple[int, int], float]:
    """Wilcoxon's p-values with Holm's correction, for each two columns of [instances, strategies]."""
    pairs = list(combinations(range(ranks.shape[1]), 2))
    differences = [ranks[:, first] - ranks[:, second] for first, second in pairs]
    # Ranks are full of ties, which the exact distribution does not allow for.
    raw = [stats.wilcoxon(pair, method="asymptotic").pvalue if pair.any() else 1.0 for pair in differences]
    return dict(zip(pairs, map(float, holm(raw)), strict=True))
