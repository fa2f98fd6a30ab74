"""`worst`: the instances on which one solver does worst, and the smallest on which it fails."""

import logging
import math
from collections import defaultdict
from contextlib import closing
from datetime import timedelta
from typing import Any

from knapscape.commands.common.origin import read_source
from knapscape.commands.common.outdated import outdated_worst
from knapscape.commands.common.plan import Plan
from knapscape.commands.common.preparation import search_plan, settled_setup
from knapscape.commands.common.session import Session
from knapscape.commands.common.setup import Setup
from knapscape.commands.common.trial import reexamined, try_solvers
from knapscape.commands.worst.sizing import fit_sizes
from knapscape.commands.worst.stages import findings_of
from knapscape.commands.worst.summary import Findings, write_results
from knapscape.commands.worst.tasks import (
    WorstSetup,
)
from knapscape.config.schema import Config
from knapscape.errors import require
from knapscape.kernels.rng import Random
from knapscape.problems import steps
from knapscape.problems.plain import plain
from knapscape.search.worst.band import Band
from knapscape.search.worst.climbing import band_cost
from knapscape.solvers.caller import Options
from knapscape.solvers.examination import Probe
from knapscape.solvers.outcome import Call

log = logging.getLogger(__name__)

_PROBES = 8
_USUAL_SHARE_OF_TIMEOUT = 2 / 3  # a solver that always takes longer would time out by chance
_LONGEST_TRIED_TIMEOUT = 30
_TINY_SCORE = 1e-4


def prepare(config: Config) -> Plan:
    """Check the problem, the solver and its yardstick, and compile what the workers need."""
    source = read_source(config)
    shared = WorstSetup(settled_setup(config, source))
    problem, reason = shared.problem, shared.problem.definition.no_optimum_reason
    if reason and source:
        reason = f"{reason.partition('. ')[0]}. Give smaller instances"
    if not (problem.can("optimum") or problem.can("best_known")):
        reason = f"{problem.name} has no optimum(instance). Give it one"
    require(
        config.against != "optimum" or not reason,
        f"the solver cannot be held against the optimum: {reason}, or name a rival with "
        "against=SOLVER, or use against=none for a cost that the solver returns",
    )
    twice = ", ".join(
        sorted({"severity", "shrunk", "proved", "timed_out"} & {*shared.axes, *shared.problem.parameters})
    )
    require(not twice, f"instances.parquet would have two columns {twice}: rename that feature or key")
    setup = try_solvers(shared.setup)
    with closing(setup.caller):
        _require_time_enough(setup)
        _warm_up(WorstSetup(setup))
        fit_sizes(WorstSetup(setup))
    calls = 2 * config.search.repeats * config.search.evaluations
    if config.band and setup.study.timed:
        most = timedelta(seconds=round(band_cost(Band(*config.band), config.search)))
        log.info("The search takes up to %s on one CPU. For a shorter one, lower search.repeats.", most)
    elif (seconds := calls * sum(setup.trial.seconds.values())) > 300:
        log.info(
            "Expect up to %s calls. On instances of the largest size, they would take %s on one CPU. "
            "Lower search.generations for a shorter run.",
            f"{calls:,}",
            timedelta(seconds=round(seconds)),
        )
    return search_plan(setup, _run, outdated_worst, source=source)


def _require_time_enough(setup: Setup) -> None:
    """A timeout is a finding only if the solver is quicker elsewhere."""
    caller, timeout = setup.caller, setup.config.solver.timeout
    if timeout is None or timeout > _LONGEST_TRIED_TIMEOUT:
        return
    for place, seconds in setup.trial.seconds.items():
        if seconds > _USUAL_SHARE_OF_TIMEOUT * timeout:
            (small,) = caller.outcomes([Call(place, caller.rules.small_instance())], Options(warm_up=10))
            took = "gave no answer in" if small.seconds >= timeout else "took"
            require(
                small.seconds <= _USUAL_SHARE_OF_TIMEOUT * timeout,
                f"solver {caller.solvers[place].name} is always slow: it {took} {small.seconds:.2g} s even "
                f"on a small instance, and solver.timeout is {timeout:g}. That shows no fault. Raise "
                "solver.timeout, and lower search.generations to suit",
            )


def _warm_up(shared: WorstSetup) -> None:
    problem, random = shared.problem, Random(0)
    case = steps.sampled(problem, random)
    shared.describe(
        [plain(steps.vary(problem, steps.start(problem, None, random), random)) for _ in range(100)]
    )
    if shared.setup.config.against == "optimum" and shared.setup.caller.optimum is None:
        shared.assessor.optimum(case)
    if not shared.setup.runs:
        shared.new_assessor().on_seeds([case], [0])


def _run(session: Session, setup: Setup) -> dict[str, Any]:
    """Search until the scale suits the scores, and the solvers show no habit that was not allowed for."""
    unit = None
    while True:
        shared = WorstSetup(setup, unit)
        with closing(setup.caller):
            findings = findings_of(shared, session)
            if findings is None:
                scores = [score for own in setup.trial.scores.values() for score in own]
                usual = shared.assessor.scale.tolerance.usual_score(scores)
                unit = usual if usual and usual < _TINY_SCORE else 1.0
                log.info("A score can be zero or less, so the search starts anew with shortfalls for ratios.")
                continue
            setup = reexamined(session, setup, _probes(shared, findings))
        if setup.edition == shared.setup.edition:
            return write_results(session, WorstSetup(setup, unit), findings)
        log.warning(
            "A solver did not do the same when some finds were solved again, so the search starts anew."
        )


def _probes(shared: WorstSetup, findings: Findings) -> dict[int, list[Probe]]:
    """For each solver, some finds to solve again: first those that did not repeat, and then the worst."""
    doubtful = [shrunk.find for shrunk in findings.shrunk if shrunk.shown is None]
    others = findings.finds[_PROBES :: len(findings.finds) // _PROBES + 1]
    finds = [*doubtful, *findings.finds[:_PROBES], *others]
    assessor, probes = shared.assessor, defaultdict[int, list[Probe]](list)
    for instance, verdict, _ in (finds * _PROBES)[: max(len(finds), _PROBES)]:
        arguments = shared.problem.restored(instance)
        if verdict.failure:
            if not verdict.has_timed_out:
                probes[verdict.failure[0]].append(Probe(arguments, verdict.seed, math.nan))
            continue
        score, better = (None, None) if assessor.is_noisy else (verdict.score, verdict.better)
        probes[0].append(Probe(arguments, verdict.seed, score))
        if assessor.has_rival or (assessor.against == "optimum" and assessor.caller.optimum):
            probes[1].append(Probe(arguments, verdict.seed if assessor.has_rival else 0, better))
    return probes
