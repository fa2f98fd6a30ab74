"""`stress`: find the least changes of a user's data under which a solver falls behind its rival."""

import logging
import math
import uuid
from collections.abc import Sequence
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knapscape.cautions import caution
from knapscape.commands.common.answers import write_examples
from knapscape.commands.common.plan import Plan
from knapscape.commands.common.session import Session
from knapscape.commands.compare.given import Given, read_given
from knapscape.commands.stress import summary, tables
from knapscape.commands.stress.dispatch import Dispatcher
from knapscape.commands.stress.example import worked_sample
from knapscape.commands.stress.rival import Pair, candidates_for, is_known_stepwise, pair_up
from knapscape.commands.stress.sizing import efforts, fit_sizes
from knapscape.commands.stress.tasks import StressSetup, screen_task
from knapscape.config.compose import without_instances
from knapscape.config.schema import Config, check_names
from knapscape.errors import require
from knapscape.execution.results import Task, from_plain
from knapscape.folders.folder import Run, runs_in
from knapscape.io.stored import KNOWN, StoredInstances
from knapscape.kernels.seeds import seed_for
from knapscape.problems.checked import CheckedProblem, find_problem
from knapscape.problems.programs import solver_named
from knapscape.problems.shifts.home import most_models, random_instance
from knapscape.problems.shifts.shift import ITEMS, Point, Shift, label_of
from knapscape.reporting.tables import counted
from knapscape.search.stress.exploration import (
    USUAL_FOR_A_COMBINATION,
    AtHome,
    at_home,
    explore,
    usual_samples,
)
from knapscape.search.stress.following import Followed, ladders_of
from knapscape.search.stress.referee import Referee
from knapscape.search.stress.trials import GIVEN, trials_of
from knapscape.solvers.caller import Caller, Options
from knapscape.solvers.outcome import Call
from knapscape.solvers.solver import Solver

log = logging.getLogger(__name__)

_MOST_GIVEN, _LEAST_CALLS = 100, 16
_TRIAL_SECONDS, _LEAST_TIMEOUT, _PATIENCE = 3.0, 10.0, 100
_LONGEST_SILENCE = 20
_BRIEF_NUMBERS = 2000


class Stress(NamedTuple):
    """A run that is checked, and ready."""

    setup: StressSetup
    solvers: Sequence[Solver]
    given: int
    """How many instances the user has given. Home is made of at most `_MOST_GIVEN` of them."""
    earlier: Run | None
    """The run whose breaks are tried again."""
    scales: list[int]
    """The factors by which the instances' decimals were made whole, if any were."""


def prepare(config: Config) -> Plan:
    """Check the solvers and the shifts, and read the instances."""
    problem, earlier = find_problem(config), _earlier_run(config)
    if earlier and not config.against and earlier.summary["against"] not in (config.portfolio or ()):
        config.against = earlier.summary["against"]
        config.portfolio = [*(config.portfolio or ()), earlier.summary["against"]]
    solvers = [solver_named(problem, name, config) for name in config.portfolio or ()]
    rivals = solvers[1:] or candidates_for(problem, solvers[0], is_known_stepwise(problem, solvers[0]))
    if config.ray.mode != "serial":
        config.objects.require_sendable()
    given, is_random = _home_of(problem, config, [solvers[0], *rivals], earlier)
    rows = most_models(given.sizes, _MOST_GIVEN)
    instances, sets = [given.instances[row] for row in rows], given.file.table["set"].iloc[rows].tolist()
    light = without_instances(config)
    light.files = []
    setup = StressSetup(light, problem.tolerance_on(instances), uuid.uuid4().hex, instances, sets, is_random)
    _check_shifts(setup)
    for solver in solvers:
        _refuse_if_broken(problem, solver, given, config.solver.timeout)
    scales = np.unique(given.file.factors).tolist() if given.file.factors.max() > 1 else []
    is_sized = config.minutes is not None
    fit_sizes(setup, [solvers[0], rivals[0]])

    def run(session: Session) -> dict[str, Any]:
        with closing(setup):
            return _run(session, Stress(setup, solvers, len(given), earlier, scales))

    are_quick = all(own.trusted and not own.takes_seed and own.name != "optimum" for own in solvers)
    is_brief = are_quick and config.solver.timeout is None and given.sizes.max() <= _BRIEF_NUMBERS
    return Plan(
        run,
        given.digest(),
        is_brief=bool(is_brief) and not is_sized,
        keep=lambda folder: None if is_random else given.keep(folder),
    )


