"""Instances as a file holds them, and the columns of Parquet tables, for any problem."""

import copy
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from knapscape.arrays import Floats
from knapscape.errors import InputError, require
from knapscape.solvers.solver import Arguments

KNOWN = "best_known"
"""The column of `StoredInstances.table` with the best score that a file states."""


@dataclass(frozen=True)
class StoredInstances:
    """The instances of one page, or only their features."""

    table: pd.DataFrame
    """A row for each instance, with its `name` and whatever else the file says of it."""
    instances: Sequence[Arguments] | None = None
    """As solvers get them. None if the file has only features."""
    scales: np.ndarray | None = None
    """For each, the power of ten by which it was made whole, if its scores have grown by that."""
    path: Path | None = None
    """Their file."""

    @classmethod
    def joined(cls, files: Sequence["StoredInstances"]) -> "StoredInstances":
        """The instances of all `files`, in order."""
        table = pd.concat([file.table for file in files], ignore_index=True)
        instances = [instance for file in files for instance in file.instances or ()]
        return cls(table, instances, np.concatenate([file.factors for file in files]))

    @property
    def factors(self) -> np.ndarray:
        """`scales`, with ones if there are none."""
        return np.ones(len(self.table), int) if self.scales is None else self.scales

    def in_own_units(self, copies: bool = True) -> list[Arguments]:
        """The instances in the units of their file. Only as new `copies` may they be changed."""
        instances = [
            instance if scale == 1 else tuple(value / scale for value in instance)
            for instance, scale in zip(self.instances or (), self.factors.tolist(), strict=False)
        ]
        return list(map(copy.deepcopy, instances)) if copies else instances

    def numbers(self, columns: Sequence[str]) -> Floats:
        """Shape (instances, columns). A cell or a column that is absent, or is no number, gives NaN."""
        found = self.table.reindex(columns=list(columns)).apply(pd.to_numeric, errors="coerce")
        return found.to_numpy(float, copy=True, na_value=np.nan)

    def identities(self) -> np.ndarray:
        """A hash of each instance, as uint64. Names play no part."""
        hashes = np.array(list(map(identity, self.instances or ())), np.uint64)
        return hashes if self.scales is None else hashes + (self.scales - 1).astype(np.uint64)


def row_names(table: pd.DataFrame, stem: str, rows: np.ndarray) -> list[str]:
    """The column `name`. An instance without one is called after `stem` and its number among the `rows`."""
    given = table["name"].astype(object).fillna("").tolist() if "name" in table else [""] * len(rows)
    return [str(name) or f"{stem}_{row}" for row, name in zip(rows.tolist(), given, strict=True)]


def plain_columns(table: pa.Table) -> pd.DataFrame:
    """The columns of `table` that hold one value a row, and no lists."""
    names = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
    frame = table.select(names).to_pandas(ignore_metadata=True)
    return frame if names else pd.DataFrame(index=range(len(table)))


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


def lists_in(path: Path, name: str, column: pa.ChunkedArray) -> tuple[NDArray[Any], NDArray[Any]]:
    """The lengths[rows] of a column of lists, and their values end to end."""
    lists = column.combine_chunks()
    if not isinstance(lists, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        raise InputError(f"{path}: the column `{name}` must hold a list of numbers a row, not {lists.type}")
    lengths = lists.value_lengths().fill_null(0).to_numpy().astype(np.int64)
    return lengths, numbers_in(path, name, lists.flatten())


def numbers_in(path: Path, name: str, values: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """The values as integers or doubles, NaN where null."""
    if pa.types.is_decimal(values.type) or pa.types.is_float32(values.type):
        # By way of text, since a direct cast does not give the double nearest to the decimal that was meant.
        values = values.cast(pa.string()).cast(pa.float64())
    if not (pa.types.is_integer(values.type) or pa.types.is_float64(values.type)):
        raise InputError(f"{path}: the column `{name}` must hold numbers, not {values.type}")
    return values.to_numpy(zero_copy_only=False)
