"""The result of `inspect` on any problem: a table, its records for JSON, and rows of text for a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from pipeline.problems.protocol import LARGEST, Floats
from pipeline.solvers.tolerance import Tolerance

Rows = list[list[str]]
"""A table of text, with its header first."""

MOST_LISTED = 100
"""A terminal gets a summary of any larger set."""
_BLOCK_ROWS = 2_000
_EXACT = Tolerance()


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
    """The result of `inspect`. A built-in problem's subclass adds what is particular to it.

    `table` has a row an instance: `name`, `items`, the features, `score_<solver>`, `winner` (null on a tie),
    and `target` if any file has one.
    """

    score_name: ClassVar[str] = "score"

    table: pd.DataFrame
    portfolio: tuple[str, ...]
    features: dict[str, str]
    """The column of each feature, by its name. The two differ only if the name is another column's."""
    distinct: int
    """The number of instances that differ in their values."""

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
        """The rows as `knapscape inspect --json` prints them."""
        return self._records(["name", "items"], ["winner"])

    def parts(self) -> list[Rows | str]:
        """The tables and sentences for a terminal."""
        return self._listing() if len(self.table) <= MOST_LISTED else self._summary()

    def remark(self) -> str:
        """A sentence to follow the count of the instances, or nothing."""
        return ""

    def _records(
        self, before: Sequence[str], after: Sequence[str], more: dict[str, dict[str, str]] | None = None
    ) -> Iterator[dict[str, Any]]:
        """Each row's columns `before`, its features, scores and `more` such groups, and columns `after`."""
        scores = {name: f"{self.score_name}_{name}" for name in self.portfolio}
        for start in range(0, len(self.table), _BLOCK_ROWS):
            block = self.table[start : start + _BLOCK_ROWS]
            columns = {key: _plain(block[key]) for key in before}
            for key, group in (("features", self.features), (self.score_name, scores), *(more or {}).items()):
                columns[key] = _dictionaries({name: _plain(block[column]) for name, column in group.items()})
            columns |= {key: _plain(block[key]) for key in after}
            yield from _dictionaries(columns)

    def _listing(self) -> list[Rows | str]:
        """A table of the features and one of the scores, with a row an instance."""
        features, scores = [["name", "items", *self.features]], [["name", *self.portfolio, "winner"]]
        for record in self.records():
            values = map(rounded, record["features"].values())
            features.append([record["name"], exact(record["items"]), *values])
            scores.append([record["name"], *map(exact, record["score"].values()), record["winner"] or "tie"])
        return [features, scores]

    def _summary(self) -> list[Rows | str]:
        """The range of each feature, and how each solver does over all instances."""
        features = [["", "least", "median", "greatest"]]
        for name, column in (("items", "items"), *self.features.items()):
            features.append([name, *map(rounded, self.table[column].quantile([0, 0.5, 1]))])
        return [features, self._solver_rows(), f"{self._ties()}. --json lists every instance."]

    def _solver_rows(self) -> Rows:
        rows = [["solver", "wins", f"mean {self.score_name}"]]
        for name in self.portfolio:
            wins, mean = (self.table["winner"] == name).sum(), self.table[f"{self.score_name}_{name}"].mean()
            rows.append([name, f"{wins:,}", rounded(mean)])
        return rows

    def _ties(self) -> str:
        return f"Ties for the best score: {self.table['winner'].isna().sum():,}"


def winners(
    scores: Floats, portfolio: Sequence[str], maximise: bool, tolerance: Tolerance = _EXACT
) -> np.ndarray:
    """For scores[instances, solvers], the name of each instance's best solver, or None on a tie.

    A solver without a score is behind all the others.
    """
    merits = np.nan_to_num(scores if maximise else -scores, nan=-10 * LARGEST)
    alone = (tolerance.difference(merits, merits.max(axis=1, keepdims=True)) == 0).sum(axis=1) == 1
    return np.where(alone, np.array(portfolio, object)[merits.argmax(axis=1)], np.array(None))


def exact(value: float | None) -> str:
    """A number with all its digits. A call that failed in a run has none."""
    return "failed" if value is None else f"{value:,}".removesuffix(".0")


def rounded(value: float) -> str:
    """A number with six digits, or as many as its whole part has."""
    return f"{value:,.0f}" if abs(value) >= 10**5 else f"{value:,.6g}"


def _plain(column: pd.Series) -> list[Any]:
    """A column as Python values: None for null, and an integer for a whole number."""
    values = column.to_numpy(object, copy=True)
    if column.dtype.kind == "f":
        numbers = column.to_numpy()
        whole = (numbers == np.rint(numbers)) & (np.abs(numbers) <= 2**53)
        values[whole] = numbers[whole].astype(np.int64)
    values[column.isna().to_numpy()] = None
    return values.tolist()


def _dictionaries(columns: dict[str, list[Any]]) -> list[Any]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
