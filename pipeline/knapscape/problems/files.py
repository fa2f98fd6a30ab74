"""Reading the instances of any problem. One that brings no `Reader` gets `PlainReader`."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from knapscape.arrays import Floats
from knapscape.errors import InputError, require
from knapscape.io.arrays import other_cells
from knapscape.io.decoding import read_pages
from knapscape.io.json_tables import json_pages
from knapscape.io.page import DOCUMENT, NotInstances, Page, Place, row_place
from knapscape.io.reading import Reader
from knapscape.io.stored import StoredInstances, plain_columns, row_names, values_in
from knapscape.io.tables.cells import Rows
from knapscape.io.tables.items import Body, group_columns, instances_in, read_items, stated_once
from knapscape.io.tables.notation import Column
from knapscape.io.tables.table import Headers, Table, plain_title
from knapscape.io.tables.totals import ends_in_total, split_totals
from knapscape.problems import registry
from knapscape.problems.checked import CheckedProblem

_OUR_SUFFIXES = (".parquet", ".json", ".csv", ".tsv", ".xlsx")
_OUR_NAMES = ("instances.parquet", "instances.json", "instances.csv")
_MOST_ITEMS = 10**7


def read_files(reader: Reader, paths: Sequence[Any], **options: Any) -> list[StoredInstances]:
    """As `Reader.read`. A file that seems to be of another built-in problem gets a hint."""
    first_lines = {name: registry.glossary(name).first_lines for name in registry.BUILT_IN}
    # A file that names all the keys of a user's problem is meant for that one.
    own = r"(?is)\A" + "".join(f"(?=.*{re.escape(key)})" for key in reader.parameters)
    return reader.read(paths, other_problems={reader.headers.problem: own} | first_lines, **options)


def reader_of(problem: CheckedProblem) -> Reader:
    """The problem's own, or else one for its `read` and for tables of its keys."""
    return problem.call("reader") or PlainReader(problem.name, problem.parameters, problem)


def features_in(file: StoredInstances, problem: CheckedProblem, names: Sequence[str]) -> Floats:
    """The problem's own features of the instances, in the units of their `file`: shape (instances, names)."""
    features = problem.feature_table(file.instances or (), names)
    if file.scales is not None:
        features[:, np.isin(names, problem.definition.features_with_unit)] /= file.scales[:, None]
    return features


