"""What the problems share in running a *rule*, a user's function that makes one step of a solution."""

from collections.abc import Callable, Sequence
from typing import Any

from knapscape.solvers.outcome import Failed

_OURS = __name__.partition(".")[0] + "."


def first_that_works(kinds: Sequence[Any], solve: Callable[[Any, list[int]], list[int]]) -> list[int]:
    """The solution from the first of some `kinds` of arguments on which the rule does not raise.

    The tools that write rules pass them different types, and a rule does not say which tool it is from.
    `solve(kind, steps)` adds each of the rule's decisions to `steps`.
    """
    failures = []
    for kind in kinds:
        steps: list[int] = []
        try:
            return solve(kind, steps)
        except Failed:
            raise
        except Exception as error:
            failures.append(((len(steps), _line_of(error)), error))
    # The attempt that came further was probably the one with the right kind.
    raise max(failures, key=lambda failure: failure[0])[1]


def _line_of(error: Exception) -> int:
    """The line of the rule at which it raised: the first frame below our own."""
    trace: Any = error.__traceback__
    while trace.tb_next and trace.tb_frame.f_globals.get("__name__", "").startswith(_OURS):
        trace = trace.tb_next
    return trace.tb_lineno
