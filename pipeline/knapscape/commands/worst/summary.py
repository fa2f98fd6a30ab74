"""From what `worst` found to its examples and its headline figures."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from knapscape.cautions import caution
from knapscape.commands.common.failures import by_solver_and_kind
from knapscape.commands.common.session import Session
from knapscape.commands.worst.tables import table_of_failures, table_of_finds, table_of_ladders
from knapscape.commands.worst.tasks import WorstSetup
from knapscape.problems.plain import items_of, size_of
from knapscape.search.worst.examples import TEST_SEEDS, Shown
from knapscape.search.worst.finds import Find, Verdict
from knapscape.search.worst.lasting import Ladder
from knapscape.search.worst.recipes import repeated_keys


class Shrunk(NamedTuple):
    """A find after shrinking."""

    aim: str
    find: Find
    shown: Shown | None
    """None if its fault did not appear again."""
    is_shrunk: bool
    """False if it was to stay as it is."""
    why: dict[str, Any]


class Measured(NamedTuple):
    """A stochastic solver's figures on runs that played no part in choosing the find."""

    verdict: Verdict
    error: float
    """The standard error of its severity."""
    earlier: float
    """The severity for which the find was chosen."""


class Findings(NamedTuple):
    """All that one attempt at a run found."""

    searches: list[dict[str, Any]]
    in_blocks: list[dict[str, Any]]
    samples: list[dict[str, Any]]
    given: list[dict[str, Any]]
    """The result on the given instances, if there are any."""
    finds: list[Find]
    """The confirmed ones that are kept, the worst first."""
    timeouts: list[Find]
    """Those that belong to a hard set."""
    failures: list[Find]
    counts: Counter[tuple[int, str]]
    """Of the failed calls, by solver and kind."""
    shrunk: list[Shrunk]
    runs: int = 0
    """Those on which the worst find's figure rests, if there was a race."""
    solutions: Mapping[str, list[Any]] = {}
    """By the `repr` of a find's instance, the solver's and the better one."""
    when: dict[str, Any] | None = None
    ladders: Sequence[Ladder] = ()
    measured: Mapping[str, Measured] = {}
    """By the `repr` of a find's instance, for those that lead."""

    def held(self) -> list[Shrunk]:
        """The shrunk finds whose fault appeared again, in the order of the examples."""
        return sorted((shrunk for shrunk in self.shrunk if shrunk.shown), key=_rank)


def write_results(session: Session, shared: WorstSetup, findings: Findings) -> dict[str, Any]:
    """Write the tables, and return the figures of the summary."""
    for number, search in enumerate(findings.searches):
        session.log(number, {"search/severity": _highest(search["finds"]) or 0})
    held = findings.held()
    examples: dict[str, dict[str, Any]] = {}
    for shrunk in held:
        examples.setdefault(shrunk.aim, _example(shared, shrunk))
    for aim, find, *_ in findings.shrunk:
        if aim not in examples and find.verdict.failure:
            place, kind, cause = find.verdict.failure
            caution(
                f"A call of {shared.setup.portfolio[place]} failed ({kind}: {cause}), but not when it "
                "was made again in a new process. So it is in failures.parquet, and is no example."
            )
    small = [shrunk.find for shrunk in held]
    behind, finds = [find for find in small if not find.verdict.failure], findings.finds
    if finds and not behind:
        caution("No find held when it was solved again in a new process, so none is reported.")
        finds = []
    failed = [find for find in small if find.verdict.failure]
    # An example that was not shrunk is among the finds.
    behind = [own.find for own in held if own.is_shrunk and not own.find.verdict.failure]
    table, rows = table_of_finds(shared, behind, finds, findings.timeouts, findings.solutions)
    session.write_table("instances", table)
    if findings.ladders:
        session.write_table("lasting", table_of_ladders(shared, findings.ladders))
    session.write_table("failures", table_of_failures(shared, failed, findings.failures))
    figures = {
        "instances": len(table),
        "families": len(table["family"].unique()),
        "timeouts": len(findings.timeouts),
        "by_size": _by_size(shared, rows, findings.measured),
        "lasting": [_about_ladder(shared, ladder) for ladder in findings.ladders],
        "when": findings.when and {key: findings.when[key] for key in ("tried", "behind", "conditions")},
    }
    return _headlines(shared, findings, [*behind, *finds]) | figures | {"examples": list(examples.values())}


def _rank(shrunk: Shrunk) -> tuple[Any, ...]:
    """The order of the examples: the smallest first, and the worst case last."""
    is_worst = shrunk.aim == "worst"
    return is_worst, -shrunk.find.verdict.severity if is_worst else 0, size_of(shrunk.find.instance)


def _example(shared: WorstSetup, shrunk: Shrunk) -> dict[str, Any]:
    """Its `score`, `better` and solutions come from one call each, and its severity from all fresh runs."""
    aim, (instance, verdict, _), shown, is_shrunk, why = shrunk
    assert shown is not None
    assessor, study = shared.assessor, shared.setup.study
    place, kind, cause = verdict.failure or (0, aim, None)
    figures = {"severity": verdict.severity, "score": shown.score, "better": shown.better}
    if assessor.is_noisy:
        figures |= {"mean_score": verdict.score, "mean_better": verdict.better}
    yardstick = verdict.score if math.isnan(verdict.better) else verdict.better
    tolerance = assessor.scale.tolerance
    rounding = 0.0 if math.isnan(yardstick) else max(tolerance.share * abs(yardstick), tolerance.floor)
    return {
        "kind": "band" if kind == "worst" and assessor.band else kind,
        "solver": study.solvers[place].name,
        "message": cause,
        "instance": study.problem.written(instance),
        "items": items_of(instance),
        "shrunk": is_shrunk,
        "seed": shown.seed if assessor.stochastic else None,
        **{key: None if math.isnan(value) else value for key, value in figures.items()},
        "proved": verdict.proved,
        "solution": shown.solution,
        "better_solution": shown.better_solution,
        "test_seeds": TEST_SEEDS if shown.is_tested_by_mean else 1,
        "rounding": max(rounding, shown.allowance),
        **why,
    }


