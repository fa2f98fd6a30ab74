"""`worst`: the instances on which one solver does worst, and the smallest on which it fails."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import timedelta
from typing import Any, NamedTuple

from knapscape.commands.common.origin import read_source
from knapscape.commands.common.outdated import outdated_worst
from knapscape.commands.common.plan import Plan
from knapscape.commands.common.preparation import search_plan, settled_setup
from knapscape.commands.common.session import Session
from knapscape.commands.common.setup import Setup, digest_of
from knapscape.commands.common.trial import reexamined, try_solvers
from knapscape.commands.worst.summary import Findings, Shrunk, write_results
from knapscape.commands.worst.tasks import (
    WorstSetup,
    check_task,
    given_task,
    sample_task,
    search_task,
    shrink_task,
    timeouts_task,
    unpacked,
)
from knapscape.config.schema import Config
from knapscape.errors import require
from knapscape.execution.results import Task
from knapscape.kernels.rng import Random
from knapscape.kernels.seeds import seed_for
from knapscape.problems import steps
from knapscape.problems.plain import plain
from knapscape.search.worst.assessment import Find
from knapscape.search.worst.band import Band
from knapscape.search.worst.climbing import band_cost
from knapscape.search.worst.examples import Shown
from knapscape.search.worst.shrinking import MOST_TRIES, costly_tries
from knapscape.search.worst.weak_spots import smallest_first
from knapscape.solvers.caller import Options
from knapscape.solvers.examination import Probe
from knapscape.solvers.outcome import Call

log = logging.getLogger(__name__)

_SHRUNK = 3  # so many finds are shrunk towards each aim, since one may get stuck
_KEPT = 0.9  # the share of a noisy solver's worst severity that shrinking must keep
_KEPT_BY_SMALLEST = 0.5  # the same for its smallest counter-example, which must still be told from luck
_PROBES = 8
_TIMEOUTS_KEPT = 25  # of each search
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
    tries: int = MOST_TRIES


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
            findings = _findings(shared, session)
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


def _findings(shared: WorstSetup, session: Session) -> Findings | None:
    """One attempt at the whole run. None if it meets a case whose scores have no ratio."""

    def results(label: str, function: Callable[..., Any], arguments: Sequence[tuple]) -> list[Any]:
        tasks = []
        for number, own in enumerate(arguments):
            digest = (
                "" if function in (search_task, sample_task, given_task) else f"/{digest_of(own)}"
            )  # of its finds
            seed = seed_for(session.config.seed, label, number)
            tasks.append(Task(f"{label}/{number}{digest}{shared.edition}", function, (shared, *own, seed)))
        found = []
        with session.progress(label, len(tasks)) as advance:
            for result in session.tasks.map(tasks):
                found.append(unpacked(result))
                advance()
        return found

    searches = results("Searching", search_task, [()] * session.config.search.repeats)
    if any(search["met_no_ratio"] for search in searches):
        return None
    given = results("Trying your instances", given_task, [()]) if shared.problem.near else []
    if not any(own["finds"] or own["failures"] for own in (*searches, *given)):
        return Findings(searches, [], given, [], [], [], Counter(), [])
    samples = results(
        "Sampling at random", sample_task, [(own["evaluations"], own["cost"]) for own in searches]
    )
    unconfirmed = [*searches, *samples, *given]
    checks = results("Confirming", check_task, [(result["finds"],) for result in unconfirmed])
    if any(result["met_no_ratio"] for result in (*unconfirmed, *checks)):
        return None
    for result, check in zip(unconfirmed, checks, strict=True):
        result["finds"] = check["finds"]
    finds = _kept(shared, [find for result in (*searches, *samples) for find in result["finds"]])
    late = _timeouts(shared, searches)
    timeouts = (
        [find for own in results("Confirming timeouts", timeouts_task, late) for find in own["finds"]]
        if late
        else []
    )
    failures, counts = _failures(searches, samples)
    aims = _aims(shared, finds, failures, sum(search["cost"] for search in searches))
    ends = results("Shrinking", shrink_task, [aim[1:] for aim in aims]) if aims else []
    shrunk = [
        Shrunk(aim.name, end["finds"][0], end["shown"] and Shown._make(end["shown"]), aim.tries > 0)
        for aim, end in zip(aims, ends, strict=True)
    ]
    return Findings(searches, samples, given, finds, timeouts, failures, counts, shrunk)


def _kept(shared: WorstSetup, confirmed: list[Find]) -> list[Find]:
    """The findings, worst first. Those of a hard set need not hold a cell of the map."""
    assessor, spots = shared.assessor, shared.new_spots()
    findings = [find for find in confirmed if assessor.is_finding(find.verdict)]
    if assessor.seeks_hard:
        spots.keep(findings)
        return sorted(spots.finds(), key=lambda find: -find.verdict.height)
    for find in findings:
        spots.offer(find)
    return spots.finds()


def _timeouts(shared: WorstSetup, searches: list[Any]) -> list[tuple[list[Find]]]:
    """The arguments of a `timeouts_task` for each search that has met some. A band has no use for them."""
    if not shared.assessor.seeks_hard or shared.assessor.band:
        return []
    found = [[find for find in search["failures"] if find.verdict.has_timed_out] for search in searches]
    return [(own[:_TIMEOUTS_KEPT],) for own in found if own]


def _failures(searches: list[Any], samples: list[Any]) -> tuple[list[Find], Counter[tuple[int, str]]]:
    """The searches' failures and their counts, with the kinds that only random sampling has met."""
    failures, counts = list[Find](), Counter[tuple[int, str]]()
    for results in (searches, samples):
        met = set(counts)
        for result in results:
            failures += [find for find in result["failures"] if find.verdict.fault not in met]
            counts.update(
                {(place, kind): count for place, kind, count in result["counts"] if (place, kind) not in met}
            )
    return failures, counts


