"""Made-up sources of instances, as a user might have them, and measures of them that no search sees.

Each instance has parameters of its own, so a set is varied, and which solver wins depends on them.
"""

import numpy as np
from numpy.random import Generator
from scipy import stats
from scipy.spatial import ConvexHull, KDTree


def parcels(rng: Generator) -> dict:
    """Three kinds of parcel that arrive in bursts, and grow or shrink over the day."""
    count, kinds = int(rng.integers(80, 121)), np.sort(rng.uniform(80, 620, 3))
    bursts = np.repeat(
        rng.choice(3, count, p=rng.dirichlet([3, 3, 3])), rng.geometric(rng.uniform(0.4, 1), count)
    )
    drift = 1 + rng.uniform(-0.25, 0.25) * np.linspace(-1, 1, count)
    sizes = kinds[bursts[:count]] * drift * rng.gamma(40, 1 / 40, count)
    return {"sizes": sizes.round().clip(1, 1000).astype(int), "capacity": 1000}


def projects(rng: Generator) -> dict:
    """Costs with a heavy tail, and returns to scale that fall or rise."""
    count = int(rng.integers(30, 51))
    weights = np.minimum(20 * (1 + rng.pareto(rng.uniform(1.2, 3), count)), 2000).round()
    profits = 60 * (weights / 20) ** rng.uniform(0.5, 1.25) * rng.lognormal(0, rng.uniform(0.02, 0.25), count)
    capacity = int(rng.uniform(0.15, 0.6) * weights.sum())
    return {"profits": profits.round().astype(int), "weights": weights.astype(int), "capacity": capacity}


def streets(rng: Generator) -> dict:
    """Addresses along a few straight streets, and some scattered between them."""
    count, ends = int(rng.integers(40, 61)), rng.uniform(0, 5000, (2, rng.integers(2, 7), 2))
    start, end = ends[:, rng.integers(ends.shape[1], size=count)]
    places = start + rng.random((count, 1)) * (end - start) + rng.normal(0, rng.uniform(10, 150), (count, 2))
    is_scattered = rng.random((count, 1)) < rng.uniform(0, 0.3)
    x, y = np.where(is_scattered, rng.uniform(0, 5000, (count, 2)), places).round().astype(int).T
    return {"x": x.copy(), "y": y.copy()}


SOURCES = {"binpacking": parcels, "knapsack": projects, "tsp": streets}


def _gini(values: np.ndarray) -> float:
    return abs(values[:, None] - values).mean() / (2 * values.mean())


def _entropy(*columns: np.ndarray) -> float:
    return stats.entropy(np.histogramdd(np.column_stack(columns), 10 if len(columns) == 1 else 4)[0].ravel())


def _of_packing(sizes: np.ndarray, capacity: int) -> dict[str, float]:
    return {
        "kurtosis": stats.kurtosis(sizes),
        "entropy": _entropy(sizes),
        "widest gap between sizes": np.diff(np.sort(sizes)).max(),
        "correlation two apart": np.corrcoef(sizes[2:], sizes[:-2])[0, 1],
        "turning points": np.mean(np.diff(sizes)[1:] * np.diff(sizes)[:-1] < 0),
        "pairs that nearly fill a bin": np.mean(
            abs(sizes[:, None] + sizes - 0.975 * capacity) <= 0.025 * capacity
        ),
    }


def _of_knapsack(profits: np.ndarray, weights: np.ndarray, capacity: int) -> dict[str, float]:
    slope, offset = np.polyfit(np.log(weights), np.log(profits), 1)
    return {
        "Gini of the weights": _gini(weights),
        "kurtosis of the profits": stats.kurtosis(profits),
        "exponent": slope,
        "scatter round it": np.std(np.log(profits) - slope * np.log(weights) - offset),
        "rank correlation of efficiency and weight": stats.spearmanr(profits / weights, weights).statistic,
        "share of the lightest that fit": np.mean(np.sort(weights).cumsum() <= capacity),
    }


def _of_tour(x: np.ndarray, y: np.ndarray) -> dict[str, float]:
    cities = np.column_stack([x, y])
    distances, near = KDTree(cities).query(cities, 6)
    axes, local = (
        np.linalg.eigvalsh(np.cov(x, y)),
        np.linalg.svd(cities[near] - cities[near].mean(1, keepdims=True))[1],
    )
    return {
        "entropy": _entropy(x, y),
        "elongation": axes[0] / axes[1],
        "area of the hull": ConvexHull(cities).volume / (np.ptp(x) * np.ptp(y)),
        "mutual nearest neighbours": np.mean(near[near[:, 1], 1] == np.arange(len(x))),
        "fifth over second neighbour": distances[:, 5].mean() / distances[:, 2].mean(),
        "flatness of neighbourhoods": np.mean(local[:, 1] / local[:, 0]),
    }


UNSEEN = {"binpacking": _of_packing, "knapsack": _of_knapsack, "tsp": _of_tour}


def by_angle(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A tour round the cities' centre. It suits streets that form a ring."""
    return np.argsort(np.arctan2(y - y.mean(), x - x.mean()))


def there_and_back(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A tour up one side of the cities' main axis, and down the other. It suits a narrow town."""
    cities = np.column_stack([x - x.mean(), y - y.mean()])
    across, along = (cities @ np.linalg.eigh(cities.T @ cities)[1]).T
    return np.lexsort([np.where(across > 0, along, -along), across > 0])
