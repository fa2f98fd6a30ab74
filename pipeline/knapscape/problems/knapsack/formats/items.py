"""Tables with one item a row, as typed in a spreadsheet."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from knapscape.io.arrays import Records
from knapscape.io.choices import option
from knapscape.io.tables.cells import Rows
from knapscape.io.tables.items import Body, read_items, require_one_unit
from knapscape.io.tables.notation import Column
from knapscape.io.tables.table import NUMBER, Table
from knapscape.problems.knapsack.formats.titles import find_capacity, may_be_capacity, meaning
from knapscape.problems.knapsack.instance import MAX_ITEMS, offsets_of

_SECOND_CONSTRAINT = "For a second constraint, give --capacity a number for each, with commas between them"


def parse_items(table: Table, rows: Rows, totals: Rows, capacity_given: bool) -> Records:
    """One instance called after the page, or one for each name in the column `instance`."""
    profit, weight = table.find("profit") or 0, table.find("weight") or 0
    while len(rows) > 1 and _states_capacity(table, rows[-1]):
        rows = rows[:-1]
    table.require_shape(rows, max(profit, weight) + 1)
    capacity, notes, overruled = find_capacity(table, rows, capacity_given)
    require_one_unit(table, weight, capacity, notes)

    names, owners, rows = instances_in(table, rows)
    column = len(table.titles) if capacity is None else capacity  # the one after the last is empty
    explained = [*overruled, *table.columns.get("instance", ())]
    body = Body(rows, owners, totals, [profit, weight], [column], notes, explained)
    (profits, weights), item_owners, (stated,), noted = read_items(table, body, MAX_ITEMS, _SECOND_CONSTRAINT)
    offsets = offsets_of(np.bincount(item_owners, minlength=len(names)))

    # An instance needs its capacity only once, but all who state it must agree.
    capacities = pd.Series(stated.values).groupby(owners).first().to_numpy()
    stated.refuse(
        ~np.isnan(stated.values) & (stated.values != capacities[owners]),
        "the capacity {} differs from the one above; tell instances apart with a column `instance`",
    )
    if capacity is not None and "capacities" in table.titles[capacity].lower():
        repeated = pd.Series(~np.isnan(stated.values)).groupby(owners).cumsum().to_numpy() > 1
        stated.refuse(repeated, "several capacities mean several knapsacks; for one, write `capacity`")
    for note, numbers in zip(notes, noted, strict=True):
        numbers.refuse(
            np.arange(len(numbers.values)) > 0, "more than one number follows the capacity's label"
        )
        capacities = np.where(np.isnan(capacities), numbers.values[0], capacities)
        if np.any(capacities != numbers.values):
            cause = f"the capacity {numbers.values[0]:.15g} differs from another"
            raise table.error(
                note.row, f"{cause}. Leave out the wrong one, as with {option(note.label, 'ignore')}"
            )
    place = noted[0].place if noted else lambda owner: stated.place(int(np.searchsorted(owners, owner)))
    return Records(names, [profits, weights], offsets, Column(capacities, place))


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


def _states_capacity(table: Table, row: int) -> bool:
    """Whether a row at the end is no item, but a note of the capacity."""
    # An item has two numbers, but one that is cut short and called "C" or "Cap" must not pass for a note.
    noted = any(len(note.label) > 3 for note in table.notes(row, may_be_capacity))
    return meaning(table.label(row)) == "capacity" or (
        noted and sum(map(bool, map(NUMBER.fullmatch, table.row(row)))) < 2
    )
