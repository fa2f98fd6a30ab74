"""A page as rows of cells, held in flat arrays so that millions of them cost no Python work each."""

import csv
import io

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from knapscape.errors import InputError
from knapscape.io.page import Page, quoted
from knapscape.io.tables.notation import Column, LonePoint, parse_numbers

Rows = NDArray[np.int64]
SPACES = " "  # the separator that stands for any run of spaces and tabs
_ROW = pa.list_(pa.string())


class Cells:
    """The rows of a page that are not empty. The page gives up its text to them, as it may be large.

    Row r is on line `lines[r]` and has `lengths[r]` cells from `texts[starts[r]]` on. Its last cell that is
    not empty is number `widths[r]`. With `compact`, there are no empty cells.
    """

    def __init__(self, page: Page, separator: str, *, compact: bool = False) -> None:
        self.page, self.separator = page, separator
        # Where thousands are marked by points, spreadsheets separate cells by semicolons or tabs.
        self.lone_point: LonePoint = "refuse" if separator in ";\t" else "doubt"
        if page.typed or separator == ",":
            self.lone_point = "read"
        rows, lines = _split(page, separator)
        page.text = ""
        texts = rows.flatten() if separator == SPACES else pc.utf8_trim_whitespace(rows.flatten())
        offsets = rows.offsets.to_numpy()
        filled = pc.not_equal(texts, "").to_numpy(zero_copy_only=False)
        if compact:
            offsets = offsets - np.searchsorted(np.flatnonzero(~filled), offsets)
            texts, widths = texts.filter(filled), np.diff(offsets)
        else:
            ends = np.zeros(len(texts) + 1, np.int32)
            np.maximum.accumulate(np.arange(1, len(ends), dtype=np.int32) * filled, out=ends[1:])
            widths = ends[offsets[1:]] - offsets[:-1]
        kept = widths > 0
        self.texts: pa.Array = texts
        self.starts, self.lengths = offsets[:-1][kept], np.diff(offsets)[kept]
        self.widths, self.lines = widths[kept], lines[kept]

    def __len__(self) -> int:
        return len(self.starts)

    def row(self, row: int) -> list[str]:
        """The cells of one row, up to the last that is not empty."""
        return self.texts.slice(self.starts[row], self.widths[row]).to_pylist()

    def place(self, row: int) -> str:
        """The file and line of a row."""
        return self.page.place(self.lines[row])

    def error(self, row: int, problem: str) -> InputError:
        """The error for a problem in a row."""
        return InputError(f"{self.place(row)}: {problem}")

    def require_width(self, rows: Rows, width: int, expected: str) -> None:
        """Raise for the first of `rows` that has another number of cells."""
        for row in rows[self.widths[rows] != width][:1]:
            raise self.error(row, f"expected {expected}, found {quoted(' '.join(self.row(row)))}")

    def column(self, rows: ArrayLike, columns: ArrayLike) -> Column:
        """The texts of `columns` in `rows` (one or several of each), row by row, and null where empty."""
        down, across = np.atleast_1d(rows), np.atleast_1d(np.asarray(columns, np.int32))
        positions = self.starts[down, None].astype(np.int32) + across
        texts = self.texts.take(pa.array(positions.ravel(), mask=(across >= self.widths[down, None]).ravel()))
        if (empty := pc.equal(texts, "")).true_count:
            texts = pc.if_else(empty, None, texts)
        return Column(texts, lambda position: self.place(down[position // len(across)]))

    def rows_with(self, pattern: str, rows: Rows) -> Rows:
        """Those of the `rows` in which the `pattern` matches some cell."""
        cells = pc.indices_nonzero(pc.match_substring_regex(self.texts, pattern)).to_numpy()
        return rows[np.isin(rows, np.searchsorted(self.starts, cells, "right") - 1)]

    def within(self, first: int, end: int) -> Column:
        """All the texts of the rows from `first` to before `end`, which must be `compact`."""
        starts = np.append(self.starts, len(self.texts))
        return Column(
            self.texts[starts[first] : starts[end]],
            lambda position: self.place(int(np.searchsorted(starts, starts[first] + position, "right")) - 1),
        )

    def numbers(self, *columns: Column) -> list[Column]:
        """Columns of texts as numbers. Ask for all at once: they share one decimal mark."""
        return parse_numbers(columns, self.lone_point, self.page.choices.decimal)


def _split(page: Page, separator: str) -> tuple[pa.ListArray, Rows]:
    """The cells of each row, and the line on which it starts. Arrow's CSV reader needs rows of one length."""
    if separator == SPACES or '"' not in page.text:
        lines = pc.split_pattern(pa.array([page.text]), "\n").flatten()
        if separator == SPACES:
            return pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines)), np.arange(len(lines)) + 1
        return pc.split_pattern(lines, separator), np.arange(len(lines)) + 1
    reader = csv.reader(io.StringIO(page.text), delimiter=separator, skipinitialspace=True, strict=True)
    blocks, block, starts = [], [], [1]
    try:
        for row in reader:
            block.append(row)
            starts.append(reader.line_num + 1)
            if len(block) == 1000:  # as Python's strings, cells take ten times the memory
                blocks.append(pa.array(block, _ROW))
                block = []
    except csv.Error as error:
        raise InputError(f"{page.place(starts[-1])}: the quotes do not match ({error})") from None
    return pa.concat_arrays([*blocks, pa.array(block, _ROW)]), np.array(starts[:-1])
