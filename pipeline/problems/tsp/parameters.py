"""The names and settings of the TSP. The defaults are in `conf/`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pipeline.errors import require_range
from pipeline.problems.parameters import check_search_genes

HEURISTICS = ("NN", "Greedy", "TwoOpt")
"""Nearest neighbour, shortest edges first, and the local search 2-opt."""
SOLVERS = (*HEURISTICS, "optimum")
FEATURES = (
    "distance_mean",
    "distance_cv",
    "nearest_mean",
    "nearest_cv",
    "tree_mean",
    "tree_cv",
    "tree_leaves",
    "hull",
    "given_order",
    "start_offset",
)
STANDARD_FEATURES = ("distance_cv", "nearest_mean", "tree_cv", "tree_leaves", "given_order", "start_offset")

MAX_CITIES, MAX_COORDINATE = 5_000, 10**7
"""All distances are held in a matrix. Within the second limit, their rounding is exact."""

COMPILED = HEURISTICS
"""The solvers that take microseconds."""
WORST_GENERATIONS = 2_500, 5_000
"""The default of `search.generations` under `worst`: for a user's solver, and for one of `COMPILED`."""


def worst_defaults(given: Collection[str]) -> dict[str, Any]:
    """The keys whose defaults differ under `worst`. The user has set the keys in `given`."""
    return {"tsp.cities": 12}


@dataclass
class Parameters:
    """The `tsp` keys: the instances that a search may generate."""

    cities: int
    side: int

    def __post_init__(self) -> None:
        require_range("tsp.cities", self.cities, 4, 2_000)
        require_range("tsp.side", self.side, 1, MAX_COORDINATE)

    def check_search(self, evaluations: int) -> None:
        """Raise `InputError` if the instances of a search this long could not be held in memory."""
        check_search_genes(2 * self.cities * evaluations, "2 × tsp.cities")

    def keys_in_use(self) -> dict[str, bool]:
        """The keys that other keys can switch off: there are none."""
        return {}
