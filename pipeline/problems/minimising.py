"""`inspect` for a built-in problem whose optimum is the least of something, such as bins or length."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pipeline.problems import registry
from pipeline.problems.exact import Best
from pipeline.problems.inspection import MOST_LISTED, Inspection, Rows, exact, winners
from pipeline.problems.portfolio import Portfolio

log = logging.getLogger(__name__)

_BOUNDS = ["optimum", "best_found", "lower_bound"]


@dataclass(frozen=True, eq=False)
class MinimumInspection(Inspection):
    """Its `table` also has `optimum` (null unless proved), `best_found` and `lower_bound`, all in `unit`s.

    Where a score need not be in that unit, there is a column `UNIT_<solver>` too.
    """

    unit: str
    has_costs: bool

    def records(self) -> Iterator[dict[str, Any]]:
        costs = (
            {self.unit: {name: f"{self.unit}_{name}" for name in self.portfolio}} if self.has_costs else {}
        )
        return self._records(["name", "items"], ["winner", *_BOUNDS], costs)

    def parts(self) -> list[Rows | str]:
        if len(self.table) > MOST_LISTED or not (self.has_costs or self.table["best_found"].notna().any()):
            return super().parts()
        rows = [[self.unit, *self.portfolio * self.has_costs, "optimum"]]
        for record in self.records():
            costs = ["" if cost is None else exact(cost) for cost in record.get(self.unit, {}).values()]
            ends = [exact(record[key]) for key in ("lower_bound", "best_found") if record[key] is not None]
            rows.append([record["name"], *costs, " to ".join(dict.fromkeys(ends))])
        has_optimum = self.table["best_found"].notna().any()
        return [*super().parts(), rows if has_optimum else [row[:-1] for row in rows]]


def inspect(
    name: str,
    unit: str,
    cost_of: Callable[[Any], int] | None,
    solve: Callable[..., Best],
    paths: Sequence[Any],
    portfolio: Portfolio,
    optimum: bool,
    **reading: Any,
) -> MinimumInspection:
    """Inspect the instances in `paths`. The arguments from there on are those of `registry`'s `inspect`.

    Args:
        name: The name of the problem.
        unit: What its optimum counts.
        cost_of: How many of those a solution takes, if that may differ from its score.
        solve: The exact solver, as `solve(*instance, search=...)`. Without `search` it gives only bounds.
    """
    problem, names = portfolio.problem, portfolio.names
    files: Any = registry.part(name, "files").read(*paths, **reading)
    instances = [each for file in files for each in file.arguments()]
    stored = pd.concat([file.table for file in files], ignore_index=True)
    table = pd.DataFrame({"name": stored["name"], "items": [len(each[0]) for each in instances]})
    table[list(problem.features)] = np.concatenate([file.measure(problem.features) for file in files])

    search = len(instances) <= MOST_LISTED
    if optimum and not search:
        log.info("Beyond %d instances, the optimum is only bounded (--no-optimum skips that).", MOST_LISTED)
    bounds = [solve(*each, search=search)[1:] if optimum else (np.nan, np.nan) for each in instances]
    best, bound = np.array(bounds, float).T
    labels, limits = table["name"].tolist(), None if problem.maximise else bound.tolist()
    for solver in names:
        outcomes = portfolio.outcomes(solver, instances, labels, stored, limits)
        table[f"score_{solver}"] = [outcome.score for outcome in outcomes]
        if cost_of:
            costs = [np.nan if each.solution is None else cost_of(each.solution) for each in outcomes]
            table[f"{unit}_{solver}"] = np.array(costs, float)
    scores = table[[f"score_{solver}" for solver in names]].to_numpy()
    table["winner"] = winners(scores, names, problem.maximise, problem.tolerance)
    table[_BOUNDS] = np.column_stack([np.where(best == bound, best, np.nan), best, bound])

    if "target" in stored and stored["target"].notna().any():
        table["target"] = stored["target"].astype(object)
    distinct = len(np.unique(np.concatenate([file.identities for file in files])))
    features = {each: each for each in problem.features}
    return MinimumInspection(table, names, features, distinct, unit, cost_of is not None)
