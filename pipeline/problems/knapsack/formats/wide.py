"""Tables with one instance a row: `capacity`, `p_0`, `p_1`, …, `w_0`, `w_1`, …, or the features alone."""

import logging
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.problems.knapsack.formats.common.notation import Column
from pipeline.problems.knapsack.formats.common.table import TOTALS, Rows, Table
from pipeline.problems.knapsack.formats.titles import find_capacity, warn_of_unused
from pipeline.problems.knapsack.formats.values import Parsed, item_place
from pipeline.problems.knapsack.instance import offsets_of
from pipeline.problems.knapsack.parameters import STANDARD_FEATURES

log = logging.getLogger(__name__)

_GUARD = r"^'(\s*[=+\-@']|[\t\n])"  # the apostrophe that keeps a spreadsheet from running text as a formula


def parse_wide(table: Table, rows: Rows, capacity_given: bool) -> Parsed:
    """An instance for each of the `rows`. Those without a name are called after the page and their row."""
    profit_columns, weight_columns = _item_columns(table)
    table.require_shape(rows, len(table.titles))
    found = {name: table.find(name) for name in STANDARD_FEATURES}
    found["capacity"], _ = find_capacity(table, rows, [], capacity_given)
    stored = {name: column for name, column in found.items() if column is not None}
    blocks: list[list[int] | int] = [profit_columns, weight_columns, *stored.values()]
    profits, weights, *numbers = table.numbers(*(table.column(rows, block) for block in blocks))
    firsts = weights.values[:: len(weight_columns)]
    if len(rows) > 2 and table.label(rows[-1]) in TOTALS and np.isclose(2 * firsts[-1], firsts.sum()):
        log.warning("%s: skipped this row of totals", table.place(rows[-1]))
        return parse_wide(table, rows[:-1], capacity_given)
    features = {name: column.values for name, column in zip(stored, numbers, strict=True)}
    capacities = Column(features.pop("capacity", np.full(len(rows), np.nan)), lambda i: table.place(rows[i]))

    # A shorter instance ends in empty cells. One before its last item is a missing value.
    filled = ~(np.isnan(profits.values) & np.isnan(weights.values)).reshape(len(rows), -1)
    sizes = (filled.shape[1] - filled[:, ::-1].argmax(axis=1)) * filled.any(axis=1)
    offsets = offsets_of(sizes)
    if not filled.all():
        inside = (np.arange(filled.shape[1]) < sizes[:, None]).ravel()
        place = item_place(capacities.place, offsets)
        profits, weights = Column(profits.values[inside], place), Column(weights.values[inside], place)

    name_column = table.find("name" if "name" in table.columns else "instance")
    given = [None] * len(rows) if name_column is None else _texts(table, rows, name_column).to_pylist()
    names = [name or f"{table.page.name}_{row}" for row, name in enumerate(given)]
    used, target = {*profit_columns, *weight_columns, *stored.values(), name_column}, table.find("target")
    warn_of_unused(table, rows, used, [])
    others = {}
    for column, title in enumerate(table.titles):
        if column == target:
            others["target"] = _texts(table, rows, column).to_pandas()
        elif title and column not in used:
            others[title] = _narrowest(_texts(table, rows, column)).to_pandas()
    frame = pd.DataFrame(others | features, index=range(len(rows)))
    return Parsed(names, profits, weights, offsets, capacities, frame)


def parse_features(table: Table, rows: Rows) -> pd.DataFrame:
    """The `STANDARD_FEATURES` in the `rows` of a table without items, and `target` if it has one."""
    table.require_shape(rows, len(table.titles))
    columns = table.numbers(*(table.column(rows, table.find(name) or 0) for name in STANDARD_FEATURES))
    frame = pd.DataFrame()
    for name, column in zip(STANDARD_FEATURES, columns, strict=True):
        column.refuse(~np.isfinite(column.values), f"`{name}` is missing or too large")
        frame[name] = column.values
    if (target := table.find("target")) is not None:
        frame["target"] = _texts(table, rows, target).to_pandas()
    return frame


def _item_columns(table: Table) -> tuple[list[int], list[int]]:
    """The columns of the profits and of the weights, in the order of the items."""
    numbers = {int(name[2:]) for name in table.columns if re.fullmatch(r"[pw]_\d+", name)}
    columns: dict[str, list[int]] = {"p": [], "w": []}
    for number in range(min(numbers), max(numbers) + 1):
        for letter, found in columns.items():
            if (column := table.find(f"{letter}_{number}")) is None:
                raise table.error(table.header, f"the column `{letter}_{number}` is missing")
            found.append(column)
    return columns["p"], columns["w"]


def _texts(table: Table, rows: Rows, column: int) -> pa.Array:
    return pc.replace_substring_regex(table.column(rows, column).values, _GUARD, r"\1")


def _narrowest(texts: pa.Array) -> pa.Array:
    """A column as numbers if all its cells are, else as text."""
    for kind in pa.int64(), pa.float64():
        with suppress(pa.ArrowInvalid):
            return texts.cast(kind)
    return texts
