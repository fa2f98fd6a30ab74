"""Tables with one item a row, as typed in a spreadsheet."""

import logging

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pipeline.problems.formats.notation import Column
from pipeline.problems.formats.table import NUMBER, TOTALS, Rows, Table
from pipeline.problems.knapsack.formats.titles import find_capacity, may_be_capacity, meaning, warn_of_unused
from pipeline.problems.knapsack.formats.values import Parsed
from pipeline.problems.knapsack.instance import offsets_of

log = logging.getLogger(__name__)

_TOTAL_LABEL = r"(?i)^((sub|grand)[ _-]?)?(totals?|sum|average|mean)( (profit|value|weight)s?)? ?:?$"


def parse_items(table: Table, rows: Rows, capacity_given: bool) -> Parsed:
    """One instance called after the page, or one for each name in the column `instance`."""
    profit, weight, instance = table.find("profit") or 0, table.find("weight") or 0, table.find("instance")
    while len(rows) > 1 and _is_footer(table, rows[-1]):
        rows = rows[:-1]
    table.require_shape(rows, max(profit, weight) + 1)
    refuse_totals(table, rows, min(profit, weight))
    outside = *range(table.header + 1), *range(rows[-1] + 1, len(table))
    notes = [note for row in outside for note in table.notes(row, may_be_capacity)]
    capacity, notes = find_capacity(table, rows, notes, capacity_given)
    warn_of_unused(table, rows, {profit, weight, capacity, instance}, notes)

    names, owners, rows = instances_in(table, rows)
    offsets = offsets_of(np.bincount(owners))
    columns = profit, weight, len(table.titles) if capacity is None else capacity  # the one after is empty
    profits, weights, stated, *noted = table.numbers(
        *(table.column(rows, column) for column in columns), *(note.numbers for note in notes)
    )
    warn_of_sum(table, rows, profits.values, weights.values)

    # An instance needs its capacity only once, but all who state it must agree.
    capacities = pd.Series(stated.values).groupby(owners).first().to_numpy()
    stated.refuse(
        ~np.isnan(stated.values) & (stated.values != capacities[owners]),
        "the capacity {} differs from the one above; tell instances apart with a column `instance`",
    )
    if capacity is not None and "capacities" in table.titles[capacity].lower():
        repeated = pd.Series(~np.isnan(stated.values)).groupby(owners).cumsum().to_numpy() > 1
        stated.refuse(repeated, "several capacities mean several knapsacks; for one, write `capacity`")
    for note in noted:
        note.refuse(np.arange(len(note.values)) > 0, "more than one number follows the capacity's label")
        capacities = np.where(np.isnan(capacities), note.values[0], capacities)
        note.refuse(np.any(capacities != note.values, keepdims=True), "the capacity {} differs from another")
    place = noted[0].place if noted else lambda owner: stated.place(int(offsets[owner]))
    return Parsed(names, profits, weights, offsets, Column(capacities, place))


def instances_in(table: Table, rows: Rows) -> tuple[list[str], Rows, Rows]:
    """The instances' names, and, sorted by instance, each item's instance and its row."""
    instance = table.find("instance")
    if instance is None:
        return [table.page.name], np.zeros(len(rows), np.int64), rows
    # A spreadsheet's merged cell names only the first of its rows.
    labels = pc.fill_null_forward(table.column(rows, instance).values).fill_null(table.page.name)
    owners, names = pd.factorize(labels.to_pandas())
    order = np.argsort(owners, kind="stable")
    return list(names), owners[order], rows[order]


def refuse_totals(table: Table, rows: Rows, labels: int) -> None:
    """Raise for a row of totals among the items, whose first so many columns may hold `labels`."""
    for column in range(labels):
        totals = pc.match_substring_regex(table.column(rows, column).values, _TOTAL_LABEL)
        for index in pc.indices_nonzero(totals).to_pylist():
            raise table.error(rows[index], "this row of totals would be read as an item; remove or rename it")


def warn_of_sum(table: Table, rows: Rows, *columns: np.ndarray) -> None:
    """Warn if the last item is the sum of the others in all these `columns`."""
    if len(rows) > 3 and all(np.isclose(2 * values[-1], values.sum()) for values in columns):
        log.warning("%s: read as an item, though it is the sum of those above", table.place(rows[-1]))


def is_total(table: Table, row: int) -> bool:
    """Whether a row's label says that it adds up the items. If so, the user hears that it is skipped."""
    found = table.label(row) in TOTALS
    if found:
        log.warning("%s: skipped this row of totals", table.place(row))
    return found


def _is_footer(table: Table, row: int) -> bool:
    """Whether a row at the end is no item, but their total or the capacity."""
    if is_total(table, row):
        return True
    # An item has two numbers, but one that is cut short and called "C" or "Cap" must not pass for a note.
    noted = any(len(note.label) > 3 for note in table.notes(row, may_be_capacity))
    return meaning(table.label(row)) == "capacity" or (
        noted and sum(map(bool, map(NUMBER.fullmatch, table.row(row)))) < 2
    )
