"""*Home* is the user's instances, resampled so that fresh ones can be drawn, with or without shifts."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from knapscape.cautions import caution
from knapscape.errors import require
from knapscape.kernels.rng import Random
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.fields.together import Fields, Values
from knapscape.problems.shifts.of_fields import fields_like
from knapscape.problems.shifts.resampling import ItemSampler
from knapscape.problems.shifts.shift import Point, Shift
from knapscape.solvers.answers import LARGEST, is_number
from knapscape.solvers.solver import Arguments

_TRIES, _TRIALS, _MUTATIONS = 20, 8, 10
_SHAPING = 50  # instances from which the shifts take their values
_MOST_VALUES = 200
_LEAST_MODELS, _MOST_NUMBERS = 10, 600_000
_FORM = '{"name": knapscape.Shift(change, values, home)}'


def random_instance(problem: CheckedProblem, seed: int) -> Arguments:
    """One of the problem's own, as `generate` starts from."""
    return problem.space.arguments([problem.space.random(Random(seed))])[0]


def most_models(sizes: np.ndarray, most: int) -> list[int]:
    """The rows of up to `most` instances of these `sizes`. Tasks carry them, so large ones are fewer."""
    rows = np.random.default_rng(0).permutation(len(sizes))[:most]
    return sorted(
        rows[: max(np.count_nonzero(sizes[rows].cumsum() <= _MOST_NUMBERS), _LEAST_MODELS)].tolist()
    )


