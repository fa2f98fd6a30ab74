"""The `Space` of a problem with kernels: a genome is a row of whole numbers, its *genes*."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from knapscape.arrays import Floats
from knapscape.kernels.jit import Compiled
from knapscape.kernels.rng import Random
from knapscape.kernels.vectors import BLOCK
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.compiled.callback import calling_back
from knapscape.problems.compiled.domain import Domain
from knapscape.problems.compiled.linking import Linkage, linked
from knapscape.problems.space import Space
from knapscape.solvers.solver import Solver

if TYPE_CHECKING:
    import pyarrow as pa

_PADDING = np.zeros(BLOCK, np.int32)


class Genes(Space):
    """A `Space` made from its `kernels`. Plain and fused loops then draw the same random numbers.

    All genes have the same bounds, except perhaps the last.

    Args:
        keys: The problem's `Settings`.
        ranges: The coverage range of each of its features.
    """

    linkage: Linkage

    def __init__(self, keys: Any, ranges: Mapping[str, Sequence[float]]) -> None:
        self._keys, self._ranges = keys, ranges
        self._domain = self.kernels(())
        self._bounds = self._domain.bounds.tolist()
        self._narrowest = np.min_scalar_type(self._domain.bounds.max())

    @abstractmethod
    def kernels(self, features: Sequence[str]) -> Domain:
        """The domain, as yet without solvers, that gives at least these `features`."""

    def domain(
        self, problem: CheckedProblem, features: Sequence[str], solvers: Sequence[Solver]
    ) -> Domain | None:
        domain = self.kernels(features).with_portfolio(solvers)
        return linked(domain, problem, solvers, self.linkage) or calling_back(domain, problem, solvers)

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
        return self._changed(self._domain.move, [genome], random)

    def reshape(self, genome: np.ndarray, mate: np.ndarray, random: Random) -> np.ndarray:
        return self._changed(self._domain.reshape, [genome, mate], random)

    def crossover(self, first: np.ndarray, second: np.ndarray, random: Random) -> np.ndarray:
        """Take each gene from either parent, with equal chances."""
        words = np.array([random.bits() for _ in range(0, len(first), 64)], "<u8")
        is_second = np.unpackbits(words.view(np.uint8), count=len(first), bitorder="little")
        return np.where(is_second, second, first)

    def measurer(self, features: Sequence[str], solvers: Sequence[str]) -> Callable[[Sequence[Any]], Floats]:
        domain = self.kernels(features).with_portfolio([Solver(name) for name in solvers])
        rows = [*map(domain.features.index, features), *range(len(domain.features), len(domain.columns))]
        workspace = domain.new_workspace()

        def measure(genomes: Sequence[np.ndarray]) -> Floats:
            block, values = domain.new_genomes(len(genomes)), np.empty((len(domain.columns), len(genomes)))
            block[:, : len(self._bounds)] = genomes
            domain.evaluate(block, domain.settings, workspace, values)
            return values[rows].T

        return measure

    def detached(self, genomes: Any) -> Any:
        return genomes if isinstance(genomes, list) else genomes.astype(self._narrowest)

    def pack(self, genomes: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        return {
            "genomes": np.asarray(genomes).astype(self._narrowest, copy=False).reshape(-1, len(self._bounds))
        }

    def _changed(self, change: Compiled, genomes: Sequence[np.ndarray], random: Random) -> np.ndarray:
        """The first of `genomes` after a kernel that works in place, and may read past a genome's end."""
        padded = [np.concatenate([genome, _PADDING]) for genome in genomes]
        random.lend(change, *padded, self._domain.settings)
        return padded[0][:-BLOCK]


def list_column(rows: np.ndarray) -> "pa.Array":
    """A matrix of genes as a table's column, with a list in each row."""
    import pyarrow as pa

    offsets = np.arange(len(rows) + 1, dtype=np.int32) * rows.shape[1]
    return pa.ListArray.from_arrays(offsets, np.ascontiguousarray(rows, np.int32).ravel())


def with_given_ranges(ranges: Mapping[str, Sequence[float]], config: Any) -> dict[str, Sequence[float]]:
    """A problem's own `ranges`, with those that `coverage.ranges` sets in their place."""
    return {name: config.coverage.ranges.get(name) or span for name, span in ranges.items()}
