"""`near=gaps` and `near=any`: any change that keeps to the given sizes and value ranges.

The changes are the shifts of `stress` and the moves of the fields. Most are made only in part, so that a
search can take a small step in any direction.
"""

import functools
import itertools
from typing import Any

import numpy as np
from numpy.random import Generator

from knapscape.arrays import Floats
from knapscape.kernels.rng import Random
from knapscape.problems.fields.chance import below
from knapscape.problems.fields.together import Values
from knapscape.problems.near.space import Drawn, NearSpace, chosen_items
from knapscape.problems.near.vacancy import Vacancy
from knapscape.problems.shifts.shift import Shift
from knapscape.solvers.solver import Arguments

_TRIES = 10


class RoamingSpace(NearSpace):
    """Instances within `Origin.limits`."""

    @functools.cached_property
    def vacancy(self) -> Vacancy:
        """What the given instances leave empty."""
        return Vacancy(self.origin.features)

    def sample(self, count: int, random: Random) -> list[Drawn]:
        """Plain sampling: uniform values within the limits. A search starts from resampled instances."""
        return [self._uniform(random.numpy) for _ in range(count)]

    def wanted(self, values: Floats) -> np.ndarray:
        return self.vacancy.fills(values) if self.origin.near == "gaps" else super().wanted(values)

    def step(self, genome: Any, mate: Any, least_share: float, rng: Generator) -> Drawn:
        for _ in range(_TRIES):
            if found := self._changed(genome, mate, least_share, rng):
                return Drawn.of(found, genome.model)
        return genome

    @functools.cached_property
    def _shifts(self) -> list[tuple[str, Shift]]:
        return [(name, shift) for name, shift in self.home.shifts.items() if shift.change and shift.values]

    @functools.cached_property
    def _singles(self) -> list[str]:
        return [key for key, field in self._fields.by_key.items() if not field.axes and field.can_vary]

    def _uniform(self, rng: Generator) -> Drawn:
        models, spans = self.origin.models, self.origin.limits.spans
        for _ in range(_TRIES if self.home.is_resampled else 0):
            model, values = below(len(models), rng), self._fields.random(rng)
            values |= {key: span.draw(np.shape(values[key]), rng) for key, span in spans.items()}
            if found := self._with_lists(models[model], values):
                return Drawn.of(found, model)
        return self.resampled(rng)

    @functools.cached_property
    def _linked(self) -> list[tuple[str, str]]:
        """The pairs of lists of numbers that describe the same items."""
        lists = (
            [key for key in keys if self._fields.by_key[key].axes == 1] for keys, _, _ in self._fields.items
        )
        return [pair for keys in lists for pair in itertools.permutations(keys, 2)]

    def _changed(self, genome: Drawn, mate: Drawn, least_share: float, rng: Generator) -> Arguments | None:
        kind = below(12, rng)
        if not self.home.is_resampled or (not least_share and kind % 2):
            return self._mutant(genome, rng, "move" if least_share and kind % 2 else "mutate")
        if kind == 0 and self._singles:
            return self._with_other_singles(genome, rng)
        goal: Arguments | None
        if kind == 1 and self._linked:
            goal = self._in_proportion(genome, rng)
        elif kind < 7 and self._shifts:
            goal = self._shifted(genome, rng)
        elif kind < 10:
            goal = self._mutant(genome, rng, "move")
        else:
            goal = mate if kind == 10 and mate is not genome else self.resampled(rng)
        if goal is None:
            return None
        return self._with_lists(genome, self._part_way(genome, goal, least_share / 2, rng))

    def _shifted(self, genome: Drawn, rng: Generator) -> Arguments | None:
        name, shift = self._shifts[below(len(self._shifts), rng)]
        assert shift.change is not None
        with self._problem.blaming(f"shift {name}"):
            changed = shift.change(
                self._problem.instance(genome), shift.values[below(len(shift.values), rng)], rng
            )
        return self._problem.if_valid(f"shift {name}", changed) if changed else None

    def _in_proportion(self, genome: Drawn, rng: Generator) -> Arguments | None:
        """One list becomes a multiple of another."""
        values, (key, other) = self._problem.keyed(genome), self._linked[below(len(self._linked), rng)]
        return self._with_lists(
            genome, values | {key: values[other] * (values[key].sum() / (values[other].sum() or 1))}
        )

    def _part_way(self, genome: Drawn, goal: Arguments, least_share: float, rng: Generator) -> Values:
        """The lists of `goal`, or some of its items, or every number some of the way there."""
        start, end, kind = self._problem.keyed(genome), self._problem.keyed(goal), below(5, rng)
        for keys, _, _ in self._fields.items if kind else ():
            count, other = len(start[keys[0]]), len(end[keys[0]])
            if count != other:
                if kind == 1:
                    continue
                end |= self._fields.taken(end, keys, (np.arange(count) * other // count).tolist())
            shares = (
                chosen_items(count, least_share, rng) * (1.0 if kind < 4 else 0)
                + (kind == 4) * 0.03 ** rng.random()
            )
            for key in keys:
                if key in self.origin.limits.spans:
                    end[key] = (start[key].T + shares * (end[key] - start[key]).T).T
                else:  # a graph
                    end[key] = np.where(np.add.outer(shares, shares) >= 1, end[key], start[key])
        return end

    def _with_other_singles(self, genome: Drawn, rng: Generator) -> Arguments | None:
        """A number such as a capacity moves towards or past what a model would have with these items."""
        values, spans = self._problem.keyed(genome), self.origin.limits.spans
        model = self.origin.models[below(len(self.origin.models), rng)]
        if not (other := self.home.with_items(model, {key: values[key] for key in self._lists})):
            return None
        key = self._singles[below(len(self._singles), rng)]
        own, theirs, span = values[key], self._problem.keyed(other)[key], spans[key]
        span = span._replace(low=min(span.low, own, theirs), high=max(span.high, own, theirs))
        changed = self._problem.instance(genome) | {
            key: span.nearest(own + rng.uniform(-1, 1.2) * (theirs - own))
        }
        return self._problem.if_valid("with_items", changed)
