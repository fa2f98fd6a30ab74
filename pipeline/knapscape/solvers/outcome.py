"""One call of a solver, and how it ended."""

import math
import traceback
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from knapscape.solvers.solver import Arguments, Rules, Solver

_SHOWN_VALUES = 400
_LONGEST_CAUSE = 1000


class Call(NamedTuple):
    """One solver on one instance."""

    solver: int
    """Its place among the caller's solvers."""
    instance: Arguments
    """The solver gets a copy."""
    seed: int = 0
    """Below 2³¹."""


class Failure(NamedTuple):
    """Why a call gave no score."""

    kind: str
    """One of "timeout", "crash", "error" and "invalid"."""
    cause: str
    is_misread: bool = False
    """Whether the answer has a form which, on a tiny instance, could be mistaken for a right one."""


class Outcome(NamedTuple):
    """What one call gave."""

    score: float = math.nan
    """NaN if the call has failed."""
    seconds: float = 0.0
    """As `clock` measures them. For a call that timed out, the timeout."""
    failure: Failure | None = None
    is_claim: bool = False
    """Whether a user's solver returned its score as a number, which cannot be verified."""
    solution: Any = None
    """If solutions were asked for and the solver returned one: as `answers.kept_solution` gives it."""
    draws: tuple[float | None, ...] = ()
    """If that was asked for: what `generators.drawn_since` says after the call."""


class Failed(Exception):
    """Ends a call with a `Failure`. It is for our code round a solver, such as the loop of a rule."""

    def __init__(self, kind: str, cause: str, is_misread: bool = False) -> None:
        super().__init__(cause)
        self.failure = Failure(kind, cause[:_LONGEST_CAUSE], is_misread)


def failure_message(
    rules: Rules, solver: Solver, call: Call, failure: Failure, name: str | None = None
) -> str:
    """What a user is told of a failed `call`. Its instance is shown, unless it has a `name`."""
    seed = f" with seed {call.seed}" if solver.stochastic else ""
    if name is not None:
        return f"solver {solver.name} failed on {name}{seed}: {failure.cause}"
    return f"solver {solver.name} failed{seed}: {failure.cause}. {shown(rules, call.instance)}"


def shown(rules: Rules, arguments: Arguments) -> str:
    """An instance for a message, in a form that can be pasted into a call unless it is very large."""
    parts = []
    for (name, written), value in zip(rules.written(arguments).items(), arguments, strict=True):
        text = str(written)
        if np.size(value) > _SHOWN_VALUES:
            start = np.ravel(value)[:10].tolist()
            text = (
                f"{text:.2000}" if isinstance(written, dict) else f"{start} and {np.size(value) - 10:,} more"
            )
        parts.append(f"{name}={text}")
    return f"The instance: {', '.join(parts)}"


def cause_of(error: BaseException) -> str:
    """An error in a user's code as one line, with the last place in that code that it passed through."""
    ours = str(Path(__file__).parents[1])
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)
    ]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{place}"
