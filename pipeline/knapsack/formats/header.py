"""Finding the header of a table, and what its columns mean."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from pipeline.errors import InputError
from pipeline.knapsack.formats.cells import SPACES, Cells
from pipeline.knapsack.formats.values import quoted
from pipeline.knapsack.instance import Integers
from pipeline.knapsack.parameters import FEATURES

Kind = Literal["wide", "items", "features"]

TOTALS = {"total", "totals", "sum", "grand_total"}
"""Labels of the row in which a spreadsheet adds up its columns."""

_SYNONYMS = {
    **dict.fromkeys(("profits", "value", "values", "p"), "profit"),
    **dict.fromkeys(("weights", "w"), "weight"),
    "knapsack_capacity": "capacity",
}
_ITEM_COLUMN = re.compile(r"(p|w|profit|weight)_?(\d{1,9})")
_UNIT = re.compile(r"[(\[].*[)\]]")
_CAPACITY_LINE = re.compile(r"(?im)^[# ]*capacity *[:= ] *(?=[\d+-])")


def meaning(title: str) -> str:
    """The name by which we know a column, such as `weight` for "Weights (kg)" and `p_3` for "P3"."""
    name = re.sub(r"[\s-]+", "_", _UNIT.sub("", title).strip(' \t"#:=').lower())
    if item := _ITEM_COLUMN.fullmatch(name):
        return f"{item[1][0]}_{int(item[2])}"
    return _SYNONYMS.get(name, name)


def label_of(cells: Cells, row: int) -> str:
    """The `meaning` of the first cell of a row that is not empty."""
    return meaning(next(filter(None, cells.row(row))))


@dataclass
class Table:
    """The cells of a file with a header in the row `header`."""

    kind: Kind
    cells: Cells
    header: int

    def __post_init__(self) -> None:
        self.titles = self.cells.row(self.header)
        self._columns: dict[str, list[int]] = {}
        for column, title in enumerate(self.titles):
            self._columns.setdefault(meaning(title), []).append(column)

    @property
    def meanings(self) -> Iterable[str]:
        """The `meaning` of the columns, each once."""
        return self._columns

    def find(self, name: str) -> int | None:
        """The column whose meaning is `name`, if there is one."""
        columns = self._columns.get(name, [])
        if len(columns) > 1:
            first, second = (quoted(self.titles[column]) for column in columns[:2])
            raise self.error(f"both {first} and {second} could be the column `{name}`; rename one")
        return columns[0] if columns else None

    def error(self, problem: str) -> InputError:
        """The error for a problem with the header."""
        return self.cells.error(self.header, problem)

    def body(self) -> Integers:
        """The rows below the header, less its repetitions, as where two files were joined."""
        rows = np.arange(self.header + 1, len(self.cells))
        alike = pc.equal(self.cells.column(rows, len(self.titles) - 1), self.titles[-1]).fill_null(False)
        suspects = rows[alike.to_numpy(zero_copy_only=False)]
        return np.setdiff1d(
            rows, np.array([row for row in suspects if self.cells.row(row) == self.titles], int)
        )

    def require_shape(self, rows: Integers, least: int) -> None:
        """Raise unless there are `rows`, each with `least` cells or more and none outside the header."""
        cells, columns = self.cells, len(self.titles)
        if not len(rows):
            raise self.error("no rows follow this header")
        for row in rows[cells.widths[rows] > columns][:1]:
            hint = "; is a comma inside a number?" if cells.separator == "," else ""
            raise cells.error(row, f"{cells.widths[row]} cells under a header of {columns}{hint}")
        # Spaces cannot show an empty cell, so one cell too few could be any of them.
        for row in rows[cells.lengths[rows] < (columns if cells.separator == SPACES else least)][:1]:
            raise cells.error(row, f"only {cells.lengths[row]} of {columns} cells; is the file cut short?")


def find_table(path: Path, text: str, head: list[str]) -> Table | None:
    """The table whose header is among the first lines, if there is one."""
    filled = [(line, content) for line, content in enumerate(head, 1) if content.strip(' \t,;|"')]
    for (line, content), (_, below) in pairwise([*filled, (0, "")]):
        # A title may have the words of a header. Then a header follows it, or a row of another length.
        if not (found := _as_header(content)) or _as_header(below):
            continue
        kind, separator = found
        if separator == SPACES and len(below.split()) != len(content.split()):
            continue
        if kind == "items":
            text = _CAPACITY_LINE.sub(f"capacity{separator}", text)
        cells = Cells(path, text, separator)
        return Table(kind, cells, int(np.searchsorted(cells.lines, line, "right")) - 1)
    return None


def _as_header(line: str) -> tuple[Kind, str] | None:
    """The kind of table that the line would head, and its separator."""
    if not re.search("[wW]", line):  # every header names the weights, and this spares rows of numbers
        return None
    for separator in "\t", ";", ",", "|", SPACES:
        titles = set(line.split(None if separator == SPACES else separator))
        names = {meaning(title) for title in titles if not title.isdecimal()}
        if {"p_0", "w_0"} <= names or {"p_1", "w_1"} <= names:
            return "wide", separator
        if {"profit", "weight"} <= names:
            return "items", separator
        if set(FEATURES) <= names:
            return "features", separator
    return None
