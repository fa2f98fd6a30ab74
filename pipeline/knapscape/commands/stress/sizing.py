"""How long `stress` takes, and its sizes for its `minutes`."""

import math
import statistics
import time
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from knapscape.commands.common.sizing import Step, cpus_of, fit, is_wanted
from knapscape.commands.compare.tasks import Character
from knapscape.commands.stress.tasks import Contestant, StressSetup, samples_task
from knapscape.problems.shifts.shift import ITEMS, Point
from knapscape.search.stress.exploration import USUAL_FOR_A_COMBINATION, usual_samples
from knapscape.search.stress.following import Ladder, ladders_of
from knapscape.search.stress.trials import SURVEY
from knapscape.solvers.solver import Solver

_FEW_NUMBERS, _SLOW_SECONDS = 350, 0.1
_LONGEST_TRIED, _TRIED_SECONDS = 3.0, 0.15
_CALLS_BEFORE = 25  # to examine a solver, one after another


def efforts(setup: StressSetup, seconds: float) -> tuple[int, int]:
    """`stress.most_samples` and `stress.combinations`, for a pair of calls that take so many `seconds`.

    Small instances are noisy, and get more if they are quick.
    """
    is_small = np.median([sum(map(np.size, instance)) for instance in setup.instances]) <= _FEW_NUMBERS
    keys, (samples, combinations) = (
        setup.config.stress,
        (1024, 400) if is_small and seconds < _SLOW_SECONDS else (256, 36),
    )
    return keys.most_samples or samples, combinations if keys.combinations is None else keys.combinations


def fit_sizes(setup: StressSetup, solvers: Sequence[Solver]) -> None:
    """`solvers` are the solver, and its rival or one like that."""
    config, keys, shifts = setup.config, setup.config.stress, setup.home.shifts
    if not is_wanted(config, not all(solver.trusted for solver in solvers)):
        return
    contestants = [
        Contestant(own.name, Character(), None if own.trusted else _LONGEST_TRIED) for own in solvers
    ]
    named = keys.shifts
    keys.shifts = keys.shifts or [name for name, shift in shifts.items() if shift.values]
    ladders, cpus = ladders_of({name: shifts[name] for name in keys.shifts}), cpus_of(config)
    with closing(setup):
        home = _seconds_at(setup, contestants, (), _TRIED_SECONDS)
        paces = [_paces(setup, contestants, ladder, home) for ladder in ladders]
    keys.most_samples, keys.combinations = efforts(setup, home)
    all_shifts = keys.shifts

    def seconds() -> float:
        tried = [
            pace for ladder, pace in zip(ladders, paces, strict=True) if ladder.name in (keys.shifts or ())
        ]
        samples, means = usual_samples(keys.most_samples or 0), [statistics.median(pace) for pace in tried]
        curves = keys.curve_samples * sum(map(sum, tried))
        alone = (samples - 16) * sum(means)
        combined = USUAL_FOR_A_COMBINATION * (keys.combinations or 0) * statistics.fmean(means or [home])
        at_home = (len(setup.instances) + samples / 2) * home
        return (curves + alone + combined + at_home) / cpus + _CALLS_BEFORE * home

    lower = [
        Step("stress.combinations", 144),
        Step("stress.most_samples", 256),
        Step("stress.combinations", 12),
        Step("stress.most_samples", 64),
        Step("stress.combinations", 0),
        Step("stress.shifts", 1),
    ]
    fit(config, seconds, lower, [Step("stress.curve_samples", 100_000)])
    if keys.shifts == all_shifts:
        keys.shifts = named


def _paces(setup: StressSetup, contestants: Sequence[Contestant], ladder: Ladder, home: float) -> list[float]:
    """The seconds of a sample at each point that is surveyed. Slow solvers are tried only on more items."""
    is_quick, paces = home < _TRIED_SECONDS / 20 and setup.config.minutes, list[float]()
    grows = ladder.name == ITEMS and ladder.values[0] > setup.home.shifts[ITEMS].home
    for rung in ladder.surveyed:
        if paces and paces[-1] >= _LONGEST_TRIED / 3:
            paces.append(3 * paces[-1])
        else:
            is_tried = is_quick or grows
            paces.append(
                _seconds_at(setup, contestants, ladder.point(rung), _TRIED_SECONDS / 10) if is_tried else home
            )
    return paces


def _seconds_at(setup: StressSetup, contestants: Sequence[Contestant], point: Point, enough: float) -> float:
    """From ever more samples at once. The first warms things up, so it counts only if it is slow."""
    setup.sample(point, SURVEY, 0)  # the first that is drawn prepares the resampling, which may take seconds
    rows = range(1)
    while True:
        began = time.perf_counter()
        samples_task(setup, contestants, point, SURVEY, rows, False)
        took = time.perf_counter() - began
        if took > (enough / 2 if rows.start else _LONGEST_TRIED / 3 if point else math.inf):
            return took / len(rows)
        rows = range(rows.stop, 2 * rows.stop)
