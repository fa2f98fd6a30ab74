"""`worst`: the instances on which one solver does worst, and the smallest on which it fails."""

import functools
import hashlib
import logging
import math
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from knapscape.commands.common.outdated import outdated_worst
from knapscape.commands.common.plan import Plan
from knapscape.commands.common.preparation import behaviour_of, inputs_digest, settled_setup
from knapscape.commands.common.session import Session
from knapscape.commands.common.trial import Trial, reexamined, settled, try_solvers
from knapscape.commands.worst.summary import Findings, Shrunk, write_results
from knapscape.commands.worst.tasks import (
    WorstSetup,
    check_task,
    sample_task,
    search_task,
    shrink_task,
    unpacked,
)
from knapscape.config.schema import Config
from knapscape.errors import require
from knapscape.execution.results import Task
from knapscape.kernels.rng import Random
from knapscape.kernels.seeds import seed_for
from knapscape.problems.plain import plain
from knapscape.search.worst.assessment import Find
from knapscape.search.worst.examples import Shown
from knapscape.search.worst.weak_spots import smallest_first
from knapscape.solvers.caller import Options
from knapscape.solvers.examination import Probe
from knapscape.solvers.outcome import Call

log = logging.getLogger(__name__)

_SHRUNK = 3  # so many finds are shrunk towards each aim, since one may get stuck
_KEPT = 0.9  # the share of a noisy solver's worst severity that shrinking must keep
_KEPT_BY_SMALLEST = 0.5  # the same for its smallest counter-example, which must still be told from luck
_PROBES = 8
_USUAL_SHARE_OF_TIMEOUT = 2 / 3  # a solver that always takes longer would time out by chance
_LONGEST_TRIED_TIMEOUT = 30
_TINY_SCORE = 1e-4


class _Aim(NamedTuple):
    """A find to shrink."""

    name: str
    """Of the example that it may become."""
    find: Find
    least: float | None
    """The severity to keep."""


def prepare(config: Config) -> Plan:
    """Check the problem, the solver and its yardstick, and compile what the workers need."""
    shared = WorstSetup(settled_setup(config))
    problem, reason = shared.problem, shared.problem.definition.no_optimum_reason
    if not (problem.can("optimum") or problem.can("best_known")):
        reason = f"{problem.name} has no optimum(instance). Give it one"
    require(
        config.against != "optimum" or not reason,
        f"the solver cannot be held against the optimum: {reason}, or name a rival with "
        "against=SOLVER, or use against=none for a cost that the solver returns",
    )
    twice = ", ".join(sorted({"severity", "shrunk", "proved"} & {*shared.axes, *shared.problem.parameters}))
    require(not twice, f"instances.parquet would have two columns {twice}: rename that feature or key")
    setup, trial = try_solvers(shared.setup)
    shared = WorstSetup(setup)
    try:
        _require_time_enough(shared, trial)
        _warm_up(shared)
    finally:
        setup.caller.close()
    calls = 2 * config.search.repeats * config.search.evaluations
    if (seconds := calls * sum(trial.seconds.values())) > 300:
        log.info(
            "Expect up to %s calls. On instances of the largest size, they would take %s on one CPU. "
            "Lower search.generations for a shorter run.",
            f"{calls:,}",
            timedelta(seconds=round(seconds)),
        )
    run, outdated = functools.partial(_run, shared, trial), functools.partial(outdated_worst, shared)
    return Plan(
        run, inputs_digest(setup), behaviour_of(setup, trial), outdated=outdated, problem=setup.study.problem
    )


def _require_time_enough(shared: WorstSetup, trial: Trial) -> None:
    """A timeout is a finding only if the solver is quicker elsewhere."""
    caller, timeout = shared.setup.caller, shared.setup.config.solver.timeout
    if timeout is None or timeout > _LONGEST_TRIED_TIMEOUT:
        return
    for place, seconds in trial.seconds.items():
        if seconds > _USUAL_SHARE_OF_TIMEOUT * timeout:
            (small,) = caller.outcomes([Call(place, caller.rules.small_instance())], Options(warm_up=10))
            took = "gave no answer in" if small.seconds >= timeout else "took"
            require(
                small.seconds <= _USUAL_SHARE_OF_TIMEOUT * timeout,
                f"solver {caller.solvers[place].name} is always slow: it {took} {small.seconds:.2g} s even "
                "on a "
                f"small instance, and solver.timeout is {timeout:g}. That shows no fault. Raise "
                "solver.timeout, "
                "and lower search.generations to suit",
            )


def _warm_up(shared: WorstSetup) -> None:
    problem, random = shared.problem, Random(0)
    case = problem.made("random", random.numpy)
    shared.describe([plain(problem.vary(problem.start(None, random), random)) for _ in range(100)])
    if shared.setup.config.against == "optimum" and shared.setup.caller.optimum is None:
        shared.assessor.optimum(case)
    if not shared.setup.runs:
        shared.new_assessor().on_seeds([case], [0])


