"""Knapsacks as the `Space` of a search. A genome is a row of genes, as `genome.py` describes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from knapscape.kernels.jit import Compiled
from knapscape.kernels.rng import Random
from knapscape.problems.compiled.domain import Domain
from knapscape.problems.compiled.genes import Genes, list_column
from knapscape.problems.knapsack.compiled.domain import feature_rows, knapsack_domain
from knapscape.problems.knapsack.compiled.genome import items_of, unpack
from knapscape.problems.knapsack.compiled.linking import compiled_solvers
from knapscape.problems.knapsack.settings import FEATURES, Settings
from knapscape.solvers.solver import Arguments, Solver

_LEAST_VARIETY = 10


class KnapsackGenes(Genes):
    """The knapsacks that a search may generate.

    Args:
        settings: The `knapsack` keys.
        ranges: The coverage range of each of `FEATURES`.
        keep_varied: Make no move that leaves the profits, or the weights, nearly all equal. Many features
            that users write, such as a correlation, are not defined there.
    """

    whole_features = FEATURES[:5]
    descriptor = Path(__file__).parents[1] / "descriptor.json"

    def __init__(self, settings: Settings, ranges: Mapping[str, Sequence[float]], keep_varied: bool) -> None:
        self._settings, self._keep_varied = settings, keep_varied
        self._ranges = np.array([ranges[name] for name in FEATURES], float)
        super().__init__()

    def kernels(self, features: Sequence[str], solvers: Sequence[Solver]) -> Domain:
        return knapsack_domain(self._settings, self._ranges, features, solvers)

    def arguments(self, genomes: Sequence[np.ndarray] | np.ndarray) -> list[Arguments]:
        profits, weights, capacities = self._unpacked(np.asarray(genomes))
        return list(zip(profits, weights, capacities.tolist(), strict=True))

    def columns(self, packed: Mapping[str, np.ndarray]) -> dict[str, Any]:
        import pyarrow as pa

        genomes = packed["genomes"].astype(np.int32, copy=False)
        lists = map(list_column, items_of(genomes, self._settings.items))
        # In parts that fit the cache, since only the capacities are wanted.
        capacities = [self._unpacked(part)[2] for part in np.array_split(genomes, 1 + genomes.size // 2**14)]
        return dict(
            zip(
                ("profits", "weights", "capacity"),
                [*lists, pa.array(np.concatenate(capacities))],
                strict=True,
            )
        )

    def domain(self, problem: Any, features: Sequence[str], solvers: Sequence[Solver]) -> Domain:
        if solve := compiled_solvers(solvers, feature_rows(features)):
            return replace(self.kernels(features, solvers), solve=solve)
        return super().domain(problem, features, solvers)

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
