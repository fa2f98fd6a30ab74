"""The two tables of `worst`. Shrunk instances come first in each."""

from typing import Any

import numpy as np
import pyarrow as pa

from knapscape.analysis.families import founders_of
from knapscape.analysis.near_copies import joined
from knapscape.commands.common.failures import failure_table
from knapscape.commands.worst.tasks import WorstSetup
from knapscape.reporting.failures import MOST_FAILURES
from knapscape.search.worst.assessment import Find
from knapscape.search.worst.weak_spots import smallest_first


def table_of_finds(
    shared: WorstSetup, shrunk: list[Find], others: list[Find], timeouts: list[Find]
) -> pa.Table:
    """That of instances.parquet. The `timeouts` are infinitely severe, and have no score."""
    study = shared.setup.study
    timeouts = [Find(instance, verdict._replace(severity=np.inf)) for instance, verdict in timeouts]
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
    return pa.table(columns | instances)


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
