"""The instances chosen for an export, with what the run knows about them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.errors import InputError, require
from pipeline.problems.stored import values_in
from pipeline.reports.exports.spread import spread
from pipeline.reports.relatives import Relatives
from pipeline.reports.stored_problem import StoredProblem
from pipeline.runtime.folder import Run

log = logging.getLogger(__name__)

# The instances' arrays are most of a large run, so they are never all in memory at once.
BATCH_ROWS = 4096


@dataclass(frozen=True)
class Selection:
    """Some rows of a run's instances.parquet, in their order there."""

    run: Run
    problem: StoredProblem
    rows: np.ndarray
    names: list[str]
    targets: list[str]  # empty strings where there is none
    features: np.ndarray  # float64[rows, problem.features]

    @property
    def is_sweep(self) -> bool:
        return self.run.summary["command"] == "sweep"

    @property
    def algorithms(self) -> list[str]:
        """A sweep's strategies, or the portfolio that the instances were generated for."""
        return self.run.summary["strategies" if self.is_sweep else "portfolio"]

    def instances(self) -> Iterator[Any]:
        """Each instance as its built-in problem's `files` gives it, or else as a solver's arguments."""
        return (instance for batch in _batches(self.run, self.problem, self.rows) for instance in batch)

    def relatives(self) -> Relatives:
        """The groups of near-copies among the instances."""
        return Relatives.in_run(self.run, self.names)

    def performance(self) -> np.ndarray:
        """Final scores, [rows, algorithms, runs]. A portfolio's solvers have one run each."""
        if self.is_sweep:
            return self.progress(self.run.summary["budgets"][-1:])[..., 0]
        columns = [f"{self.problem.score_prefix}_{solver}" for solver in self.algorithms]
        table = _read(self.run, "instances", columns)
        return np.column_stack(table.take(self.rows).columns)[..., None]

    def progress(self, budgets: list[int]) -> np.ndarray:
        """A sweep's best feasible profits, [rows, strategies, runs, budgets].

        A run that has found no feasible solution scores 0, the profit of packing nothing. The profit
        that it does hold is mostly above the optimum, and would make it the winner.
        """
        table = _read(self.run, "runs", ["profit", "violation"], [("budget", "in", budgets)])
        profit = np.where(table["violation"].to_numpy() == 0, table["profit"].to_numpy(), 0)
        return profit.reshape(self.run.summary["instances"], len(self.algorithms), -1, len(budgets))[
            self.rows
        ]

    def solutions(self) -> np.ndarray:
        """A sweep's final solutions as packed bits, bytes[rows, strategies, runs]."""
        packed = _read(self.run, "solutions", ["solution"])["solution"].to_numpy()
        return packed.reshape(self.run.summary["instances"], len(self.algorithms), -1)[self.rows]


def select(run: Run, keep: int | None) -> Selection:
    """All the instances of `run`, or `keep` of them."""
    problem = StoredProblem.of(run)
    with _reading(run, "instances") as path:
        stored = set(pq.read_schema(path).names)
    table = _read(
        run, "instances", ["name", *(key for key in ("target", *problem.features) if key in stored)]
    )
    require(len(table), f"{run.path} stores no instance, so there is nothing to export")
    rows = np.arange(len(table))
    if run.summary["command"] == "sweep":
        features = np.concatenate(list(map(problem.part("files").features_of, _batches(run, problem, rows))))
    else:
        require(stored.issuperset(problem.features), f"{path} lacks some of the run's features; restore it")
        features = np.column_stack([np.asarray(table[feature], float) for feature in problem.features])
    targets = table["target"].fill_null("").to_numpy() if "target" in stored else np.full(len(rows), "")
    if keep is not None and keep < len(rows):
        rows = np.sort(spread(features, pd.factorize(targets)[0], keep))
    elif keep is not None and keep > len(rows):
        log.warning("%s has fewer than %s instances, so all are kept", run.path, f"{keep:,}")
    names = table["name"].take(rows).to_pylist()
    return Selection(run, problem, rows, names, targets[rows].tolist(), features[rows])


def _batches(run: Run, problem: StoredProblem, rows: np.ndarray) -> Iterator[Sequence[Any]]:
    """The instances in the ascending `rows`, some at a time."""
    with _reading(run, "instances") as path, pq.ParquetFile(path) as file:
        start, files = 0, problem.part("files")
        for batch in file.iter_batches(BATCH_ROWS, columns=["name", *problem.parameters]):
            wanted = rows[slice(*np.searchsorted(rows, [start, start + len(batch)]))]
            if len(wanted):
                table = pa.table(batch.take(wanted - start))
                if files:
                    yield files.instances_in(path, table, wanted)
                else:
                    yield list(zip(*(values_in(path, table, key) for key in problem.parameters), strict=True))
            start += len(batch)


def _read(run: Run, name: str, columns: list[str], filters: list[tuple] | None = None) -> pa.Table:
    with _reading(run, name) as path:
        return pq.read_table(path, columns=columns, filters=filters)


@contextmanager
def _reading(run: Run, name: str) -> Iterator[Path]:
    path = Path(run.path, f"{name}.parquet")
    try:
        yield path
    except (FileNotFoundError, pa.ArrowInvalid) as error:
        raise InputError(f"{path} is missing or damaged; restore it, or run the experiment again") from error
