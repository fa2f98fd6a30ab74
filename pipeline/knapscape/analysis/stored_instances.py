"""The tables of a run folder, and the families and relatives among its instances.

The instances' arrays are large, so they are read in parts.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from knapscape.analysis.relatives import LABELS, Relatives, group_labels, searches_of
from knapscape.errors import InputError
from knapscape.folders.folder import Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.io.stored import values_in
from knapscape.solvers.solver import Arguments

BATCH_ROWS = 4096


@contextmanager
def reading(run: Run, name: str) -> Iterator[Path]:
    """The path of the table `name`. A failure to read it becomes an `InputError`."""
    path = Path(run.path, f"{name}.parquet")
    try:
        yield path
    except (FileNotFoundError, pa.ArrowInvalid) as error:
        raise InputError(f"{path} is missing or damaged; restore it, or run the experiment again") from error


def read_table(
    run: Run,
    name: str,
    columns: Sequence[str] | None = None,
    where: Mapping[str, Sequence[Any]] | None = None,
    **options: Any,
) -> pa.Table:
    """The table `name`. The `options` are those of `pyarrow.parquet.read_table`.

    `where` gives the values that some columns must have. Then it is read in parts, and may be of any length.
    """
    with reading(run, name) as path:
        if not where:
            return pq.read_table(path, columns=columns, **options)
        wanted = pq.filters_to_expression([(column, "in", values) for column, values in where.items()])
        with pq.ParquetFile(path, pre_buffer=False, **options) as file:
            columns = list(columns or file.schema_arrow.names)
            parts = file.iter_batches(
                BATCH_ROWS, columns=list(dict.fromkeys([*columns, *where])), use_threads=False
            )
            kept = [pa.table(part).filter(wanted).select(columns) for part in parts]
            return pa.concat_tables([file.schema_arrow.empty_table().select(columns), *kept]).combine_chunks()


def instance_columns(run: Run, wanted: Iterable[str]) -> pa.Table:
    """Those of the `wanted` columns that instances.parquet has."""
    with reading(run, "instances") as path:
        stored = pq.read_schema(path).names
    return read_table(run, "instances", [column for column in wanted if column in stored])


def batches(
    run: Run, rows: np.ndarray, keys: Sequence[str] | None = None
) -> Iterator[tuple[Path, pa.Table, np.ndarray]]:
    """The file, the names and instances of some of the ascending `rows`, and those rows.

    The instances' `keys` are by default those that the summary gives.
    """
    columns = ["name", *(StoredProblem.of(run).parameters if keys is None else keys)]
    with reading(run, "instances") as path, pq.ParquetFile(path) as file:
        end = 0
        for group in range(file.num_row_groups):
            start, end = end, end + file.metadata.row_group(group).num_rows
            if np.searchsorted(rows, start) == np.searchsorted(rows, end):
                continue
            for batch in file.iter_batches(BATCH_ROWS, [group], columns):
                wanted = rows[slice(*np.searchsorted(rows, [start, start + len(batch)]))]
                if len(wanted):
                    yield path, pa.table(batch.take(wanted - start)), wanted
                start += len(batch)


def arguments_in(run: Run, rows: np.ndarray, keys: Sequence[str] | None = None) -> Iterator[Arguments]:
    """The instance in each of the ascending `rows`. The `keys` are as for `batches`."""
    for path, table, _ in batches(run, rows, keys):
        yield from zip(*(values_in(path, table, key) for key in table.column_names[1:]), strict=True)


def names_in(run: Run, rows: np.ndarray) -> list[str]:
    """The name in each of the ascending `rows`."""
    return [name for _, table, _ in batches(run, rows, ()) for name in table["name"].to_pylist()]


def is_search(run: Run) -> bool:
    """Whether `run` has made its instances by a search."""
    return "search" in run.config


def families_in(run: Run) -> np.ndarray:
    """A number for each instance, which its family shares. A table without the column has them worked out."""
    table = instance_columns(run, [*LABELS, "family"]).to_pandas()
    if "family" in table:
        return table["family"].to_numpy()
    starts = np.flatnonzero(np.diff(searches_of(table), prepend=-1, append=-1)).tolist()
    return np.concatenate(
        [np.empty(0, int), *(founders_in(run, np.arange(*span)) for span in itertools.pairwise(starts))]
    )


def founders_in(run: Run, rows: np.ndarray) -> np.ndarray:
    """The row of each one's founder, when the ascending `rows` are taken as the instances of one search."""
    from knapscape.analysis.families import founders_of  # a sweep's report does without numba

    table = pa.concat_tables(table for _, table, _ in batches(run, rows))
    return rows[founders_of([column.combine_chunks() for column in table.columns], np.zeros_like(rows))]


def relatives_in(run: Run, names: Sequence[str], by_numbers: bool = True) -> Relatives:
    """Group the instances of `run` that have these names. Without `by_numbers`, only labels count."""
    if not (run.path / "instances.parquet").is_file():  # a sweep's ranks can be used without it
        return Relatives.of(group_labels(pa.table({"name": names})))
    reads_files = not is_search(run)  # in a search's table, `group` could only be a user's column
    table = instance_columns(run, [*LABELS, "group"] if reads_files else LABELS)
    rows = pd.Index(table["name"].to_pylist()).get_indexer(names)
    if by_numbers and "group" in table.column_names:
        return Relatives.of(table["group"].take(rows).to_pylist())
    # The benchmark's instances are drawn independently, and generated ones all state their pass.
    is_doubtful = bool(run.config["files"]) if reads_files else "repeat" not in table.column_names
    if by_numbers and is_doubtful:
        table = read_table(run, "instances")
    return Relatives.of(group_labels(table.take(rows)))
