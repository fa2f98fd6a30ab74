"""The feature ranges over which coverage is measured."""

import math
from collections.abc import Sequence

import numpy as np

from knapscape.arrays import Floats
from knapscape.problems.knapsack.features import features_of
from knapscape.problems.knapsack.settings import FEATURES, Settings

# Table 1 of Marrero et al. (2024), in the order of STANDARD_FEATURES, and the settings that it fits.
_TABLE_1 = ((711, 30000), (890, 1000), (860, 1000), (1, 200), (1, 230), (0.1, 12), (400, 610), (240, 330))
_PAPER = Settings(50, 1, 1000, "ratio", 0.8, None, [0.05, 0.95])

_MAXIMA, _MINIMA, _EFFICIENCY = slice(1, 3), slice(3, 5), 5
_SAMPLED_ITEMS = 400_000


def feature_ranges(parameters: Settings, bins: int) -> dict[str, Sequence[float]]:
    """For each of `FEATURES`, the range that suits these `parameters` on a grid with so many `bins`."""
    settings = ("items", "min_value", "max_value", "capacity", "capacity_ratio")
    is_paper = all(getattr(parameters, name) == getattr(_PAPER, name) for name in settings)
    ranges = [*(_TABLE_1 if is_paper else _derived(parameters, bins)), *_natural(parameters)]
    return dict(zip(FEATURES, np.array(ranges, float).tolist(), strict=True))


def _natural(parameters: Settings) -> list[tuple[float, float]]:
    """The ranges of the features that Table 1 lacks: their bounds, less extremes that few items cause."""
    low, high = parameters.min_value, parameters.max_value
    spread = (0, float(f"{math.log(high / low) / 2:.6g}"))
    variation = (0, float(f"{min(2, (high - low) / (2 * math.sqrt(low * high))):.6g}"))
    # The greedy solution lacks less than one item, so its gap is about one over the number that fit.
    least = _capacities(parameters, np.array([parameters.items * (low + high) / 2]), np.zeros(1))[0]
    means, share, gap = (low, high), (0, 1), (0, float(f"{min(1, (low + high) / 2 / least):.6g}"))
    return [(-1, 1), spread, means, means, variation, variation, share, share, gap, share]


def _derived(parameters: Settings, bins: int) -> Floats:
    """Ranges as many standard deviations from uniform random instances as Table 1 is from the paper's."""
    paper, own = _sample(_PAPER), _sample(parameters)
    table = np.array(_TABLE_1).T
    for values in (paper, own, table):  # a single light item gives avg_eff a long tail
        values[:, _EFFICIENCY] = np.log(values[:, _EFFICIENCY])
    deviations = (table - paper.mean(axis=0)) / paper.std(axis=0)
    ranges = (own.mean(axis=0) + deviations * own.std(axis=0)).T
    ranges[_EFFICIENCY] = np.exp(ranges[_EFFICIENCY])

    # The extremes are whole numbers that lie close to the bounds, and each bin should be able to hold one.
    low, high = parameters.min_value, parameters.max_value
    ranges[_MAXIMA, 0], ranges[_MAXIMA, 1] = np.minimum(np.floor(ranges[_MAXIMA, 0]), high - bins), high
    ranges[_MINIMA, 0], ranges[_MINIMA, 1] = low, np.maximum(np.ceil(ranges[_MINIMA, 1]), low + bins)

    capacities = _capacities(parameters, parameters.items * np.array([low, high]), np.array([0.0, 1.0]))
    possible = np.array(
        [capacities, *[(low, high)] * 4, (low / high / 2, high / low / 2), (low, high), (0, (high - low) / 2)]
    )
    ranges = np.clip(ranges, possible[:, :1], possible[:, 1:])
    ranges[:, 1] += ranges[:, 0] == ranges[:, 1]  # a fixed capacity still needs a bin
    return ranges.round(6)


def _sample(parameters: Settings) -> Floats:
    count = max(200, _SAMPLED_ITEMS // parameters.items)
    random = np.random.RandomState(0)  # its stream is frozen, so every NumPy release gives the same ranges
    profits, weights = random.randint(
        parameters.min_value, parameters.max_value + 1, (2, count, parameters.items)
    )
    capacities = _capacities(parameters, weights.sum(axis=1), random.random_sample(count))
    return features_of(profits.ravel(), weights.ravel(), np.arange(count + 1) * parameters.items, capacities)


def _capacities(parameters: Settings, total_weights: np.ndarray, quantiles: Floats) -> np.ndarray:
    if parameters.capacity == "fixed":
        return np.full(len(total_weights), parameters.fixed_capacity)
    ratios = np.interp(quantiles, [0, 1], parameters.ratios)
    return np.maximum(1, ratios * total_weights).astype(np.int64)
