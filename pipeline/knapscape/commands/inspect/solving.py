"""The solvers' outcomes on given instances, and the best that is known of each instance."""

import logging
import math
import time
from collections.abc import Sequence

import numpy as np

from knapscape.cautions import caution
from knapscape.errors import InputError
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.functions import optimum_of, own_solver
from knapscape.problems.problem import BestKnown, Effort
from knapscape.solvers.caller import SECONDS_FOR_A_CLAIM, Caller, Options, attended
from knapscape.solvers.examination import Patience, Probe, caution_of, examine
from knapscape.solvers.outcome import Call, Outcome
from knapscape.solvers.printing import take_printed
from knapscape.solvers.solver import Arguments, Solver

log = logging.getLogger(__name__)

_PROBES = 4
_PATIENCE = Patience(first_call=2.0, call=2.0, in_all=1.0)
_MOST_GIVEN_UP = 3
_PROGRESS_SECONDS = 20
UNKNOWN = BestKnown(math.nan, math.nan)


def best_known(
    problem: CheckedProblem, instances: Sequence[Arguments], labels: Sequence[str], effort: Effort
) -> list[BestKnown]:
    """Of each instance, by the problem's exact solver and its bound. `labels` are their names."""
    if not problem.can("best_known"):
        found = (
            _by_optimum(problem, instances, labels) if problem.can("optimum") else [UNKNOWN] * len(instances)
        )
        if not problem.can("bound"):
            return found
        return [
            BestKnown(math.nan, problem.bound(instance)) if best is UNKNOWN else best
            for best, instance in zip(found, instances, strict=True)
        ]
    found, told = [], time.monotonic()
    for instance in instances:
        if time.monotonic() > told + _PROGRESS_SECONDS:
            done = f"{len(found):,} of {len(instances):,}"
            log.info("Solved %s instances (--no-optimum skips this)", done)
            told = time.monotonic()
        found.append(problem.call("best_known", problem.instance(instance), effort))
    return found


def _by_optimum(
    problem: CheckedProblem, instances: Sequence[Arguments], labels: Sequence[str]
) -> list[BestKnown]:
    """A user's optimum may take for ever on a large file, so it gets a few seconds, the smallest first."""
    found, failures = [UNKNOWN] * len(instances), []
    with attended(Caller(problem, [], optimum=own_solver(problem, "optimum"))) as caller:
        for row in sorted(range(len(instances)), key=lambda row: sum(map(np.size, instances[row]))):
            outcome = caller.optimum_on(instances[row], Options(solutions=True, timeout=SECONDS_FOR_A_CLAIM))
            if outcome.failure:
                failures.append(f"{labels[row]}: {outcome.failure.cause}")
            else:
                found[row] = BestKnown(outcome.score, outcome.score, outcome.solution)
            if len(failures) == _MOST_GIVEN_UP:
                break
    if failures:
        lacking = sum(best is UNKNOWN for best in found)
        caution(
            f"The optimum is unknown on {lacking:,} of {len(found):,} instances. It failed on {failures[0]}"
        )
    return found


def outcomes_of(
    problem: CheckedProblem,
    solver: Solver,
    instances: Sequence[Arguments],
    labels: Sequence[str],
    bounds: Sequence[float],
    may_fail: bool,
) -> list[Outcome]:
    """The solver's outcome on each instance, with the seed 0.

    Args:
        problem: That of the instances.
        solver: One that is not compiled in.
        instances: As it gets them.
        labels: Their names, for messages.
        bounds: For each, a score that no solution beats, or NaN.
        may_fail: Whether a failed call only loses. Otherwise it raises `InputError`.
    """
    calls = [Call(0, instance) for instance in instances]
    with attended(Caller(problem, [solver], optimum=optimum_of(problem, [solver]))) as caller:
        if not solver.trusted:
            _learn_habits(caller, instances)
        outcomes = (
            caller.outcomes(calls, Options(solutions=True)) if may_fail else caller.scored(calls, labels)
        )
        if not solver.trusted and solver.name != "optimum":
            outcomes = _held_to_bounds(caller, calls, outcomes, bounds)
        if failed := [row for row, outcome in enumerate(outcomes) if outcome.failure]:
            try:
                caller.require_score(calls[failed[0]], outcomes[failed[0]], labels[failed[0]])
            except InputError as error:
                if not may_fail:
                    raise
                caution(
                    f"On {len(failed):,} of {len(calls):,} instances, {solver.name} has no score: {error}"
                )
    return outcomes


def _learn_habits(caller: Caller, instances: Sequence[Arguments]) -> None:
    probes = [Probe(instance, 0) for instance in instances[:: math.ceil(len(instances) / _PROBES)]]
    habits = examine(caller, 0, probes, _PATIENCE, checks_claims=False).habits
    caller.close()
    take_printed()  # the calls that count will print it again
    caller.solvers[0] = solver = caller.solvers[0]._replace(habits=habits)
    caution_of(solver)
    if solver.stochastic:
        caution(f"{solver.name} is stochastic and runs once on each instance, so a winner may be luck.")


def _held_to_bounds(
    caller: Caller, calls: Sequence[Call], outcomes: Sequence[Outcome], bounds: Sequence[float]
) -> list[Outcome]:
    """Where a claim has no bound, the optimum is asked until it is too slow."""
    held, may_ask = [], caller.optimum is not None
    for call, outcome, bound in zip(calls, outcomes, bounds, strict=True):
        if outcome.is_claim and math.isnan(bound) and may_ask:
            best = caller.optimum_on(call.instance, Options(timeout=SECONDS_FOR_A_CLAIM))
            bound, may_ask = best.score, not best.failure
        held.append(caller.held_to(bound, call, outcome))
    return held