class Home:
    """Draws instances of `problem`.

    Args:
        problem: That of the instances.
        instances: The user's.
        sets: A label for each, such as its folder's name.
        is_random: Whether they are the problem's random instances, of which there are always more.
    """

    def __init__(
        self, problem: CheckedProblem, instances: Sequence[Arguments], sets: Sequence[str], is_random: bool
    ) -> None:
        self._problem, self._sets, self._is_random = problem, sets, is_random
        if problem.can("resampling_model"):
            instances = [problem.returned("resampling_model", problem.instance(own)) for own in instances]
        self._models = instances

    @functools.cached_property
    def shifts(self) -> dict[str, Shift]:
        """The problem's, for instances like these. They apply in this order. Raises `InputError`."""
        problem, stride = self._problem, math.ceil(len(self._models) / _SHAPING)
        found = problem.call("shifts", list(map(problem.instance, self._models[::stride])))
        require(isinstance(found, Mapping), f"{problem.name}.shifts must return a dict such as {_FORM}")
        return {name: _checked(f"{problem.name}.shifts", name, shift) for name, shift in found.items()}

    @functools.cached_property
    def is_resampled(self) -> bool:
        """Whether items can be drawn anew. If not, a fresh instance is a given one after some mutations."""
        rng = np.random.default_rng(0)
        return bool(self._samplers) and all(
            self._resampled(self._any(rng), None, rng) for _ in range(_TRIALS)
        )

    def independent_samples(self, point: Point) -> float:
        """How many samples the user's data would fill, with no item used twice."""
        count = self._count_at(point)
        if self._is_random and count is None:
            return math.inf
        if not (self.is_resampled and self._samplers[0].is_one_pool and count):
            return len(self._models)
        return sum(map(self._samplers[0].count, range(len(self._models)))) / count

    def sample(self, point: Point, seed: int) -> Arguments | None:
        """A fresh instance under these shifts, or None if they leave no valid one."""
        found = self.attempt(point, seed)
        return None if isinstance(found, str) else found

    def attempt(self, point: Point, seed: int) -> Arguments | Literal["invalid", "limit"]:
        """As `sample`, with the reason in place of None: a shift may also refuse to go so far."""
        problem, rng, count = self._problem, np.random.default_rng(seed), self._count_at(point)
        drawn: Arguments | None = None
        if self._is_random and count is None:
            drawn = random_instance(problem, seed)
        elif self.is_resampled or count is None:
            drawn = self.like(self._any(rng), rng, count)
        values = dict(point)
        changes = [(name, own.change) for name, own in self.shifts.items() if name in values and own.change]
        if drawn is None or not changes:
            return drawn or "invalid"
        instance: Any = problem.instance(drawn)
        for name, change in changes:
            with problem.blaming(f"shift {name}"):
                instance = change(instance, values[name], rng)
            if instance is None:
                return "limit"
        return problem.if_valid(f"shift {name}", instance) or "invalid"

    def like(self, model: int, rng: Generator, count: int | None = None) -> Arguments | None:
        """A fresh instance like the given one number `model`, perhaps of `count` items. None if not valid."""
        if self.is_resampled:
            return self._resampled(model, count, rng)
        drawn = self._models[model]
        for _ in range(_MUTATIONS):
            drawn = self._problem.made("mutate", rng, drawn)
        return drawn

    def partly_redrawn(
        self, instance: Arguments, model: int, choose: Callable[[int], np.ndarray], rng: Generator
    ) -> Arguments | None:
        """`instance` with fresh items like those of `model`, where the mask `choose(their count)` says."""
        values, items = self._problem.keyed(instance), dict[str, Any]()
        for sampler in self._samplers:
            items |= sampler.redraw(values, model, choose, rng)
        return self.with_items(instance, items)

    def with_items(self, instance: Arguments, items: Values) -> Arguments | None:
        """As `Problem.with_items`, for stored values. None if the result is not valid."""
        problem = self._problem
        if problem.graphs:
            items = {key: problem.definition.fields[key].handed(value) for key, value in items.items()}
        return problem.if_valid("with_items", problem.call("with_items", problem.instance(instance), items))

    def caution_of_guesses(self) -> None:
        """Tell the user if samples may not be what they expect."""
        if not (self._is_random or self.is_resampled):
            caution(
                "Your instances could not be resampled, so each sample is one of them after a few mutations. "
                "Fields that describe all of an instance would give samples that are really fresh."
            )
        elif not self._problem.fields:
            caution(
                f"{self._problem.name} declares no fields, so each list was taken for numbers that may "
                "change freely within their range. If they may not, give it valid(instance)."
            )

    def _any(self, rng: Generator) -> int:
        return int(rng.integers(len(self._models)))

    def _count_at(self, point: Point) -> int | None:
        return next((int(value) for name, value in point if self.shifts[name].change is None), None)

    @functools.cached_property
    def _samplers(self) -> list[ItemSampler]:
        problem = self._problem
        stored = list(map(problem.keyed, self._models))
        fields = problem.fields or Fields(fields_like(stored))
        if len(fields.by_key) < len(problem.parameters):
            return []
        return [ItemSampler(fields, items.keys, stored, self._sets) for items in fields.items]

    def _resampled(self, model: int, count: int | None, rng: Generator) -> Arguments | None:
        for _ in range(_TRIES):
            items: dict[str, Any] = {}
            for place, sampler in enumerate(self._samplers):
                items |= sampler.draw(model, count if count and not place else sampler.count(model), rng)
            if found := self.with_items(self._models[model], items):
                return found
        return None


def _checked(what: str, name: Any, shift: Any) -> Shift:
    """`shift` with its values sorted, as plain numbers, and without that of home."""
    require(
        isinstance(name, str) and name.isidentifier() and isinstance(shift, Shift),
        f"{what} must return a dict such as {_FORM}, in which each name is one word, but it has {name!r}: "
        f"{shift!r:.60}",
    )
    require(shift.change is None or callable(shift.change), f"{what}: the change of {name} is no function")
    is_list = isinstance(shift.values, Sequence | np.ndarray) and len(shift.values) <= _MOST_VALUES
    require(
        is_list and all(is_number(value) and abs(value) <= LARGEST for value in (*shift.values, shift.home)),
        f"{what}: {name} needs a list of up to {_MOST_VALUES} numbers as its values, and one as its home",
    )
    home, *values = (np.asarray(value).item() for value in (shift.home, *shift.values))
    try:
        shift.phrase(name, home)
    except Exception as error:
        require(False, f'{what}: the text of {name} must be such as "with {{}} depots", but gave: {error}')
    return shift._replace(values=sorted(set(values) - {home}), home=home)