def _earlier_run(config: Config) -> Run | None:
    runs = [run for path in config.files for run in runs_in(Path(path)) if run.path == Path(path)]
    if len(config.files) != 1 or not runs or runs[0].summary["command"] != config.command:
        return None
    require(runs[0].summary["has_results"], f"{runs[0].path} has not finished, so it has no breaks to try")
    return runs[0]


def _home_of(
    problem: CheckedProblem, config: Config, solvers: Sequence[Solver], earlier: Run | None
) -> tuple[Given, bool]:
    """The instances, and whether they are the problem's random ones."""
    if earlier:
        config = without_instances(config)
        config.files, config.like, config.columns, config.capacity = [], str(earlier.path), None, None
    if config.files or config.instances or Given.kept_for(config):
        return read_given(problem, config, solvers), False
    seeds = [seed_for(config.seed, "home", row) for row in range(_MOST_GIVEN)]
    table = pd.DataFrame(
        {"name": [f"random_{row}" for row in range(len(seeds))], "set": "random", KNOWN: np.nan}
    )
    return Given(problem, StoredInstances(table, [random_instance(problem, seed) for seed in seeds])), True


def _check_shifts(setup: StressSetup) -> None:
    """Each value is applied once, so that a mistake in a user's shows now."""
    problem, shifts = setup.problem, setup.home.shifts
    require(
        any(shift.values for shift in shifts.values()),
        f"no shift is known for such instances of {problem.name}: give it fields, or shifts(instances)",
    )
    if (names := setup.config.stress.shifts) is not None:
        check_names("stress.shifts", names, tuple(shifts), 1)
    for name, shift in shifts.items():
        require(
            name not in tables.SHIFT_COLUMNS,
            f"shifts.parquet would have two columns {name}: rename that shift",
        )
        advice = ": give the field a range of counts" if name == ITEMS else ""
        require(shift.values or name not in (names or ()), f"the shift {name} has no value to try{advice}")
        for value in () if problem.is_trusted else shift.values:
            setup.home.sample(((name, value),), 0)
    for key in set(problem.keys) & set(tables.SAMPLE_COLUMNS):
        require(False, f"instances.parquet would have two columns {key}: rename that key")


def _refuse_if_broken(problem: CheckedProblem, solver: Solver, given: Given, timeout: float | None) -> None:
    """To raise or answer wrongly on each of the smallest instances is a mistake, and no finding."""
    rows, limit = (
        np.argsort(given.sizes, kind="stable")[:4].tolist(),
        min(timeout or math.inf, _TRIAL_SECONDS),
    )
    with closing(Caller(problem, [solver])) as caller:
        for row in [] if solver.trusted else rows:
            call = Call(0, given.instances[row])
            (outcome,) = caller.outcomes([call], Options(timeout=limit, warm_up=0))
            if not outcome.failure or outcome.failure.kind == "timeout":
                return
            if row == rows[-1] or outcome.failure.is_misread:
                caller.require_score(call, outcome, given.names[row])


def _run(session: Session, stress: Stress) -> dict[str, Any]:
    config, setup = session.config, stress.setup
    pair = pair_up(session, setup, stress.solvers)
    names = config.stress.shifts or list(setup.home.shifts)
    most_samples, combinations = efforts(setup, sum(own.character.seconds for own in pair.contestants))
    usual = usual_samples(most_samples)
    ladders = ladders_of({name: setup.home.shifts[name] for name in names})
    alone = sum(max(usual, config.stress.curve_samples * len(ladder.surveyed)) for ladder in ladders)
    combined = USUAL_FOR_A_COMBINATION * combinations
    _announce(pair, len(names), usual + alone + combined, session.tasks.cpus)
    # The order in which a solution was built shows only in that of a stepwise solver.
    tells_steps = pair.is_stepwise or not setup.problem.definition.stepwise_solvers
    dispatcher = Dispatcher(session, setup, pair.contestants, tells_steps and setup.problem.can("decisions"))
    with session.progress("Samples", 0, _LONGEST_SILENCE) as dispatcher.advance:
        dispatcher.advance(0, more=alone + combined)
        dispatcher.usual_samples = usual
        home = _at_home(session, stress, pair, dispatcher, most_samples)
        names = names if len(home.resampled.own) else []  # with no score at home, a shift could show nothing
        shifts, left_out = _screened(session, setup, names)
        dispatcher.advance(0, more=-alone)  # the searches now count their own
        dispatcher.on_found = _log_breaks
        earlier = _earlier_points(stress)
        seed = seed_for(config.seed, "combinations")
        found = explore(home.referee, shifts, combinations, earlier, seed, dispatcher.together)

    write_examples(
        session.path, worked_sample(session, setup, pair.contestants, found.breaks, home.resampled)
    )
    features = tables.write_samples(session, setup, found.breaks)
    session.write_table("shifts", tables.shifts_table(dispatcher.all_trials(), found.breaks, names))
    session.write_table(
        "failures", tables.failures_table(setup, pair.solvers, dispatcher.failures(), found.breaks)
    )
    return (
        summary.about_run(setup, pair, dispatcher)
        | features
        | {"home": summary.about_home(setup, home, stress.given) | {"scales": stress.scales}}
        | summary.about_shifts(setup.home.shifts, found, home, names, left_out, dispatcher.all_trials())
        | {"earlier": stress.earlier and stress.earlier.path.name}
    )


