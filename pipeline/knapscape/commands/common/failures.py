"""The calls that failed: how a pass's result carries them, and `failures.parquet`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from knapscape.execution.results import Result
from knapscape.problems.space import Genome
from knapscape.reporting.failures import MOST_FAILURES, instance_column
from knapscape.search.study import Study
from knapscape.solvers.solver import Solver

_COUNTS, _LABELS, _INSTANCE = "failures", "failure labels", "failure instance "


def by_solver_and_kind(
    counts: Mapping[tuple[int, str], int], names: Sequence[str]
) -> dict[str, dict[str, int]]:
    """A summary's `failures`, from `counts` by a solver's place among `names` and the kind of failure."""
    figures: dict[str, dict[str, int]] = {}
    for (place, kind), count in sorted(counts.items()):
        figures.setdefault(names[place], {})[kind] = count
    return figures


def failure_table(
    portfolio: Sequence[Solver],
    calls: Sequence[Sequence[Any]],
    instances: Mapping[str, pa.Array],
    **more: pa.Array,
) -> pa.Table:
    """Rows of failures.parquet. A call is a solver's place, a kind, a cause and a seed."""
    solvers = [portfolio[int(call[0])] for call in calls]
    seeds = [int(call[3]) if solver.stochastic else None for call, solver in zip(calls, solvers, strict=True)]
    labels = {
        "solver": pa.array([solver.name for solver in solvers], pa.string()),
        "kind": pa.array([call[1] for call in calls], pa.string()),
        "message": pa.array([call[2] for call in calls], pa.string()),
        "seed": pa.array(seeds, pa.int64()),
    }
    return pa.table(labels | more | {instance_column(name): column for name, column in instances.items()})


class FailedCall(NamedTuple):
    """One call of a search that failed."""

    solver: int
    kind: str
    cause: str
    seed: int
    genome: Genome


class Tally:
    """The failures of one search: how many there were of each solver and kind, and the first of them."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[int, str]] = Counter()
        self.first: list[FailedCall] = []

    def add(self, failures: Iterable[FailedCall]) -> "Tally":
        """Count `failures` in, and return this tally."""
        for failure in failures:
            self.counts[failure.solver, failure.kind] += 1
            if len(self.first) < MOST_FAILURES:
                self.first.append(failure)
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
        _LABELS: np.array([(call.solver, call.kind, call.cause[:1000], call.seed) for call in first], str),
        **{_INSTANCE + name: array for name, array in packed.items()},
    }


class FailureLog:
    """The failures of a run, after any `earlier` ones. The order in which passes finish plays no part."""

    def __init__(self, study: Study, earlier: "FailureLog | None" = None) -> None:
        self._study = study
        self._counts: Counter[tuple[int, str]] = earlier._counts.copy() if earlier else Counter()
        self._tables: dict[str, pa.Table] = earlier._tables.copy() if earlier else {}

    def add(self, key: str, result: Result) -> None:
        """Take in what `as_arrays` gave. Passes are listed by their `key`."""
        if _COUNTS not in result:
            return
        self._counts += {(int(solver), kind): int(count) for solver, kind, count in result[_COUNTS].tolist()}
        packed = {
            name.removeprefix(_INSTANCE): array
            for name, array in result.items()
            if name.startswith(_INSTANCE)
        }
        self._tables[key] = self._table(result[_LABELS].tolist(), packed)
        while sum(map(len, self._tables.values())) - len(self._tables[max(self._tables)]) >= MOST_FAILURES:
            del self._tables[max(self._tables)]

    def figures(self) -> dict[str, dict[str, int]]:
        """For the summary: by solver and kind, how many calls failed."""
        return by_solver_and_kind(self._counts, [solver.name for solver in self._study.solvers])

    def table(self) -> pa.Table:
        """That of failures.parquet, which may have no rows."""
        empty = self._table([], self._study.problem.space.pack([]))
        return pa.concat_tables([empty, *(self._tables[key] for key in sorted(self._tables))])[:MOST_FAILURES]

    def _table(self, calls: list[list[str]], packed: Result) -> pa.Table:
        return failure_table(self._study.solvers, calls, self._study.problem.space.columns(packed))
