"""What a worker does for a portfolio that needs a guard: a batch of solver calls, or a whole pass."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from knapscape.commands.common.setup import Setup
from knapscape.commands.generate.passes import Scoring
from knapscape.execution.results import Result
from knapscape.solvers.caller import Options
from knapscape.solvers.outcome import Call

GAVE_UP = "gave up"
"""The only key of the result of a whole pass that must be done again, call by call."""

_BATCH_SECONDS = 2.0


def run_calls(setup: Setup, calls: Sequence[Call], together: int) -> Result:
    """Make the first of `calls`, and go on until one fails, or for about two seconds.

    Args:
        setup: The run's.
        calls: In order.
        together: So many calls in a row are not parted for lack of time.

    Returns:
        The `scores` and the `seconds` of those that were made. If the last has failed, its score is NaN, and
        `failure` holds its kind and its cause.
    """
    made = setup.caller.first_outcomes(calls, Options(seconds=_BATCH_SECONDS, together=together))
    result = {
        "scores": np.array([outcome.score for outcome in made]),
        "seconds": np.array([outcome.seconds for outcome in made]),
    }
    if failure := made[-1].failure:
        result["failure"] = np.array([failure.kind, failure.cause])
    return result


def whole_pass(function: Callable[..., Result], shared: Setup | Scoring, *arguments: Any) -> Result:
    """`function(shared, *arguments)` under a guard, at full speed. It gives up at any failure or slow call.

    It cannot tell which call that was. But the same seed leads to the same call when it is done again.
    """
    setup = shared.setup if isinstance(shared, Scoring) else shared
    setup.study.domain  # noqa: B018  (compiled before the fork, so that it outlasts a runner)
    return setup.caller.within(shared, function, arguments, 3 * setup.batch_seconds) or {
        GAVE_UP: np.array(True)
    }
