"""A text file as rows of cells, held in flat arrays so that millions of them cost no Python work each."""

import csv
import io
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from pipeline.errors import InputError
from pipeline.knapsack.formats.notation import Texts, parse_numbers
from pipeline.knapsack.formats.values import Column, quoted
from pipeline.knapsack.instance import Integers

SPACES = " "
"""The separator that stands for any run of spaces and tabs."""

HEAD_LINES = 100
"""How far down a file its header is looked for."""

_ROW = pa.list_(pa.string())
_BLOCK_ROWS = 1000  # quoted rows pass through Python strings, which take ten times the memory


def head_of(text: str) -> list[str]:
    """The first lines, which decide the format."""
    lines: list[str] = []
    start = 0
    while len(lines) < HEAD_LINES and start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        lines.append(text[start:end].rstrip("\n"))
        start = end
    return lines


class Cells:
    """The rows of a file that are not empty.

    Row r is on line `lines[r]` and has `lengths[r]` cells from `texts[starts[r]]` on. Its last cell that is
    not empty is number `widths[r]`. With `compact`, there are no empty cells.
    """

    def __init__(self, path: Path, text: str, separator: str, *, compact: bool = False) -> None:
        self.path, self.separator = path, separator
        # Where thousands are marked by points, spreadsheets separate cells by semicolons or tabs.
        self.points_may_group = separator in ";\t"
        rows, self.lines = self._split(text)
        texts = rows.flatten()
        if separator != SPACES:
            texts = pc.utf8_trim_whitespace(texts)
        offsets = rows.offsets.to_numpy()
        filled = pc.not_equal(texts, "").to_numpy(zero_copy_only=False)
        if compact:
            offsets = offsets - np.searchsorted(np.flatnonzero(~filled), offsets)
            texts, widths = texts.filter(filled), np.diff(offsets)
        else:
            ends = np.zeros(len(texts) + 1, np.int32)
            np.maximum.accumulate(np.arange(1, len(ends), dtype=np.int32) * filled, out=ends[1:])
            widths = ends[offsets[1:]] - offsets[:-1]
        self.texts: pa.Array = texts
        self.starts, self.lengths, self.widths = offsets[:-1], np.diff(offsets), widths
        self.keep(widths > 0)

    def _split(self, text: str) -> tuple[pa.ListArray, Integers]:
        """The cells of each row, and the line on which it starts."""
        if self.separator == SPACES or '"' not in text:
            lines = pc.split_pattern(pa.array([text]), "\n").flatten()
            if self.separator == SPACES:
                rows = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines))
            else:
                rows = pc.split_pattern(lines, self.separator)
            return rows, np.arange(1, len(rows) + 1)
        reader = csv.reader(io.StringIO(text), delimiter=self.separator, skipinitialspace=True, strict=True)
        blocks, block, ends = [], [], [0]
        try:
            for row in reader:
                block.append(row)
                ends.append(reader.line_num)
                if len(block) == _BLOCK_ROWS:
                    blocks.append(pa.array(block, _ROW))
                    block = []
        except csv.Error as error:
            raise InputError(f"{self.path}, line {ends[-1] + 1}: the quotes do not match ({error})") from None
        return pa.concat_arrays([*blocks, pa.array(block, _ROW)]), np.array(ends[:-1]) + 1

    def __len__(self) -> int:
        return len(self.starts)

    def keep(self, rows: NDArray[np.bool_] | slice) -> None:
        """Forget the other rows."""
        self.starts, self.lengths = self.starts[rows], self.lengths[rows]
        self.widths, self.lines = self.widths[rows], self.lines[rows]

    def row(self, row: int) -> list[str]:
        """The cells of one row, up to the last that is not empty."""
        return self.texts.slice(self.starts[row], self.widths[row]).to_pylist()

    def place(self, row: int) -> str:
        """The file and line of a row."""
        return f"{self.path}, line {self.lines[row]}"

    def error(self, row: int, problem: str) -> InputError:
        """The error for a problem in a row."""
        return InputError(f"{self.place(row)}: {problem}")

    def require_width(self, rows: Integers, width: int, expected: str) -> None:
        """Raise for the first of `rows` that has another number of cells."""
        for row in rows[self.widths[rows] != width][:1]:
            raise self.error(row, f"expected {expected}, found {quoted(' '.join(self.row(row)))}")

    def column(self, rows: Integers, columns: ArrayLike) -> pa.Array:
        """The texts of `columns` (one or several) in `rows`, row by row, and null past the end of a row."""
        columns = np.atleast_1d(np.asarray(columns, np.int32))
        positions = self.starts[rows, None].astype(np.int32) + columns
        absent = columns >= self.widths[rows, None]
        return self.texts.take(pa.array(positions.ravel(), mask=absent.ravel()))

    def numbers(self, *blocks: tuple[Integers, ArrayLike]) -> list[Column]:
        """Each block of (rows, columns) as numbers. Ask for all at once: they share one decimal mark."""

        def texts(rows: Integers, columns: ArrayLike) -> Texts:
            across = np.size(columns)
            return Texts(self.column(rows, columns), lambda position: self.place(rows[position // across]))

        return parse_numbers([texts(*block) for block in blocks], self.points_may_group)