def _by_size(
    shared: WorstSetup, rows: list[Find], measured: Mapping[str, Measured]
) -> dict[str, list[dict[str, Any]]]:
    """For each measure of size, the worst of the table's `rows` at each of its values.

    If any have been `measured`, only those count.
    """
    worst: dict[str, dict[float, dict[str, Any]]] = {}
    known = measured or {
        repr(find.instance): Measured(find.verdict, 0, find.verdict.severity) for find in rows
    }
    candidates = [
        (own, row, find) for row, find in enumerate(rows) if (own := known.get(repr(find.instance)))
    ]
    for (verdict, error, _), row, find in sorted(candidates, key=lambda own: -own[0].earlier):
        figures = {
            "severity": verdict.severity,
            "standard_error": error,
            "score": verdict.score,
            "better": verdict.better,
        }
        about: dict[str, Any] = {
            key: value if math.isfinite(value) else None for key, value in figures.items()
        }
        about |= {"proved": verdict.proved, "items": items_of(find.instance), "name": f"worst_{row}"}
        for axis, size in shared.sizes_of(find).items() if not verdict.failure else ():
            worst.setdefault(axis, {}).setdefault(size, {"size": size} | about)
    return {axis: [own[size] for size in sorted(own)] for axis, own in worst.items()}


def _about_ladder(shared: WorstSetup, ladder: Ladder) -> dict[str, Any]:
    recipe, problem = ladder.recipe, shared.problem
    assert problem.fields
    sizes = [
        {"k": rung.k, "items": items_of(rung.instance)}
        | {key: getattr(rung, key) for key in ("severity", "standard_error", "score", "better", "proved")}
        for rung in ladder.rungs
    ]
    return {
        "kind": ladder.kind,
        "trend": ladder.trend,
        "severity": ladder.rungs[-1].severity,
        "instance": problem.written(recipe.instance),
        "repeated": repeated_keys(problem.fields) if recipe.cuts else [],
        "cuts": recipe.cuts,
        "grown": recipe.grown,
        "sizes": sizes,
        "end": ladder.end,
    }


def _highest(finds: Iterable[Find]) -> float | None:
    return max((find.verdict.severity for find in finds), default=None)


def _reported(findings: Findings, finds: list[Find]) -> dict[str, float | None]:
    """The `severity` of the worst of the `finds`, and its `standard_error` if it was measured afresh."""
    worst = sorted(finds, key=lambda find: find.verdict.severity)[-1:]
    if worst and (own := findings.measured.get(repr(worst[0].instance))):
        return {"severity": own.verdict.severity, "standard_error": own.error}
    return {"severity": _highest(worst), "standard_error": None}


def _headlines(shared: WorstSetup, findings: Findings, finds: list[Find]) -> dict[str, Any]:
    searches, samples = findings.searches, findings.samples
    searched = [find for search in (*searches, *findings.in_blocks) for find in search["finds"]]
    sampled: dict[str, Any] = {
        key: sum(sample[key] for sample in samples) for key in ("tried", "failed", "harmful")
    }
    sampled |= _reported(findings, [find for sample in samples for find in sample["finds"]])
    if findings.measured:
        finds = [own.find for own in findings.held() if own.aim == "worst"]
    return {
        **shared.setup.summary(),
        "against": shared.assessor.against,
        "ranges": {name: shared.axes[name] for name in shared.setup.study.feature_names},
        "bins_per_feature": shared.setup.grid.bins,
        "sizes": shared.problem.sizes,
        "counts": {name: shared.axes[name] for name in shared.size_axes},
        "evaluations": sum(search["evaluations"] for search in searches),
        "block_evaluations": sum(search["evaluations"] for search in findings.in_blocks),
        "shortfall_unit": shared.unit,
        **_reported(findings, finds),
        "search_severity": _highest(searched),
        "unconfirmed": sum(not shared.assessor.is_finding(find.verdict) for find in searched),
        "random": sampled if samples else None,
        "band": _about_band(shared, findings),
        "given": _about_given(shared, findings),
        "failures": by_solver_and_kind(findings.counts, shared.setup.portfolio),
    }


def _about_band(shared: WorstSetup, findings: Findings) -> dict[str, Any] | None:
    if not (band := shared.assessor.band):
        return None
    tried = [find.verdict for result in (*findings.searches, *findings.samples) for find in result["finds"]]
    nearest = max(tried, key=lambda verdict: verdict.height, default=None)
    return band._asdict() | {"nearest": nearest and nearest.severity}


def _about_given(shared: WorstSetup, findings: Findings) -> dict[str, Any] | None:
    if not (origin := shared.setup.origin):
        return None
    (result,) = findings.given
    about = origin.summary() | {"severity": _highest(result["finds"])}
    return about | {key: result[key] for key in ("tried", "failed")}
