"""The 0/1 knapsack problem as a `Problem`. A genome is a row of genes, as `genome` describes."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pipeline.constraints.parameters import TECHNIQUES, EAParameters
from pipeline.kernels.jit import Compiled
from pipeline.kernels.rng import Random
from pipeline.problems.domain import Domain
from pipeline.problems.genes import GeneProblem, list_column
from pipeline.problems.given import made_whole, numbers_of
from pipeline.problems.knapsack.domain import feature_rows, knapsack_domain
from pipeline.problems.knapsack.genome import items_of, unpack
from pipeline.problems.knapsack.heuristics import heuristic_items
from pipeline.problems.knapsack.linking import compiled_solvers
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS, SOLVERS, Parameters
from pipeline.problems.knapsack.ranges import feature_ranges
from pipeline.problems.knapsack.solutions import optimum, profit_of
from pipeline.problems.protocol import Arguments, Floats, Solver

if TYPE_CHECKING:
    import pyarrow as pa

_LEAST_VARIETY = 10


def make(config: Any) -> "Knapsack":
    """The problem that a configuration's `knapsack`, `coverage` and `ea` keys describe."""
    ranges = feature_ranges(config.knapsack, config.coverage.bins, config.coverage.ranges)
    has_own_features = any(
        name not in FEATURES or f"feature {name}" in config.objects.by_label for name in config.features or ()
    )
    features = config.knapsack.default_features(config.search.algorithm)
    return Knapsack(config.knapsack, ranges, features, config.ea, keep_varied=has_own_features)


class Knapsack(GeneProblem):
    """The knapsacks that a search may generate.

    Args:
        settings: The `knapsack` keys.
        ranges: The coverage range of each of `FEATURES`, shape (features, 2).
        default_features: As `Problem.default_features`.
        ea: The `ea` keys, for the techniques as solvers.
        keep_varied: Make no move that leaves the profits, or the weights, nearly all equal. Many features
            that users write, such as a correlation, are not defined there.
    """

    name = "knapsack"
    maximise = True
    parameters = ("profits", "weights", "capacity")
    features = FEATURES
    solvers = SOLVERS
    answers = "one boolean or 0/1 for each item, or else its profit"
    has_bounds = True
    whole_scores = True
    whole_features = FEATURES[:5]
    score_prefix = "profit"
    descriptor = Path(__file__).with_name("descriptor.json")

    def __init__(
        self,
        settings: Parameters,
        ranges: Floats,
        default_features: tuple[str, ...],
        ea: EAParameters,
        keep_varied: bool = False,
    ) -> None:
        self.default_features, self._keep_varied = default_features, keep_varied
        self.ranges = dict(zip(FEATURES, ranges.tolist(), strict=True))
        self._settings, self._ranges, self._ea = settings, ranges, ea
        super().__init__()

    def kernels(self, features: Sequence[str], solvers: Sequence[Solver]) -> Domain:
        return knapsack_domain(self._settings, self._ranges, features, solvers)

    def arguments(self, genomes: Sequence[np.ndarray] | np.ndarray) -> list[Arguments]:
        profits, weights, capacities = self._unpacked(np.asarray(genomes))
        return list(zip(profits, weights, capacities.tolist(), strict=True))

    def solver(self, name: str) -> Solver:
        if name in TECHNIQUES:
            from pipeline.constraints.solvers import technique_solver

            return Solver(name, technique_solver(name, self._ea), takes_seed=True, trusted=True)
        return Solver(name, None if name in HEURISTICS else optimum, trusted=True)

    def alone(self, name: str) -> Callable[..., Any]:
        def packed(profits: np.ndarray, weights: np.ndarray, capacity: Any) -> np.ndarray:
            solution = np.zeros(len(profits), bool)
            if weights.ndim == 1:
                solution[heuristic_items(name, profits, weights, capacity)] = True
            else:
                from pipeline.problems.knapsack.multidimensional.instance import MultiInstance
                from pipeline.problems.knapsack.multidimensional.solvers import greedy_items

                solution[greedy_items(name, MultiInstance("", profits, weights, capacity))] = True
            return solution

        return packed

    def given(self, values: Sequence[Any]) -> tuple[Arguments, int]:
        from pipeline.problems.knapsack.instance import MAX_TOTAL, checked_items

        arrays = [numbers_of("profits", values[0], 1), numbers_of("weights", values[1], 1, 2)]
        arrays.append(numbers_of("capacity", values[2], arrays[1].ndim - 1))
        (profits, weights, capacity), scale = made_whole(arrays, MAX_TOTAL)
        if weights.ndim == 1:
            return checked_items(profits, weights, int(capacity)), scale
        if weights.shape != (len(capacity), len(profits)) or min(array.min() for array in arrays) < 0:
            raise ValueError(
                "weights needs a row for each capacity and a column for each profit, none below 0"
            )
        return (profits, weights, capacity), scale

    def small_instance(self) -> Arguments:
        return np.array([6, 5, 4, 1]), np.array([4, 3, 3, 5]), 6

    def possible(self, arguments: Arguments, claim: float) -> tuple[float, float]:
        profits, weights, capacity = arguments
        if weights.ndim == 1:
            from pipeline.problems.knapsack.optimum.claims import most_profit

            return 0, most_profit(profits, weights, capacity, float(claim))
        from pipeline.constraints.relaxation import relax

        return 0, math.floor(relax(profits, weights, capacity).bound)

    def as_file(self, arguments: Arguments) -> tuple[str, str]:
        from pipeline.problems.knapsack.formats.writing import kp_text
        from pipeline.problems.knapsack.instance import Instance

        return "instance.kp", kp_text(Instance("instance", *arguments))

    def score(self, arguments: Arguments, solution: Any) -> float:
        return profit_of(solution, *arguments)

    def columns(self, packed: Mapping[str, np.ndarray]) -> dict[str, "pa.Array"]:
        import pyarrow as pa

        genomes = packed["genomes"].astype(np.int32, copy=False)
        lists = map(list_column, items_of(genomes, self._settings.items))
        # In parts that fit the cache, since only the capacities are wanted.
        capacities = [self._unpacked(part)[2] for part in np.array_split(genomes, 1 + genomes.size // 2**14)]
        return dict(zip(self.parameters, [*lists, pa.array(np.concatenate(capacities))], strict=True))

    def domain(self, features: Sequence[str], solvers: Sequence[Solver]) -> Domain:
        if solve := compiled_solvers(solvers, feature_rows(features)):
            return replace(self.kernels(features, solvers), solve=solve)
        return super().domain(features, solvers)

    def _changed(self, change: Compiled, genomes: Sequence[np.ndarray], random: Random) -> np.ndarray:
        changed = super()._changed(change, genomes, random)
        if self._keep_varied and self._variety(changed) < min(self._variety(genomes[0]), _LEAST_VARIETY):
            return self.mutate(genomes[0], random)
        return changed

    def _variety(self, genome: np.ndarray) -> int:
        """The number of different profits or of different weights, whichever is less."""
        return min(len(set(part[0].tolist())) for part in items_of(genome[None], self._settings.items))

    def _unpacked(self, genomes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        shape = len(genomes), self._settings.items
        arrays = np.empty(shape, np.int64), np.empty(shape, np.int64), np.empty(len(genomes), np.int64)
        unpack(genomes, self._domain.settings, *arrays)
        return arrays
