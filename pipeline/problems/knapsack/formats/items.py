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
    for column in range(min(profit, weight)):
        totals = pc.match_substring_regex(table.column(rows, column).values, _TOTAL_LABEL)
        for index in pc.indices_nonzero(totals).to_pylist():
            raise table.error(rows[index], "this row of totals would be read as an item; remove or rename it")
    outside = *range(table.header + 1), *range(rows[-1] + 1, len(table))
    notes = [note for row in outside for note in table.notes(row, may_be_capacity)]
    capacity, notes = find_capacity(table, rows, notes, capacity_given)
    warn_of_unused(table, rows, {profit, weight, capacity, instance}, notes)

    names, owners = [table.page.name], np.zeros(len(rows), np.int64)
    if instance is not None:
        # A spreadsheet's merged cell names only the first of its rows.
        labels = pc.fill_null_forward(table.column(rows, instance).values).fill_null(table.page.name)
        owners, found = pd.factorize(labels.to_pandas())
        order = np.argsort(owners, kind="stable")
        names, owners, rows = list(found), owners[order], rows[order]
    offsets = offsets_of(np.bincount(owners))
    columns = profit, weight, len(table.titles) if capacity is None else capacity  # the one after is empty
    profits, weights, stated, *noted = table.numbers(
        *(table.column(rows, column) for column in columns), *(note.numbers for note in notes)
    )
    if len(rows) > 3 and all(np.isclose(2 * values[-1], values.sum()) for values, _ in (profits, weights)):
        log.warning("%s: read as an item, though it is the sum of those above", table.place(rows[-1]))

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


def _is_footer(table: Table, row: int) -> bool:
    """Whether a row at the end is no item, but their total or the capacity."""
    if (label := table.label(row)) in TOTALS:
        log.warning("%s: skipped this row of totals", table.place(row))
        return True
    # An item has two numbers, but one that is cut short and called "C" or "Cap" must not pass for a note.
    noted = any(len(note.label) > 3 for note in table.notes(row, may_be_capacity))
    return meaning(label) == "capacity" or (
        noted and sum(map(bool, map(NUMBER.fullmatch, table.row(row)))) < 2
    )
