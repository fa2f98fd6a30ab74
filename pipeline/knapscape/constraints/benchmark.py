"""The benchmark of Liefooghe and Malan (2023, Section 3.1): a grid of correlations and capacities.

With several constraints it is that of Chu and Beasley (1998), which has no choice of correlation.

The configuration imports this module, so NumPy and SciPy are imported where they are used.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from knapscape.errors import require, require_range

if TYPE_CHECKING:
    import numpy as np

BENCHMARKS = ("train", "test")
LARGEST_VALUE = 1000
MOST_INSTANCES = 1_000_000
MOST_ITEMS = 100_000
MOST_CONSTRAINTS, MOST_WEIGHTS = 1000, 1_000_000
TIGHTNESS = (0.25, 0.5, 0.75)
"""Chu and Beasley's capacity ratios."""


@dataclass
class BenchmarkParameters:
    """The `benchmark` keys."""

    name: str
    seeds: int
    items: int
    correlations: list[float]
    capacity_ratios: list[float]
    constraints: int = 1

    def __post_init__(self) -> None:
        require(self.name in BENCHMARKS, f"benchmark.name must be train or test, not {self.name!r}")
        require_range("benchmark.seeds", self.seeds, 1, MOST_INSTANCES)
        require_range("benchmark.items", self.items, 2, MOST_ITEMS)
        _require_axis("benchmark.correlations", self.correlations, -1, 1)
        _require_axis("benchmark.capacity_ratios", self.capacity_ratios, 0, 1)
        require_range("benchmark.constraints", self.constraints, 1, MOST_CONSTRAINTS)
        require(
            self.items * self.constraints <= MOST_WEIGHTS,
            f"benchmark.items × benchmark.constraints must be at most {MOST_WEIGHTS:,}",
        )
        instances = self.seeds * len(self.rhos) * len(self.capacity_ratios)
        require(
            instances <= MOST_INSTANCES,
            f"the benchmark would have {instances:,} instances, and the limit is {MOST_INSTANCES:,}; "
            "lower benchmark.seeds",
        )

    @property
    def rhos(self) -> list[float]:
        """The correlations. With several constraints there is none to choose, and NaN stands for it."""
        return self.correlations if self.constraints == 1 else [math.nan]


def _require_axis(key: str, values: list[float], lowest: float, highest: float) -> None:
    require(values, f"{key} needs at least one value")
    for value in values:
        require(isinstance(value, int | float), f"{key} must be a list of numbers, not {values}")
        require_range(key, value, lowest, highest)
    require(len(set(values)) == len(values), f"{key} repeats a value: {values}")


class Recipe(NamedTuple):
    """All it takes to draw one instance, so that a task need not be sent the items."""

    name: str
    rho: float  # the correlation of profits and weights
    c: float  # the capacity, as a share of the total weight
    items: int
    seed: int
    constraints: int = 1


def recipes(parameters: BenchmarkParameters, root_seed: int) -> list[Recipe]:
    """The benchmark's instances. Each is the same whichever other cells and seeds are asked for."""
    from knapscape.kernels.seeds import seed_for

    found = []
    for rho, c, index in product(parameters.rhos, parameters.capacity_ratios, range(parameters.seeds)):
        rho, c = rho + 0.0, c + 0.0  # 0, 0.0 and -0.0 name the same cell
        kind = f"rho{rho:+}" if parameters.constraints == 1 else f"m{parameters.constraints}"
        name = f"{parameters.name}_{kind}_c{c}_{index}"
        # Training seeds are even and test seeds odd, so that no pair of root seeds can mix the sets.
        seed = seed_for(root_seed, "benchmark", name) & ~1 | BENCHMARKS.index(parameters.name)
        found.append(Recipe(name, rho, c, parameters.items, seed, parameters.constraints))
    return found


def draw(recipe: Recipe) -> tuple[np.ndarray, np.ndarray, Any]:
    """Profits int64[items], weights int64[items] and the capacity, or with several constraints a row of each.

    Values are uniform in 1..1000. A Gaussian copula gives profit and weight the correlation `rho`.
    """
    import numpy as np
    from scipy.special import ndtr

    if recipe.constraints > 1:
        return _draw_several(recipe)
    # The sine misses ±1 by a rounding error, which would leave a little noise at the two ends.
    correlation = recipe.rho if abs(recipe.rho) == 1 else 2 * math.sin(math.pi * recipe.rho / 6)
    normal = np.random.default_rng(recipe.seed).standard_normal((2, recipe.items))
    normal[1] = correlation * normal[0] + math.sqrt(1 - correlation**2) * normal[1]
    profits, weights = np.minimum(1 + (LARGEST_VALUE * ndtr(normal)).astype(np.int64), LARGEST_VALUE)
    return profits, weights, _capacity(recipe, weights)


def _draw_several(recipe: Recipe) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An item's profit is its mean weight and up to 500 more, rounded down."""
    import numpy as np

    rng = np.random.default_rng(recipe.seed)
    weights = rng.integers(1, LARGEST_VALUE + 1, (recipe.constraints, recipe.items))
    profits = (weights.mean(axis=0) + 500 * rng.random(recipe.items)).astype(np.int64)
    return profits, weights, np.array([_capacity(recipe, row) for row in weights])


def _capacity(recipe: Recipe, weights: np.ndarray) -> int:
    # In binary, 0.35 × 180 falls just short of 63.
    return math.floor(Fraction(str(recipe.c)) * int(weights.sum()))
