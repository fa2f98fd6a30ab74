"""How long passes take, and the sizes of `generate` and `evolve` for their `minutes`."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from knapscape.commands.common.setup import Setup
from knapscape.commands.common.sizing import Step, cpus_of, fit, is_wanted
from knapscape.commands.common.trial import examples_of
from knapscape.commands.generate.calls import GAVE_UP, whole_pass
from knapscape.commands.generate.passes import pass_result, solution_sets
from knapscape.execution.results import Result
from knapscape.search.descriptor import Descriptor
from knapscape.search.parameters import MAX_EVALUATIONS, MAX_REPEATS

LOWER = (
    Step("search.generations", 100),
    Step("search.repeats", 2),
    Step("search.generations", 1),
    Step("search.repeats", 1),
)
_SEARCH_BYTES, _TABLE_BYTES, _FEWEST_KEPT = 4e7, 2e8, 500
_CALL_SECONDS = 4e-4  # that a call costs besides the solver, where it is handed out
_STORING = 2  # the table, the checkpoint and the report take as long again as families and baseline
_WIN_SHARE, _CALLS_AFTERWARDS = 0.3, 20


class Pace(NamedTuple):
    """What one evaluation of a pass takes on one CPU, and gives."""

    seconds: float
    wins: float
    seconds_a_win: float


def pace_of(setup: Setup, descriptor: Descriptor) -> Pace:
    """From a short pass if the solvers are quick, and else from their trial."""
    search, evaluator = setup.config.search, setup.study.evaluator
    calls = setup.batch_seconds / search.population + _CALL_SECONDS * sum(setup.runs.values())
    if evaluator.timed or evaluator.stochastic:
        noisy = [place for place in setup.runs if evaluator.timed or evaluator.solvers[place].stochastic]
        runs = search.timing_runs if evaluator.timed else search.confirmation_runs
        calls += _WIN_SHARE * runs * sum(setup.trial.seconds[place] + _CALL_SECONDS for place in noisy)
    pace, evaluations = Pace(calls, _WIN_SHARE, 0.0), len(setup.portfolio) * search.population
    enough = 1.0 if setup.config.minutes else 0.1
    if setup.needs_caller or 2 * evaluations * calls > 4 * enough:
        return pace
    with closing(setup.caller):
        generations = 1
        for _ in range(2):  # the first loads kernels, and warms the solvers
            result = _timed(setup, descriptor, generations)
        while GAVE_UP not in result:
            (searching, storing, wins), count = result["figures"].tolist(), evaluations * (generations + 1)
            pace = Pace(searching / count, wins / count, _STORING * storing / max(wins, 1))
            if searching + storing > enough / 3 or generations >= _longest(setup):
                break
            generations = min(int(generations * min(enough / (searching + storing), 10)), _longest(setup))
            result = _timed(setup, descriptor, generations)
    return pace


def _timed(setup: Setup, descriptor: Descriptor, generations: int) -> Result:
    if setup.needs_guard:
        return whole_pass(_timed_pass, setup, descriptor, generations)
    return _timed_pass(setup, descriptor, generations)


def _timed_pass(setup: Setup, descriptor: Descriptor, generations: int) -> Result:
    search = setup.config.search
    usual, search.generations, began = search.generations, generations, time.perf_counter()
    try:
        sets, searched = solution_sets(setup, descriptor, 0, 1, True), time.perf_counter()
        wins = pass_result(setup, 0, True, sets)["wins"].sum()
    finally:
        search.generations = usual
    return {"figures": np.array([searched - began, time.perf_counter() - searched, wins])}


def fit_passes(
    setup: Setup,
    descriptor: Descriptor,
    unstored: Callable[[], int],
    lower: Sequence[Step] = LOWER,
    higher: Sequence[Step] = (),
) -> None:
    """As `fit`, for a run that has so many `unstored` passes besides its `search.repeats`."""
    config, search, solvers = setup.config, setup.config.search, len(setup.portfolio)
    if not is_wanted(config, setup.has_users_solvers):
        return
    pace, cpus, size = pace_of(setup, descriptor), cpus_of(config), _bytes_of(setup)
    may_thin = config.minutes is not None and search.keep is None and search.store

    def seconds() -> float:
        wins, passes = pace.wins * search.evaluations, search.repeats + unstored()
        if may_thin:  # more time is to give a better spread, and not a table of any size
            most = max(int(float(f"{_TABLE_BYTES / size / solvers / search.repeats:.1g}")), _FEWEST_KEPT)
            search.keep = most if most < wins else None
        searching = solvers * search.evaluations * pace.seconds
        storing = solvers * search.repeats * min(wins, search.keep or wins) * pace.seconds_a_win
        if setup.needs_calls(passes, cpus):
            in_turn = passes / min(cpus, passes * solvers * search.population)
        else:
            in_turn = (
                passes / min(cpus, passes * setup.threads) if setup.threads > 1 else math.ceil(passes / cpus)
            )
        return (
            in_turn * searching
            + storing / min(cpus, 2)
            + _CALLS_AFTERWARDS * max([0, *setup.trial.seconds.values()])
        )

    longer = Step("search.generations", _longest(setup)), Step("search.repeats", MAX_REPEATS)
    fit(config, seconds, lower, higher or longer, ["search.keep"])


def _bytes_of(setup: Setup) -> int:
    """Of an instance, as it is stored."""
    packed = setup.study.problem.space.pack(examples_of(setup.study)[:1])
    return 100 + sum(array.nbytes for array in packed.values())


def _longest(setup: Setup) -> int:
    """The most generations that a search is given, for the sake of its memory."""
    return max(
        int(min(_SEARCH_BYTES / _bytes_of(setup), MAX_EVALUATIONS)) // setup.config.search.population, 1
    )
