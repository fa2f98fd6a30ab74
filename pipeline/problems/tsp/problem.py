"""The TSP as a `Problem`. A genome is the x of all cities, and then their y."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pipeline.problems.domain import Domain, Integers
from pipeline.problems.genes import GeneProblem, list_column, with_given
from pipeline.problems.given import numbers_of
from pipeline.problems.protocol import Arguments, Form, Solver
from pipeline.problems.tsp.evaluation import tsp_domain
from pipeline.problems.tsp.features import feature_ranges
from pipeline.problems.tsp.files import tsplib_text
from pipeline.problems.tsp.heuristics import tour_of
from pipeline.problems.tsp.optimum import FEW_CITIES, shortest_tour
from pipeline.problems.tsp.parameters import (
    FEATURES,
    MAX_CITIES,
    MAX_COORDINATE,
    SOLVERS,
    STANDARD_FEATURES,
    Parameters,
)
from pipeline.problems.tsp.solutions import by_next_node, length_of, on_distances
from pipeline.solvers.outcome import Failed

if TYPE_CHECKING:
    import pyarrow as pa


def make(config: Any) -> "TSP":
    """The problem that a configuration's `tsp` and `coverage` keys describe."""
    return TSP(config.tsp, with_given(feature_ranges(config.tsp.cities), config))


class TSP(GeneProblem):
    """The instances that the `settings` allow. `ranges` has the coverage range of each of `FEATURES`."""

    name = "tsp"
    maximise = False
    parameters = ("x", "y")
    features = FEATURES
    default_features = STANDARD_FEATURES
    solvers = SOLVERS
    answers = (
        "the tour, as the cities in their order, counted from 0, or else its length by rounded distances"
    )
    forms = (
        Form(("distances",), on_distances),
        Form(("distance_matrix",), on_distances),
        Form(
            ("current_node", "destination_node", "unvisited_nodes", "distance_matrix"),
            by_next_node,
            is_rule=True,
        ),
    )
    has_bounds = True
    whole_scores = True

    def __init__(self, settings: Parameters, ranges: Mapping[str, Sequence[float]]) -> None:
        self._settings, self.ranges = settings, ranges
        super().__init__()

    def kernels(self, features: Sequence[str], solvers: Sequence[Solver]) -> Domain:
        return tsp_domain(self._settings, np.array([self.ranges[name] for name in FEATURES], float), solvers)

    def arguments(self, genomes: Sequence[np.ndarray]) -> list[Arguments]:
        return [
            tuple(genome[: 2 * self._settings.cities].astype(np.int64).reshape(2, -1)) for genome in genomes
        ]

    def solver(self, name: str) -> Solver:
        return Solver(name, _optimum if name == "optimum" else None, trusted=True)

    def alone(self, name: str) -> Callable[..., Any]:
        return functools.partial(tour_of, name)

    def as_file(self, arguments: Arguments) -> tuple[str, str]:
        return "instance.tsp", tsplib_text("instance", arguments)

    def score(self, arguments: Arguments, solution: Any) -> float:
        return length_of(solution, *arguments)

    def possible(self, arguments: Arguments, claim: float) -> tuple[float, float]:
        x, y = arguments
        most = len(x) * math.ceil(math.hypot(np.ptp(x), np.ptp(y)))
        if len(x) > FEW_CITIES and claim >= length_of(tour_of("Greedy", x, y), x, y):
            return 0, most
        return shortest_tour(x, y, search=False).lower_bound, most

    def given(self, values: Sequence[Any]) -> tuple[Arguments, int]:
        x, y = map(numbers_of, self.parameters, values, (1, 1))
        if len(x) != len(y):
            raise ValueError(f"x has {len(x):,} numbers, and y has {len(y):,}")
        cities = np.array([x, y], float)
        if not 3 <= len(x) <= MAX_CITIES or abs(cities).max() > MAX_COORDINATE:
            raise ValueError(
                f"it needs 3 to {MAX_CITIES:,} cities, with coordinates within ±{MAX_COORDINATE:,}"
            )
        if not (cities % 1).any():
            return tuple(cities.astype(np.int64)), 1
        if (width := np.ptp(cities, axis=1).max()) <= 2:
            raise ValueError(f"distances are rounded, and these cities span only {width:.3g}: scale them up")
        return tuple(cities), 1

    def small_instance(self) -> Arguments:
        return np.array([0, 30, 0, 40]), np.array([0, 50, 40, 0])

    def columns(self, packed: Mapping[str, np.ndarray]) -> dict[str, "pa.Array"]:
        return dict(zip(self.parameters, map(list_column, np.hsplit(packed["genomes"], 2)), strict=True))


def _optimum(x: np.ndarray, y: np.ndarray) -> Integers:
    if (tour := shortest_tour(x, y).proved) is None:
        raise Failed("error", "it proved no optimum within its limits. Try fewer tsp.cities")
    return tour
