"""Tables with one item a row, and a column of weights for each of several constraints."""

import logging
from collections.abc import Sequence

import numpy as np

from knapscape.constraints.benchmark import MOST_WEIGHTS
from knapscape.io.tables.cells import Rows
from knapscape.io.tables.items import Body, read_items, with_given
from knapscape.io.tables.notation import Column
from knapscape.io.tables.other_columns import is_count
from knapscape.io.tables.table import Table
from knapscape.problems.knapsack.formats.items import instances_in
from knapscape.problems.knapsack.multidimensional.instance import AnyInstance
from knapscape.problems.knapsack.multidimensional.limits import (
    Limits,
    find_limits,
    number_in,
    refuse_capacities_among,
)
from knapscape.problems.knapsack.multidimensional.values import exact_instance

_WAYS = (
    "write them in a row that starts with `capacity`, in columns `capacity_1`, `capacity_2`, …, "
    "or give --capacity with commas between them"
)
_NAMING = "Call the limited columns `weight_1`, `weight_2`, … and no others"


def parse_several(table: Table, rows: Rows, totals: Rows, given: Sequence[float]) -> list[AnyInstance] | None:
    """The instances of a table with several constraints, or None if it has one. `given` is --capacity.

    There are several if no single column is `weight`, or if the table or `given` has several capacities.
    """
    profit = table.find("profit") or 0
    rows, weights, stated, notes, order = limits = find_limits(table, rows, profit)
    in_notes = order is not None or any(len(note.numbers.values) > 1 for note in notes)
    is_listed = len(given) > 1 or (not given and (in_notes or len(stated) > 1))
    if len(table.columns.get("weight", ())) == 1 and not is_listed:
        return None
    if len(weights) < 2 and "weight" in table.columns:
        return None
    if len(weights) < 2:
        raise table.error(table.header, "there is only one column of weights, so call it `weight`")
    if len(table.columns.get("weight", ())) > 1 and not (is_listed or stated):
        return None  # as likely two rivals for the one weight, such as net and gross
    refuse_capacities_among(table, rows, profit)
    table.require_shape(rows, max(profit, *weights) + 1)
    listed = len(stated) or sum(len(note.numbers.values) for note in notes) or len(given)
    if listed < len(weights) and order is None:
        weights = [column for column in weights if not is_count(table, column)]
    titles = ", ".join(repr(table.titles[column]) for column in weights)
    if listed != len(weights):
        problem = f"{listed} capacities for {len(weights)} columns of weights ({titles})"
        raise table.error(table.header, f"{problem}. {_NAMING}. As for the capacities, {_WAYS}")
    if given and len(given) != listed:
        raise table.error(table.header, f"the file states {listed} capacities, and --capacity {len(given)}")

    names, owners, rows = instances_in(table, rows)
    body = Body(rows, owners, totals, [profit, *weights], stated, notes, table.columns.get("instance", []))
    items = read_items(table, body, MOST_WEIGHTS, _NAMING)
    profits, *columns = items.amounts
    noted = _noted(table, limits, items.noted, given) if notes else None

    instances = []
    for name, own_rows, own in zip(
        names, _by_owner(owners, names), _by_owner(items.owners, names), strict=True
    ):
        capacities = noted or Column(np.full(listed, np.nan), lambda _: table.place(table.header))
        if stated:
            capacities = _end_to_end([_stated(column.part(own_rows)) for column in items.capacities])
            if noted and not np.array_equal(noted.values, capacities.values):
                raise table.error(notes[0].row, "this differs from the capacities in the columns; keep one")
        capacities = with_given(capacities, given) if given else capacities
        all_weights = _end_to_end([column.part(own) for column in columns])
        instances.append(exact_instance(name, profits.part(own), all_weights, capacities))
    if len(names) == 1 and len(weights) <= 10:
        pairs = zip(weights, capacities.values, strict=True)
        titles = ", ".join(f"{table.titles[column]!r} ≤ {most:.15g}" for column, most in pairs)
    table.page.remarks[f"read {len(weights)} constraints: {titles}"] = logging.INFO
    return instances


def _by_owner(owners: Rows, names: list[str]) -> list[Rows]:
    """For each instance, its places among the rising `owners`."""
    return np.split(np.arange(len(owners)), np.searchsorted(owners, np.arange(1, len(names))))


def _end_to_end(columns: list[Column]) -> Column:
    """Columns of one length as a single one."""
    length = len(columns[0].values)
    values = np.concatenate([column.values for column in columns])
    return Column(values, lambda position: columns[position // length].place(position % length))


def _stated(cells: Column) -> Column:
    """The capacity in an instance's cells of one column. Once is enough, but all must agree."""
    first = cells.part(np.isnan(cells.values).argmin(keepdims=True))
    cells.refuse(
        ~np.isnan(cells.values) & (cells.values != first.values),
        "the capacity {} differs from the one above; tell instances apart with a column `instance`",
    )
    return first


def _noted(table: Table, limits: Limits, noted: list[Column], given: Sequence[float]) -> Column:
    """The capacities that the notes list, in the order of the weights.

    Notes such as "Budget" and "Max. weight" may come in any order, so there it takes those `given` to tell.
    """
    values = np.concatenate([note.values for note in noted])
    if limits.order:
        values = values[limits.order]
    elif len(noted) > 1 and not all(map(number_in, limits.notes)):
        if sorted(given) != sorted(values):
            labels = ", ".join(repr(note.label) for note in limits.notes)
            advice = "Give these numbers with --capacity, in the order of the columns"
            raise table.error(
                limits.notes[0].row, f"nothing says which column each of {labels} limits. {advice}"
            )
        values = np.array(given)
    return Column(values, lambda _: noted[0].place(0))
