"""The `Space` of a search that starts from given instances. `worst` takes its steps from here too."""

import functools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from knapscape.arrays import Floats
from knapscape.errors import InputError
from knapscape.kernels.rng import Random
from knapscape.problems.checked import CheckedProblem, Feature
from knapscape.problems.fields.chance import below
from knapscape.problems.fields.together import Fields, Values
from knapscape.problems.near.origin import Origin
from knapscape.problems.shifts.home import Home
from knapscape.problems.space import PlainSpace
from knapscape.solvers.solver import Arguments

_TRIES = 100


class Drawn(tuple[Any, ...]):
    """A genome: an instance's values, and what is known of where it came from."""

    model: int = 0
    """Its place among `Origin.models`."""
    excess: float = 0.0
    """How far its traits lie outside `Origin.box`."""

    @classmethod
    def of(cls, values: Arguments, model: int) -> "Drawn":
        drawn = cls(values)
        drawn.model = model
        return drawn


class NearSpace(PlainSpace):
    """For the `problem` of a run with these `features`. Random instances are given ones, resampled."""

    def __init__(self, problem: CheckedProblem, origin: Origin, features: Sequence[Feature]) -> None:
        super().__init__(problem)
        self.origin, self.whole_scores, self._features = origin, problem.whole_scores, features
        self.home = Home(problem, origin.models, origin.sets, False)
        self._fields = Fields(origin.limits.fields)
        self._lists = [key for items in self._fields.items for key in items.keys]
        self.sizes = self._fields.items[0][1:] if self._fields.items else None
        """The fewest and the most items."""

    def random(self, random: Random) -> Drawn:
        return self.resampled(random.numpy)

    def start(self, random: Random) -> Drawn:
        """Where a climb of `worst` begins. Under `near=any`, that may be a given instance itself."""
        if self.origin.near != "any" or random.below(2):
            return self.random(random)
        model = random.below(len(self.origin.models))
        return Drawn.of(self.origin.models[model], model)

    def resampled(self, rng: Generator) -> Drawn:
        """From a random model. Raises `InputError` if no sample is valid."""
        for _ in range(_TRIES):
            model = below(len(self.origin.models), rng)
            if found := self.home.like(model, rng):
                return Drawn.of(found, model)
        raise InputError(
            f"no sample of your instances is valid. Give {self._problem.name} a repair(instance)"
        )

    @abstractmethod
    def step(self, genome: Any, mate: Any, least_share: float, rng: Generator) -> Drawn:
        """`genome` with a change to anything from the `least_share` of its items to all of them."""

    def mutate(self, genome: Any, random: Random) -> Drawn:
        return self.step(genome, genome, 0.0, random.numpy)

    def move(self, genome: Any, random: Random) -> Drawn:
        return self.step(genome, genome, 0.3, random.numpy)

    def reshape(self, genome: Any, mate: Any, random: Random) -> Drawn:
        return self.step(genome, mate, 0.1, random.numpy)

    def crossover(self, first: Any, second: Any, random: Random) -> Drawn:
        """Items of different models would make a mixture that is like neither."""
        return first

    def measurer(self, features: Sequence[str], solvers: Sequence[str]) -> Callable[[Sequence[Any]], Floats]:
        def measure(genomes: Sequence[Drawn]) -> Floats:
            scores = [self._problem.call("heuristic_scores", genomes, name) for name in solvers]
            return np.column_stack([self._problem.feature_table(genomes, features), *scores])

        return measure

    @functools.cached_property
    def _has_own_moves(self) -> bool:
        """Whether a user's `mutate` may know more than the fields do."""
        return not self._problem.is_trusted and (
            self._problem.overrides("mutate") or not self.home.is_resampled
        )

    def _mutant(self, genome: Drawn, rng: Generator, member: str = "mutate") -> Arguments | None:
        """After one change by the problem's own `member`, or else by that of the fields."""
        if self._has_own_moves:
            made = self._problem.made(member if self._problem.can(member) else "mutate", rng, genome)
            return self._with_lists(made, self._problem.keyed(made))
        return self._with_lists(genome, getattr(self._fields, member)(self._problem.keyed(genome), rng))

    def _with_lists(self, instance: Arguments, values: Values) -> Arguments | None:
        """`instance` with the lists among `values`, held to the limits. None if that is not valid."""
        spans = self.origin.limits.spans
        if any(not least <= len(values[keys[0]]) <= most for keys, least, most in self._fields.items):
            return None
        items = {key: spans[key].fitted(values[key]) if key in spans else values[key] for key in self._lists}
        return self.home.with_items(instance, items)


def chosen_items(count: int, least_share: float, rng: Generator) -> np.ndarray:
    """A mask of some of `count` items, scattered or in one stretch. Each order of magnitude is as likely."""
    size = max(round(count * max(least_share, 1 / count) ** rng.random()), 1)
    places = rng.permutation(count) if below(3, rng) else np.roll(np.arange(count), below(count, rng))
    return places < size
