"""How a search holds, varies and stores instances.

A *genome* is an instance in whatever form is quickest to vary. Only its space looks inside one, and nobody
changes one.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from knapscape.arrays import Floats
from knapscape.solvers.solver import Arguments, Solver

if TYPE_CHECKING:
    import pyarrow as pa

    from knapscape.kernels.rng import Random
    from knapscape.problems.checked import CheckedProblem
    from knapscape.problems.compiled.domain import Domain

Genome = Any

_CROSSOVER_SHARE, _MOST_CHANGES = 0.2, 16


class Space(ABC):
    """The instances that a search may make.

    `PlainSpace` serves any problem, and `Problem.kernels` is faster.
    """

    whole_scores = False
    """As `Problem.whole_scores`."""
    whole_features: Sequence[str] = ()
    """Those that are stored as integers."""
    descriptor: Path | None = None
    """The file of a network that was learned for novelty search, if the problem ships one."""

    @abstractmethod
    def random(self, random: Random) -> Genome:
        """A new instance, drawn with `random`."""

    def sample(self, count: int, random: Random) -> Sequence[Genome]:
        """`count` instances, distributed as those of `random`. Override it to draw them all at once."""
        return [self.random(random) for _ in range(count)]

    @abstractmethod
    def mutate(self, genome: Genome, random: Random) -> Genome:
        """`genome` with one small change."""

    @abstractmethod
    def move(self, genome: Genome, random: Random) -> Genome:
        """`genome` with a large change, after which the same solver tends to win."""

    @abstractmethod
    def reshape(self, genome: Genome, mate: Genome, random: Random) -> Genome:
        """`genome` with a change of any size, which may take parts of `mate`.

        Over many calls it should reach every kind of instance. It knows no feature and no coverage range.
        """

    @abstractmethod
    def crossover(self, first: Genome, second: Genome, random: Random) -> Genome:
        """A mixture of two genomes. That of a genome with itself is the same instance."""

    def wanted(self, values: Floats) -> np.ndarray:
        """Which instances may count as finds. `values` has a row for each, with the run's features first."""
        return np.ones(len(values), bool)

    @abstractmethod
    def arguments(self, genomes: Sequence[Genome]) -> list[Arguments]:
        """Each genome's instance. They are new copies, which a solver may change."""

    @abstractmethod
    def measurer(
        self, features: Sequence[str], solvers: Sequence[str]
    ) -> Callable[[Sequence[Genome]], Floats]:
        """A function, for one thread, from genomes to values of shape (genomes, features + solvers).

        Args:
            features: Names of the problem's own features.
            solvers: Names from `Problem.compiled_solvers`.
        """

    def detached(self, genomes: Sequence[Genome]) -> Sequence[Genome]:
        """The wins of a search, in memory that the next search will not overwrite."""
        return genomes

    @abstractmethod
    def pack(self, genomes: Sequence[Genome]) -> dict[str, np.ndarray]:
        """Any number of genomes as a few plain arrays, which can travel through Ray and into a checkpoint."""

    @abstractmethod
    def columns(self, packed: Mapping[str, np.ndarray]) -> dict[str, pa.Array]:
        """The column for each key of an instance, from what `pack` gave. Their types never vary."""

    def domain(
        self, problem: CheckedProblem, features: Sequence[str], solvers: Sequence[Solver]
    ) -> Domain | None:
        """Kernels for `search/fused/` that give at least these `features`. None if there are none."""
        return None


class PlainSpace(Space):
    """A genome is the instance's stored values, and the members of the `problem` do the work."""

    def __init__(self, problem: CheckedProblem) -> None:
        self._problem = problem

    def random(self, random: Random) -> Arguments:
        return self._problem.made("random", random.numpy)

    def mutate(self, genome: Arguments, random: Random) -> Arguments:
        return self._problem.made("mutate", random.numpy, genome)

    def move(self, genome: Arguments, random: Random) -> Arguments:
        return self._problem.made("move" if self._problem.can("move") else "mutate", random.numpy, genome)

    def reshape(self, genome: Arguments, mate: Arguments, random: Random) -> Arguments:
        """Sometimes a crossover, and then mutations or moves: mostly one, but now and then many."""
        if self._problem.can("crossover") and random.unit() < _CROSSOVER_SHARE:
            genome = self.crossover(genome, mate, random)
        change = self.move if random.below(2) else self.mutate
        for _ in range(min(int(1 / (1 - random.unit())), _MOST_CHANGES)):  # k or more, with chance 1 / k
            genome = change(genome, random)
        return genome

    def crossover(self, first: Arguments, second: Arguments, random: Random) -> Arguments:
        if first is second or not self._problem.can("crossover"):
            return first
        return self._problem.made("crossover", random.numpy, first, second)

    def arguments(self, genomes: Sequence[Arguments]) -> list[Arguments]:
        return self._problem.storage.copies(genomes)

    def measurer(self, features: Sequence[str], solvers: Sequence[str]) -> Callable[[Sequence[Any]], Floats]:
        return lambda genomes: self._problem.feature_table(genomes, features)

    def pack(self, genomes: Sequence[Arguments]) -> dict[str, np.ndarray]:
        return self._problem.storage.pack(genomes)

    def columns(self, packed: Mapping[str, np.ndarray]) -> dict[str, pa.Array]:
        return self._problem.storage.columns(packed)
