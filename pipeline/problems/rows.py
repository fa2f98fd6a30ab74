"""From the rows of a Parquet table back to the instances of a user's problem."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.errors import InputError, require
from pipeline.kernels.rng import Random
from pipeline.problems.own import OwnProblem
from pipeline.problems.protocol import Arguments


def read_table(file: Path, columns: list[str]) -> pa.Table:
    """The Parquet table in `file`, which must have rows, and the `columns` of an instance."""
    try:
        with pq.ParquetFile(file) as opened:
            table = opened.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{file} cannot be read as a Parquet table with the columns {', '.join(columns)}: {error}"
        ) from error
    lacking = [name for name in columns if table.column_names.count(name) != 1]
    require(not lacking, f"{file} needs one column of each of these names: {', '.join(lacking)}")
    require(len(table), f"{file} holds no instances")
    return table


def instances_of(table: pa.Table, problem: OwnProblem, file: Path) -> list[Arguments]:
    """The instance in each row of the `table` that was read from `file`.

    A value is a list or an array, and of the type, that the problem's own `random` gives.
    """
    stored, example = problem.columns(problem.pack([])), problem.random(Random(0))
    columns = []
    for name, like in zip(problem.parameters, example, strict=True):
        try:
            column = table[name].cast(stored[name].type).combine_chunks()
            _require_values(column)
            columns.append([_shaped(cell.as_py(), like) for cell in column])
        except (pa.ArrowException, ValueError) as error:
            raise InputError(
                f"{file}: the column {name} must hold {_described(stored[name].type)} in each row: {error}"
            ) from error
    return list(zip(*columns, strict=True))


def _require_values(column: pa.Array) -> None:
    if column.null_count:
        raise ValueError("some values are missing")
    if pa.types.is_large_list(column.type):
        _require_values(column.flatten())


def _shaped(value: Any, like: Any) -> Any:
    """`value`, a number or nested lists, in the containers that `like` uses."""
    if isinstance(like, np.ndarray):
        array = np.array(value)
        narrowed = array.astype(like.dtype)
        return narrowed if np.array_equal(narrowed, array) else array
    if isinstance(like, list | tuple) and len(like):
        values = [_shaped(each, like[0]) for each in value]
        return tuple(values) if isinstance(like, tuple) else values
    return value


def _described(kind: pa.DataType) -> str:
    if not pa.types.is_large_list(kind):
        return f"one {kind}"
    return f"a list, each entry {_described(kind.value_type)},"
