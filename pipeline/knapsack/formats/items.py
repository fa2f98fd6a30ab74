"""Tables with one item a row, as typed in a spreadsheet."""

import logging

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.knapsack.formats.cells import Cells
from pipeline.knapsack.formats.header import TOTALS, Table, label_of, meaning
from pipeline.knapsack.formats.values import Column, Parsed
from pipeline.knapsack.instance import Integers, offsets_of

log = logging.getLogger(__name__)

_FOOTER_ROWS = 3
_TOTAL_LABEL = r"(?i)^((sub|grand)[ _-]?)?(totals?|sum|average|mean)( (profit|value|weight)s?)? ?:?$"


def parse_items(table: Table, stem: str) -> Parsed:
    """One instance called `stem`, or one for each name in the column `instance`."""
    cells = table.cells
    profit, weight = table.find("profit") or 0, table.find("weight") or 0
    capacity, instance = table.find("capacity"), table.find("instance")
    rows = table.body()
    footer: list[int] = []
    while len(rows) > 1 and len(footer) < _FOOTER_ROWS and _is_footer(cells, rows[-1]):
        rows, footer = rows[:-1], [rows[-1], *footer]
    table.require_shape(rows, max(profit, weight) + 1)
    _refuse_totals(cells, rows, min(profit, weight))

    names, owners = [stem], np.zeros(len(rows), np.int64)
    if instance is not None:
        labels = cells.column(rows, instance).fill_null("")
        # A spreadsheet's merged cell names only the first of its rows.
        labels = pc.fill_null_forward(pc.if_else(pc.equal(labels, ""), pa.scalar(None, pa.string()), labels))
        owners, found = pd.factorize(labels.fill_null(stem).to_pandas())
        order = np.argsort(owners, kind="stable")
        names, owners, rows = list(found), owners[order], rows[order]
    offsets = offsets_of(np.bincount(owners))

    notes = [note for row in (*range(table.header), *footer) if (note := _capacity_note(cells, row))]
    in_column = (rows, len(table.titles) if capacity is None else capacity)  # past the last, all are empty
    profits, weights, stated, *noted = cells.numbers((rows, profit), (rows, weight), in_column, *notes)
    capacities = _capacities(stated, noted, owners, offsets)

    used = (profit, weight, capacity, instance)
    if ignored := [title for column, title in enumerate(table.titles) if title and column not in used]:
        log.info("%s: ignored the columns %s", cells.path, ", ".join(map(repr, ignored)))
    if len(rows) > 3 and all(
        np.isclose(2 * part.values[-1], part.values.sum()) for part in (profits, weights)
    ):
        log.warning("%s: read as an item, though it is the sum of those above", cells.place(rows[-1]))
    return Parsed(names, profits, weights, offsets, capacities)


def _is_footer(cells: Cells, row: int) -> bool:
    """Whether a row at the end is no item, but their total or the capacity."""
    label = label_of(cells, row)
    if label in TOTALS:
        log.warning("%s: skipped this row of totals", cells.place(row))
    return label in TOTALS or label == "capacity"


def _refuse_totals(cells: Cells, rows: Integers, labels: int) -> None:
    """Raise if one of the first `labels` columns marks a row among the items as a total."""
    for column in range(labels):
        total = pc.index(pc.match_substring_regex(cells.column(rows, column), _TOTAL_LABEL), True).as_py()
        if total >= 0:
            raise cells.error(rows[total], "this row of totals would be read as an item; remove or rename it")


def _capacity_note(cells: Cells, row: int) -> tuple[Integers, int] | None:
    """The cell beside the word "capacity", in a row above or below the items."""
    filled = [(column, text) for column, text in enumerate(cells.row(row)) if text]
    if len(filled) < 2 or meaning(filled[0][1]) != "capacity":
        return None
    if len(filled) > 2 and filled[2][1][0].isdigit():
        raise cells.error(row, "more than one number follows `capacity`")
    return np.array([row]), filled[1][0]


def _capacities(stated: Column, noted: list[Column], owners: Integers, offsets: Integers) -> Column:
    """The capacity of each instance, from a column of the items or from notes, which must all agree."""
    # The row in which each instance first states a capacity, or else its first row.
    rows = np.arange(len(owners))
    first = np.minimum.reduceat(np.where(np.isnan(stated.values), len(rows), rows), offsets[:-1])
    first = np.where(first < len(rows), first, offsets[:-1])
    values = stated.values[first]
    stated.refuse(
        ~np.isnan(stated.values) & (stated.values != values[owners]),
        "the capacity {} differs from the one above; tell instances apart with a column `instance`",
    )
    for note in noted:
        values = np.where(np.isnan(values), note.values[0], values)
        note.refuse(np.array([(values != note.values[0]).any()]), "the capacity {} differs from another")
    return Column(values, lambda owner: noted[0].place(0) if noted else stated.place(first[owner]))
