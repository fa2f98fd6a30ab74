"""Files with a row of numbers for each city and no known header: its coordinates, or its distances."""

import logging
import re

import numpy as np
import pyarrow.compute as pc

from knapscape.arrays import Floats
from knapscape.errors import InputError
from knapscape.io.arrays import Records
from knapscape.io.numbers import separator_of
from knapscape.io.page import NotInstances, Page, quoted
from knapscape.io.tables.cells import Cells, Rows
from knapscape.io.tables.notation import Column
from knapscape.problems.tsp.tsplib import require_room

_NUMBER = r"^[+-]?[.,]?\d[\d.,'’]*([eE][+-]?\d+)?$"
_NO_DISTANCE = r"(?i)^([-–—]+|inf|infinity|nan|null|none)$"
_EXPECTED = (
    "not an instance file. Expected TSPLIB's layout, a header with `x` and `y` or with `latitude` and "
    "`longitude`, a row `x y` for each city, or a matrix of distances"
)
_MOST_TITLES = 10


def parse_rows(page: Page) -> tuple[Records, Floats | None]:
    """As `parse_tsplib`. Rows may start with a city's name or number, and follow a count of the cities."""
    page.text = re.sub(r'(?im)(^|(?<=\s))#.*|^[ \t"]*EOF\b.*', "", page.text)
    with_numbers = [line for line in page.text.split("\n", 100)[:100] if re.search(r"\d\W+\d", line)]
    try:
        cells = Cells(page, separator_of(with_numbers[-3:]), compact=True)
    except InputError:
        raise NotInstances(f"{page.place(1)}: {_EXPECTED}") from None
    rows = _NumberRows(cells)
    if len(rows.rows) < 2 or rows.rows[0] > _MOST_TITLES:
        raise NotInstances(f"{page.place(1)}: {_EXPECTED}")
    with page.doubting(int(cells.lines[rows.rows[0]])):
        return rows.instance()


def _counts_up(numbers: np.ndarray) -> bool:
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


