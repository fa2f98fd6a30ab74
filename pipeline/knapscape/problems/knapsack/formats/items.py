"""Tables with one item a row, as typed in a spreadsheet, and a column of weights for each constraint."""

import logging
from collections.abc import Iterator

import numpy as np
import pandas as pd

from knapscape.constraints.benchmark import MOST_WEIGHTS
from knapscape.io.arrays import Records
from knapscape.io.choices import option
from knapscape.io.tables.cells import Rows
from knapscape.io.tables.items import Body, group_columns, instances_in, read_items, stated_once
from knapscape.io.tables.notation import Column
from knapscape.io.tables.table import Table
from knapscape.io.tables.totals import split_totals
from knapscape.problems.knapsack.formats.limits import NAMING, Limits, find_limits, number_in
from knapscape.problems.knapsack.instance import MAX_ITEMS

_SECOND_CONSTRAINT = "For a second constraint, give --capacity a number for each, with commas between them"


def parse_items(table: Table) -> Records:
    """One instance called after the page, or one for each name in the column `instance`."""
    rows, totals = split_totals(table, table.body())
    profit = table.find("profit") or 0
    limits = find_limits(table, rows, profit)
    names, owners, rows = instances_in(table, limits.rows)
    constraints = len(limits.weights)
    columns = limits.columns or [len(table.titles)] * constraints  # the one after the last is empty
    explained = [*limits.overruled, *group_columns(table)]
    body = Body(rows, owners, totals, [profit, *limits.weights], columns, limits.notes, explained)
    most, advice = (MAX_ITEMS, _SECOND_CONSTRAINT) if constraints == 1 else (MOST_WEIGHTS, NAMING)
    (profits, *weights), item_owners, stated, noted = read_items(table, body, most, advice)

    of_columns = [stated_once(cells, owners, "the capacity") for cells in stated]
    capacities = _by_instance(of_columns, np.arange(len(names)))
    if constraints == 1 and limits.columns and "capacities" in table.titles[columns[0]].lower():
        repeated = pd.Series(~np.isnan(stated[0].values)).groupby(owners).cumsum().to_numpy() > 1
        stated[0].refuse(repeated, "several capacities mean several knapsacks; for one, write `capacity`")
    for row, values, conflict in _noted(table, limits, noted):
        listed = np.tile(values, len(names))
        # Only with one constraint may a note fill in what a column leaves open.
        is_open = np.isnan(capacities.values) & (constraints == 1 or not limits.columns)
        if len(values) != constraints or (~is_open & (capacities.values != listed)).any():
            raise table.error(row, conflict)
        capacities = Column(listed, lambda _: noted[0].place(0))
    if constraints > 1:
        _tell_of_pairs(table, limits.weights, capacities.values)
    sizes = np.bincount(item_owners, minlength=len(names))
    return Records(names, [profits, _by_instance(weights, item_owners)], sizes, capacities, None, constraints)


def _by_instance(columns: list[Column], owners: Rows) -> Column:
    """The `columns` as one: the first instance's values in each of them, then the second's, and so on."""
    if len(columns) == 1:
        return columns[0]
    values, length = np.concatenate([column.values for column in columns]), len(owners)
    joined = Column(values, lambda position: columns[position // length].place(position % length))
    return joined.part(np.argsort(np.tile(owners, len(columns)), kind="stable"))


def _noted(table: Table, limits: Limits, noted: list[Column]) -> Iterator[tuple[int, np.ndarray, str]]:
    """Each list of all capacities in the notes: its row, its numbers, and what to say if others differ."""
    if len(limits.weights) == 1:
        for note, numbers in zip(limits.notes, noted, strict=True):
            if len(numbers.values) > 1:
                raise table.error(note.row, "more than one number follows the capacity's label")
            cause = f"the capacity {numbers.values[0]:.15g} differs from another"
            advice = f"Leave out the wrong one, as with {option(note.label, 'ignore')}"
            yield note.row, numbers.values, f"{cause}. {advice}"
    elif noted:
        values = _in_order(table, limits, np.concatenate([numbers.values for numbers in noted]))
        yield limits.notes[0].row, values, "this differs from the capacities in the columns; keep one"


def _in_order(table: Table, limits: Limits, values: np.ndarray) -> np.ndarray:
    """The `values` of all notes, in the order of the weights.

    Notes such as "Budget" and "Max. weight" may come in any order, so there it takes --capacity to tell.
    """
    if limits.order:
        return values[limits.order]
    if len(limits.notes) == 1 or all(map(number_in, limits.notes)):
        return values
    if sorted(table.page.choices.capacities) == sorted(values):
        return np.array(table.page.choices.capacities)
    cause = f"nothing says which column each of {', '.join(repr(note.label) for note in limits.notes)} limits"
    advice = "Give these numbers with --capacity, in the order of the columns"
    raise table.error(limits.notes[0].row, f"{cause}. {advice}")


def _tell_of_pairs(table: Table, weights: list[int], capacities: np.ndarray) -> None:
    """Say which columns are limited, and for one instance with a few of them, by which capacities."""
    titles = [repr(table.titles[column]) for column in weights]
    if len(capacities) == len(weights) <= 10:
        pairs = zip(titles, table.page.choices.capacities or capacities, strict=True)
        titles = [f"{title} ≤ {most:.15g}" for title, most in pairs]
    table.page.remarks[f"read {len(weights)} constraints: {', '.join(titles)}"] = logging.INFO