def _aims(shared: WorstSetup, finds: list[Find], failures: list[Find], cost: float) -> list[_Aim]:
    """A find that is to be like given instances, or in a band, would be no longer so if it were shrunk."""
    assessor, aims = shared.assessor, list[_Aim]()

    def keeping(share: float, find: Find) -> float:
        severity = find.verdict.severity
        if not assessor.is_noisy:
            return severity
        return severity - (1 - share) * abs(severity - max(assessor.harmless, 0))

    for fault in sorted({find.verdict.fault for find in failures}):
        if assessor.band and fault[1] == "timeout":  # which has merely overshot
            continue
        own = smallest_first([find for find in failures if find.verdict.fault == fault])
        aims += [_Aim(str(fault), find, None) for find in own[: 1 if fault[1] == "timeout" else _SHRUNK]]
    if assessor.band or shared.problem.near:
        return aims + [_Aim("worst", find, None, 0) for find in finds[:_SHRUNK]]
    if assessor.measures_cost:
        return aims + [
            _Aim("worst", own, keeping(_KEPT, own), costly_tries(assessor, own, cost)) for own in finds[:1]
        ]
    for find in smallest_first(finds)[:_SHRUNK]:
        may_be_luck = assessor.is_noisy and assessor.has_rival
        aims.append(_Aim("smallest", find, keeping(_KEPT_BY_SMALLEST, find) if may_be_luck else None))
    return aims + [_Aim("worst", find, keeping(_KEPT, find)) for find in finds[:_SHRUNK]]


def _probes(shared: WorstSetup, findings: Findings) -> dict[int, list[Probe]]:
    """For each solver, some finds to solve again: first those that did not repeat, and then the worst."""
    doubtful = [shrunk.find for shrunk in findings.shrunk if shrunk.shown is None]
    others = findings.finds[_PROBES :: len(findings.finds) // _PROBES + 1]
    finds = [*doubtful, *findings.finds[:_PROBES], *others]
    assessor, probes = shared.assessor, defaultdict[int, list[Probe]](list)
    for instance, verdict in (finds * _PROBES)[: max(len(finds), _PROBES)]:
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
