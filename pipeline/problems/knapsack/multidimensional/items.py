"""Tables with one item a row, and a column of weights for each of several constraints."""

import logging
from collections.abc import Sequence

import numpy as np

from pipeline.problems.formats.notation import Column
from pipeline.problems.formats.table import Table
from pipeline.problems.knapsack.formats.items import instances_in, is_total, refuse_totals, warn_of_sum
from pipeline.problems.knapsack.formats.titles import warn_of_unused
from pipeline.problems.knapsack.multidimensional.instance import AnyInstance
from pipeline.problems.knapsack.multidimensional.limits import find_limits, refuse_capacities_among
from pipeline.problems.knapsack.multidimensional.values import exact_instance, part_of

_WAYS = (
    "write them in a row that starts with `capacity`, in columns `capacity_1`, `capacity_2`, …, "
    "or give --capacity with commas between them"
)


def parse_several(table: Table, given: Sequence[float]) -> list[AnyInstance] | None:
    """The instances of a table with several constraints, or None if it has one. `given` is --capacity.

    There are several if no single column is `weight`, or if the table or `given` has several capacities.
    """
    profit = table.find("profit") or 0
    rows, weights, stated, notes, order = find_limits(table, profit)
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
    refuse_totals(table, rows, min(profit, *weights))
    for row in range(rows[-1] + 1, len(table)):
        is_total(table, row)

    names, owners, rows = instances_in(table, rows)
    profits, all_weights, in_columns, *noted = table.numbers(
        table.column(rows, profit),
        table.column(rows, weights),
        table.column(rows, stated or len(table.titles)),
        *(note.numbers for note in notes),
    )
    warn_of_sum(table, rows, profits.values, *all_weights.values.reshape(len(rows), -1).T)
    titles = ", ".join(repr(table.titles[column]) for column in weights)
    warn_of_unused(table, rows, {profit, table.find("instance"), *weights, *stated}, notes)

    instances = []
    for name, own in zip(
        names, np.split(np.arange(len(rows)), np.flatnonzero(np.diff(owners)) + 1), strict=True
    ):
        capacities = _stated(in_columns, own, len(stated)) if stated else _listed(table, noted, given, order)
        if len(capacities.values) != len(weights):
            problem = f"{len(capacities.values)} capacities for {len(weights)} columns of weights ({titles})"
            advice = "Call the limited columns `weight_1`, `weight_2`, … and no others. As for the capacities"
            raise table.error(table.header, f"{problem}. {advice}, {_WAYS}")
        if (given and list(capacities.values) != list(given)) or (stated and noted):
            table.page.remarks["kept the first capacities that the file states, and no others"] = (
                logging.WARNING
            )
        cells = (own * len(weights) + np.arange(len(weights))[:, None]).ravel()
        instances.append(exact_instance(name, part_of(profits, own), part_of(all_weights, cells), capacities))
    if len(names) == 1 and len(weights) <= 10:
        pairs = zip(weights, capacities.values, strict=True)
        titles = ", ".join(f"{table.titles[column]!r} ≤ {most:.15g}" for column, most in pairs)
    table.page.remarks[f"read {len(weights)} constraints: {titles}"] = logging.INFO
    return instances


def _stated(cells: Column, rows: np.ndarray, width: int) -> Column:
    """The capacities in these `rows` of the `width` columns. Once is enough, but all must agree."""
    positions = rows[:, None] * width + np.arange(width)
    values = cells.values[positions]
    first = positions[np.isnan(values).argmin(axis=0), np.arange(width)]
    part_of(cells, positions.ravel()).refuse(
        (~np.isnan(values) & (values != cells.values[first])).ravel(),
        "the capacity {} differs from the one above; tell instances apart with a column `instance`",
    )
    return part_of(cells, first)


def _listed(table: Table, noted: list[Column], given: Sequence[float], order: list[int] | None) -> Column:
    """The capacities that notes list, in this `order` if there is one, or else those `given`."""
    if not noted:
        return Column(np.array(given, float), lambda _: table.place(table.header))
    values = np.concatenate([note.values for note in noted])
    return Column(values[order] if order else values, lambda _: noted[0].place(0))
