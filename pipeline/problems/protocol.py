"""What the search, the experiments and the run folder need from a problem.

A *genome* is an instance in whatever form its problem finds quickest to vary. Only the problem looks inside
one, and nobody changes one. A user's problem is simpler than this: `own.OwnProblem` adapts it.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.solvers.answers import LARGEST
from pipeline.solvers.solver import Arguments, Solver
from pipeline.solvers.tolerance import Tolerance

if TYPE_CHECKING:
    import pyarrow as pa

    from pipeline.kernels.rng import Random
    from pipeline.problems.domain import Domain

Genome = Any
Floats = NDArray[np.float64]


class Feature(NamedTuple):
    """A number that describes an instance."""

    name: str
    function: Callable[..., Any] | None = None
    """It takes `Arguments`. None for one of `Problem.features`."""


class Form(NamedTuple):
    """Another way to write a solver or a feature than as a function of `Problem.parameters`."""

    parameters: tuple[str, ...]
    """A function has this form if its first parameter has the first of these names."""
    call: Callable[..., Any]
    """`call(function, *instance)` does with such a function what a usual one would."""
    is_rule: bool = False
    """Whether the function makes one step of a solution, and so cannot be a feature."""


class Problem(ABC):
    """How instances are made, varied, described, solved and stored."""

    name: str
    maximise: bool
    """Whether a higher score is better."""
    parameters: tuple[str, ...]
    """The names of an instance's values: a solver's parameters, and the instance's columns in a table."""
    features: tuple[str, ...]
    """The names of the built-in features."""
    default_features: tuple[str, ...]
    """Those of `features` that a run uses unless it names others."""
    solvers: tuple[str, ...]
    """The names of the built-in solvers."""
    answers: str
    """What a solver may return, for messages."""
    forms: tuple[Form, ...] = ()
    has_bounds = False
    """Whether `possible` knows anything."""
    tolerance = Tolerance()
    """How far two scores may differ by rounding alone."""
    ranges: Mapping[str, Sequence[float]] = {}
    """The least and greatest value worth covering, for those of `features` where that is known."""
    whole_scores = False
    """Whether scores count in whole units. If so, the solvers that `measurer` runs give whole numbers."""
    whole_features: tuple[str, ...] = ()
    """Those of `features` that are stored as integers."""
    score_prefix = "score"
    """A solver's scores are stored in the column `PREFIX_SOLVER`."""
    descriptor: Path | None = None
    """The file of a network that was learned for novelty search, if the problem ships one."""

    @abstractmethod
    def random(self, random: "Random") -> Genome:
        """A new instance, drawn with `random`."""

    def sample(self, count: int, random: "Random") -> Sequence[Genome]:
        """`count` instances, distributed as those of `random`. Override it to draw them all at once."""
        return [self.random(random) for _ in range(count)]

    @abstractmethod
    def mutate(self, genome: Genome, random: "Random") -> Genome:
        """`genome` with one small change."""

    @abstractmethod
    def move(self, genome: Genome, random: "Random") -> Genome:
        """`genome` with a large change, after which the same solver tends to win."""

    @abstractmethod
    def reshape(self, genome: Genome, mate: Genome, random: "Random") -> Genome:
        """`genome` with a change of any size, which may take parts of `mate`.

        Over many calls it should reach every kind of instance. It knows no feature and no coverage range.
        """

    @abstractmethod
    def crossover(self, first: Genome, second: Genome, random: "Random") -> Genome:
        """A mixture of two genomes. That of a genome with itself is the same instance."""

    @abstractmethod
    def arguments(self, genomes: Sequence[Genome]) -> list[Arguments]:
        """Each genome's instance. They are new copies, which a solver may change."""

    def restored(self, values: Arguments) -> Arguments:
        """An instance in the types that solvers get, from its `values` in a table."""
        return values

    @abstractmethod
    def given(self, values: Sequence[Any]) -> tuple[Arguments, int]:
        """An instance from `values` as a user types them. Raises `ValueError` if it is none.

        Decimals may have to become whole numbers. The second result is the factor by which scores then grow.
        """

    @abstractmethod
    def small_instance(self) -> Arguments:
        """Any instance that is quick to solve, to compile solvers and to warm them up."""

    @abstractmethod
    def measurer(
        self, features: Sequence[str], solvers: Sequence[str]
    ) -> Callable[[Sequence[Genome]], Floats]:
        """A function, for one thread, from genomes to values of shape (genomes, features + solvers).

        Args:
            features: Names from `features`.
            solvers: The names of built-in solvers that have no `Solver.function`.
        """

    @abstractmethod
    def solver(self, name: str) -> Solver:
        """The built-in solver `name`."""

    def alone(self, name: str) -> Callable[..., Any]:
        """A solver that `measurer` runs, as a function from one instance to a solution."""
        raise NotImplementedError

    def as_file(self, arguments: Arguments) -> tuple[str, str]:
        """The name and the text of the file in which an external program gets an instance."""
        values = (np.asarray(value).tolist() for value in arguments)
        return "instance.json", json.dumps(dict(zip(self.parameters, values, strict=True)))

    @abstractmethod
    def score(self, arguments: Arguments, solution: Any) -> float:
        """The score of a solution to an instance. Raises `ValueError`, with the reason, if it is none."""

    def possible(self, arguments: Arguments, claim: float) -> tuple[float, float]:
        """Quickly, two numbers between which every solution's score lies.

        They need only be tight enough to tell whether `claim` is among those scores.
        """
        return -LARGEST, LARGEST

    @abstractmethod
    def pack(self, genomes: Sequence[Genome]) -> dict[str, np.ndarray]:
        """Any number of genomes as a few plain arrays, which can travel through Ray and into a checkpoint."""

    @abstractmethod
    def columns(self, packed: Mapping[str, np.ndarray]) -> dict[str, "pa.Array"]:
        """The column for each of `parameters`, from what `pack` gave. Their types never vary."""

    def domain(self, features: Sequence[str], solvers: Sequence[Solver]) -> "Domain | None":
        """Kernels for `search/fused/` that give at least these `features`. None if the problem has none."""
        return None
