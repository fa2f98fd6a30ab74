"""Users' solvers outside a run, as in `inspect`: a crash is named, and Ctrl-C ends a hang."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from pipeline.problems.code import Failed
from pipeline.problems.functions import answer_of
from pipeline.problems.protocol import Arguments, Solver
from pipeline.runtime.guard import Guard, Limits

log = logging.getLogger(__name__)

_LONG_SECONDS = 10


@contextmanager
def guarding() -> Iterator[Callable[[Solver], Solver]]:
    """Yield a function that gives a user's solver a process of its own, which ends with the block."""

    def guarded(solver: Solver) -> Solver:
        if solver.trusted or solver.function is None:
            return solver
        guard = Guard(solver.function)
        stack.callback(guard.close)
        return solver._replace(function=lambda *arguments: _call(guard, solver.name, arguments))

    with ExitStack() as stack:
        yield guarded


def _call(guard: Guard, name: str, arguments: Arguments) -> Any:
    began, patience = time.monotonic(), _LONG_SECONDS

    def watch() -> None:
        nonlocal patience
        if time.monotonic() - began > patience:
            log.warning("Solver %s has not answered for %d s. Ctrl-C ends it.", name, patience)
            patience *= 4

    report = guard.call(_answer, arguments, Limits(), watch)
    if not report.items:
        raise Failed(report.ending, report.cause)
    answer, failure = report.items[0]
    if failure:
        raise Failed(*failure)
    return answer


def _answer(function: Callable[..., Any], *arguments: Any) -> Iterator[tuple[Any, tuple[str, ...]]]:
    try:
        yield answer_of(function, arguments), ()
    except Failed as error:
        yield None, (error.kind, str(error))
