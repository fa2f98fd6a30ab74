"""How `worst` moves among a problem's instances: drawing one, starting a climb, a step, and shrinking."""

import copy
from collections.abc import Iterator

import numpy as np

from knapscape.kernels.rng import Random
from knapscape.problems.blocks import Blocks
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.fields.blocks import FieldBlocks, listed_items
from knapscape.problems.fields.shrinking import simpler_instances
from knapscape.problems.space import PlainSpace
from knapscape.solvers.solver import Arguments

_MUTANTS = 500


def sampled(problem: CheckedProblem, random: Random) -> Arguments:
    """A random instance, as `worst` compares its finds with."""
    return problem.near.random(random) if problem.near else problem.made("random", random.numpy)


def start(problem: CheckedProblem, earlier: Arguments | None, random: Random) -> Arguments:
    """Where a climb begins."""
    if problem.near:
        return problem.near.start(random)
    if problem.can("start"):
        return problem.made("start", random.numpy, earlier)
    # A user's own `random` may know limits that the fields do not.
    is_plain = problem.fields is not None and not problem.overrides("random") and random.below(4) > 0
    return earlier or problem.made("plain_start" if is_plain else "random", random.numpy)


def vary(problem: CheckedProblem, arguments: Arguments, random: Random) -> Arguments:
    """One step of a climb."""
    if problem.near:
        return problem.near.mutate(arguments, random)
    if problem.can("vary"):
        return problem.made("vary", random.numpy, arguments)
    if problem.fields and random.below(4):
        return problem.made("mutate", random.numpy, arguments)
    return PlainSpace(problem).reshape(arguments, arguments, random)


def blocks_of(problem: CheckedProblem, items: int | None) -> Blocks | None:
    """Its instances in blocks, of up to so many `items`. None if it has no list of numbers to build them of.

    Nor has a problem any whose own `random` or `mutate` may know limits that its fields do not.
    """
    listed = listed_items(problem.fields)
    if listed is None or problem.near:
        return None
    if problem.can("in_blocks"):
        return problem.call("in_blocks", items or listed.most)
    if not problem.is_trusted and any(map(problem.overrides, ("random", "mutate", "start", "vary"))):
        return None
    return FieldBlocks(problem, items or listed.most)


def smaller(problem: CheckedProblem, arguments: Arguments) -> Iterator[Arguments]:
    """Valid instances that may be simpler. Without `smaller` or fields, mutants stand in."""
    found: Iterator[Arguments]
    if problem.overrides("smaller"):
        with problem.blaming("smaller"):
            # Copied at once, since a generator may go on to change what it has yielded.
            listed = list(map(copy.deepcopy, problem.definition.smaller(problem.instance(arguments))))
        with problem.storing("smaller"):
            found = iter(list(map(problem.stored, listed)))
    elif problem.fields:
        simpler = simpler_instances(problem.fields, problem.keyed(arguments))
        found = (tuple(values.values()) for values in simpler)
    else:
        rng = np.random.default_rng(0)
        found = (problem.made("mutate", rng, arguments) for _ in range(_MUTANTS))
    if problem.near:
        return filter(None, (problem.if_valid("smaller", problem.instance(own)) for own in found))
    return filter(problem.is_valid, map(problem.repaired, found))
