"""The tables of `worst`. Shrunk instances come first."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from knapscape.analysis.families import founders_of
from knapscape.analysis.near_copies import joined
from knapscape.commands.common.failures import failure_table
from knapscape.commands.worst.tasks import WorstSetup
from knapscape.problems.plain import items_of
from knapscape.reporting.failures import MOST_FAILURES
from knapscape.search.worst.finds import Find
from knapscape.search.worst.lasting import Ladder
from knapscape.search.worst.weak_spots import smallest_first

_SOLUTIONS = ("solution", "better_solution")


def table_of_finds(
    shared: WorstSetup,
    shrunk: list[Find],
    others: list[Find],
    timeouts: list[Find],
    solutions: Mapping[str, list[Any]],
) -> tuple[pa.Table, list[Find]]:
    """That of instances.parquet, and the find in each row. The `timeouts` are infinitely severe."""
    study = shared.setup.study
    timeouts = [Find(instance, verdict._replace(severity=np.inf)) for instance, verdict, _ in timeouts]
    finds, is_shrunk = _joined(shrunk, timeouts + others)
    instances, prefix = _instance_columns(shared, finds), study.evaluator.score_prefix
    values = shared.describe([find.instance for find in finds]) if finds else np.empty((0, len(shared.axes)))
    scores = {study.solvers[0].name: "score"}
    if shared.assessor.against != "none":
        scores[shared.assessor.against] = "better"
    origin, one_search = shared.setup.origin, np.zeros(len(finds), int)
    founders = founders_of(instances.values(), one_search, origin.view if origin else "order")
    # A climb reorders the items, which makes no new instance for most solvers.
    founders = joined(founders, np.arange(len(finds)), founders_of(instances.values(), one_search, "values"))

    def of_verdicts(field: str, kind: Any) -> pa.Array:
        return pa.array([getattr(find.verdict, field) for find in finds], kind)

    columns = {
        "name": pa.array([f"worst_{row}" for row in range(len(finds))], pa.string()),
        "severity": of_verdicts("severity", pa.float64()),
        "shrunk": is_shrunk,
        "timed_out": of_verdicts("has_timed_out", pa.bool_()),
        "proved": of_verdicts("proved", pa.bool_()),
        **dict(zip(shared.axes, map(pa.array, values.T), strict=True)),
        **{f"{prefix}_{name}": of_verdicts(field, pa.float64()) for name, field in scores.items()},
        "family": pa.array(np.unique(founders, return_inverse=True)[1], pa.int64()),
    }
    pairs = [solutions.get(repr(find.instance), [None, None]) for find in finds]
    columns |= instances
    return pa.table(columns | _solution_columns(pairs) | columns), finds  # a user's key of that name stays


def table_of_ladders(shared: WorstSetup, ladders: Sequence[Ladder]) -> pa.Table:
    """That of lasting.parquet."""
    rungs = [rung for ladder in ladders for rung in ladder.rungs]
    study, kinds = shared.setup.study, [ladder.kind for ladder in ladders for _ in ladder.rungs]
    names = [
        f"{study.evaluator.score_prefix}_{name}" for name in (study.solvers[0].name, shared.assessor.against)
    ]
    columns: dict[str, Any] = {
        "name": [f"{kind}_{rung.k}" for kind, rung in zip(kinds, rungs, strict=True)],
        "recipe": kinds,
        **{key: [getattr(rung, key) for rung in rungs] for key in ("k", "severity", "proved")},
        "items": [items_of(rung.instance) for rung in rungs],
        **{
            name: pa.array([rung[place] for rung in rungs], pa.float64())
            for place, name in enumerate(names, 3)
        },
        **_solution_columns([[rung.solution, rung.better_solution] for rung in rungs]),
    }
    for place, key in enumerate(study.problem.parameters):
        columns[key] = [rung.instance[place] for rung in rungs]
    return pa.table(columns)


def _solution_columns(pairs: list[list[Any]]) -> dict[str, pa.Array]:
    """Solutions that differ in their form fit no column of lists, so they become JSON text."""
    columns = {}
    for place, name in enumerate(_SOLUTIONS):
        solutions = [pair[place] for pair in pairs]
        try:
            columns[name] = pa.array(solutions, None if any(solutions) else pa.list_(pa.int64()))
        except (pa.ArrowException, OverflowError):
            columns[name] = pa.array([own and json.dumps(own) for own in solutions], pa.string())
    return columns


def table_of_failures(shared: WorstSetup, shrunk: list[Find], others: list[Find]) -> pa.Table:
    """That of failures.parquet, which may have no rows."""
    finds, is_shrunk = _joined(shrunk, smallest_first(others)[: MOST_FAILURES - len(shrunk)])
    calls = [(*find.verdict.failure, find.verdict.seed) for find in finds]
    return failure_table(
        shared.setup.study.solvers, calls, _instance_columns(shared, finds), shrunk=is_shrunk
    )


def _joined(shrunk: list[Find], others: list[Find]) -> tuple[list[Find], pa.Array]:
    """Both lists without repeats, and which of their members are shrunk."""
    rows: dict[str, tuple[Find, bool]] = {}
    for place, find in enumerate([*shrunk, *others]):
        rows.setdefault(repr((find.instance, find.verdict.fault)), (find, place < len(shrunk)))
    return [find for find, _ in rows.values()], pa.array([flag for _, flag in rows.values()], pa.bool_())


def _instance_columns(shared: WorstSetup, finds: list[Find]) -> dict[str, pa.Array]:
    """In the types that `generate` gives them."""
    problem = shared.setup.study.problem
    return {
        name: pa.array([find.instance[place] for find in finds]).cast(empty.type) if finds else empty
        for place, (name, empty) in enumerate(problem.space.columns(problem.space.pack([])).items())
    }
