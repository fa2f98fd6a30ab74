"""The names and settings of bin packing. The defaults are in `conf/`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pipeline.errors import require, require_range
from pipeline.problems.parameters import check_search_genes

HEURISTICS = ("FF", "BF", "WF", "NF")
"""First, best, worst and next fit: the default portfolio."""
RULES = (*HEURISTICS, "FFD", "BFD")
"""The last two are first and best fit with the largest item first."""
SOLVERS = (*RULES, "optimum")
SIZE_FEATURES = ("mean", "std", "median", "max", "min", "huge", "large", "medium", "small", "tiny")
"""Those of the library DIGNEApy. None of them depends on the order of the items."""
ORDER_FEATURES = ("trend", "autocorrelation", "descents", "pair_fit", "pair_fill")
FEATURES = (*SIZE_FEATURES, *ORDER_FEATURES)
STANDARD_FEATURES = ("mean", "std", "trend", "autocorrelation", "descents", "pair_fill")

MAX_ITEMS, MAX_CAPACITY = 100_000, 5_000_000
"""Within these, the sum of the bins' squared loads fits 63 bits."""

COMPILED = RULES
"""The solvers that take microseconds."""
WORST_GENERATIONS = 1_500, 6_000
"""The default of `search.generations` under `worst`: for a user's solver, and for one of `COMPILED`."""


def worst_defaults(given: Collection[str]) -> dict[str, Any]:
    """The keys whose defaults differ under `worst`. The user has set the keys in `given`."""
    return {"binpacking.items": 24, "binpacking.min_size": 1, "binpacking.score": "bins"}


@dataclass
class Parameters:
    """The `binpacking` keys: the instances that a search may generate, and how a packing is scored."""

    items: int
    min_size: int
    max_size: int
    capacity: int
    score: str

    def __post_init__(self) -> None:
        require_range("binpacking.items", self.items, 2, 10_000)
        require_range("binpacking.capacity", self.capacity, 2, MAX_CAPACITY)
        require(
            self.max_size <= self.capacity,
            f"an item of binpacking.max_size={self.max_size:,} is larger than a bin of "
            f"binpacking.capacity={self.capacity:,}",
        )
        require_range("binpacking.max_size", self.max_size, 2, self.capacity)
        require_range("binpacking.min_size", self.min_size, 1, self.max_size - 1)
        require(self.score in ("fill", "bins"), f"binpacking.score must be fill or bins, not {self.score!r}")

    def check_search(self, evaluations: int) -> None:
        """Raise `InputError` if the instances of a search this long could not be held in memory."""
        check_search_genes(self.items * evaluations, "binpacking.items")

    def keys_in_use(self) -> dict[str, bool]:
        """The keys that other keys can switch off: there are none."""
        return {}
