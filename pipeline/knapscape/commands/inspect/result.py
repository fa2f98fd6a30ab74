"""The result of `inspect`: a table, and its records for JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knapscape.problems.checked import CheckedProblem
from knapscape.problems.problem import BestKnown
from knapscape.solvers.outcome import Outcome
from knapscape.solvers.solver import Arguments

_BLOCK_ROWS = 2_000


class Targets(NamedTuple):
    """Whether instances are won by the solvers that their files name as targets."""

    wins: int
    """Rows in which the target alone has the best score."""
    checked: int
    """Rows whose target is in the portfolio."""
    unchecked: dict[str, int]
    """The number of rows of each other target."""


@dataclass(frozen=True, eq=False)
class Inspection:
    """The result of `inspect`.

    `table` has a row an instance, in the units of its file: `name`, `items`, the problem's details, the
    features, a score for each solver, `winner` (null on a tie), `optimum` (null unless proved), `best_found`,
    `upper_bound` or `lower_bound`, and `target` if any file has one.
    """

    table: pd.DataFrame
    portfolio: tuple[str, ...]
    distinct: int
    """The number of instances that differ in their values."""
    features: dict[str, str]
    """The column of each feature, by its name. The two differ only if the name is another column's."""
    details: Sequence[str]
    """The columns of `Problem.details`."""
    totals: Sequence[str]
    """What each solver has a column `TOTAL_SOLVER` of: its score first, and then what the optimum counts."""
    bound: str
    """The name of the last column."""
    solutions: "Solutions" = field(repr=False)

    @property
    def targets(self) -> Targets | None:
        """How the instances' targets do, or None if no file names any."""
        if "target" not in self.table:
            return None
        target, winner = self.table["target"], self.table["winner"]
        checked = target.isin(self.portfolio)
        wins = target[checked].to_numpy(object) == winner[checked].to_numpy(object)
        return Targets(int(wins.sum()), int(checked.sum()), target[~checked].value_counts().to_dict())

    def records(self) -> Iterator[dict[str, Any]]:
        """The rows as `knapscape inspect --json` prints them. Solutions are found as they are reached."""
        for row, record in enumerate(self.figures()):
            yield record | self.solutions.listed(row, is_proved=record["optimum"] is not None)

    def figures(self) -> Iterator[dict[str, Any]]:
        """`records` without the solutions."""
        titles, groups = list(self.table), {"features": self.features}
        groups |= {total: {name: f"{total}_{name}" for name in self.portfolio} for total in self.totals}
        for start in range(0, len(self.table), _BLOCK_ROWS):
            block = self.table[start : start + _BLOCK_ROWS]
            for values in zip(*(_plain(column) for _, column in block.items()), strict=True):
                row = dict(zip(titles, values, strict=True))
                record = {key: row[key] for key in ("name", "items", *self.details)}
                for key, group in groups.items():
                    record[key] = {name: row[column] for name, column in group.items()}
                yield record | {key: row[key] for key in ("winner", "optimum", "best_found", self.bound)}


@dataclass(frozen=True)
class Solutions:
    """Those of the solvers, and the best ones. Any that is quick to find again is not kept."""

    problem: CheckedProblem | None
    instances: Sequence[Arguments]
    scales: np.ndarray
    outcomes: dict[str, Sequence[Outcome] | None]
    """By solver. None for one that is compiled in."""
    best: Sequence[BestKnown]

    def of(self, name: str, row: int) -> Any:
        """The solution of the solver `name`, or None if it gave none."""
        if (outcomes := self.outcomes[name]) is None:
            return self.problem and self.problem.alone(name)(*self.instances[row])
        outcome = outcomes[row]
        # Only an exact solver gives a score that is neither a claim nor comes with its solution.
        is_exact = outcome.solution is None and not (outcome.is_claim or np.isnan(outcome.score))
        return self.optimal(row) if is_exact else outcome.solution

    def optimal(self, row: int) -> Any:
        """The best solution known, if any."""
        if self.best[row].solution is None and self.problem and self.problem.can("best_known"):
            instance = self.problem.instance(self.instances[row])
            return self.problem.call("best_known", instance, "solution").solution
        return self.best[row].solution

    def totals(self, row: int, solution: Any) -> dict[str, float]:
        """`Problem.totals`."""
        if self.problem is None or solution is None:
            return {}
        return self.problem.call("totals", self.problem.instance(self.instances[row]), solution)

    def listed(self, row: int, is_proved: bool) -> dict[str, Any]:
        """The keys of a record that hold solutions."""
        problem = self.problem
        if problem is None:
            return {}

        def listed(solution: Any) -> Any:
            return None if solution is None else problem.call("listed", solution)

        return {
            "solution": listed(self.optimal(row) if is_proved else None),
            problem.definition.glossary.solutions_noun: {
                name: listed(self.of(name, row)) for name in self.outcomes
            },
        }


def _plain(column: pd.Series) -> list[Any]:
    """A column as Python values: None for null, and an integer for a whole number."""
    values = column.to_numpy(object, copy=True)
    if column.dtype.kind == "f":
        numbers = column.to_numpy()
        whole = (numbers == np.rint(numbers)) & (np.abs(numbers) <= 2**53)
        values[whole] = numbers[whole].astype(np.int64)
    values[column.isna().to_numpy()] = None
    return values.tolist()
