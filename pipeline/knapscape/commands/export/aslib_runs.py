"""The value and the status of each run in an ASlib scenario.

The format allows no missing value, so a call that failed needs one that is worse than every score. Some
readers ignore that value, and give a run that is not `ok` one above the cutoff. Under a maximised measure
that would make it the best run of all. So a scenario with failed calls is always minimised.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow.parquet as pq

from knapscape.analysis.stored_instances import arguments_in, read_table, reading
from knapscape.commands.export.selection import Selection
from knapscape.io.stored import identity, values_in
from knapscape.reporting.failures import instance_column

# Nothing is cut off, but the format wants a number, and readers take any result above it for a timeout.
NO_CUTOFF = 10**19
_STATUS_OF_KIND = {"timeout": "timeout", "crash": "crash", "error": "crash"}


@dataclass(frozen=True)
class Runs:
    """The arrays have the shape [instances, algorithms, repetitions]."""

    measure: str
    maximise: bool
    cutoff: float
    values: np.ndarray
    statuses: np.ndarray

    @classmethod
    def of(cls, selection: Selection) -> "Runs":
        """The runs on the selected instances. Each that is not `ok` has the cutoff as its value."""
        problem, values = selection.problem, selection.performance()
        measure, maximise, has_failed = problem.score_prefix, problem.maximise, np.isnan(values)
        timeout = selection.run.config["solver"]["timeout"] if measure == "seconds" else None
        cutoff = timeout or NO_CUTOFF
        statuses = np.full(values.shape, "ok", object)
        if has_failed.any():
            if maximise:
                measure, maximise, values = f"negated_{measure}", False, 0 - values
            # It must be positive, because readers multiply it by ten as a penalty.
            cutoff = timeout or max(2 * float(np.nanmax(values)), 1.0)
            rows, algorithms, _ = np.nonzero(has_failed)
            statuses[has_failed] = _statuses_of_failures(selection, rows, algorithms)
        if timeout:
            statuses[values >= timeout] = "timeout"
        if (statuses != "ok").any():
            values = np.where(statuses == "ok", values, cutoff)
        return cls(measure, maximise, cutoff, values, statuses)


def _statuses_of_failures(selection: Selection, rows: np.ndarray, algorithms: np.ndarray) -> list[str]:
    """For the failed call of each of `algorithms` on each of `rows`. It is `other` where none fits."""
    if (selection.run.path / "results.parquet").is_file():  # which has every call
        calls = read_table(selection.run, "results", ["name", "solver", "failure"]).drop_null().to_pylist()
        first = {(call["name"], call["solver"]): call["failure"] for call in reversed(calls)}
        keys = zip(np.take(selection.names, rows), np.take(selection.algorithms, algorithms), strict=True)
        return [_STATUS_OF_KIND.get(first[key], "other") for key in keys]
    recorded, kinds_of = _recorded_kinds(selection), selection.run.summary["failures"]
    distinct = np.unique(rows)
    instances = map(identity, arguments_in(selection.run, selection.rows[distinct]))
    identities, solvers = dict(zip(distinct, instances, strict=True)), selection.algorithms
    statuses = []
    for row, algorithm in zip(rows, algorithms, strict=True):
        solver = solvers[algorithm]
        # Only the first failures are recorded. A later one is of one of the kinds that were counted.
        kind = recorded.get((solver, identities[row]))
        kinds = {kind} if kind else set(kinds_of.get(solver, ()))
        if not kind and selection.problem.score_prefix == "seconds":
            kinds.discard("timeout")  # such a call has the timeout as its score
        possible = {_STATUS_OF_KIND.get(name, "other") for name in kinds}
        statuses.append(possible.pop() if len(possible) == 1 else "other")
    return statuses


def _recorded_kinds(selection: Selection) -> dict[tuple[str, int], str]:
    """The kind of each failure in failures.parquet, by its solver and its instance's `identity`."""
    with reading(selection.run, "failures") as path:
        table = pq.read_table(path)
    columns = [values_in(path, table, instance_column(key)) for key in selection.problem.parameters]
    calls = zip(table["solver"].to_pylist(), map(identity, zip(*columns, strict=True)), strict=True)
    return dict(zip(calls, table["kind"].to_pylist(), strict=True))
