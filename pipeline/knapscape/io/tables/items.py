"""The items in a table that has a row for each kind of item, whatever the problem."""

import logging
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from knapscape.io.page import LeftOut, quoted
from knapscape.io.tables.cells import Rows
from knapscape.io.tables.notation import Column
from knapscape.io.tables.other_columns import check_other_notes, find_count
from knapscape.io.tables.table import Note, Table
from knapscape.io.tables.totals import require_sums, stated_sums, unlabelled_totals

_GROUPS = ("instance", "instance_id", "instance_name", "problem")
_SHORT_UNITS = ("mg", "g", "kg", "t", "lb", "oz", "mm", "cm", "m", "ft", "ml", "l", "mb", "gb")
_LONG_UNITS = {"grams": "g", "kilos": "kg", "kilograms": "kg", "tonnes": "t", "lbs": "lb", "pounds": "lb"}
_UNITS = {unit: unit for unit in _SHORT_UNITS} | _LONG_UNITS


class Body(NamedTuple):
    """Which rows and columns of a table hold what."""

    rows: Rows
    """Those of the items, sorted by instance."""
    owners: Rows
    """The instance of each, from 0."""
    totals: Rows
    """The rows that are labelled as totals."""
    amounts: list[int]
    """The columns of the items' profits, weights or sizes."""
    capacities: list[int]
    """The columns of capacities."""
    notes: list[Note]
    """The notes that state capacities."""
    explained: list[int]
    """Any other columns that the problem knows."""


class Items(NamedTuple):
    """The numbers in a `Body`."""

    amounts: list[Column]
    """A value for each item. A row with a count gives so many items."""
    owners: Rows
    """The instance of each item."""
    capacities: list[Column]
    """A value for each row, NaN where it states none."""
    noted: list[Column]


def group_columns(table: Table) -> list[int]:
    """The columns that may say which instance an item belongs to."""
    return [column for name in _GROUPS for column in table.columns.get(name, ())]


def splitting_column(table: Table, rows: Rows) -> int | None:
    """The one of those that has several names, and does not merely number the `rows`."""
    for column in group_columns(table):
        if 1 < len(table.column(rows, column).values.drop_null().unique()) < len(rows):
            return column
    return None


def instances_in(table: Table, rows: Rows) -> tuple[list[str], Rows, Rows]:
    """The instances' names, and, sorted by instance, each item's instance and its row."""
    column = table.find("instance") if "instance" in table.columns else splitting_column(table, rows)
    if column is None:
        return [table.page.name], np.zeros(len(rows), np.int64), rows
    # A spreadsheet's merged cell names only the first of its rows.
    labels = pc.fill_null_forward(table.column(rows, column).values).fill_null(table.page.name)
    owners, names = pd.factorize(labels.to_pandas())
    order = np.argsort(owners, kind="stable")
    return list(names), owners[order], rows[order]


def stated_once(cells: Column, owners: Rows, noun: str) -> Column:
    """Each instance's value among the `cells` of one column, or NaN. Once is enough, but all must agree."""
    is_stated = ~np.isnan(cells.values)
    first = cells.part(pd.Series(is_stated).groupby(owners).idxmax().to_numpy())
    cells.refuse(
        is_stated & (cells.values != first.values[owners]),
        f"{noun} {{}} differs from the one above; tell instances apart with a column `instance`",
    )
    return first


def read_items(table: Table, body: Body, most_items: int, advice: str) -> Items:
    """The items, of which counts may make `most_items`. `advice` is for a second constraint."""
    rows, owners = body.rows, body.owners
    check_other_notes(table, rows, body.notes)
    used = [*body.amounts, *body.capacities, *body.explained]
    count = find_count(table, rows, owners, used, min(body.amounts), advice)
    groups = (
        [table.column(rows, column) for column in body.amounts],
        [table.column(rows, column) for column in body.capacities],
        [] if count is None else [table.column(rows, count)],
        [note.numbers for note in body.notes],
        stated_sums(table, body.totals, body.amounts),
    )
    numbers = iter(table.numbers(*(column for group in groups for column in group)))
    amounts, capacities, counts, noted, sums = ([next(numbers) for _ in group] for group in groups)

    values, copies = [column.values for column in amounts], counts[0].values if counts else None
    require_sums(sums, values, copies)
    labels = [column for column in range(len(table.titles)) if column not in (*used, count)]
    skipped = unlabelled_totals(table, rows, owners, values, copies, labels)
    if count is None and not len(skipped):
        return Items(amounts, owners, capacities, noted)

    is_total = np.isin(np.arange(len(rows)), skipped)
    capacities = [Column(np.where(is_total, np.nan, cells.values), cells.place) for cells in capacities]
    if count is None:
        positions = np.flatnonzero(~is_total)
    else:
        positions = copies_of(Column(np.where(is_total, 0, counts[0].values), counts[0].place), most_items)
        table.page.remarks[f"took the number of copies from {quoted(table.titles[count])}"] = logging.INFO
    return Items([column.part(positions) for column in amounts], owners[positions], capacities, noted)


def copies_of(counts: Column, most_items: int) -> Rows:
    """Each position among the `counts`, as often as its count says."""
    counts.refuse(np.isnan(counts.values), "the count is missing")
    wrong = (counts.values < 0) | (counts.values != np.rint(counts.values))
    counts.refuse(wrong, "a count must be a whole number from 0 up, not {}")
    counts.refuse(
        counts.values.cumsum() > most_items,
        f"the count {{}} passes the limit of {most_items:,} items",
        LeftOut,
    )
    counts.refuse(np.array([not counts.values.any()]), "every count is 0, so there are no items")
    return np.repeat(np.arange(len(counts.values)), counts.values.astype(np.int64))


def with_given(capacities: Column, given: ArrayLike) -> Column:
    """The `capacities`, with those of --capacity where they are NaN. Raises where the two differ."""
    filled = np.where(np.isnan(capacities.values), given, capacities.values)
    advice = "leave out --capacity, or change the file"
    capacities.refuse(filled != given, f"the file states the capacity {{}}, and --capacity another; {advice}")
    return Column(filled, capacities.place)


def require_one_unit(table: Table, amount: int, capacity: int | None, notes: Sequence[Note]) -> None:
    """Raise if the column `capacity` or one of the `notes` names another unit than the column `amount`."""

    def unit_in(text: str) -> str | None:
        return next((_UNITS[word] for word in re.findall(r"[a-z']+", text.lower()) if word in _UNITS), None)

    own = unit_in(table.titles[amount])
    stated = [(note.text, note.row) for note in notes]
    for text, row in stated if capacity is None else [*stated, (table.titles[capacity], table.header)]:
        if own and unit_in(text) not in (None, own):
            cause = f"the capacity is in {unit_in(text)}, but {quoted(table.titles[amount])} in {own}"
            raise table.error(row, f"{cause}; write both in one unit")
