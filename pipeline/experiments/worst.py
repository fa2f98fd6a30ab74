"""`worst`: the instances on which one solver does worst, and the smallest on which it fails."""

import functools
import logging
import math
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import numpy as np

from pipeline.config.schema import Config
from pipeline.errors import require
from pipeline.experiments.failures import by_solver_and_kind
from pipeline.experiments.preparation import examples_of, inputs_digest, own_code, settled_setup
from pipeline.experiments.session import Plan, Session
from pipeline.experiments.trial import try_solvers
from pipeline.experiments.worst_tables import write_failures, write_instances
from pipeline.experiments.worst_tasks import Hunt, sample_task, search_task, shrink_task, unpacked
from pipeline.kernels.rng import Random
from pipeline.kernels.seeds import seed_for
from pipeline.problems.cases import items_of, size_of
from pipeline.runtime.tasks import Task
from pipeline.search.worst.atlas import Find, smallest_first

log = logging.getLogger(__name__)

_SHRUNK = 3  # so many finds are shrunk towards each aim, since one may get stuck
_KEPT = 0.9  # the share of a noisy solver's worst severity that shrinking must keep


def prepare(config: Config) -> Plan:
    """Check the problem, the solver and its yardstick, and compile what the workers need."""
    hunt = Hunt(setup := settled_setup(config))
    require(
        config.against != "optimum" or not hunt.cases.unserved,
        f"the solver cannot be held against the optimum: {hunt.cases.unserved}, or name a rival with "
        "against=SOLVER, or use against=none for a cost that the solver returns",
    )
    twice = ", ".join(
        sorted({"severity", "shrunk", "proved"} & {*hunt.axes, *setup.study.problem.parameters})
    )
    require(not twice, f"instances.parquet would have two columns {twice}: rename that feature or key")
    try:
        trial = try_solvers(setup, examples_of(setup.study))
    finally:
        setup.dismiss_guards()
    calls = 2 * config.search.repeats * config.search.evaluations
    if (seconds := calls * sum(trial.seconds.values())) > 300:
        log.info(
            "Expect up to %s calls. On instances of the largest size, they would take %s on one CPU. "
            "Lower search.generations for a shorter run.",
            f"{calls:,}",
            timedelta(seconds=round(seconds)),
        )
    _warm_up(hunt)
    return Plan(functools.partial(_run, hunt), inputs_digest(setup), own_code(setup, trial))


def _warm_up(hunt: Hunt) -> None:
    cases, random = hunt.cases, Random(0)
    case = cases.random(random)
    hunt.describe([cases.plain(cases.vary(case, random)) for _ in range(100)])
    if hunt.setup.config.against == "optimum":
        cases.optimum(case)
    if hunt.setup.study.solvers[0].function is None:
        hunt.judge.ask(0, [case], [0], False)


def _run(hunt: Hunt, session: Session) -> dict[str, Any]:
    def results(label: str, function: Any, arguments: list[tuple]) -> list[dict[str, Any]]:
        tasks = (
            Task(f"{label}/{number}", function, (hunt, *each, seed_for(session.config.seed, label, number)))
            for number, each in enumerate(arguments)
        )
        with session.progress(label, len(arguments)) as advance:
            return [advance() or unpacked(result) for result in session.tasks.map(tasks)]

    try:
        searches = results("Searching", search_task, [()] * session.config.search.repeats)
        for number, search in enumerate(searches):
            session.log(number, {"severity": _highest(search["finds"]) or 0})
        failures = [each for search in searches for each in search["failures"]]
        has_found = failures or any(search["finds"] for search in searches)
        counts = [(search["evaluations"],) for search in searches]
        samples = results("Sampling at random", sample_task, counts) if has_found else []
        atlas = hunt.new_atlas()
        for find in (find for result in (*searches, *samples) for find in result["finds"]):
            if find.verdict.severity > hunt.judge.harmless:
                atlas.offer(find)
        finds = atlas.finds()
        aims = _aims(hunt, finds, failures)
        shrunk = results("Shrinking", shrink_task, [(find, least) for _, find, least in aims]) if aims else []
    finally:
        hunt.setup.dismiss_guards()

    examples: dict[str, dict[str, Any]] = {}
    ranked = sorted(zip(aims, shrunk, strict=True), key=lambda pair: _rank(pair[0][0], pair[1]["finds"][0]))
    ranked = [pair for pair in ranked if not pair[1]["finds"][0].verdict.severity <= hunt.judge.harmless]
    for (aim, _, _), result in ranked:
        examples.setdefault(aim, _example(hunt, aim, result))
    small = [result["finds"][0] for _, result in ranked]
    families = write_instances(
        session.path, hunt, [each for each in small if not each.verdict.failure], finds
    )
    write_failures(session.path, hunt, [each for each in small if each.verdict.failure], failures)
    return (
        _headlines(hunt, searches, samples, [*small, *finds])
        | families
        | {"examples": list(examples.values())}
    )


