"""What a search method is: something that proposes instances, and hears how they did.

`search.algorithm` names one of ours, and `method=` may also name a user's class.
"""

import inspect
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from knapscape.arrays import Floats
from knapscape.errors import InputError, require
from knapscape.kernels.rng import Random
from knapscape.problems.space import Genome, Space
from knapscape.search.parameters import ALGORITHMS, SearchParameters


class Batch(NamedTuple):
    """The instances that a method asked for, evaluated."""

    genomes: Sequence[Genome]
    values: Floats
    """Shape (instances, features + solvers): the features, and then each solver's score."""
    points: Floats
    """Shape (dimensions, instances): where the descriptor places each."""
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


class Method(ABC):
    """One search. The loop calls `ask` and `tell` in turn until the budget is spent, and keeps the wins.

    A subclass holds instances as *genomes*, which it gets from `new` and `varied`, and does not look inside.

    Args:
        space: Makes and varies genomes.
        parameters: The `search` keys.
        random: The only source of chance, so that a seed decides the whole search.
        dimensions: Those of `Batch.points`.
    """

    def __init__(self, space: Space, parameters: SearchParameters, random: Random, dimensions: int) -> None:
        self.space, self.parameters, self.random, self.dimensions = space, parameters, random, dimensions
        self.start()

    def start(self) -> None:  # noqa: B027
        """Set up whatever the search keeps."""

    @abstractmethod
    def ask(self, count: int) -> Sequence[Genome]:
        """The next `count` instances to evaluate."""

    @abstractmethod
    def tell(self, batch: Batch) -> None:
        """Learn how the instances of the last `ask` did."""

    @property
    def rng(self) -> np.random.Generator:
        """A generator that the search's seed decides."""
        return self.random.numpy

    def new(self) -> Genome:
        """A random instance."""
        return self.space.random(self.random)

    def varied(self, parent: Genome, mate: Genome = None) -> Genome:
        """`parent` with a change of any size, which may take parts of a `mate`."""
        return self.space.reshape(parent, parent if mate is None else mate, self.random)


def method_class(config: Any) -> type[Method]:
    """The one that a configuration names. Raises `InputError` for a user's that is none."""
    if config.search.algorithm in ALGORITHMS:
        return pkgutil.resolve_name(ALGORITHMS[config.search.algorithm])
    found = config.objects.find("method", config.method, config.plugin_dir)
    form = f"method {config.method} must be a subclass of knapscape.Method, with ask(count) and tell(batch)"
    require(isinstance(found, type) and issubclass(found, Method) and not inspect.isabstract(found), form)
    try:
        for member in (found.ask, found.tell):
            inspect.signature(member).bind("self", "argument")
    except TypeError:
        raise InputError(form) from None
    return found
