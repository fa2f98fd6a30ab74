"""The one way from paths to instances.

Text, workbooks, JSON and Parquet become pages, and a `Reader` reads those.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knapscape.errors import require
from knapscape.io import writing
from knapscape.io.choices import parse_choices
from knapscape.io.decoding import as_text, read_pages
from knapscape.io.page import NotInstances, Page
from knapscape.io.sources import read_paths, unique_names
from knapscape.io.stored import StoredInstances, values_in
from knapscape.io.tables.table import Headers, Table


class Reader(ABC):
    """The files of one problem."""

    parameters: tuple[str, ...]
    """The keys of an instance."""
    headers: Headers
    has_capacity = False
    """Whether --capacity applies."""
    orders: tuple[str, ...] = ()
    """What --columns may say of two columns of bare numbers."""
    text_mark: str | None = None
    """A pattern that shows a page to be for `from_text`, even if one of its lines reads like a header."""
    formats: Mapping[str, writing.Format] = {}
    """The field's own formats, which take what `for_export` gives."""
    unreliable_columns: Sequence[str] = ()
    """Features that are always computed, because a column of their name may hold something else."""

    def read(
        self,
        paths: Sequence[Any],
        columns: str | None = None,
        capacity: Any = None,
        features_suffice: bool = False,
        takes_large: bool = False,
        other_problems: Mapping[str, str] = {},
    ) -> list[StoredInstances]:
        """What each page in `paths` holds, with unique names.

        Args:
            paths: Files, folders of files and run folders.
            columns: As for `read_instances`.
            capacity: As for `read_instances`.
            features_suffice: Whether a table of features will do without its instances.
            takes_large: As `Choices.takes_large`.
            other_problems: For each built-in problem, a pattern of its files' first lines, for messages.
        """
        problem = self.headers.problem
        require(capacity is None or self.has_capacity, f"--capacity has no effect on the problem {problem}")
        choices = parse_choices(columns, capacity, problem, self.orders)
        choices = choices._replace(features_suffice=features_suffice, takes_large=takes_large)
        found = read_paths(paths, self.pages_of, choices, self._from_page, problem, other_problems)
        named = [(file, page.table) for file, page in found if page.instances is not None]
        files, tables = [file for file, _ in named], [table for _, table in named]
        pa.default_memory_pool().release_unused()  # a large file's cells would otherwise stay with Arrow
        names = iter(unique_names(files, [table["name"].tolist() for table in tables]))
        for table in tables:
            table["name"] = [next(names) for _ in range(len(table))]
        return [replace(page, path=file) for file, page in found]

    def pages_of(self, file: Path, name: str, is_named: bool) -> list[Page]:
        """The pages of a `file` of instances called `name`. The user has named it, or else its folder."""
        return read_pages(file, name, self.headers)

    def holds_instances(self, table: pa.Table) -> bool:
        """Whether `table` is for `from_rows`. Otherwise it is read as its CSV would be."""
        return set(self.parameters) <= set(table.column_names)

    @abstractmethod
    def from_rows(self, page: Page, table: pa.Table, rows: np.ndarray) -> StoredInstances:
        """These `rows` of the page, as a `table` with an instance in each, and its arrays as lists."""

    def from_records(self, page: Page, records: list[dict[str, Any]]) -> StoredInstances:
        """The instances of a JSON export."""
        try:
            table = pa.Table.from_struct_array(pa.array(records))
        except (pa.ArrowException, TypeError, OverflowError) as error:
            raise NotInstances(f"{page.path}: its instances are not all alike ({error})") from None
        if not self.holds_instances(table):
            raise NotInstances(f"{page.path}: its instances lack one of {', '.join(self.parameters)}")
        return self.from_rows(page, table, np.arange(len(table)))

    @abstractmethod
    def from_table(self, table: Table) -> StoredInstances:
        """A table under one of the `headers`."""

    @abstractmethod
    def from_text(self, page: Page) -> StoredInstances:
        """A page that is no table."""

    def for_export(self, path: Path, table: pa.Table, rows: np.ndarray) -> Iterable[Any]:
        """The instances in `table`, which holds these `rows` of a run's Parquet file at `path`."""
        return zip(*(values_in(path, table, key) for key in self.parameters), strict=True)

    def wide_table(self, instances: Sequence[Any]) -> tuple[list[str], Iterator[list[str]]]:
        """The titles and the cells of a table with a row for each instance that `for_export` gave."""
        return writing.wide_table(self.parameters, instances)

    def is_reserved(self, title: str) -> bool:
        """Whether this title has a meaning, so that an export must not give it to a user's feature."""
        return False

    def _from_page(self, page: Page) -> StoredInstances:
        if isinstance(page.stored, list):
            return self.from_records(page, page.stored)
        if page.stored is not None:
            if not len(page.stored):
                raise NotInstances(f"{page.path}: the table holds no instances")
            if self.holds_instances(page.stored):
                return self.from_rows(page, page.stored, np.arange(len(page.stored)))
            if page.choices.features_suffice and not self.headers.kind(page.stored.column_names):
                return self.without_instances(page, page.stored)
            as_text(page, self.headers)
        is_marked = self.text_mark and re.search(self.text_mark, "\n".join(page.head))
        if is_marked or not (header := self.headers.find(page)):
            return self.from_text(page)
        with page.doubting(header[0]):
            return self.from_table(Table(page, *header, self.headers))

    def without_instances(self, page: Page, table: pa.Table) -> StoredInstances:
        """A Parquet table that has no instances, but may have their features."""
        raise NotInstances(f"{page.path}: this table has no columns {self.headers.expected}")
