"""The names and settings of the knapsack problem. The defaults are in `conf/`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from knapscape.constraints.parameters import MEANINGS, TECHNIQUES
from knapscape.errors import require, require_range
from knapscape.problems.glossary import Glossary
from knapscape.problems.knapsack.kinds import CLASSES, MIXED, PLAIN, Kind
from knapscape.problems.parameters import ProblemSettings

HEURISTICS = ("Def", "MaP", "MiW", "MPW")
"""Greedy packing: in the given order, by greatest profit, by least weight, and by profit per weight."""
SOLVERS = (*HEURISTICS, *TECHNIQUES, "optimum")
STANDARD_FEATURES = ("capacity", "max_p", "max_w", "min_p", "min_w", "avg_eff", "mean", "std")
"""Those of Marrero et al. (2024), which tables of instances commonly hold."""
SHAPE_FEATURES = ("correlation", "eff_spread", "mean_p", "mean_w", "cv_p", "cv_w", "capacity_share")
ORDER_FEATURES = ("dominance", "greedy_gap", "break_place")
"""These need the items sorted, which takes longer than all else in an evaluation."""
FEATURES = (*STANDARD_FEATURES, *SHAPE_FEATURES, *ORDER_FEATURES)
CONSTRAINT_FEATURES = ("items", "constraints", "tightness", "least_tightness", "correlation", "density")
"""These take the place of `FEATURES` where there are several constraints. None of them has a unit.

A constraint's *tightness* is its capacity as a share of its total weight, up to 1: here are the mean and the
least. `correlation` is Pearson's, of the items' profits and sizes. `density` is the share of weights above 0.
"""
RATIO_UNIT = 1_000_000
"""Ratios are held in millionths, so that floor(ratio × total weight) is exact."""


GLOSSARY = Glossary(
    title="0/1 knapsack",
    about=(
        "An instance of the knapsack problem is a list of items, each with a profit and a weight, and a "
        "capacity. A solver packs items of the greatest total profit that it can, within the capacity."
    ),
    solvers={
        "Def": "goes through the items in their given order, and packs each that fits",
        "MaP": "packs the most profitable items first",
        "MiW": "packs the lightest items first",
        "MPW": "packs the items with the most profit per weight first",
        **{name: f"an evolutionary algorithm with {MEANINGS[name]}" for name in TECHNIQUES},
    },
    values={
        "profits": "of each item, from item 0 on",
        "weights": "of the same items",
        "capacity": "the most that the packed items may weigh",
    },
    features={
        "capacity": "the weight that the knapsack holds",
        "max_p": "the greatest profit",
        "max_w": "the greatest weight",
        "min_p": "the least profit",
        "min_w": "the least weight",
        "avg_eff": "half the items' mean profit per weight",
        "mean": "the mean of all profits and weights together",
        "std": "the standard deviation of all profits and weights together",
        "correlation": "the correlation of the items' profits and weights",
        "eff_spread": "how much profit per weight varies: the standard deviation of its logarithm",
        "mean_p": "the mean profit",
        "mean_w": "the mean weight",
        "cv_p": "the profits' standard deviation over their mean",
        "cv_w": "the weights' standard deviation over their mean",
        "capacity_share": "the capacity over the total weight",
        "dominance": (
            "the share of pairs in which one item is better in profit or weight, and worse in neither"
        ),
        "greedy_gap": "the share by which MPW falls short of a packing that may hold part of an item",
        "break_place": "the share of the items that MPW packs before the first that does not fit",
    },
    standard_features=STANDARD_FEATURES,
    about_features="The eight features are statistics of the items and the capacity",
    planes=(("capacity", "mean"), ("mean", "std"), ("capacity", "std")),
    sketch_axes=("weights", "profits"),
    about_drawings=(
        "Each point is an item. Any that the solver leaves out are hollow. On a small instance they are "
        "numbered, and close ones share a label. A line marks the capacity, if that is near enough."
    ),
    item_noun="items",
    first_lines=(
        r"(?i)\A([^\d\n].*\n){0,2}\d+\s+\d+\n(\d+[ \t]+\d+\n){2}"
        r"|\b(profit|value|p_0).*\b(weight|w_0)|\bweight.*\b(profit|value)"
    ),
    score_noun="profit",
    solutions_noun="packed",
    bound="the bound of the linear relaxation",
    formats=("kp", "orlib"),
)


@dataclass
class Settings(ProblemSettings):
    """The `knapsack` keys: the instances that a search may generate."""

    items: int
    min_value: int
    max_value: int
    capacity: str
    capacity_ratio: float
    fixed_capacity: int | None
    evolved_ratios: list[float]
    kind: str = PLAIN
    min_items: int = 1

    def __post_init__(self) -> None:
        require_range("knapsack.items", self.items, 2, 10_000)
        require_range("knapsack.min_items", self.min_items, 1, self.items)
        require_range("knapsack.min_value", self.min_value, 1, 10**8 - 1)
        require_range("knapsack.max_value", self.max_value, self.min_value + 1, 10**8)
        kinds = [*CLASSES, MIXED]
        require(self.kind in kinds, f"knapsack.kind must be one of {', '.join(kinds)}, not {self.kind!r}")
        require(
            (most := self.random_kind.limits[1]) <= 10**8,
            f"knapsack.kind={self.kind} would have values of up to {most:,}, and the limit is {10**8:,}: "
            "lower knapsack.max_value",
        )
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

    @property
    def random_kind(self) -> Kind:
        """What random instances are."""
        return Kind(self.kind, self.min_value, self.max_value)

    def for_search(self) -> "Settings":
        """These settings, with room for all values of the `random_kind`."""
        low, high = self.random_kind.limits
        return replace(self, min_value=low, max_value=high, kind=PLAIN)

    @property
    def ratios(self) -> list[float]:
        """The least and the greatest share of the total weight that a capacity is, unless it is fixed."""
        return self.evolved_ratios if self.capacity == "evolved" else [self.capacity_ratio] * 2

    @property
    def whole_ratios(self) -> tuple[int, int]:
        """The `ratios` times `RATIO_UNIT`."""
        return round(self.ratios[0] * RATIO_UNIT), round(self.ratios[1] * RATIO_UNIT)

    @classmethod
    def implied(cls, keys: Mapping[str, Any], given: Collection[str]) -> dict[str, Any]:
        """A ratio that is given holds, also under a command whose capacity would evolve."""
        is_ratio = "capacity_ratio" in given and "capacity" not in given and keys["capacity"] == "evolved"
        return {"capacity": "ratio"} if is_ratio else {}

    def genes(self) -> tuple[int, str]:
        return 2 * self.items, "2 × knapsack.items"

    def default_features(self, algorithm: str) -> tuple[str, ...]:
        """What a `search.algorithm` spreads over, unless `features` says otherwise."""
        if algorithm == "novelty":
            return STANDARD_FEATURES
        return SHAPE_FEATURES if self.capacity == "evolved" else SHAPE_FEATURES[:-1]

    def keys_in_use(self) -> dict[str, bool]:
        return {"capacity_ratio": self.capacity == "ratio", "evolved_ratios": self.capacity == "evolved"}
