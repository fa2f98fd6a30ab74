"""Rows in which a spreadsheet adds up the items. One is skipped only if its label and numbers agree."""

import logging
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from knapscape.io.page import FORMULA
from knapscape.io.tables.cells import Rows
from knapscape.io.tables.notation import Column
from knapscape.io.tables.table import NUMBER, Table

_TOTAL = "((sub|grand)[ _-]?)?(total[se]?|totaal|sums?|summe|gesamt|somme|suma|Σ)"
_AVERAGE = "average|mean|avg"
_LABEL = rf"(?i)^({_TOTAL}|{_AVERAGE})( (of )?(profit|value|weight|size)s?)? ?([(\[].*[)\]])? ?:?$"
_SETTLE = "Give --columns totals=skip to leave such rows out, or --columns totals=keep to read them"
_UNLABELLED = f"this row looks like the sum of the others, so it may be their total. {_SETTLE}"


def split_totals(table: Table, rows: Rows) -> tuple[Rows, Rows]:
    """The `rows` without a label such as "Total", and those with. "Average" counts only in the first cell."""

    def is_labelled(row: int) -> bool:
        labels = [text for text in table.row(row) if re.match(_LABEL, text)]
        is_rating = all(re.match(_AVERAGE, text.lower()) for text in labels)
        return not is_rating or bool(re.match(_AVERAGE, table.label(row)))

    if table.page.choices.totals == "keep":
        return rows, rows[:0]
    totals = np.array([row for row in table.rows_with(_LABEL, rows) if is_labelled(row)], np.int64)
    return rows[~np.isin(rows, totals)], totals


def stated_sums(table: Table, totals: Rows, amounts: Sequence[int]) -> list[Column]:
    """The texts under `amounts` of those `totals` that could be items, as they have a number for each."""
    found = []
    for row in totals if table.page.choices.totals != "skip" else ():
        cells = table.column(row, amounts)
        numbers = [NUMBER.fullmatch(text or "") for text in cells.values.to_pylist()]
        texts = [number[1] for number in numbers if number and number[1] != FORMULA]
        if len(texts) == len(amounts):
            found.append(Column(pa.array(texts), cells.place))
    _tell_of(table, totals)
    return found


def require_sums(stated: Sequence[Column], amounts: Sequence[np.ndarray], copies: np.ndarray | None) -> None:
    """Raise unless each of the `stated_sums`, as numbers, adds up the items' `amounts`."""
    for row in stated:
        is_right = [
            _is_close(value, values.sum()) or (copies is not None and _is_close(value, values @ copies))
            for value, values in zip(row.values, amounts, strict=True)
            if not np.isnan(values).any()  # that has a message of its own
        ]
        cause = "this row of totals is not the sum of the items, so it may be one of them"
        row.refuse(np.array([not all(is_right)]), f"{cause}. {_SETTLE}")


def unlabelled_totals(
    table: Table,
    rows: Rows,
    owners: Rows,
    amounts: Sequence[np.ndarray],
    copies: np.ndarray | None,
    labels: Sequence[int],
) -> Rows:
    """The places among `rows` of totals that have no label to say so. Raises unless they are to be skipped.

    Such a row is the first or last of its instance or of the table, and the sum of the others in all
    `amounts`. Or it has no name, and is the sum of the named rows right above it. `owners` has each row's
    instance, rising, and `labels` the columns that may name a row.
    """
    if table.page.choices.totals == "keep":
        return rows[:0]
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    sizes = np.diff(starts, append=len(rows))
    whole = np.array([0]), np.array([len(rows)])

    def is_named(places: Rows) -> np.ndarray:
        names = table.column(rows[places], list(labels) or len(table.titles)).values
        return names.is_valid().to_numpy(zero_copy_only=False).reshape(len(places), -1).any(axis=1)

    found = []
    for places, (firsts, lengths), is_first in (
        (starts + sizes - 1, (starts, sizes), False),
        (starts, (starts, sizes), True),
        (np.array([rows.argmax()]), whole, False),
    ):
        # Small numbers often add up by chance, so a name or the first place needs more of them to agree.
        needed = 4 if is_first else np.where(is_named(places), 3, 2)
        is_telling = (lengths > 2) & ((lengths - 1) * len(amounts) >= needed)
        found.append(places[is_telling & _add_up(places, firsts, amounts, copies)])

    # Totals may be out of date, or rounded. Then the lack of a name gives them away.
    last = np.array([rows.argmax()])
    is_largest = len(rows) > 2 and all((values < values[last]).sum() == len(rows) - 1 for values in amounts)
    nameless = np.flatnonzero(~is_named(np.arange(len(rows)))) if labels or is_largest else rows[:0]
    if is_largest and np.array_equal(nameless, last):
        found.append(last)
    found.append(_subtotals(nameless, owners, amounts))

    places = np.unique(np.concatenate(found))
    if len(places) and table.page.choices.totals != "skip":
        raise table.error(rows[places].min(), _UNLABELLED)
    _tell_of(table, rows[places])
    return places


