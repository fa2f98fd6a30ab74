"""A brief trial of the solvers before a run, which finds broken ones and tells cheap from costly."""

import logging
import time
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from pipeline.errors import InputError
from pipeline.experiments.calls import Call, run_calls
from pipeline.experiments.passes import Setup
from pipeline.problems.functions import shown
from pipeline.problems.protocol import Genome

log = logging.getLogger(__name__)

COSTLY_SECONDS = 0.005
"""If a generation's calls take this long, handing them out costs little beside them."""

_LONGEST_CALL = 3.0
_ENOUGH_SECONDS = 1.5
_SHORTEST_WATCHED = 0.2  # a guard cannot hold a whole pass to a shorter timeout


class Trial(NamedTuple):
    """What the trial showed. Each dict has the place of every solver that is run call by call."""

    seconds: dict[int, float]
    """About how long a call takes."""
    scores: dict[int, list[float]]
    """On the examples in order, for as long as there was time. A failed call gives NaN."""
    is_costly: bool
    """Whether passes should be done call by call from the start."""
    is_cut_short: bool = False
    """Whether a call was too slow to wait for, so that `seconds` is only a lower bound."""


def try_solvers(setup: Setup, examples: Sequence[Genome]) -> Trial:
    """Call each solver twice on each of the `examples`, for a few seconds at most.

    Raises `InputError` for a solver that raises or answers wrongly on all of them, unless failures lose.
    Any other failure is left for the run to meet, which can save the instance.
    """
    config, evaluator = setup.config, setup.study.evaluator
    limit = min(config.solver.timeout or np.inf, _LONGEST_CALL)
    seconds, scores, failures, instances = {}, {}, [], evaluator.problem.arguments(examples) * 2
    for place in evaluator.called:
        began, results = time.monotonic(), []
        for row, instance in enumerate(instances):
            results.append(run_calls(setup, {0: instance}, [Call(place, 0, row % len(examples))], limit))
            if sum(each["seconds"][0] for each in results[1:]) > _ENOUGH_SECONDS or (
                "failure" in results[-1] and time.monotonic() - began > min(limit, _LONGEST_CALL)
            ):
                break
        scores[place] = [float(each["scores"][0]) for each in results]
        pairs = zip(scores[place], scores[place][len(examples) :], strict=False)
        if not evaluator.timed and any(abs(one - other) > 1e-9 * abs(one) for one, other in pairs):
            log.warning(
                "Solver %s gave two scores for one instance, so its results may be luck. "
                "If it draws random numbers, draw them from a further parameter, seed.",
                setup.portfolio[place],
            )
        seconds[place] = median(
            float(each["seconds"][0]) for each in results[1:] or results
        )  # after warming up
        own = [each["failure"].tolist() for each in results if "failure" in each]
        if config.solver.on_failure == "stop" and sum(kind in ("error", "invalid") for kind, _ in own) == len(
            results
        ):
            seed = " with seed 0" * evaluator.solvers[place].stochastic
            first = shown(evaluator.problem, instances[0])
            raise InputError(f"solver {setup.portfolio[place]} failed{seed}: {own[0][1]}. {first}")
        failures += [kind for kind, _ in own]
    generation = config.search.population * sum(seconds[place] * runs for place, runs in setup.runs.items())
    is_costly = evaluator.timed or bool(failures) or generation >= COSTLY_SECONDS or limit < _SHORTEST_WATCHED
    return Trial(
        seconds, scores, is_costly and bool(seconds), "timeout" in failures and limit == _LONGEST_CALL
    )
