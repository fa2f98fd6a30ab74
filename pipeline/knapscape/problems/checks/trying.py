"""Trying a user's problem on a few instances, so that its mistakes show early. `contract.py` tries more."""

from __future__ import annotations

import copy
import hashlib
import itertools
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from knapscape.errors import require
from knapscape.kernels.rng import Random
from knapscape.problems.checks.members import checked_ranges
from knapscape.problems.space import PlainSpace
from knapscape.problems.storage import Storage
from knapscape.solvers.solver import Arguments
from knapscape.solvers.tolerance import tolerance_of

if TYPE_CHECKING:
    from knapscape.problems.checked import CheckedProblem

FEATURES_FORM = 'It must return the same names each time, each with one finite number, such as {"mean": 4.5}'

_TRIALS = 20


def try_out(problem: CheckedProblem) -> None:
    """Raise `InputError` for a mistake, and else fill in the `features`, `tolerance` and `ranges`."""
    name = problem.name
    require(
        "seed" not in problem.parameters,
        f"{name} has the key seed, which marks stochastic solvers: rename it",
    )
    require(
        problem.fields is None or problem.fields.can_vary,
        f"the fields of {name} allow only one instance: give one of them a range",
    )
    require(
        _digests(problem) == _digests(problem),
        f"{name} gave other instances for the same seed. Draw all random numbers from rng, and keep no "
        "state between calls, or runs could be neither repeated nor resumed",
    )
    found = problem.unchecked_features(problem.first_random)
    require(
        isinstance(found, Mapping) and all(isinstance(feature, str) and feature for feature in found),
        f"{name}.features returned {type(found).__name__} {found!r:.80}. {FEATURES_FORM}",
    )
    problem.features = tuple(found)
    for arguments in _tried(problem):
        problem.feature_table([arguments], problem.features)
    problem.tolerance = problem.definition.tolerance or tolerance_of(
        list(itertools.islice(_tried(problem), 4))
    )
    problem.ranges = checked_ranges(name, problem.definition, problem.features)
    if problem.can("bound"):
        problem.bound(problem.first_random)


def examples_without_fields(problem: CheckedProblem) -> Iterator[Any]:
    """Random instances as the user's code gives them, each followed by its mutant."""
    rng = np.random.default_rng(0)
    for _ in range(_TRIALS):
        instance = problem.call("random", rng)
        with problem.storing("random"):
            Storage([instance])
        instance = copy.deepcopy(instance)
        mutant = copy.deepcopy(problem.call("mutate", copy.deepcopy(instance), rng))
        with problem.storing("mutate"):
            Storage([instance, mutant])
        yield from (instance, mutant)


def _tried(problem: CheckedProblem) -> Iterator[Arguments]:
    """Random instances, each followed by what the other members make of it. They may be large."""
    space, random = PlainSpace(problem), Random(0)
    for _ in range(_TRIALS):
        genome = space.random(random)
        yield genome
        yield (mutant := space.mutate(genome, random))
        yield (moved := space.move(mutant, random))
        yield space.crossover(genome, moved, random)


def _digests(problem: CheckedProblem) -> list[bytes]:
    packed = (problem.storage.pack([arguments]).values() for arguments in _tried(problem))
    return [hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest() for arrays in packed]
