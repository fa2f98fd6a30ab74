"""Tables with one instance a row: `capacity`, `p_0`, `p_1`, …, `w_0`, `w_1`, …, or the features alone."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.knapsack.formats.header import TOTALS, Table, label_of
from pipeline.knapsack.formats.values import Column, Parsed
from pipeline.knapsack.instance import Integers, offsets_of
from pipeline.knapsack.parameters import FEATURES

log = logging.getLogger(__name__)

_ITEM = re.compile(r"[pw]_\d+")
_GUARD = r"^'(\s*[=+\-@']|[\t\n])"  # the apostrophe that keeps a spreadsheet from running text as a formula


def parse_wide(table: Table, stem: str) -> Parsed:
    """One instance a row. Those without a name are called after `stem` and their row."""
    cells, rows = table.cells, table.body()
    profit_columns, weight_columns = _item_columns(table)
    stored = {name: column for name in FEATURES if (column := table.find(name)) is not None}
    table.require_shape(rows, len(table.titles))
    profits, weights, *numbers = cells.numbers(
        (rows, profit_columns), (rows, weight_columns), *((rows, column) for column in stored.values())
    )
    firsts = weights.values[:: len(weight_columns)]
    if len(rows) > 2 and label_of(cells, rows[-1]) in TOTALS and np.isclose(2 * firsts[-1], firsts.sum()):
        log.warning("%s: skipped this row of totals", cells.place(rows[-1]))
        cells.keep(slice(rows[-1]))
        return parse_wide(table, stem)
    features = {name: column.values for name, column in zip(stored, numbers, strict=True)}
    capacities = Column(
        features.pop("capacity", np.full(len(rows), np.nan)), lambda row: cells.place(rows[row])
    )

    # A shorter instance ends in empty cells. One before its last item is a missing value.
    filled = ~(np.isnan(profits.values) & np.isnan(weights.values)).reshape(len(rows), -1)
    sizes = (filled.shape[1] - filled[:, ::-1].argmax(axis=1)) * filled.any(axis=1)
    offsets = offsets_of(sizes)
    if not filled.all():
        inside = (np.arange(filled.shape[1]) < sizes[:, None]).ravel()
        place = _item_place(capacities.place, offsets)
        profits, weights = Column(profits.values[inside], place), Column(weights.values[inside], place)

    name_column = next(
        (column for key in ("name", "instance") if (column := table.find(key)) is not None), None
    )
    names = [None] * len(rows) if name_column is None else _texts(table, rows, name_column).to_pylist()
    used = {*profit_columns, *weight_columns, *stored.values(), name_column}
    others = _other_columns(table, rows, used)
    return Parsed(
        [name or f"{stem}_{row}" for row, name in enumerate(names)],
        profits,
        weights,
        offsets,
        capacities,
        pd.DataFrame(others | features, index=range(len(rows))),
    )


def parse_features(table: Table) -> pd.DataFrame:
    """The `FEATURES` of a table without items, and `target` if it has one."""
    rows = table.body()
    table.require_shape(rows, len(table.titles))
    columns = table.cells.numbers(*((rows, table.find(name) or 0) for name in FEATURES))
    for name, column in zip(FEATURES, columns, strict=True):
        column.refuse(~np.isfinite(column.values), f"`{name}` is missing or too large")
    frame = pd.DataFrame({name: column.values for name, column in zip(FEATURES, columns, strict=True)})
    if (target := table.find("target")) is not None:
        frame["target"] = _texts(table, rows, target).to_pandas()
    return frame


def _item_place(row_place: Callable[[int], str], offsets: Integers) -> Callable[[int], str]:
    return lambda item: row_place(int(np.searchsorted(offsets, item, "right")) - 1)


def _item_columns(table: Table) -> tuple[list[int], list[int]]:
    """The columns of the profits and of the weights, in the order of the items."""
    numbers = {int(name[2:]) for name in table.meanings if _ITEM.fullmatch(name)}
    columns: dict[str, list[int]] = {"p": [], "w": []}
    for number in range(min(numbers), max(numbers) + 1):
        for letter, found in columns.items():
            if (column := table.find(f"{letter}_{number}")) is None:
                raise table.error(f"the column `{letter}_{number}` is missing")
            found.append(column)
    return columns["p"], columns["w"]


def _texts(table: Table, rows: Integers, column: int) -> pa.Array:
    """A column of text, null where empty."""
    texts = pc.replace_substring_regex(table.cells.column(rows, column), _GUARD, r"\1")
    return pc.if_else(pc.equal(texts, ""), None, texts)


def _other_columns(table: Table, rows: Integers, used: set[int | None]) -> dict[str, pd.Series]:
    """The columns that are not `used`: as numbers where all their cells are, else as text."""
    target, others = table.find("target"), {}
    for column, title in enumerate(table.titles):
        if column == target:
            others["target"] = _texts(table, rows, column).to_pandas()
        elif title and column not in used:
            others[title] = _narrowest(_texts(table, rows, column)).to_pandas()
    return others


def _narrowest(texts: pa.Array) -> pa.Array:
    for kind in pa.int64(), pa.float64():
        with suppress(pa.ArrowInvalid):
            return texts.cast(kind)
    return texts