def _run(shared: WorstSetup, trial: Trial, session: Session) -> dict[str, Any]:
    """Search until the scale suits the scores, and the solvers show no habit that was not allowed for."""
    shared = WorstSetup(settled(session, shared.setup, trial))
    while True:
        try:
            findings = _findings(shared, session)
            setup = (
                shared.setup
                if findings is None
                else reexamined(session, shared.setup, _probes(shared, findings))
            )
        finally:
            shared.setup.caller.close()
        if findings is None:
            usual = shared.assessor.scale.tolerance.usual_score(
                [x for each in trial.scores.values() for x in each]
            )
            shared = WorstSetup(setup, usual if usual and usual < _TINY_SCORE else 1.0)
            log.info("A score can be zero or less, so the search starts anew with shortfalls for ratios.")
        elif setup.edition != shared.setup.edition:
            shared = WorstSetup(setup, shared.unit)
            log.warning(
                "A solver did not do the same when some finds were solved again, so the search starts anew."
            )
        else:
            return write_results(session, WorstSetup(setup, shared.unit), findings)


def _findings(shared: WorstSetup, session: Session) -> Findings | None:
    """One attempt at the whole run. None if it meets a case whose scores have no ratio."""

    def results(
        label: str, function: Callable[..., Any], arguments: Sequence[tuple], start: int = 0
    ) -> list[Any]:
        tasks = []
        for number, own in enumerate(arguments, start):
            # A task that takes finds has them in its key, so that no checkpoint can answer for others.
            digest = "" if function in (search_task, sample_task) else f"/{_digest(own)}"
            seed = seed_for(session.config.seed, label, number)
            tasks.append(Task(f"{label}/{number}{digest}{shared.edition}", function, (shared, *own, seed)))
        found = []
        with session.progress(label, len(tasks)) as advance:
            for result in session.tasks.map(tasks):
                found.append(unpacked(result))
                advance()
        return found

    searches = results("Searching", search_task, [()] * session.config.search.repeats)
    if any(search.get("met_no_ratio") for search in searches):
        return None
    failures = [each for search in searches for each in search["failures"]]
    if not failures and not any(search["finds"] for search in searches):
        return Findings(searches, [], [], [], [])
    samples = results("Sampling at random", sample_task, [(search["evaluations"],) for search in searches])
    checks = results("Confirming", check_task, [(result["finds"],) for result in (*searches, *samples)])
    if any(result.get("met_no_ratio") for result in (*samples, *checks)):
        return None
    met = {find.verdict.failure[:2] for find in failures}
    failures += [
        find for each in samples for find in each.get("failures", ()) if find.verdict.failure[:2] not in met
    ]
    spots = shared.new_spots()
    for result, check in zip((*searches, *samples), checks, strict=True):
        result["finds"] = check["finds"]
        for find in check["finds"]:
            if find.verdict.severity > shared.assessor.harmless:
                spots.offer(find)
    aims = _aims(shared, finds := spots.finds(), failures)
    shrunk = [
        Shrunk(aim.name, result["finds"][0], result["shown"] and Shown._make(result["shown"]))
        for aim, result in zip(
            aims, results("Shrinking", shrink_task, [aim[1:] for aim in aims]) if aims else [], strict=True
        )
    ]
    return Findings(searches, samples, finds, failures, shrunk)


def _aims(shared: WorstSetup, finds: list[Find], failures: list[Find]) -> list[_Aim]:
    assessor, aims = shared.assessor, list[_Aim]()

    def keeping(share: float, find: Find) -> float:
        severity = find.verdict.severity
        return (
            severity - (1 - share) * abs(severity - max(assessor.harmless, 0))
            if assessor.is_noisy
            else severity
        )

    for failure in sorted({each.verdict.failure[:2] for each in failures}):
        own = smallest_first([each for each in failures if each.verdict.failure[:2] == failure])
        aims += [_Aim(str(failure), each, None) for each in own[: 1 if failure[1] == "timeout" else _SHRUNK]]
    if assessor.against != "none" and not assessor.timed:
        for find in smallest_first(finds)[:_SHRUNK]:
            may_be_luck = assessor.is_noisy and assessor.has_rival
            aims.append(_Aim("smallest", find, keeping(_KEPT_BY_SMALLEST, find) if may_be_luck else None))
    for find in finds[
        : 1 if assessor.against == "none" or assessor.timed else _SHRUNK
    ]:  # costly ones are slow
        aims.append(_Aim("worst", find, keeping(_KEPT, find)))
    return aims


def _probes(shared: WorstSetup, findings: Findings) -> dict[int, list[Probe]]:
    """For each solver, some finds to solve again: first those that did not repeat, and then the worst."""
    doubtful = [each.find for each in findings.shrunk if each.shown is None]
    finds = [
        *doubtful,
        *findings.finds[:_PROBES],
        *findings.finds[_PROBES :: len(findings.finds) // _PROBES + 1],
    ]
    assessor, probes = shared.assessor, dict[int, list[Probe]]()
    for instance, verdict in (finds * _PROBES)[: max(len(finds), _PROBES)]:
        arguments = shared.problem.restored(instance)
        if verdict.failure:
            if verdict.failure[1] != "timeout":
                probes.setdefault(verdict.failure[0], []).append(Probe(arguments, verdict.seed, math.nan))
            continue
        probes.setdefault(0, []).append(
            Probe(arguments, verdict.seed, None if assessor.is_noisy else verdict.score)
        )
        if assessor.has_rival or (assessor.against == "optimum" and assessor.caller.optimum):
            probes.setdefault(1, []).append(
                Probe(
                    arguments,
                    verdict.seed * assessor.has_rival,
                    None if assessor.is_noisy else verdict.better,
                )
            )
    return probes


def _digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]
