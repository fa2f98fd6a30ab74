"""Ranges for features that come without one, from a *pilot*: a short search that calls no solver."""

from collections.abc import Mapping, Sequence

import numpy as np

from knapscape.arrays import Floats
from knapscape.cautions import caution
from knapscape.kernels.rng import Random
from knapscape.kernels.seeds import seed_for
from knapscape.problems.checked import CheckedProblem, Feature
from knapscape.problems.near.vacancy import Vacancy
from knapscape.search.evaluator import Evaluator

_STARTS = 50
_STEPS = 150


def ranges_for(
    problem: CheckedProblem, features: Sequence[Feature], given: Mapping[str, Sequence[float] | None]
) -> Floats:
    """The range of each feature, shape (features, 2): the `given` one, else the problem's, else a pilot's."""
    return np.array(
        [
            given.get(feature.name) or known_range(problem, feature) or _found(problem, feature, place)
            for place, feature in enumerate(features)
        ],
        float,
    )


def known_range(problem: CheckedProblem, feature: Feature) -> Sequence[float] | None:
    """The range that the problem states for one of its own features. None for any other, or without one."""
    span = None if feature.function else problem.ranges.get(feature.name)
    return None if span is None else list(span)


def _found(problem: CheckedProblem, feature: Feature, place: int) -> list[float]:
    """Round given instances, it takes in all of them, and ends where the finds must."""
    if not (near := problem.near):
        low, high = _pilot(problem, feature)
    elif near.origin.box is not None:
        low, high = near.origin.box[:, place].tolist()
    else:
        own = near.origin.features[:, place]
        ends = np.array([*_pilot(problem, feature), own.min(), own.max()])
        if near.origin.near == "gaps":
            ends = ends.clip(*Vacancy(near.origin.features).ranges[place])
        low, high = ends.min().item(), ends.max().item()
    if low == high and not near:
        caution(f"The feature {feature.name} was {low:g} on every instance of a pilot search.")
    return [low, high if high > low else low + max(1, abs(low))]


def _pilot(problem: CheckedProblem, feature: Feature) -> list[float]:
    """How low and how high the feature gets, when mutations push on from the most extreme random instances.

    The run's seed and sizes play no part, so all runs of a problem get the same range, and can be compared.
    """
    evaluator, random = Evaluator(problem, [feature]), Random(seed_for(0, "pilot"))
    starts = [problem.space.random(random) for _ in range(_STARTS)]
    values, ends = evaluator.evaluate(starts)[:, 0], []
    for direction in (-1, 1):
        best = int(np.argmax(direction * values))
        genome, value = starts[best], float(values[best])
        for step in range(_STEPS):
            mutant = (problem.space.move if step % 2 else problem.space.mutate)(genome, random)
            new = evaluator.evaluate([mutant]).item()
            if direction * new >= direction * value:
                genome, value = mutant, new
        ends.append(value)
    return ends
