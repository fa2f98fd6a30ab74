"""The 0/1 knapsack problem as a `Problem`. A genome is a row of genes, as `genome` describes."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pipeline.constraints.parameters import TECHNIQUES, EAParameters
from pipeline.kernels.jit import Compiled
from pipeline.kernels.rng import Random
from pipeline.kernels.vectors import BLOCK
from pipeline.problems.domain import Domain
from pipeline.problems.knapsack.domain import feature_rows, knapsack_domain
from pipeline.problems.knapsack.genome import items_of, unpack
from pipeline.problems.knapsack.heuristics import heuristic_items
from pipeline.problems.knapsack.linking import link
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS, SOLVERS, Parameters
from pipeline.problems.knapsack.ranges import feature_ranges
from pipeline.problems.knapsack.solutions import optimum, profit_of
from pipeline.problems.protocol import Arguments, Floats, Problem, Solver

if TYPE_CHECKING:
    import pyarrow as pa

_LEAST_VARIETY = 10
_PADDING = np.zeros(BLOCK, np.int32)


def make(config: Any) -> "Knapsack":
    """The problem that a configuration's `knapsack`, `coverage` and `ea` keys describe."""
    ranges = feature_ranges(config.knapsack, config.coverage.bins, config.coverage.ranges)
    has_own_features = any(
        name not in FEATURES or f"feature {name}" in config.objects.by_label for name in config.features or ()
    )
    features = config.knapsack.default_features(config.search.algorithm)
    return Knapsack(config.knapsack, ranges, features, config.ea, keep_varied=has_own_features)


class Knapsack(Problem):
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
    answers = "one number, such as its profit, or one boolean or 0/1 for each item"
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
        self._domain = knapsack_domain(settings, ranges, (), ())
        self._bounds = self._domain.bounds.tolist()

    def random(self, random: Random) -> np.ndarray:
        return np.array([low + random.below(high - low + 1) for low, high in self._bounds], np.int32)

    def sample(self, count: int, random: Random) -> Any:
        genomes = np.empty((count, len(self._bounds)), np.int32)
        # NumPy is several times quicker with one pair of bounds than with a pair for each gene.
        for genes, (low, high) in ((slice(-1), self._bounds[0]), (slice(-1, None), self._bounds[-1])):
            genomes[:, genes] = random.numpy.integers(low, high + 1, genomes[:, genes].shape, np.int32)
        return genomes

    def mutate(self, genome: np.ndarray, random: Random) -> np.ndarray:
        """Draw one gene anew."""
        gene, mutant = random.below(len(genome)), genome.copy()
        low, high = self._bounds[gene]
        mutant[gene] = low + random.below(high - low + 1)
        return mutant

    def move(self, genome: np.ndarray, random: Random) -> np.ndarray:
        """Send all profits, or all weights, through a rising map."""
        return self._changed(self._domain.move, [genome], random)

    def reshape(self, genome: np.ndarray, mate: np.ndarray, random: Random) -> np.ndarray:
        return self._changed(self._domain.reshape, [genome, mate], random)

    def crossover(self, first: np.ndarray, second: np.ndarray, random: Random) -> np.ndarray:
        """Take each gene from either parent, with equal chances."""
        words = np.array([random.bits() for _ in range(0, len(first), 64)], "<u8")
        return np.where(
            np.unpackbits(words.view(np.uint8), count=len(first), bitorder="little"), second, first
        )

    def arguments(self, genomes: Sequence[np.ndarray] | np.ndarray) -> list[Arguments]:
        profits, weights, capacities = self._unpacked(np.asarray(genomes))
        return list(zip(profits, weights, capacities.tolist(), strict=True))

    def measurer(self, features: Sequence[str], solvers: Sequence[str]) -> Callable[[Sequence[Any]], Floats]:
        domain = knapsack_domain(self._settings, self._ranges, features, [Solver(name) for name in solvers])
        rows = [*map(FEATURES.index, features), *range(len(domain.features), len(domain.columns))]
        workspace = domain.new_workspace()

        def measure(genomes: Sequence[np.ndarray]) -> Floats:
            block, values = domain.new_genomes(len(genomes)), np.empty((len(domain.columns), len(genomes)))
            block[:, : len(self._bounds)] = genomes
            domain.evaluate(block, domain.settings, workspace, values)
            return values[rows].T

        return measure

    def solver(self, name: str) -> Solver:
        if name in TECHNIQUES:
            from pipeline.constraints.solvers import technique_solver

            return Solver(name, technique_solver(name, self._ea), stochastic=True, trusted=True)
        return Solver(name, None if name in HEURISTICS else optimum, trusted=True)

    def alone(self, name: str) -> Callable[..., Any]:
        return lambda profits, *rest: profits[heuristic_items(name, profits, *rest)].sum()

    def as_file(self, arguments: Arguments) -> tuple[str, str]:
        from pipeline.problems.knapsack.formats.writing import kp_text
        from pipeline.problems.knapsack.instance import Instance

        return "instance.kp", kp_text(Instance("instance", *arguments))

    def score(self, arguments: Arguments, solution: Any) -> float:
        return profit_of(solution, *arguments)

    def pack(self, genomes: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        narrowest = np.min_scalar_type(self._domain.bounds.max())
        return {"genomes": np.asarray(genomes).astype(narrowest).reshape(-1, len(self._bounds))}

    def columns(self, packed: Mapping[str, np.ndarray]) -> dict[str, "pa.Array"]:
        import pyarrow as pa

        genomes = packed["genomes"].astype(np.int32)
        offsets = np.arange(len(genomes) + 1, dtype=np.int32) * self._settings.items
        lists = [
            pa.ListArray.from_arrays(offsets, part.ravel())
            for part in items_of(genomes, self._settings.items)
        ]
        return dict(zip(self.parameters, [*lists, pa.array(self._unpacked(genomes)[2])], strict=True))

    def domain(self, features: Sequence[str], solvers: Sequence[Solver]) -> Domain:
        linked = link(self, solvers, feature_rows(features))
        return knapsack_domain(self._settings, self._ranges, features, solvers, *linked)

    def _changed(self, change: Compiled, genomes: Sequence[np.ndarray], random: Random) -> np.ndarray:
        """The first of `genomes` after a kernel that works in place, and may read past a genome's end."""
        padded = [np.concatenate([genome, _PADDING]) for genome in genomes]
        random.lend(change, *padded, self._domain.settings)
        changed = padded[0][:-BLOCK]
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