def _aims(hunt: Hunt, finds: list[Find], failures: list[Find]) -> list[tuple[str, Find, float | None]]:
    """What to shrink: a name for the example that it may become, the find, and the severity to keep."""
    judge, aims = hunt.judge, list[tuple[str, Find, float | None]]()
    for failure in sorted({each.verdict.failure[:2] for each in failures}):
        own = smallest_first([each for each in failures if each.verdict.failure[:2] == failure])
        aims += [(str(failure), each, None) for each in own[: 1 if failure[1] == "timeout" else _SHRUNK]]
    if judge.against != "none" and not judge.timed:
        aims += [("smallest", each, None) for each in smallest_first(finds)[:_SHRUNK]]
    for find in finds[: 1 if judge.against == "none" or judge.timed else _SHRUNK]:  # costly ones are slow
        severity = find.verdict.severity
        aims.append(
            ("worst", find, severity - (1 - _KEPT) * abs(severity - max(judge.harmless, 0)) * judge.is_noisy)
        )
    return aims


def _rank(aim: str, find: Find) -> tuple[Any, ...]:
    """The order of the examples: the smallest first, and the worst case last."""
    return (aim == "worst", -find.verdict.severity if aim == "worst" else 0, size_of(find.instance))


def _example(hunt: Hunt, aim: str, result: dict[str, Any]) -> dict[str, Any]:
    (instance, verdict), study = result["finds"][0], hunt.setup.study
    place, kind, cause = verdict.failure or (0, aim, None)
    return {
        "kind": kind,
        "solver": study.solvers[place].name,
        "message": cause,
        "instance": dict(zip(study.problem.parameters, instance, strict=True)),
        "items": items_of(instance),
        "seed": verdict.seed if study.solvers[place].stochastic else None,
        **{
            key: None if math.isnan(value := getattr(verdict, key)) else value
            for key in ("severity", "score", "better")
        },
        "proved": verdict.proved,
        "solution": result["answer"],
        "better_solution": result["better"],
    }


def _highest(finds: Iterable[Find]) -> float | None:
    return max((each.verdict.severity for each in finds if not each.verdict.failure), default=None)


def _headlines(hunt: Hunt, searches: list[Any], samples: list[Any], finds: list[Find]) -> dict[str, Any]:
    study, counts = hunt.setup.study, Counter[tuple[int, str]]()
    for place, kind, count in (entry for search in searches for entry in search["counts"]):
        counts[place, kind] += count
    failures = by_solver_and_kind(counts, hunt.setup.portfolio)
    sampled = {key: int(np.sum([each[key] for each in samples])) for key in ("tried", "failed", "harmful")}
    return {
        **hunt.setup.summary(),
        "against": hunt.judge.against,
        "ranges": {name: hunt.axes[name] for name in study.feature_names},
        "bins_per_feature": hunt.setup.grid.bins,
        "sizes": hunt.cases.sizes,
        "counts": {name: hunt.axes[name] for name in hunt.cases.counts()},
        "evaluations": sum(search["evaluations"] for search in searches),
        "severity": _highest(finds),
        "search_severity": _highest(find for search in searches for find in search["finds"]),
        "unconfirmed": sum(
            find.verdict.severity <= hunt.judge.harmless for search in searches for find in search["finds"]
        ),
        "random": sampled | {"severity": _highest(find for each in samples for find in each["finds"])}
        if samples
        else None,
        "failures": failures,
    }