def _announce(pair: Pair, shifts: int, samples: int, cpus: int) -> None:
    seconds = samples * sum(own.character.seconds for own in pair.contestants) / cpus
    is_unknown = any(own.character.is_unknown for own in pair.contestants)
    length = f"{'over' if is_unknown else 'roughly'} {timedelta(seconds=round(seconds))}"
    log.info(
        "Trying %s takes about %s samples. Their calls take %s.",
        counted(shifts, "shift"),
        f"{round(samples, -2):,}",
        length if seconds > 10 else "a few seconds",
    )


def _at_home(
    session: Session, stress: Stress, pair: Pair, dispatcher: Dispatcher, most_samples: int
) -> AtHome:
    """It also sets the tolerance and the timeouts by what it sees."""
    setup = stress.setup
    count = _LEAST_CALLS if setup.is_random else len(setup.instances)
    repeats = math.ceil(_LEAST_CALLS / count) if any(solver.stochastic for solver in pair.solvers) else 1
    (given,) = dispatcher.together([trials_of((), GIVEN, count * repeats)])
    dispatcher.tolerance = dispatcher.tolerance.widened([given.own.tolist(), given.rival.tolist()])
    if session.config.solver.timeout is None:
        usual = np.quantile(dispatcher.seconds(), 0.9, axis=0).tolist()
        dispatcher.contestants = [
            own._replace(
                timeout=None if solver.trusted else float(f"{max(_PATIENCE * seconds, _LEAST_TIMEOUT):.1g}")
            )
            for own, solver, seconds in zip(pair.contestants, pair.solvers, usual, strict=True)
        ]
    referee = Referee(
        most_samples, setup.home.independent_samples, curve_samples=session.config.stress.curve_samples
    )
    (home,) = dispatcher.together([at_home(referee, dispatcher.trials(given.request))])
    setup.home.caution_of_guesses()
    return home


def _screened(
    session: Session, setup: StressSetup, names: Sequence[str]
) -> tuple[dict[str, Shift], list[summary.LeftOut]]:
    """All shifts, with the values of the named ones that are worth a call, and those left out."""
    shifts, left_out = {name: own._replace(values=[]) for name, own in setup.home.shifts.items()}, []
    results = session.tasks.map(Task(f"screen/{name}", screen_task, (setup, name)) for name in names)
    for name, result in zip(names, results, strict=True):
        verdicts = dict(zip(setup.home.shifts[name].values, from_plain(result), strict=True))
        shifts[name] = setup.home.shifts[name]._replace(values=[own for own in verdicts if not verdicts[own]])
        left_out += [(why, name, value) for value, why in verdicts.items() if why not in ("", "unchanged")]
    return shifts, left_out


def _earlier_points(stress: Stress) -> list[Point]:
    breaks = stress.earlier.summary["breaks"] if stress.earlier else []
    points = [tuple(sorted(found["shifts"].items())) for found in breaks]
    for point in (point for point in points if not dict(point).keys() <= stress.setup.home.shifts.keys()):
        caution(f"The earlier break at {label_of(point)} was not tried, as the problem has lost that shift.")
    return [point for point in points if dict(point).keys() <= stress.setup.home.shifts.keys()]


def _log_breaks(found: Any) -> None:
    for own in found.breaks if isinstance(found, Followed) else ():
        log.info("A break at %s.", label_of(own.point))
