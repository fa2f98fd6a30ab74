"""Knapsacks as the `Space` of a search. A genome is a row of genes, as `genome.py` describes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from knapscape.kernels.jit import Compiled
from knapscape.kernels.rng import Random
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.compiled.domain import Domain
from knapscape.problems.compiled.genes import Genes, list_column
from knapscape.problems.knapsack.compiled import evaluation, sorting
from knapscape.problems.knapsack.compiled import genome as layout
from knapscape.problems.knapsack.compiled.linkage import LINKAGE
from knapscape.problems.knapsack.compiled.reshaping import reshape
from knapscape.problems.knapsack.compiled.variation import remap
from knapscape.problems.knapsack.kinds import PLAIN, Kind
from knapscape.problems.knapsack.settings import (
    FEATURES,
    HEURISTICS,
    SHAPE_FEATURES,
    STANDARD_FEATURES,
    Settings,
)
from knapscape.solvers.solver import Arguments, Solver

_LEAST_VARIETY = 10


class KnapsackGenes(Genes):
    """The knapsacks that a search may generate. Random ones are of this `kind`.

    With `keep_varied`, no move leaves the profits, or the weights, nearly all equal. Many features that users
    write, such as a correlation, are not defined there.
    """

    _keys: Settings
    linkage = LINKAGE
    whole_features = FEATURES[:5]
    descriptor = Path(__file__).parents[1] / "descriptor.json"

    def __init__(
        self, keys: Settings, kind: Kind, ranges: Mapping[str, Sequence[float]], keep_varied: bool
    ) -> None:
        super().__init__(keys, ranges)
        self._kind, self._keep_varied = kind, keep_varied

    def random(self, random: Random) -> np.ndarray:
        return super().random(random) if self._kind.name == PLAIN else self.sample(1, random)[0]

    def sample(self, count: int, random: Random) -> Any:
        genomes = super().sample(count, random)
        if self._kind.name != PLAIN:
            for profits, weights in zip(*layout.items_of(genomes, self._keys.items), strict=True):
                profits[:], weights[:] = self._kind.items(self._keys.items, random.numpy)
        return genomes

    def kernels(self, features: Sequence[str]) -> Domain:
        groups = (STANDARD_FEATURES, STANDARD_FEATURES + SHAPE_FEATURES, FEATURES)  # that kernels compute
        computed = next(group for group in groups if set(features) <= set(group))
        ranges = np.array([self._ranges[name] for name in computed], float)
        keys, settings = self._keys, np.zeros(layout.SETTINGS, np.int64)
        settings[[layout.FEATURE_ROWS, layout.ITEMS]] = len(computed), keys.items
        settings[[layout.MIN_VALUE, layout.MAX_VALUE]] = values = keys.min_value, keys.max_value
        settings[layout.EXTREMES :] = ranges[1:5].clip(*values).ravel()
        bounds = [values] * (2 * keys.items)
        if keys.capacity == "evolved":
            bounds.append(keys.whole_ratios)
            settings[[layout.LEAST_RATIO, layout.MOST_RATIO]] = keys.whole_ratios
        elif keys.capacity == "ratio":
            settings[layout.RATIO] = keys.whole_ratios[0]
        else:
            settings[layout.FIXED] = keys.fixed_capacity or 0

        is_small = keys.items <= evaluation.SMALL_ITEMS and keys.max_value <= evaluation.SMALL_VALUE
        evaluate = evaluation.evaluate_small if is_small else sorting.evaluate_any
        return Domain(
            features=computed,
            ranges=ranges,
            bounds=np.array(bounds, np.int32),
            settings=settings,
            heuristics={name: place for place, name in enumerate(HEURISTICS, layout.ROWS)},
            workspace_shape=evaluation.WORKSPACE_SHAPE,
            evaluate=sorting.evaluate_all if computed == FEATURES else evaluate,
            move=remap,
            reshape=reshape,
            score_prefix="profit",
        )

    def arguments(self, genomes: Sequence[np.ndarray] | np.ndarray) -> list[Arguments]:
        profits, weights, capacities = self._unpacked(np.asarray(genomes))
        return list(zip(profits, weights, capacities.tolist(), strict=True))

    def columns(self, packed: Mapping[str, np.ndarray]) -> dict[str, Any]:
        import pyarrow as pa

        genomes, capacities = (
            np.require(packed["genomes"], None, ["C", "W"]),
            np.empty(len(packed["genomes"]), np.int64),
        )
        profits, weights = map(list_column, layout.items_of(genomes, self._keys.items))
        layout.write_capacities(genomes, self._domain.settings, capacities)
        return {"profits": profits, "weights": weights, "capacity": pa.array(capacities)}

    def domain(
        self, problem: CheckedProblem, features: Sequence[str], solvers: Sequence[Solver]
    ) -> Domain | None:
        if self._kind.name != PLAIN:  # the fused loop draws uniform genes
            return None
        return super().domain(problem, features, solvers)

    def _changed(self, change: Compiled, genomes: Sequence[np.ndarray], random: Random) -> np.ndarray:
        changed = super()._changed(change, genomes, random)
        if self._keep_varied and self._variety(changed) < min(self._variety(genomes[0]), _LEAST_VARIETY):
            return self.mutate(genomes[0], random)
        return changed

    def _variety(self, genome: np.ndarray) -> int:
        """The number of different profits or of different weights, whichever is less."""
        return min(len(set(part[0].tolist())) for part in layout.items_of(genome[None], self._keys.items))

    def _unpacked(self, genomes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        shape = len(genomes), self._keys.items
        arrays = np.empty(shape, np.int64), np.empty(shape, np.int64), np.empty(len(genomes), np.int64)
        layout.unpack(genomes, self._domain.settings, *arrays)
        return arrays