class PlainReader(Reader):
    """For instances with these `parameters`.

    Without the code of the `problem`, their values are not checked.
    """

    def __init__(self, name: str, parameters: Sequence[str], problem: CheckedProblem | None = None) -> None:
        self.parameters, self._problem = tuple(parameters), problem
        self._axes = problem.storage.axes if problem else dict.fromkeys(parameters, 1)
        first_cells = [
            {key.lower() + f"_{first}" * axes for key, axes in self._axes.items()} for first in (0, 1)
        ]
        kinds = {"wide": first_cells if problem else []}
        if problem and max(self._axes.values()) == 1:
            kinds["items"] = [{key.lower() for key, axes in self._axes.items() if axes}]
        titles = [
            f"`{key}`" if "items" in kinds or not axes else f"`{key}{'_0' * axes}`, …"
            for key, axes in self._axes.items()
        ]
        self.headers = Headers(name, plain_title, kinds, " and ".join(titles if problem else parameters))

    def pages_of(self, file: Path, name: str, is_named: bool) -> list[Page]:
        if self._is_for_read(file, is_named):
            return [Page.holding(file, name, self._by_read(file))]
        return read_pages(file, name, self.headers, self._json_pages)

    def holds_instances(self, table: pa.Table) -> bool:
        arrays = [key for key, axes in self._axes.items() if axes and self._problem]
        return super().holds_instances(table) and all(pa.types.is_nested(table[key].type) for key in arrays)

    def from_rows(self, page: Page, table: pa.Table, rows: np.ndarray) -> StoredInstances:
        columns = [values_in(page.path, table, key) for key in self.parameters]
        instances = [dict(zip(self.parameters, values, strict=True)) for values in zip(*columns, strict=True)]
        return self._checked(page, instances, plain_columns(table), row_place(page, rows))

    def from_records(self, page: Page, records: list[dict[str, Any]]) -> StoredInstances:
        def place(row: int) -> str:
            return str(page.path) if len(records) == 1 else f"{page.path}, instance {row + 1}"

        if not records:
            raise NotInstances(f"{page.path}: it holds no instances")
        for row, record in enumerate(records):
            require(
                isinstance(record, Mapping) and set(self.parameters) <= set(record),
                f"{place(row)}: an instance must be a dict with the keys {', '.join(self.parameters)}",
            )
        labels = [
            {key: value for key, value in record.items() if key not in self.parameters and np.isscalar(value)}
            for record in records
        ]
        if len(records) == 1:
            labels[0].setdefault("name", page.name)
        return self._checked(page, records, pd.DataFrame(labels, index=range(len(records))), place)

    def from_table(self, table: Table) -> StoredInstances:
        if table.kind == "wide":
            return self._from_wide(table, table.body())
        return self._from_items(table, *split_totals(table, table.body()))

    def from_text(self, page: Page) -> StoredInstances:
        problem = self._problem
        if problem and problem.can("read") and not problem.definition.suffix and not page.typed:
            with page.doubting(1):
                return self.from_records(page, self._by_read(page.path))
        if problem is None:
            raise NotInstances(f"{page.path}: to read such a file, give the problem with --problem NAME")
        own = f"a file that ends in {problem.definition.suffix}, or " if problem.can("read") else ""
        raise NotInstances(
            f"{page.place(1)}: not an instance file. Expected {own}JSON, Parquet or a table with "
            f"{self.headers.expected}"
        )

    def without_instances(self, page: Page, table: pa.Table) -> StoredInstances:
        return StoredInstances(plain_columns(table))

    def _is_for_read(self, file: Path, is_named: bool) -> bool:
        if not (self._problem and self._problem.can("read")) or file.name in _OUR_NAMES:
            return False
        suffix = self._problem.definition.suffix
        if file.suffix.lower() == (suffix or "?").lower():
            return True
        return file.suffix.lower() not in _OUR_SUFFIXES and (
            is_named or not (suffix or DOCUMENT.search(file.name))
        )

    def _by_read(self, file: Path) -> list[Any]:
        assert self._problem is not None
        file.stat()  # a file that is missing is no fault of `read`
        try:
            found = self._problem.call("read", file)
        except InputError as error:
            raise InputError(f"{file}: {error}") from error
        return list(found) if isinstance(found, list | tuple | Iterator) else [found]

    def _json_pages(self, path: Path, name: str, text: str, headers: Headers) -> list[Page]:
        """One instance or a list of them, or else tables."""
        with suppress(ValueError, RecursionError):  # `json_pages` says what is wrong
            document = json.loads(text)
            records = document if isinstance(document, list) else [document]
            if any(isinstance(record, dict) and self._is_whole(record) for record in records):
                return [Page.holding(path, name, records)]
        return json_pages(path, name, text, headers)

    def _is_whole(self, record: dict[str, Any]) -> bool:
        """Whether a record of JSON is an instance, and not one row of a table."""
        return all(
            key in record and isinstance(record[key], list | dict) == bool(axes)
            for key, axes in self._axes.items()
        )

    def _from_wide(self, table: Table, rows: Rows) -> StoredInstances:
        """An instance for each row. The cells of an array are called KEY_0, or KEY_0_0 for a matrix."""
        table.require_shape(rows, len(table.titles))
        blocks = {key: _cells_of(table, key.lower(), axes) for key, axes in self._axes.items()}
        numbers = table.numbers(*(table.column(rows, block.ravel()) for block in blocks.values()))
        arrays = [column for column, block in zip(numbers, blocks.values(), strict=True) if block.ndim]
        if arrays and ends_in_total(table, rows, arrays, table.find("name")):
            return self._from_wide(table, rows[:-1])
        instances: list[dict[str, Any]] = [{} for _ in rows]
        for (key, block), column in zip(blocks.items(), numbers, strict=True):
            for instance, cells in zip(
                instances, column.values.reshape(len(rows), *block.shape), strict=True
            ):
                instance[key] = _trimmed(cells)
        used = set(itertools.chain(*(block.flat for block in blocks.values())))
        others = other_cells(table, rows, used, table.find("name"))
        return self._checked(table.page, instances, others, lambda row: table.place(rows[row]))

    def _from_items(self, table: Table, rows: Rows, totals: Rows) -> StoredInstances:
        """An item in each row. A single number has a column too, or a note."""
        singles = [key for key, axes in self._axes.items() if not axes]
        lists = {key: table.find(key.lower()) or 0 for key, axes in self._axes.items() if axes}

        def is_single(label: str) -> bool:
            return plain_title(label) in map(str.lower, singles)

        while len(rows) > 1 and any(table.notes(rows[-1], is_single)):
            rows = rows[:-1]
        table.require_shape(rows, max(lists.values()) + 1)
        notes = [note for row in table.outside(rows) for note in table.notes(row, is_single)]
        stated = {key: column for key in singles if (column := table.find(key.lower())) is not None}
        names, owners, rows = instances_in(table, rows)
        body = Body(rows, owners, totals, [*lists.values()], [*stated.values()], notes, group_columns(table))
        items = read_items(table, body, _MOST_ITEMS, "If it matters, give the problem a field for it")
        starts = np.searchsorted(items.owners, np.arange(1, len(names)))
        values: dict[str, Any] = {}
        for key, cells in zip(lists, items.amounts, strict=True):
            self._check_cells(key, cells)
            values[key] = np.split(cells.values, starts)
        columns = dict(zip(stated, items.capacities, strict=True))
        for key in singles:
            found = np.full(len(names), np.nan)
            if key in columns:
                found = stated_once(columns[key], owners, f"`{key}`").values
            for note, cells in zip(notes, items.noted, strict=True):
                if plain_title(note.label) == key.lower():
                    found = np.where(np.isnan(found), cells.values[0], found)
                    differs = (cells.values[:, None] != found).any(axis=1)
                    cells.refuse(differs, f"`{key}` has another value too")
            if np.isnan(found).any():
                raise table.error(table.header, f"state a value of `{key}`, in a column or as in `{key}: 3`")
            values[key] = found.tolist()
        instances = [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
        firsts = rows[np.searchsorted(owners, np.arange(len(names)))]
        labels = pd.DataFrame({"name": names})
        return self._checked(table.page, instances, labels, lambda number: table.place(firsts[number]))

    def _check_cells(self, key: str, cells: Column) -> None:
        """Say on which line a number of the list `key` is missing, or is not whole where it must be."""
        assert self._problem is not None
        cells.refuse(np.isnan(cells.values), f"`{key}` is missing")
        if np.asarray(self._problem.small_instance()[self.parameters.index(key)]).dtype.kind != "f":
            cells.refuse(cells.values % 1 != 0, f"`{key}` is {{}}, but the problem has whole numbers there")

    def _checked(
        self, page: Page, instances: Sequence[Mapping[str, Any]], others: pd.DataFrame, place: Place
    ) -> StoredInstances:
        checked = []
        for row, instance in enumerate(instances):
            try:
                values = tuple(instance[key] for key in self.parameters)
                checked.append(self._problem.typed(instance)[0] if self._problem else values)
            except InputError:
                raise
            except ValueError as error:
                raise InputError(
                    f"{place(row)}: this is no instance of {self.headers.problem}: {error}"
                ) from None
        names = row_names(others, page.name, np.arange(len(checked)))
        return StoredInstances(others.assign(name=names), checked)


def _cells_of(table: Table, key: str, axes: int) -> np.ndarray:
    """The column of each cell of `key`, in the shape of its array. Cells are numbered from 0 or 1."""
    pattern = re.compile(re.escape(key) + r"_(\d+)" * axes)
    found = [tuple(map(int, match.groups())) for name in table.columns if (match := pattern.fullmatch(name))]
    first, last = np.min(found, axis=0).astype(int), np.max(found, axis=0).astype(int)
    if np.prod(last - first + 1, dtype=float) != len(found):
        raise table.error(table.header, f"some of the numbered columns of `{key}` are missing")
    columns = np.empty(tuple(last - first + 1), int)
    for at in found:
        columns[tuple((at - first).astype(int))] = table.find("_".join([key, *map(str, at)]))
    return columns


def _trimmed(cells: np.ndarray) -> Any:
    """An array without the empty cells at the end of each axis."""
    filled = np.argwhere(~np.isnan(cells))
    return cells[tuple(map(slice, filled.max(axis=0, initial=-1) + 1))] if cells.ndim else cells.item()
