"""Our own format: one row an instance, with `name`, `capacity` and the lists `profits` and `weights`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.problems.formats.notation import Column
from pipeline.problems.formats.page import NotInstances
from pipeline.problems.formats.table import item_place
from pipeline.problems.knapsack.formats.values import Parsed
from pipeline.problems.knapsack.instance import InstanceSet, Integers, offsets_of

_COLUMNS = ["name", "capacity", "profits", "weights"]


def to_arrow(instances: InstanceSet) -> pa.Table:
    """The four columns in real units: int64, or doubles if any value has decimals. Both read back exactly."""
    columns: list[NDArray[Any]] = [instances.capacities, instances.profits, instances.weights]
    if instances.decimals.any():
        scales = 10**instances.decimals
        item_scales = np.repeat(scales, instances.sizes)
        columns = [columns[0] / scales, columns[1] / item_scales, columns[2] / item_scales]
    offsets = pa.array(instances.offsets, pa.int32())
    profits, weights = (pa.ListArray.from_arrays(offsets, values) for values in columns[1:])
    return pa.table([pa.array(instances.names, pa.string()), columns[0], profits, weights], names=_COLUMNS)


def read_parquet(path: Path) -> pa.Table:
    """The table of a Parquet file of instances."""
    try:
        with pq.ParquetFile(path) as file:
            if not {"profits", "weights"} <= set(file.schema_arrow.names):
                raise NotInstances(f"{path}: this table has no `profits` and `weights` columns")
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: the Parquet file is damaged or cut short ({error})") from error
    if not len(table):
        raise NotInstances(f"{path}: the table holds no instances")
    return table


def parse_rows(path: Path, table: pa.Table, rows: Integers, stem: str) -> Parsed:
    """The instances in `table`, which holds the `rows` of the Parquet file at `path`."""

    def row_place(row: int) -> str:
        return f"{path}, row {rows[row] + 1}"

    sizes, profits = lists_in(path, "profits", table["profits"])
    weight_sizes, weights = lists_in(path, "weights", table["weights"])
    Column(sizes, row_place).refuse(sizes != weight_sizes, "{} profits, but another number of weights")
    offsets = offsets_of(sizes)
    stated = table["capacity"] if "capacity" in table.column_names else pa.nulls(len(table), pa.float64())
    capacities = Column(_numbers(path, "capacity", stated), row_place)
    names, others = names_and_others(table, rows, stem)
    place = item_place(row_place, offsets)
    return Parsed(names, Column(profits, place), Column(weights, place), offsets, capacities, others)


def names_and_others(table: pa.Table, rows: Integers, stem: str) -> tuple[list[str], pd.DataFrame | None]:
    """The instances' names, by default `stem` and their row, and the table's other columns."""
    given = table["name"].to_pylist() if "name" in table.column_names else [None] * len(table)
    names = [f"{stem}_{rows[i]}" if name in (None, "") else str(name) for i, name in enumerate(given)]
    rest = [name for name in table.column_names if name not in _COLUMNS]
    return names, table.select(rest).to_pandas(ignore_metadata=True) if rest else None


def lists_in(path: Path, name: str, column: pa.ChunkedArray) -> tuple[NDArray[Any], NDArray[Any]]:
    """The lengths[rows] of a column of lists, and their values end to end."""
    lists = column.combine_chunks()
    if not isinstance(lists, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        raise InputError(f"{path}: the column `{name}` must hold a list of numbers a row, not {lists.type}")
    return lists.value_lengths().fill_null(0).to_numpy(), _numbers(path, name, lists.flatten())


def _numbers(path: Path, name: str, values: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """The values as integers or doubles, NaN where null."""
    if pa.types.is_decimal(values.type) or pa.types.is_float32(values.type):
        # By way of text, since a direct cast does not give the double nearest to the decimal that was meant.
        values = values.cast(pa.string()).cast(pa.float64())
    if not (pa.types.is_integer(values.type) or pa.types.is_float64(values.type)):
        raise InputError(f"{path}: the column `{name}` must hold numbers, not {values.type}")
    return values.to_numpy(zero_copy_only=False)
