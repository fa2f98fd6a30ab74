"""The calls that failed: how a pass's result carries them, and `failures.parquet`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from knapscape.execution.results import Result
from knapscape.files import replacing
from knapscape.problems.space import Genome
from knapscape.reporting.failures import MOST_FAILURES, instance_column
from knapscape.search.study import Study

_COUNTS, _LABELS, _INSTANCE = "failures", "failure labels", "failure instance "


def by_solver_and_kind(
    counts: Mapping[tuple[int, str], int], names: Sequence[str]
) -> dict[str, dict[str, int]]:
    """A summary's `failures`, from `counts` by a solver's place among `names` and the kind of failure."""
    figures: dict[str, dict[str, int]] = {}
    for (place, kind), count in sorted(counts.items()):
        figures.setdefault(names[place], {})[kind] = count
    return figures


class FailedCall(NamedTuple):
    """One call of a search that failed."""

    solver: int
    kind: str
    cause: str
    seed: int
    genome: Genome


class Stop(Exception):
    """A call has failed, and `solver.on_failure=stop`."""

    def __init__(self, failure: FailedCall) -> None:
        self.failure = failure


class Tally:
    """The failures of one search: how many there were of each solver and kind, and the first of them."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[int, str]] = Counter()
        self.first: list[FailedCall] = []

    def add(self, failures: Iterable[FailedCall]) -> "Tally":
        """Count `failures` in, and return this tally."""
        for failure in failures:
            self.counts[failure.solver, failure.kind] += 1
            self.first += ([failure]) if (len(self.first) < MOST_FAILURES) else []
        return self


def as_arrays(study: Study, tallies: Sequence[Tally]) -> Result:
    """What a pass adds to its result for the `tallies` of its searches: nothing, if no call has failed."""
    counts = sum((tally.counts for tally in tallies), Counter())
    first = [failure for tally in tallies for failure in tally.first][:MOST_FAILURES]
    if not first:
        return {}
    packed = study.problem.space.pack([failure.genome for failure in first])
    return {
        _COUNTS: np.array([(*key, count) for key, count in counts.items()], str),
        _LABELS: np.array([(each.solver, each.kind, each.cause[:1000], each.seed) for each in first], str),
        **{_INSTANCE + name: array for name, array in packed.items()},
    }


class FailureLog:
    """The failures of a run. Its table does not depend on the order in which the passes finish."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._counts: Counter[tuple[int, str]] = Counter()
        self._tables: dict[str, pa.Table] = {}

    def add(self, key: str, result: Result) -> None:
        """Take in what `as_arrays` gave. Passes are listed by their `key`."""
        if _COUNTS not in result:
            return
        self._counts += {(int(solver), kind): int(count) for solver, kind, count in result[_COUNTS].tolist()}
        packed = {
            name.removeprefix(_INSTANCE): each for name, each in result.items() if name.startswith(_INSTANCE)
        }
        self._tables[key] = self._table(result[_LABELS].tolist(), packed)
        while sum(map(len, self._tables.values())) - len(self._tables[max(self._tables)]) >= MOST_FAILURES:
            del self._tables[max(self._tables)]

    def take_over(self, other: "FailureLog") -> None:
        """Start from the failures of `other`, which stays as it is."""
        self._counts, self._tables = other._counts.copy(), other._tables.copy()

    def figures(self) -> dict[str, dict[str, int]]:
        """For the summary: by solver and kind, how many calls failed."""
        return by_solver_and_kind(self._counts, [solver.name for solver in self._study.solvers])

    def write(self, folder: Path) -> None:
        """Write failures.parquet, also if it has no rows."""
        tables = [
            self._table([], self._study.problem.space.pack([])),
            *(self._tables[key] for key in sorted(self._tables)),
        ]
        with replacing(folder / "failures.parquet") as temporary:
            pq.write_table(pa.concat_tables(tables)[:MOST_FAILURES], temporary)

    def _table(self, labels: list[list[str]], packed: Result) -> pa.Table:
        solvers = [self._study.solvers[int(row[0])] for row in labels]
        seeds = [
            int(row[3]) if solver.stochastic else None for row, solver in zip(labels, solvers, strict=True)
        ]
        columns: dict[str, Any] = {
            "solver": pa.array([solver.name for solver in solvers], pa.string()),
            "kind": pa.array([row[1] for row in labels], pa.string()),
            "message": pa.array([row[2] for row in labels], pa.string()),
            "seed": pa.array(seeds, pa.int64()),
        }
        instances = self._study.problem.space.columns(packed)
        return pa.table(columns | {instance_column(name): column for name, column in instances.items()})