class _NumberRows:
    """The `rows` of `cells` below any titles. Row r has `widths[r]` numbers, from the cell `starts[r]` on."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        is_gap = pc.match_substring_regex(cells.texts, _NO_DISTANCE)
        is_word = ~pc.or_(pc.match_substring_regex(cells.texts, _NUMBER), is_gap).to_numpy(False)
        self._texts = pc.if_else(is_gap, None, cells.texts)
        numbers, words_before = (
            np.append(np.flatnonzero(~is_word), len(is_word)),
            np.append(0, is_word.cumsum()),
        )
        ends = cells.starts + cells.widths
        starts = np.minimum(numbers[np.searchsorted(numbers, cells.starts)], ends)
        is_plain = (starts < ends) & (words_before[ends] == words_before[starts])
        # The rows begin at the first two plain ones. A word further down is then a mistake, and no title.
        first = int(np.append(is_plain[:-1] & is_plain[1:], True).argmax())
        is_named = starts > cells.starts
        if first + 1 < len(cells) and is_named[first] and not is_named[first + 1]:
            first += 1  # a title that ends in a number
        self.rows = np.arange(first, len(cells) - (len(cells) > 0 and starts[-1] == ends[-1]))
        self._starts, self._widths = starts[self.rows], (ends - starts)[self.rows]
        self._is_named = is_named[self.rows]

    def instance(self) -> tuple[Records, Floats | None]:
        cells, page = self._cells, self._cells.page
        positions = np.repeat(self._starts - np.append(0, self._widths.cumsum()[:-1]), self._widths)
        owners = np.repeat(self.rows, self._widths)
        texts = self._texts.take(positions + np.arange(len(positions)))
        (numbers,) = cells.numbers(Column(texts, lambda position: cells.place(owners[position])))
        lines = np.split(np.arange(len(owners)), self._widths.cumsum()[:-1])
        lines = self._without_count(numbers, lines)
        lines = self._without_column_numbers(numbers, lines)
        if (matrix := _matrix([numbers.values[line] for line in lines])) is not None:
            require_room(len(matrix), True, page, cells.place(self.rows[0]))
            return Records.single(page, [Column(np.zeros(len(matrix)), numbers.place)] * 2), matrix
        width = len(lines[-1])
        is_numbered = width == 3 and _counts_up(numbers.values[[line[0] for line in lines]])
        if width > 3 and abs(width - len(lines)) <= 1:
            cause = "these rows are no square matrix of distances: a cell is missing, spare or no number"
            raise NotInstances(f"{cells.place(self.rows[0])}: {cause}")
        if len(lines) < 3 or not (width == 2 or is_numbered or len(lines[0]) == 2):
            raise NotInstances(f"{cells.place(self.rows[0])}: {_EXPECTED}")
        for line in lines:
            if len(line) != 2 + is_numbered:
                row = owners[line[0]] if len(line) else self.rows[-1]
                raise cells.error(row, f"expected `x y`, found {quoted(' '.join(cells.row(row)))}")
        self._require_cities(numbers.values[lines[0][0]], len(lines), is_numbered)
        return Records.single(page, [numbers.part(places) for places in np.array(lines).T[-2:]]), None

    def _without_count(self, numbers: Column, lines: list[Rows]) -> list[Rows]:
        """A first row of one number counts the cities, unless it begins a triangle of distances."""
        first = numbers.values[lines[0][0]] if len(lines[0]) == 1 else None
        if first is None or (len(lines) > 3 and len(lines[2]) == len(lines[1]) + 1 == 3):
            return lines
        if first == 0 and len(lines[1]) == 2:
            return lines
        is_triangle = len(lines[1]) != len(lines[-1]) and first == len(lines)
        if first != len(lines) - 1 and not is_triangle and not self._is_named[0]:
            if len(lines[1]) == 1 == len(lines[-1]) or len(lines[1]) == 1 == len(lines[-1]) - 1:
                raise NotInstances(f"{self._cells.place(self.rows[0])}: {_EXPECTED}")
            cause = f"this line announces {first:,g} cities, but {len(lines) - 1:,} follow"
            raise self._cells.error(self.rows[0], cause)
        return lines[1:]

    def _without_column_numbers(self, numbers: Column, lines: list[Rows]) -> list[Rows]:
        """pandas calls columns 0, 1 and so on. Raises if such a row could as well be a city's."""
        top, second = numbers.values[lines[0]], numbers.values[lines[1]] if lines[1:] else ()
        if len(lines) < 4 or len(top) < 2 or not np.array_equal(top, np.arange(len(top))):
            return lines
        if len(top) == 2 and (
            len(second) == 3 or all((numbers.values[line] % 1).any() for line in lines[1:])
        ):
            return lines[1:]
        is_plain = self._cells.row(self.rows[len(self.rows) - len(lines)])[0] == "0"
        if is_plain and len(top) == len(second) and (len(top) == 2 or len(top) == len(lines) > 4):
            advice = "give them the header `x y`" if len(top) == 2 else "give the cities names"
            cause = f"this row may number the columns, or be the first city's. Remove it, or {advice}"
            raise self._cells.error(self.rows[len(self.rows) - len(lines)], cause)
        return lines

    def _require_cities(self, first: float, count: int, is_numbered: bool) -> None:
        """Two columns of numbers could be many things."""
        cells, top = self._cells, int(self.rows[0])
        advice = "If these are cities, give them the header `x y`, or `latitude longitude`"
        if count == len(self.rows) and not is_numbered and first in (count - 1, count - 2) and first > 1:
            raise NotInstances(f"{cells.place(top)}: this may be a knapsack's items and capacity. {advice}")
        is_headed = top and count == len(self.rows) and cells.widths[top - 1] == cells.widths[top]
        if is_headed and not re.search(r"\d", "".join(cells.row(top - 1))):
            raise NotInstances(f"{cells.place(top - 1)}: the titles of this header are unknown. {advice}")
        if top:
            remark = f"skipped the text above line {cells.lines[top]}, and read the rest as cities"
            cells.page.remarks[remark] = logging.WARNING


def _matrix(rows: list[Floats]) -> Floats | None:
    """The distances, if the `rows` have the shape of a matrix or of half of one. NaN where they have none."""
    if len(rows) > 3 and len(rows[0]) == len(rows) - 1 and _counts_up(rows[0]) and len(rows[0]) > 2:
        rows = rows[1:]  # the cities' numbers, above their columns
    if len(rows[0]) and all(map(len, rows)) and _counts_up(np.array([row[0] for row in rows])):
        if {len(row) for row in rows} == {len(rows) + 1}:
            rows = [row[1:] for row in rows]  # and in front of their rows
        elif {len(row) for row in rows} == {3} and not (len(rows) == 3 and np.trace(np.abs(rows)) == 0):
            return None
    count, widths = len(rows), [len(row) for row in rows]
    if count >= 3 and widths == [count] * count:
        return np.array(rows)
    if count >= 4 and widths == [count - 1] * count:  # the diagonal is empty
        return np.array([np.insert(row, place, 0) for place, row in enumerate(rows)])
    is_upper = widths == list(range(count, 0, -1))
    if count < 3 or not (is_upper or widths == list(range(1, count + 1))):
        return None
    has_diagonal = not any(np.nan_to_num(row[0 if is_upper else -1]) for row in rows)
    cities, offset = count + (not has_diagonal), int(not has_diagonal)
    matrix = np.full((cities, cities), np.nan)
    half = np.triu_indices(cities, offset) if is_upper else np.tril_indices(cities, -offset)
    matrix[half] = np.concatenate(rows)
    return matrix
