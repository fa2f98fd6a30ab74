"""The instances chosen for an export, with what the run knows about them."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from knapscape.analysis.stored_instances import (
    batches,
    families_in,
    founders_in,
    instance_columns,
    is_search,
    read_table,
)
from knapscape.commands.export.spread import spread
from knapscape.errors import require
from knapscape.folders.folder import Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.io.page import Page
from knapscape.problems.files import features_in
from knapscape.reporting.tables import counted
from knapscape.search.worst.band import Band

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Selection:
    """Some rows of a run's instances.parquet, in their order there."""

    run: Run
    problem: StoredProblem
    rows: np.ndarray
    names: list[str]
    targets: list[str]  # empty strings where there is none
    sets: list[str]  # empty if the run's instances do not come in sets
    features: np.ndarray  # float64[rows, problem.features]

    @property
    def is_sweep(self) -> bool:
        return self.run.summary["command"] == "sweep"

    @property
    def algorithms(self) -> list[str]:
        """A sweep's strategies, or the portfolio that the instances were generated for."""
        return self.run.summary["strategies" if self.is_sweep else "portfolio"]

    @property
    def sources(self) -> list[str]:
        """Where each instance is from: its set in a comparison, its target, or else the run's command."""
        return self.sets or [target or self.run.summary["command"] for target in self.targets]

    @property
    def labels(self) -> dict[str, list[str]]:
        """The instances' names, and their targets and sets if they have any."""
        labels = {"target": self.targets, "set": self.sets}
        return {"name": self.names} | {key: texts for key, texts in labels.items() if any(texts)}

    def instances(self) -> Iterator[Any]:
        """Each instance as the problem's reader gives it for an export."""
        reader = self.problem.reader
        return (instance for batch in batches(self.run, self.rows) for instance in reader.for_export(*batch))

    def performance(self) -> np.ndarray:
        """Final scores, [rows, algorithms, runs]. A portfolio's solvers have one run each."""
        if self.is_sweep:
            return self.progress(self.run.summary["budgets"][-1:])[..., 0]
        columns = [f"{self.problem.score_prefix}_{solver}" for solver in self.algorithms]
        table = read_table(self.run, "instances", columns)
        return np.column_stack(table.take(self.rows).columns)[..., None]

    def progress(self, budgets: list[int]) -> np.ndarray:
        """A sweep's best feasible profits, [rows, strategies, runs, budgets].

        A run that has found no feasible solution scores 0, the profit of packing nothing. The profit
        that it does hold is mostly above the optimum, and would make it the winner.
        """
        table = read_table(self.run, "runs", ["profit", "violation"], {"budget": budgets})
        profit = np.where(table["violation"].to_numpy() == 0, table["profit"].to_numpy(), 0)
        shape = self.run.summary["instances"], len(self.algorithms), -1, len(budgets)
        return profit.reshape(shape)[self.rows]

    def solutions(self) -> np.ndarray:
        """A sweep's final solutions as packed bits, bytes[rows, strategies, runs]."""
        packed = read_table(self.run, "solutions", ["solution"])["solution"].to_numpy()
        return packed.reshape(self.run.summary["instances"], len(self.algorithms), -1)[self.rows]


def select(run: Run, keep: int | None) -> Selection:
    """All the instances of `run`, or `keep` of them."""
    problem, path = StoredProblem.of(run), run.path / "instances.parquet"
    # In a search's table, `set` could only be a user's column.
    table = instance_columns(run, ["name", "target", *["set"] * (not is_search(run)), *problem.features])
    stored = set(table.column_names)
    require(len(table), f"{run.path} stores no instance, so there is nothing to export")
    rows = np.arange(len(table))
    if run.summary["command"] == "sweep" and problem.at_hand:  # it stores no features
        reader, page = problem.reader, Page.holding(path, run.path.name, None)
        parts = (reader.from_rows(page, part, own) for _, part, own in batches(run, rows))
        features = np.concatenate([features_in(part, problem.at_hand, problem.features) for part in parts])
    else:
        require(stored.issuperset(problem.features), f"{path} lacks some of the run's features; restore it")
        features = np.column_stack([np.asarray(table[feature], float) for feature in problem.features])
    targets = table["target"].fill_null("").to_numpy() if "target" in stored else np.full(len(rows), "")
    sets = table["set"].to_numpy() if "set" in stored and not is_search(run) else None
    if keep is not None and keep < len(rows):
        groups = targets if targets.astype(bool).any() or sets is None else sets
        is_ranked = "severity" in run.summary
        rows = _worst(run, keep) if is_ranked else _choose(run, features, pd.factorize(groups)[0], keep)
    elif keep is not None and keep > len(rows):
        log.warning("%s has fewer than %s instances, so all are kept", run.path, f"{keep:,}")
    names = table["name"].take(rows).to_pylist()
    return Selection(
        run,
        problem,
        rows,
        names,
        targets[rows].tolist(),
        [] if sets is None else sets[rows].tolist(),
        features[rows],
    )


def has_scores(run: Run) -> bool:
    """Whether solvers have scored the instances of `run`."""
    prefix = StoredProblem.of(run).score_prefix
    scores = [f"{prefix}_{solver}" for solver in run.summary.get("portfolio", ())]
    return run.summary["command"] == "sweep" or bool(instance_columns(run, scores).num_columns)


def _worst(run: Run, keep: int) -> np.ndarray:
    """`keep` rows: each family's worst, and then its next. In a band, the most central count as worst."""
    severities = instance_columns(run, ["severity"])["severity"].to_numpy()
    band = run.summary["band"] and Band(run.summary["band"]["low"], run.summary["band"]["high"])
    order = np.argsort(list(map(band.distance, severities)) if band else -severities, kind="stable")
    turns = pd.Series(order).groupby(families_in(run)[order]).cumcount().to_numpy()
    if (families := int(np.count_nonzero(turns == 0))) < keep:
        log.warning(
            "%s has only %s, so some that are kept are near-copies", run.path, counted(families, "family")
        )
    return np.sort(order[np.argsort(turns, kind="stable")[:keep]])


def _choose(run: Run, features: np.ndarray, groups: np.ndarray, keep: int) -> np.ndarray:
    """`keep` rows that lie far apart: unrelated ones first, then other families' founders, then the rest."""
    # A feature that is undefined on some instance counts as its least value there.
    features = np.nan_to_num(np.where(np.isnan(features), np.fmin.reduce(features), features))

    def far_apart(rows: np.ndarray, count: int) -> np.ndarray:
        return rows if count >= len(rows) else np.sort(rows[spread(features[rows], groups[rows], count)])

    founders = np.sort(np.unique(families_in(run), return_index=True)[1])
    # Each search has its own families, and two searches may still have found the same one.
    tried = unrelated = founders[:0]
    while len(unrelated) < keep and len(tried) < len(founders):
        tried = far_apart(founders, 2 * max(keep, len(tried)))
        unrelated = np.unique(founders_in(run, tried))
    chosen = founders[:0]
    for tier in (unrelated, founders, np.arange(len(features))):
        if len(chosen) < keep:
            chosen = np.union1d(chosen, far_apart(np.setdiff1d(tier, chosen), keep - len(chosen)))
    return chosen
