"""Shrinking, as in the testing library Hypothesis: simplify an instance for as long as its fault remains."""

import itertools
import time
from collections.abc import Callable
from typing import Any

from knapscape.kernels.rng import Random
from knapscape.problems import steps
from knapscape.problems.plain import Plain, plain, planted_in, size_of
from knapscape.search.worst.assessment import Assessor
from knapscape.search.worst.confirming import is_more_than_rounding
from knapscape.search.worst.finds import Find
from knapscape.solvers.outcome import Call
from knapscape.solvers.solver import Arguments

_MOST_COSTLY_TRIES = 100
_SHARE_OF_THE_COST = 0.02
_HANGING_SECONDS = 20
_NOISY_RUNS, _EASY_ITEMS = 8, 12
_CLEARLY_LATE = 1.5  # times the timeout, or a shrunk case would time out only now and then


def costly_tries(assessor: Assessor, find: Find, searched: float) -> int:
    """How many a costly `find` gets, so that they add little to the cost of what was `searched`."""
    each = find.verdict.score * (_NOISY_RUNS if assessor.is_noisy else 1)
    return (
        min(_MOST_COSTLY_TRIES, int(_SHARE_OF_THE_COST * searched / each))
        if min(each, searched) > 0
        else _MOST_COSTLY_TRIES
    )


def shrink(assessor: Assessor, find: Find, least: float | None, tries: int, seed: int) -> Find:
    """The simplest find that keeps the fault of `find`. It stops after a while of slow calls.

    Args:
        assessor: Assesses each simpler instance.
        find: If its call failed, the fault is a failure of that solver and kind.
        least: Otherwise the fault is at least this severity or, for None, any that is not harmless.
        tries: How many instances it may assess.
        seed: For the few runs by which a noisy solver is judged here. They are the same for each try.
    """
    failure, timeout = find.verdict.fault, assessor.caller.timeout
    budget = float(tries)

    def faulty(instance: Plain, solution: Any) -> Find | None:
        nonlocal budget
        # Where a good solution is hard to find again, the last one serves for as long as it fits.
        case = assessor.case_of(instance, solution if len(solution or ()) > _EASY_ITEMS else None)
        if least and solution and not (assessor.is_noisy or _may_reach(assessor, case, least)):
            budget -= 1
            return None
        began = time.monotonic()
        if failure:
            (verdict,) = assessor.on_seeds([case], [find.verdict.seed], timeout and _CLEARLY_LATE * timeout)
        else:
            verdict = assessor.repeated(case, _NOISY_RUNS, Random(seed))
        # Near a case that times out, one that does not may take nearly as long.
        waited = time.monotonic() - began if find.verdict.has_timed_out else 0
        budget -= max(1, tries * ((timeout or 0) if verdict.has_timed_out else waited) / _HANGING_SECONDS)
        if failure:
            return Find(instance, verdict) if verdict.fault == failure else None
        is_bad = verdict.severity > assessor.harmless and (least is None or verdict.severity >= least)
        if not (is_bad and is_more_than_rounding(assessor, instance, verdict, is_strict=True)):
            return None
        return Find(instance, verdict, solution and (planted_in(case) or assessor.quick_solution(case)))

    if not assessor.problem.can("in_blocks") or assessor.against != "optimum":
        find = find._replace(solution=None)
    return _descend(assessor, find, faulty, lambda: budget > 0)


def _may_reach(assessor: Assessor, case: Arguments, least: float) -> bool:
    """Whether the problem's bound allows that severity. It is quick to rule out, and the optimum is not."""
    (outcome,) = assessor.caller.outcomes([Call(0, case)])
    return (
        bool(outcome.failure) or assessor.scale.severity(outcome.score, assessor.problem.bound(case)) >= least
    )


def _descend(
    assessor: Assessor, find: Find, faulty: Callable[[Plain, Any], Find | None], may_go_on: Callable[[], bool]
) -> Find:
    """Move to the first simpler instance that is `faulty`, again and again, until there is none.

    After a step that removes nothing, the tries go on from its place, as the earlier ones have just failed.
    """
    start, tried = 0, set[str]()
    while True:
        size = size_of(find.instance)
        smaller = steps.smaller(assessor.problem, assessor.problem.restored(find.instance))
        for place, instance in itertools.islice(enumerate(map(plain, smaller)), start, None):
            if not may_go_on():
                return find
            if (text := repr(instance)) not in tried and size_of(instance) < size:
                tried.add(text)
                if smaller_find := faulty(instance, find.solution):
                    find, start = smaller_find, place if size_of(instance)[0] == size[0] else 0
                    break
        else:
            if not start:
                return find
            start = 0
