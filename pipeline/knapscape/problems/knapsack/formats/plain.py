"""Files of bare numbers: the plain, kplib, DIGNEA and Jooken layouts, and failing those, OR-Library's.

`docs/reference/file-formats.md` describes them.
"""

import logging
import re

import numpy as np
import pyarrow.compute as pc

from knapscape.errors import InputError
from knapscape.io.arrays import Records
from knapscape.io.numbers import bare_numbers, has_kplib_marks
from knapscape.io.page import Page, is_filled, quoted, suffix_of
from knapscape.io.tables.cells import Cells, Rows
from knapscape.problems.knapsack.formats.mknap2 import parse_single
from knapscape.problems.knapsack.formats.orlib import parse_orlib
from knapscape.problems.knapsack.formats.titles import HEADERS
from knapscape.problems.knapsack.formats.values import item_counts

_WEIGHT_FIRST = re.compile(r"(?i)\b(weights?|w)[\W_]+(and )?(profits?|values?|p|v)\b")
_ORDERS = "--columns profit-weight or --columns weight-profit"


def parse_plain(page: Page) -> Records:
    """The page's instance, or OR-Library's many."""
    expected = (
        f"the number of items and the capacity, or a header with {HEADERS.expected}, or `p_0` and `w_0`"
    )
    with bare_numbers(page, expected, usual_width=2) as cells:
        try:
            parsed, is_numbered = _parse_cells(cells)
        except InputError:
            if instances := parse_single(cells) or parse_orlib(cells):
                note_fixed_order(page)
                return instances
            raise
        if is_numbered:
            note_fixed_order(page)
            _require_numbering(cells, np.arange(1, len(cells) - 1))
        elif not page.choices.order:
            _refuse_weight_first(page)
            _refuse_cutting_stock(cells, parsed)
        return parsed


def note_fixed_order(page: Page) -> None:
    """Tell the user who has given an order of columns that this page does not take one."""
    if page.choices.order:
        page.remarks["the order in --columns does not apply, as the format fixes it"] = logging.INFO


def _parse_cells(cells: Cells) -> tuple[Records, bool]:
    """The instance, and whether its items are numbered, which fixes the order of the columns."""
    if cells.widths[0] > 2:
        raise cells.error(0, f"expected `items capacity`, found {quoted(' '.join(cells.row(0)))}")
    # The capacity's row and column, the first item's row, and the end of the items.
    if cells.widths[0] == 2:
        layout, capacity, start, end = "plain", (0, 1), 1, len(cells)
    elif len(cells) > 1 and cells.widths[1] == 1:
        layout, capacity, start, end = "kplib", (1, 0), 2, len(cells)
    elif len(cells) > 1 and cells.widths[1] == 3:
        layout, capacity, start, end = "Jooken", (len(cells) - 1, 0), 1, len(cells) - 1
        if cells.widths[-1] != 1:
            raise cells.error(-1, "the capacity is missing from the last line; is the file cut short?")
    else:
        raise cells.error(0, "the capacity is missing; write it after the number of items")

    numbered = layout == "Jooken"
    solved = not numbered and end > start and _is_solution(cells, end - 1, end - start - 1)
    rows = np.arange(start, end - solved)
    order = cells.page.choices.order
    if layout == "plain" and not solved and not order and _is_dignea(cells):
        order = "weight-profit"
    profit, weight = (1, 2) if numbered else (1, 0) if order == "weight-profit" else (0, 1)

    cells.require_width(rows, 2 + numbered, "`number profit weight`" if numbered else "a profit and a weight")
    (count,) = item_counts(*cells.numbers(cells.column(0, 0)))
    capacities, profits, weights = cells.numbers(
        cells.column(*capacity), cells.column(rows, profit), cells.column(rows, weight)
    )
    if len(rows) != count:
        problem = f"line {cells.lines[0]} announces {count:,} items, but the file has {len(rows):,}"
        raise cells.error(rows[count] if len(rows) > count else -1, problem)
    if solved:
        cells.require_width(np.array([end - 1]), count, f"a solution of {count:,} zeros and ones")
    return Records.single(cells.page, [profits, weights], capacities), numbered


def _require_numbering(cells: Cells, rows: Rows) -> None:
    """Raise unless the first column numbers the rows. Otherwise the three may be `profit weight count`."""
    labels = cells.column(rows, 0).values
    if not pc.any(pc.match_substring_regex(labels, "[A-Za-df-z]")).as_py():
        numbers = np.sort(cells.numbers(cells.column(rows, 0))[0].values)
        if numbers[0] > 1 or (np.diff(numbers) != 1).any():
            cause = "expected `number profit weight`, but the first column does not count from 0 or 1"
            raise cells.error(
                rows[0], f"{cause}. For counts or a second constraint, use a table with a header"
            )


def _refuse_weight_first(page: Page) -> None:
    """Raise if a title or a comment names the weight before the profit."""
    for line, text in enumerate(page.head, 1):
        if found := _WEIGHT_FIRST.search(text):
            raise InputError(f"{page.place(line)}: {quoted(found[0])} suggests weight first; give {_ORDERS}")


def _refuse_cutting_stock(cells: Cells, parsed: Records) -> None:
    """Raise if kplib's layout holds what BPPLIB's would: different sizes that fit, in order, and counts."""
    sizes, counts = (column.values for column in parsed.arrays)
    steps = np.diff(sizes)
    if cells.widths[0] != 1 or len(cells) != len(sizes) + 2 or len(sizes) < 2 or has_kplib_marks(cells):
        return
    is_sorted = (steps < 0).all() or (steps > 0).all()
    is_fitting = parsed.capacities and sizes.max() <= parsed.capacities.values[0]
    if is_sorted and is_fitting and not (counts % 1).any():
        advice = f"For bin packing, give --problem binpacking. For a knapsack, give {_ORDERS}"
        raise cells.error(2, f"these rows may be sizes and their counts, as in BPPLIB. {advice}")


def _is_solution(cells: Cells, row: int, count: int) -> bool:
    """Whether the row is of zeros and ones, one for each of `count` items or too many to be an item."""
    width = cells.widths[row]
    if width <= 2 and (width != count or (width == 2 and cells.row(row)[1] != "0")):
        return False
    return set(pc.unique(cells.texts.slice(cells.starts[row], width)).to_pylist()) <= {"0", "1"}


def _is_dignea(cells: Cells) -> bool:
    """Whether the file has DIGNEA's empty line below its header, and its suffix. Tells the user of either."""
    page, gaps = cells.page, np.diff(cells.lines)
    # A comment is no empty line, and neither is double spacing.
    usual = gaps[1:].min() if len(gaps) > 1 else 1
    if not any(gaps[:1] > usual) or any(map(is_filled, page.head[cells.lines[0] :][:1])):
        return False
    if suffix_of(page.path) != ".kp":
        page.remarks["read profit first; if the empty line is DIGNEA's, give --columns"] = logging.WARNING
        return False
    cause = "the file ends in .kp and has an empty line below its header, as DIGNEA's do"
    page.remarks[f"assumed weight-profit, since {cause}; --columns sets the order"] = logging.WARNING
    return True
