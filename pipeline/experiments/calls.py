"""What a worker does for a portfolio that needs a guard: a batch of solver calls, or a whole pass."""

import copy
import functools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numba
import numpy as np

from pipeline.errors import RunError
from pipeline.experiments.passes import Scoring, Setup
from pipeline.kernels.rng import Random
from pipeline.problems.code import Failed
from pipeline.problems.functions import answer_of, score_of
from pipeline.problems.protocol import Arguments
from pipeline.runtime.guard import Guard, Limits
from pipeline.runtime.results import Result

GAVE_UP = "gave up"
"""The only key of the result of a whole pass that must be done again, call by call."""

_BATCH_SECONDS = 2.0
_PATIENCE_SECONDS = 3.0


class Call(NamedTuple):
    """One solver on one instance."""

    solver: int
    row: int
    """Which of the instances that go with it."""
    seed: int
    """For a stochastic solver."""


def run_calls(
    setup: Setup,
    instances: dict[int, Arguments],
    calls: Sequence[Call],
    timeout: float | None,
    together: int = 1,
) -> Result:
    """Make the first of `calls`, and go on until one fails, or for about two seconds.

    Args:
        setup: The run's.
        instances: By `Call.row`.
        calls: In order.
        timeout: For each.
        together: So many calls in a row are not parted for lack of time.

    Returns:
        The `scores` and the `seconds` of those that were made. If the last has failed, its score is NaN, and
        `failure` holds its kind and its cause.
    """
    began = time.perf_counter()
    report = guard_of(setup).call(_calls, (instances, calls, together), Limits(item=timeout or np.inf))
    made = report.items
    if report.ending == "error":  # in our code, or in the problem's
        raise RunError(
            f"A call of solver {setup.portfolio[calls[len(made)].solver]} went wrong: {report.cause}"
        )
    if report.ending != "done" and len(made) < len(calls):
        is_late = report.ending == "timeout"
        seconds = timeout if is_late else time.perf_counter() - began - sum(each[1] for each in made)
        made.append(
            (np.nan, seconds, report.ending, f"no answer in {timeout:g} s" if is_late else report.cause)
        )
    result = {"scores": np.array([each[0] for each in made]), "seconds": np.array([each[1] for each in made])}
    return result | ({"failure": np.array(made[-1][2:])} if made[-1][2:] else {})


def _calls(
    setup: Setup, instances: dict[int, Arguments], calls: Sequence[Call], together: int
) -> Iterator[tuple]:
    problem, deadline = setup.study.problem, time.perf_counter() + _BATCH_SECONDS
    for count, (place, row, seed) in enumerate(calls, 1):
        solver: Any = setup.study.solvers[place]
        arguments, began = (*copy.deepcopy(instances[row]), *[seed] * solver.stochastic), time.perf_counter()
        try:
            answer = answer_of(solver.function, arguments)
            seconds = time.perf_counter() - began
            yield score_of(answer, problem, functools.partial(copy.deepcopy, instances[row])), seconds
        except Failed as error:
            yield np.nan, time.perf_counter() - began, error.kind, str(error)
            return
        if count % together == 0 and time.perf_counter() > deadline:
            return


def whole_pass(function: Callable[..., Result], shared: Setup | Scoring, *arguments: Any) -> Result:
    """`function(shared, *arguments)` under a guard, at full speed. It gives up at any failure or slow call.

    It cannot tell which call that was. But the same seed leads to the same call when it is done again.
    """
    setup = shared.setup if isinstance(shared, Scoring) else shared
    setup.study.domain  # noqa: B018  (compiled before the fork, so that it outlasts a runner)
    timeout = setup.config.solver.timeout or np.inf
    limits = Limits(beat=timeout / 2, slowness=_PATIENCE_SECONDS)
    report = guard_of(shared).call(_whole, (function, *arguments), limits)
    return report.items[0] if report.items else {GAVE_UP: np.array(True)}


def _whole(shared: Setup | Scoring, function: Callable[..., Result], *arguments: Any) -> Iterator[Result]:
    yield function(shared, *arguments)


def guard_of(shared: Setup | Scoring) -> Guard:
    """This process's guard, whose context is `shared`."""
    setup = shared.setup if isinstance(shared, Scoring) else shared
    if type(shared) not in setup.guards:
        compile_solvers(setup)
        setup.guards[type(shared)] = Guard(shared)
    return setup.guards[type(shared)]


def compile_solvers(setup: Setup) -> None:
    """Compile numba functions here, or each new runner would. A mistake in one shows when it is called."""
    problem = setup.study.problem
    for solver in setup.study.solvers:
        if numba.extending.is_jitted(function := solver.function):
            (example,) = problem.arguments([problem.random(Random(0))])
            with suppress(Exception):
                function.compile(tuple(map(numba.typeof, (*example, *[0] * solver.stochastic))))  # type: ignore
