"""Tables with one item a row, and a column of weights for each of several constraints."""

import logging
import re
from collections.abc import Sequence

import numpy as np

from pipeline.problems.formats.notation import Column
from pipeline.problems.formats.table import NUMBER, Note, Rows, Table, plain_title
from pipeline.problems.knapsack.formats.items import instances_in, is_total, refuse_totals, warn_of_sum
from pipeline.problems.knapsack.formats.titles import is_item_label, may_be_capacity
from pipeline.problems.knapsack.multidimensional.instance import AnyInstance
from pipeline.problems.knapsack.multidimensional.values import exact_instance, part_of

_CAPACITY_COLUMN = re.compile(r"(?:c|cap|capacity|limit)_?(\d{1,9})")
_WAYS = (
    "write them in a row that starts with `capacity`, in columns `capacity_1`, `capacity_2`, …, "
    "or give --capacity with commas between them"
)


def parse_several(table: Table, given: Sequence[float]) -> list[AnyInstance] | None:
    """The instances of a table with several constraints, or None if it has one. `given` is --capacity.

    There are several if no single column is `weight`, or if a row or `given` holds several capacities.
    """
    profit, notes = table.find("profit") or 0, list[Note]()
    rows = table.body()
    while len(rows) > 1 and (
        _capacities_in(table, rows[-1], profit) or is_total(table, rows[-1], quietly=True)
    ):
        rows = rows[:-1]
    while len(rows) > 1 and _capacities_in(table, rows[0], profit):
        rows = rows[1:]
    if len(rows):
        outside = *range(rows[0]), *range(rows[-1] + 1, len(table))
        notes = [note for row in outside for note in table.notes(row, may_be_capacity)]
    is_listed = len(given) > 1 or (not given and any(len(note.numbers.values) > 1 for note in notes))
    if len(table.columns.get("weight", ())) == 1 and not is_listed:
        return None
    weights, stated = _columns(table, rows, profit, notes)
    if len(weights) < 2 and "weight" in table.columns:
        return None
    if len(weights) < 2:
        raise table.error(table.header, "there is only one column of weights, so call it `weight`")
    if len(table.columns.get("weight", ())) > 1 and not (is_listed or stated):
        return None  # as likely two rivals for the one weight, such as net and gross
    table.require_shape(rows, max(profit, *weights) + 1)
    refuse_totals(table, rows, min(profit, *weights))
    for row in range(rows[-1] + 1, len(table)):
        is_total(table, row)

    names, owners, rows = instances_in(table, rows)
    notes.sort(key=lambda note: [int(digits) for digits in re.findall(r"\d{1,9}$", note.label)])
    profits, all_weights, in_columns, *noted = table.numbers(
        table.column(rows, profit),
        table.column(rows, weights),
        table.column(rows, stated or len(table.titles)),
        *(note.numbers for note in notes),
    )
    warn_of_sum(table, rows, profits.values, *all_weights.values.reshape(len(rows), -1).T)
    titles = ", ".join(repr(table.titles[column]) for column in weights)
    table.page.remarks[f"read {len(weights)} constraints: {titles}"] = logging.INFO

    instances = []
    for name, own in zip(
        names, np.split(np.arange(len(rows)), np.flatnonzero(np.diff(owners)) + 1), strict=True
    ):
        capacities = _stated(in_columns, own, len(stated)) if stated else _listed(table, noted, given)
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
    return instances


def _capacities_in(table: Table, row: int, profit: int) -> bool:
    """Whether a row of the body states capacities. An item called "Cap" has a profit, and the full width."""
    cells = table.row(row)
    is_item = len(cells) >= len(table.titles) and NUMBER.fullmatch(cells[profit])
    return not is_item and any(table.notes(row, may_be_capacity))


def _columns(table: Table, rows: Rows, profit: int, notes: list[Note]) -> tuple[list[int], list[int]]:
    """The columns of the weights, and those of the capacities, each in the order of their numbers."""
    numbered = sorted((int(name[2:]), name) for name in table.columns if re.fullmatch(r"w_\d+", name))
    found = [(_CAPACITY_COLUMN.fullmatch(plain_title(title)), at) for at, title in enumerate(table.titles)]
    stated = sorted((int(match[1]), at) for match, at in found if match and table.is_numeric(rows, at))
    weights = [*table.columns.get("weight", ()), *(table.find(name) or 0 for _, name in numbered)]
    if len(weights) < 2:  # then any amount that an item has is a weight, such as its volume
        others = {profit, table.find("instance"), *(at for _, at in stated)}
        weights = [
            at
            for at, title in enumerate(table.titles)
            if at not in others and not is_item_label(title) and not may_be_capacity(title)
            if table.is_numeric(rows, at) and all(title != note.label for note in notes)
        ] or weights
    return weights, [at for _, at in stated]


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


def _listed(table: Table, noted: list[Column], given: Sequence[float]) -> Column:
    """The capacities that notes list, or else those `given`."""
    if not noted:
        return Column(np.array(given, float), lambda _: table.place(table.header))
    return Column(np.concatenate([note.values for note in noted]), lambda _: noted[0].place(0))
