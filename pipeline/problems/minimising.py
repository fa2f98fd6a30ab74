"""`inspect` for a built-in problem whose optimum is the least of something, such as bins or length."""

import functools
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pipeline.problems import registry
from pipeline.problems.code import Objects
from pipeline.problems.exact import Best
from pipeline.problems.functions import find_solver, is_number, scores_of
from pipeline.problems.inspection import MOST_LISTED, Inspection, Rows, exact, winners
from pipeline.problems.protocol import Arguments, Problem, Solver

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
    portfolio: Sequence[str] | None,
    objects: Objects,
    make_problem: Callable[[], Problem],
    guarded: Callable[[Solver], Solver],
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
    parameters, problem = registry.part(name, "parameters"), make_problem()
    names = tuple(portfolio or parameters.HEURISTICS)
    solvers = [guarded(find_solver(problem, each, objects, None)) for each in names]
    files: Any = registry.part(name, "files").read(*paths, **reading)
    instances = [each for file in files for each in file.arguments()]
    stored = pd.concat([file.table for file in files], ignore_index=True)
    table = pd.DataFrame({"name": stored["name"], "items": [len(each[0]) for each in instances]})
    table[list(problem.features)] = np.concatenate([file.measure(problem.features) for file in files])

    for solver in solvers:
        answer = functools.partial(_score_and_cost, problem, solver, cost_of)
        scores, costs = zip(*map(answer, table["name"], instances), strict=True)
        table[f"score_{solver.name}"] = np.array(scores, float)
        if cost_of:
            table[f"{unit}_{solver.name}"] = np.array(costs, float)
    table["winner"] = winners(table[[f"score_{each}" for each in names]].to_numpy(), names, problem.maximise)

    search = len(instances) <= MOST_LISTED
    if optimum and not search:
        log.info("Beyond %d instances, the optimum is only bounded (--no-optimum skips that).", MOST_LISTED)
    bounds = [solve(*each, search=search)[1:] if optimum else (np.nan, np.nan) for each in instances]
    best, bound = np.array(bounds, float).T
    table[_BOUNDS] = np.column_stack([np.where(best == bound, best, np.nan), best, bound])
    for each in () if problem.maximise else names:
        if len(rows := np.flatnonzero(table[f"score_{each}"] < bound)):
            message = "%s claims less than any solution takes, first on %r, so do not trust its wins."
            log.warning(message, each, table["name"][rows[0]])

    if "target" in stored and stored["target"].notna().any():
        table["target"] = stored["target"].astype(object)
    distinct = len(np.unique(np.concatenate([file.identities for file in files])))
    features = {each: each for each in problem.features}
    return MinimumInspection(table, names, features, distinct, unit, cost_of is not None)


def _score_and_cost(
    problem: Problem, solver: Solver, cost_of: Callable[[Any], int] | None, name: str, instance: Arguments
) -> tuple[float, float]:
    """A solver's checked score and, if it returns a solution, that solution's cost. Its seed is 0."""
    function, answers = solver.function or problem.alone(solver.name), []

    def remembering(*arguments: Any) -> Any:
        answers.append(function(*arguments))
        return answers[0]

    def copy() -> list[Arguments]:
        return [tuple(value.copy() if np.ndim(value) else value for value in instance)]

    (score,) = scores_of(solver._replace(function=remembering), problem, copy, np.zeros((1, 1), int), [name])
    return score, np.nan if cost_of is None or is_number(answers[0]) else cost_of(answers[0])
