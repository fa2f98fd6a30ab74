"""Tables with one instance a row: `capacity`, `p_0`, `p_1`, …, `w_0`, `w_1`, …, or the features alone."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.problems.formats.notation import Column
from pipeline.problems.formats.other_columns import check_wide_columns
from pipeline.problems.formats.table import Rows, Table, item_place
from pipeline.problems.formats.totals import ends_in_total
from pipeline.problems.knapsack.formats.titles import find_capacity
from pipeline.problems.knapsack.formats.values import Parsed
from pipeline.problems.knapsack.instance import offsets_of
from pipeline.problems.knapsack.parameters import STANDARD_FEATURES


def parse_wide(table: Table, rows: Rows, capacity_given: bool) -> Parsed:
    """An instance for each of the `rows`. Those without a name are called after the page and their row."""
    profit_columns, weight_columns = table.numbered(["p", "w"])
    table.require_shape(rows, len(table.titles))
    found = {name: table.find(name) for name in STANDARD_FEATURES}
    found["capacity"] = find_capacity(table, rows, capacity_given)[0]
    check_wide_columns(table, rows, [profit_columns, weight_columns], found["capacity"])
    stored = {name: column for name, column in found.items() if column is not None}
    blocks: list[list[int] | int] = [profit_columns, weight_columns, *stored.values()]
    profits, weights, *numbers = table.numbers(*(table.column(rows, block) for block in blocks))
    name_column = table.find("name" if "name" in table.columns else "instance")
    if ends_in_total(table, rows, [profits, weights], name_column):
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

    given = [None] * len(rows) if name_column is None else table.texts_in(rows, name_column).to_pylist()
    names = [name or f"{table.page.name}_{row}" for row, name in enumerate(given)]
    used, target = {*profit_columns, *weight_columns, *stored.values(), name_column}, table.find("target")
    others = {}
    for column, title in enumerate(table.titles):
        if column == target:
            others["target"] = table.texts_in(rows, column).to_pandas()
        elif title and column not in used:
            others[title] = _narrowest(table.texts_in(rows, column)).to_pandas()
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
        frame["target"] = table.texts_in(rows, target).to_pandas()
    return frame


def _narrowest(texts: pa.Array) -> pa.Array:
    """A column as numbers if all its cells are, else as text."""
    for kind in pa.int64(), pa.float64():
        with suppress(pa.ArrowInvalid):
            return texts.cast(kind)
    return texts