def ends_in_total(table: Table, rows: Rows, amounts: Sequence[Column], names: int | None) -> bool:
    """Whether the last of the `rows`, which hold an instance each, adds up the `amounts` of the others.

    An instance may be called "Total", so a label alone counts for nothing. `names` is the column of names.
    """
    if len(rows) < 3 or table.page.choices.totals == "keep":
        return False
    for column in amounts:
        values = column.values.reshape(len(rows), -1)
        if not _is_close(np.nan_to_num(values[-1]), np.nansum(values[:-1], axis=0)).all():
            return False
    _, labelled = split_totals(table, rows[-1:])
    if not len(labelled) and table.page.choices.totals != "skip":
        if names is not None and not table.column(rows[-1], names).values.null_count:
            return False
        raise table.error(rows[-1], _UNLABELLED)
    _tell_of(table, rows[-1:])
    return True


def _subtotals(nameless: Rows, owners: Rows, amounts: Sequence[np.ndarray]) -> Rows:
    """Those `nameless` places that add up the two or more named rows above, or all such subtotals."""
    firsts = np.maximum(np.append(0, nameless + 1)[:-1], np.searchsorted(owners, owners[nameless]))
    is_sum = nameless - firsts >= 2
    for values in amounts:
        sums = np.append(0, np.nancumsum(values))
        is_sum &= _is_close(values[nameless], sums[nameless] - sums[firsts])
    if not is_sum.any():
        return nameless[is_sum]
    # Beside those, a group of one has its subtotal too, and a grand total may follow.
    is_single, is_grand = nameless - firsts == 1, nameless == firsts
    named = np.ones(len(owners), bool)
    named[nameless] = False
    for values in amounts:
        is_single &= values[nameless] == values[firsts]
        totals = np.bincount(owners[named], values[named], owners.max() + 1)
        is_grand &= _is_close(values[nameless], totals[owners[nameless]])
    return nameless[is_sum | is_single | is_grand]


def _tell_of(table: Table, totals: Rows) -> None:
    if len(totals):
        table.page.remarks[f"skipped the totals in row {table.lines[totals.min()]}"] = logging.INFO


def _add_up(
    places: Rows, starts: Rows, amounts: Sequence[np.ndarray], copies: np.ndarray | None
) -> np.ndarray:
    """For the rows from each of the `starts` on, whether the one at `places` is the sum of the others."""

    def others(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, starts) - values[places]

    agree, counted = np.ones(len(places), bool), None if copies is None else np.nan_to_num(copies)
    for values in amounts:
        is_sum = _is_close(values[places], others(values))
        if counted is not None:
            is_sum |= _is_close(values[places], others(values * counted))
        agree &= is_sum
    if counted is not None:
        agree &= (counted[places] == 0) | (counted[places] == others(counted))
    return agree


def _is_close(stated: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Decimals may have been rounded one by one when the file was saved."""
    is_whole = (stated % 1 == 0) & (total % 1 == 0)
    return np.isclose(stated, total, rtol=np.where(is_whole, 0, 0.005), atol=0)
