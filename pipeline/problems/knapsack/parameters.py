"""The names and settings of the knapsack problem. The defaults are in `conf/`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pipeline.constraints.parameters import TECHNIQUES
from pipeline.errors import require, require_range
from pipeline.problems.parameters import check_search_genes

HEURISTICS = ("Def", "MaP", "MiW", "MPW")
"""Greedy packing: in the given order, by greatest profit, by least weight, and by profit per weight."""
SOLVERS = (*HEURISTICS, *TECHNIQUES, "optimum")
STANDARD_FEATURES = ("capacity", "max_p", "max_w", "min_p", "min_w", "avg_eff", "mean", "std")
"""Those of Marrero et al. (2024), which tables of instances commonly hold. `glossary.py` explains each."""
SHAPE_FEATURES = ("correlation", "eff_spread", "mean_p", "mean_w", "cv_p", "cv_w", "capacity_share")
ORDER_FEATURES = ("dominance", "greedy_gap", "break_place")
"""These need the items sorted, which takes longer than all else in an evaluation."""
FEATURES = (*STANDARD_FEATURES, *SHAPE_FEATURES, *ORDER_FEATURES)


COMPILED = HEURISTICS
"""The solvers that take microseconds."""
WORST_GENERATIONS = 300, 2_000
"""The default of `search.generations` under `worst`: for a user's solver, and for one of `COMPILED`."""


def worst_defaults(given: Collection[str]) -> dict[str, Any]:
    """The keys whose defaults differ under `worst`. The user has set the keys in `given`."""
    evolved = {"knapsack.capacity": "evolved"} if "knapsack.capacity_ratio" not in given else {}
    return {"knapsack.items": 12, "knapsack.evolved_ratios": [0.0001, 1], **evolved}


@dataclass
class Parameters:
    """The `knapsack` keys: the instances that a search may generate."""

    items: int
    min_value: int
    max_value: int
    capacity: str
    capacity_ratio: float
    fixed_capacity: int | None
    evolved_ratios: list[float]

    def __post_init__(self) -> None:
        require_range("knapsack.items", self.items, 2, 10_000)
        require_range("knapsack.min_value", self.min_value, 1, 10**8 - 1)
        require_range("knapsack.max_value", self.max_value, self.min_value + 1, 10**8)
        require_range("knapsack.capacity_ratio", self.capacity_ratio, 0.0001, 1)
        require(
            self.capacity in ("ratio", "fixed", "evolved"),
            f"knapsack.capacity must be ratio, fixed or evolved, not {self.capacity!r}. "
            "For a given number, write knapsack.capacity=fixed knapsack.fixed_capacity=NUMBER",
        )
        require(
            (self.capacity == "fixed") == (self.fixed_capacity is not None),
            "knapsack.capacity=fixed and knapsack.fixed_capacity=NUMBER go together",
        )
        if self.fixed_capacity is not None:
            require_range("knapsack.fixed_capacity", self.fixed_capacity, 1, self.items * self.max_value)
        require(
            len(self.evolved_ratios) == 2 and 0.0001 <= self.evolved_ratios[0] < self.evolved_ratios[1] <= 1,
            f"knapsack.evolved_ratios must be [low,high] from 0.0001 to 1, not {self.evolved_ratios}",
        )

    def check_search(self, evaluations: int) -> None:
        """Raise `InputError` if the instances of a search this long could not be held in memory."""
        check_search_genes(2 * self.items * evaluations, "2 × knapsack.items")

    def default_features(self, algorithm: str) -> tuple[str, ...]:
        """What a `search.algorithm` spreads over, unless `features` says otherwise."""
        if algorithm == "novelty":
            return STANDARD_FEATURES
        return SHAPE_FEATURES if self.capacity == "evolved" else SHAPE_FEATURES[:-1]

    def keys_in_use(self) -> dict[str, bool]:
        """For each key that other keys can switch off, whether it has an effect."""
        return {"capacity_ratio": self.capacity == "ratio", "evolved_ratios": self.capacity == "evolved"}
