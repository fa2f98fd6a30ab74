"""The two tables of `worst`. Shrunk instances come first in each."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from knapscape.analysis.families import founders_of
from knapscape.commands.worst.tasks import WorstSetup
from knapscape.files import replacing
from knapscape.reporting.failures import MOST_FAILURES, instance_column
from knapscape.search.worst.assessment import Find
from knapscape.search.worst.weak_spots import smallest_first


def write_instances(
    folder: Path, shared: WorstSetup, shrunk: list[Find], others: list[Find]
) -> dict[str, int]:
    """Write instances.parquet, and return its numbers of `instances` and `families`."""
    study, (finds, is_shrunk) = shared.setup.study, _joined(shrunk, others)
    instances, prefix = _instance_columns(shared, finds), study.evaluator.score_prefix
    values = shared.describe([each.instance for each in finds]) if finds else np.empty((0, len(shared.axes)))
    scores = {study.solvers[0].name: "score"} | (
        {} if shared.assessor.against == "none" else {shared.assessor.against: "better"}
    )
    founders = founders_of(instances.values(), np.zeros(len(finds), int))

    def of_verdicts(field: str, kind: Any) -> pa.Array:
        return pa.array([getattr(each.verdict, field) for each in finds], kind)

    columns = {
        "name": pa.array([f"worst_{row}" for row in range(len(finds))], pa.string()),
        "severity": of_verdicts("severity", pa.float64()),
        "shrunk": is_shrunk,
        "proved": of_verdicts("proved", pa.bool_()),
        **dict(zip(shared.axes, map(pa.array, values.T), strict=True)),
        **{f"{prefix}_{name}": of_verdicts(field, pa.float64()) for name, field in scores.items()},
        "family": pa.array(np.unique(founders, return_inverse=True)[1], pa.int64()),
    }
    with replacing(folder / "instances.parquet") as temporary:
        pq.write_table(pa.table(columns | instances), temporary)
    return {"instances": len(finds), "families": len(set(founders.tolist()))}


def write_failures(folder: Path, shared: WorstSetup, shrunk: list[Find], others: list[Find]) -> None:
    """Write failures.parquet, also if it has no rows."""
    finds, is_shrunk = _joined(shrunk, smallest_first(others)[: MOST_FAILURES - len(shrunk)])
    solvers = [shared.setup.study.solvers[each.verdict.failure[0]] for each in finds]
    seeds = [
        each.verdict.seed if solver.stochastic else None for each, solver in zip(finds, solvers, strict=True)
    ]
    columns = {
        "solver": pa.array([solver.name for solver in solvers], pa.string()),
        "kind": pa.array([each.verdict.failure[1] for each in finds], pa.string()),
        "message": pa.array([each.verdict.failure[2] for each in finds], pa.string()),
        "seed": pa.array(seeds, pa.int64()),
        "shrunk": is_shrunk,
        **{instance_column(name): column for name, column in _instance_columns(shared, finds).items()},
    }
    with replacing(folder / "failures.parquet") as temporary:
        pq.write_table(pa.table(columns), temporary)


def _joined(shrunk: list[Find], others: list[Find]) -> tuple[list[Find], pa.Array]:
    """Both lists without repeats, and which of their members are shrunk."""
    rows: dict[str, tuple[Find, bool]] = {}
    for place, find in enumerate([*shrunk, *others]):
        rows.setdefault(repr((find.instance, find.verdict.failure[:2])), (find, place < len(shrunk)))
    return [find for find, _ in rows.values()], pa.array([flag for _, flag in rows.values()], pa.bool_())


def _instance_columns(shared: WorstSetup, finds: list[Find]) -> dict[str, pa.Array]:
    """In the types that `generate` gives them."""
    problem = shared.setup.study.problem
    return {
        name: pa.array([each.instance[place] for each in finds]).cast(empty.type) if finds else empty
        for place, (name, empty) in enumerate(problem.space.columns(problem.space.pack([])).items())
    }
