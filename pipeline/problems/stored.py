"""Instances as a file holds them, for any problem, and the reader of Parquet tables for a user's problem."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.errors import InputError, require
from pipeline.problems.own import OwnProblem
from pipeline.problems.protocol import Arguments, Floats


@dataclass(frozen=True)
class StoredInstances:
    """The instances of one file, or only their features."""

    table: pd.DataFrame
    """A row for each instance, with whatever the file says of it, such as `target` and features."""
    identities: np.ndarray | None = None
    """A hash of each instance, as uint64. None, as are the next two, if the file has only features."""
    arguments: Callable[[], list[Arguments]] | None = None
    """Makes new copies of the instances."""
    measure: Callable[[Sequence[str]], Floats] | None = None
    """Computes features of the problem itself, shape (instances, names). It needs the problem's code."""
    unreliable: Sequence[str] = ()
    """Features that `measure` always computes, because a column of their name may hold something else."""

    def numbers(self, columns: Sequence[str]) -> Floats:
        """Shape (instances, columns). A cell or a column that is absent, or is no number, gives NaN."""
        found = self.table.reindex(columns=list(columns)).apply(pd.to_numeric, errors="coerce")
        return found.to_numpy(float, copy=True, na_value=np.nan)

    def completed(self, features: Sequence[str], values: Floats) -> Floats:
        """The `values` of some of the problem's `features`, computed anew in each row that lacks one."""
        lacking = ~np.isfinite(values).all(axis=1, keepdims=True) | np.isin(features, self.unreliable)
        if self.measure is None or not lacking.any():
            return values
        return np.where(lacking, self.measure(features), values)

    def hashes(self, values: Floats) -> np.ndarray:
        """`identities` or, without them, a hash of each row of the features' `values`."""
        if self.identities is not None:
            return self.identities
        return pd.util.hash_pandas_object(pd.DataFrame(values), index=False).to_numpy()


def read_table(path: Path, columns: Sequence[str] = ()) -> pa.Table:
    """The Parquet table at `path`, which must have rows, and the `columns`."""
    try:
        with pq.ParquetFile(path) as file:
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path}: a problem of your own is read from run folders and Parquet tables, and this is "
            f"neither, or is damaged ({error})"
        ) from error
    lacking = [name for name in columns if table.column_names.count(name) != 1]
    require(not lacking, f"{path} needs one column of each of these names: {', '.join(lacking)}")
    require(len(table), f"{path}: the table holds no instances")
    return table


def instances_in(path: Path, table: pa.Table, problem: OwnProblem) -> list[Arguments]:
    """The instance in each row of the table from `path`, in the types that the problem itself uses."""
    columns = [values_in(path, table, name) for name in problem.parameters]
    try:
        return [problem.fields.restored(values) for values in zip(*columns, strict=True)]
    except ValueError as error:
        raise InputError(f"{path} holds no instances of {problem.name}: {error}") from None


def read_parquet(path: Path, parameters: Sequence[str], problem: OwnProblem | None = None) -> StoredInstances:
    """The rows of a Parquet table. It holds instances if it has a column for each of `parameters`.

    With their `problem`, its features can be computed.
    """
    table = read_table(path)
    frame = plain_columns(table)
    if not set(parameters) <= set(table.column_names):
        return StoredInstances(frame)

    def arguments() -> list[Arguments]:
        if problem is not None:
            return instances_in(path, table, problem)
        return list(zip(*(values_in(path, table, name) for name in parameters), strict=True))

    measure = None if problem is None else lambda names: problem.measurer(names, ())(arguments())
    return StoredInstances(frame, np.array(list(map(identity, arguments())), np.uint64), arguments, measure)


def plain_columns(table: pa.Table) -> pd.DataFrame:
    """The columns of `table` that hold one value a row, and no lists."""
    names = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
    return table.select(names).to_pandas(ignore_metadata=True)


def values_in(path: Path, table: pa.Table, name: str) -> list[Any]:
    """Each row's value in the column `name` of the table from `path`: a number, or a new array."""
    column, levels = table[name].combine_chunks(), []
    while isinstance(column, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        require(not column.null_count, f"{path}: the column `{name}` has empty cells")
        levels.append(column.value_lengths().to_numpy())
        column = column.flatten()
    require(not column.null_count, f"{path}: the column `{name}` has empty cells")
    flat = column.to_numpy(zero_copy_only=False)
    require(flat.dtype.kind in "biuf", f"{path}: the column `{name}` must hold numbers, not {column.type}")
    flat = flat.astype({"b": np.bool_, "f": np.float64}.get(flat.dtype.kind, np.int64))
    if not levels:
        return flat.tolist()
    values: Any = flat
    for lengths in reversed(levels):  # from the innermost lists outwards
        ends = lengths.cumsum().tolist()
        try:
            values = [
                np.array(values[end - length : end], flat.dtype)
                for end, length in zip(ends, lengths.tolist(), strict=True)
            ]
        except ValueError:
            raise InputError(f"{path}: the rows of a matrix in `{name}` differ in length") from None
    return values


def identity(arguments: Arguments) -> int:
    """A hash of an instance's values."""
    digest = hashlib.blake2b(digest_size=8)
    for array in map(np.asarray, arguments):
        digest.update(str(array.shape).encode() + array.tobytes())
    return int.from_bytes(digest.digest())
