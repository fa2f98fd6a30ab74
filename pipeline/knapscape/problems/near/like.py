"""`near=like`: items are redrawn from a model's, and no step leads out of the given set's range."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from knapscape.arrays import Floats
from knapscape.kernels.rng import Random
from knapscape.problems.checked import CheckedProblem, Feature
from knapscape.problems.fields.chance import below
from knapscape.problems.near.origin import Origin
from knapscape.problems.near.space import Drawn, NearSpace, chosen_items
from knapscape.problems.near.traits import Traits
from knapscape.solvers.solver import Arguments

_DRAWS, _PULLS, _TRIES = 3, 40, 6
_ROUNDING = 1e-9


class LikeSpace(NearSpace):
    """Instances whose traits lie in `Origin.box`."""

    def __init__(self, problem: CheckedProblem, origin: Origin, features: Sequence[Feature]) -> None:
        super().__init__(problem, origin, features)
        self._traits, self._box = Traits(problem, features, self._fields), with_rounding(origin.box)
        self._widths = np.ptp(self._box, axis=0).clip(1e-300, 1e300)

    def random(self, random: Random) -> Drawn:
        """The nearest of a few samples, whose items are then redrawn until it lies inside."""
        rng = random.numpy
        best = self._judged(self.resampled(rng))
        for attempt in range(_DRAWS + _PULLS):
            if not best.excess:
                break
            other = self._judged(self.resampled(rng)) if attempt < _DRAWS else self._changed(best, 0.03, rng)
            best = other if other and other.excess <= best.excess else best
        return best

    def step(self, genome: Any, mate: Any, least_share: float, rng: Generator) -> Drawn:
        for _ in range(_TRIES):
            if (child := self._changed(genome, least_share, rng)) and child.excess <= genome.excess:
                return child
        return genome

    def wanted(self, values: Floats) -> np.ndarray:
        low, high = self._box[:, : len(self._features)]
        features = values[:, : len(low)]
        return np.asarray(((low <= features) & (features <= high)).all(axis=1))

    def _changed(self, genome: Drawn, least_share: float, rng: Generator) -> Drawn | None:
        found: Arguments | None
        if not self.home.is_resampled or (not least_share and below(3, rng) == 0):
            found = self._mutant(genome, rng)
        else:
            choose = functools.partial(chosen_items, least_share=least_share, rng=rng)
            found = self.home.partly_redrawn(genome, genome.model, choose, rng)
        return found and self._judged(Drawn.of(found, genome.model))  # type: ignore[return-value]

    def _judged(self, genome: Drawn) -> Drawn:
        (traits,), (low, high) = self._traits.of([genome]), self._box
        genome.excess = float(np.log1p(np.maximum(low - traits, traits - high).clip(0) / self._widths).sum())
        return genome


def with_rounding(box: Any) -> Floats:
    """`box`, wide enough that a value which differs by rounding alone lies in it."""
    return np.asarray(box + np.array([[-_ROUNDING], [_ROUNDING]]) * np.maximum(abs(box), _ROUNDING))
