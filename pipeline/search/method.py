"""What a search method is: something that proposes instances, and hears how they did.

Each is one file in `methods/`, whose `start(brief)` gives a `Method`. `search.algorithm` names the file.
"""

import importlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from pipeline.kernels.rng import Random
from pipeline.problems.protocol import Floats, Genome, Problem
from pipeline.search.parameters import SearchParameters


class Brief(NamedTuple):
    """What a method is given for one search."""

    problem: Problem
    parameters: SearchParameters
    random: Random
    """The only source of chance, so that a seed decides the whole search."""
    describe: Callable[[Floats], Floats]
    """The descriptor: from `Batch.values` to a point for each instance, of shape (dimensions, instances)."""
    dimensions: int


class Batch(NamedTuple):
    """The instances that a method asked for, evaluated."""

    genomes: Sequence[Genome]
    values: Floats
    """Shape (instances, features + solvers): the features, and then each solver's score."""
    scores: Floats
    """Shape (instances,): the target's own score. As in `values`, it is NaN if the call failed."""
    gaps: Floats
    """Shape (instances,): the target's lead over the best other solver. A win is `search.min_gap` or more."""


class Found(NamedTuple):
    """The wins that a search keeps, in the order of discovery. The paper calls them the solution set."""

    genomes: Any
    """A list of genomes, or an array with one in each row."""
    values: Floats
    """As `Batch.values`."""


class Method(Protocol):
    """One search. The loop calls `ask` and `tell` in turn, until the budget of evaluations is spent."""

    def ask(self) -> Sequence[Genome]:
        """The next `search.population` instances to evaluate."""

    def tell(self, batch: Batch) -> None:
        """Learn how the instances of the last `ask` did."""

    def found(self) -> Found:
        """The wins to keep."""


def start(brief: Brief) -> Method:
    """A search by the algorithm that the brief's parameters name."""
    return importlib.import_module(f"pipeline.search.methods.{brief.parameters.algorithm}").start(brief)
