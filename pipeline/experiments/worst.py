"""`worst`: the instances on which one solver does worst, and the smallest on which it fails."""

import functools
import hashlib
import logging
import math
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from pipeline.config.schema import Config
from pipeline.errors import require
from pipeline.experiments.earlier import outdated_worst
from pipeline.experiments.plan import Plan
from pipeline.experiments.preparation import behaviour_of, inputs_digest, settled_setup
from pipeline.experiments.session import Session
from pipeline.experiments.trial import Trial, reexamined, settled, try_solvers
from pipeline.experiments.worst_summary import Findings, Shrunk, write_results
from pipeline.experiments.worst_tasks import Hunt, check_task, sample_task, search_task, shrink_task, unpacked
from pipeline.kernels.rng import Random
from pipeline.kernels.seeds import seed_for
from pipeline.runtime.tasks import Task
from pipeline.search.worst.atlas import smallest_first
from pipeline.search.worst.examples import Shown
from pipeline.search.worst.judge import Find
from pipeline.solvers.caller import Options
from pipeline.solvers.examination import Probe
from pipeline.solvers.outcome import Call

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
    hunt = Hunt(settled_setup(config))
    require(
        config.against != "optimum" or not hunt.cases.unserved,
        f"the solver cannot be held against the optimum: {hunt.cases.unserved}, or name a rival with "
        "against=SOLVER, or use against=none for a cost that the solver returns",
    )
    twice = ", ".join(sorted({"severity", "shrunk", "proved"} & {*hunt.axes, *hunt.cases.problem.parameters}))
    require(not twice, f"instances.parquet would have two columns {twice}: rename that feature or key")
    setup, trial = try_solvers(hunt.setup)
    hunt = Hunt(setup)
    try:
        _require_time_enough(hunt, trial)
        _warm_up(hunt)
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
    run, outdated = functools.partial(_run, hunt, trial), functools.partial(outdated_worst, hunt)
    return Plan(run, inputs_digest(setup), behaviour_of(setup, trial), outdated=outdated)


def _require_time_enough(hunt: Hunt, trial: Trial) -> None:
    """A timeout is a finding only if the solver is quicker elsewhere."""
    caller, timeout = hunt.setup.caller, hunt.setup.config.solver.timeout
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


def _warm_up(hunt: Hunt) -> None:
    cases, random = hunt.cases, Random(0)
    case = cases.random(random)
    hunt.describe([cases.plain(cases.vary(case, random)) for _ in range(100)])
    if hunt.setup.config.against == "optimum" and hunt.setup.caller.optimum is None:
        cases.optimum(case)
    if not hunt.setup.runs:
        hunt.new_judge().on_seeds([case], [0])


def _run(hunt: Hunt, trial: Trial, session: Session) -> dict[str, Any]:
    """Search until the scale suits the scores, and the solvers show no habit that was not allowed for."""
    hunt = Hunt(settled(session, hunt.setup, trial))
    while True:
        try:
            findings = _findings(hunt, session)
            setup = (
                hunt.setup if findings is None else reexamined(session, hunt.setup, _probes(hunt, findings))
            )
        finally:
            hunt.setup.caller.close()
        if findings is None:
            usual = hunt.judge.scale.tolerance.usual_score(
                [x for each in trial.scores.values() for x in each]
            )
            hunt = Hunt(setup, usual if usual and usual < _TINY_SCORE else 1.0)
            log.info("A score can be zero or less, so the search starts anew with shortfalls for ratios.")
        elif setup.edition != hunt.setup.edition:
            hunt = Hunt(setup, hunt.unit)
            log.warning(
                "A solver did not do the same when some finds were solved again, so the search starts anew."
            )
        else:
            return write_results(session, Hunt(setup, hunt.unit), findings)


def _findings(hunt: Hunt, session: Session) -> Findings | None:
    """One attempt at the whole run. None if it meets a case whose scores have no ratio."""

    def results(
        label: str, function: Callable[..., Any], arguments: Sequence[tuple], start: int = 0
    ) -> list[Any]:
        tasks = []
        for number, own in enumerate(arguments, start):
            # A task that takes finds has them in its key, so that no checkpoint can answer for others.
            digest = "" if function in (search_task, sample_task) else f"/{_digest(own)}"
            seed = seed_for(session.config.seed, label, number)
            tasks.append(Task(f"{label}/{number}{digest}{hunt.edition}", function, (hunt, *own, seed)))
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
    atlas = hunt.new_atlas()
    for result, check in zip((*searches, *samples), checks, strict=True):
        result["finds"] = check["finds"]
        for find in check["finds"]:
            if find.verdict.severity > hunt.judge.harmless:
                atlas.offer(find)
    aims = _aims(hunt, finds := atlas.finds(), failures)
    shrunk = [
        Shrunk(aim.name, result["finds"][0], result["shown"] and Shown._make(result["shown"]))
        for aim, result in zip(
            aims, results("Shrinking", shrink_task, [aim[1:] for aim in aims]) if aims else [], strict=True
        )
    ]
    return Findings(searches, samples, finds, failures, shrunk)


def _aims(hunt: Hunt, finds: list[Find], failures: list[Find]) -> list[_Aim]:
    judge, aims = hunt.judge, list[_Aim]()

    def keeping(share: float, find: Find) -> float:
        severity = find.verdict.severity
        return severity - (1 - share) * abs(severity - max(judge.harmless, 0)) if judge.is_noisy else severity

    for failure in sorted({each.verdict.failure[:2] for each in failures}):
        own = smallest_first([each for each in failures if each.verdict.failure[:2] == failure])
        aims += [_Aim(str(failure), each, None) for each in own[: 1 if failure[1] == "timeout" else _SHRUNK]]
    if judge.against != "none" and not judge.timed:
        for find in smallest_first(finds)[:_SHRUNK]:
            may_be_luck = judge.is_noisy and judge.has_rival
            aims.append(_Aim("smallest", find, keeping(_KEPT_BY_SMALLEST, find) if may_be_luck else None))
    for find in finds[: 1 if judge.against == "none" or judge.timed else _SHRUNK]:  # costly ones are slow
        aims.append(_Aim("worst", find, keeping(_KEPT, find)))
    return aims


def _probes(hunt: Hunt, findings: Findings) -> dict[int, list[Probe]]:
    """For each solver, some finds to solve again: first those that did not repeat, and then the worst."""
    doubtful = [each.find for each in findings.shrunk if each.shown is None]
    finds = [
        *doubtful,
        *findings.finds[:_PROBES],
        *findings.finds[_PROBES :: len(findings.finds) // _PROBES + 1],
    ]
    judge, probes = hunt.judge, dict[int, list[Probe]]()
    for instance, verdict in (finds * _PROBES)[: max(len(finds), _PROBES)]:
        arguments = hunt.cases.arguments_of(instance)
        if verdict.failure:
            if verdict.failure[1] != "timeout":
                probes.setdefault(verdict.failure[0], []).append(Probe(arguments, verdict.seed, math.nan))
            continue
        probes.setdefault(0, []).append(
            Probe(arguments, verdict.seed, None if judge.is_noisy else verdict.score)
        )
        if judge.has_rival or (judge.against == "optimum" and judge.caller.optimum):
            probes.setdefault(1, []).append(
                Probe(arguments, verdict.seed * judge.has_rival, None if judge.is_noisy else verdict.better)
            )
    return probes


def _digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]
