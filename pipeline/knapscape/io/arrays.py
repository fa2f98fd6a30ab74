"""The reader of a problem whose instances are arrays of one length, and perhaps a capacity.

It reads all tables itself. The problem adds its field's own files, and its checks.
"""

import itertools
import re
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from knapscape.errors import require
from knapscape.io.choices import option
from knapscape.io.page import Page, quoted, row_place
from knapscape.io.reading import Reader
from knapscape.io.stored import StoredInstances, lists_in, numbers_in, plain_columns, row_names
from knapscape.io.tables.cells import Rows
from knapscape.io.tables.items import (
    Body,
    group_columns,
    read_items,
    require_one_unit,
    splitting_column,
    with_given,
)
from knapscape.io.tables.notation import Column
from knapscape.io.tables.other_columns import check_wide_columns, refuse_other_lists
from knapscape.io.tables.table import Headers, Table, item_place, plain_title
from knapscape.io.tables.totals import ends_in_total, require_sums, split_totals, stated_sums

_CAPACITY = re.compile(r"((bin|max\.?|maximum)_)?capacity|bin_size|(bin|stock)_?length")
_LIMIT = (
    r"(?i)capacity|^(bin|stock)[ _]?(size|length)|^(\w+[ _])?limit\b|^max(imum)?\b\W*(size|weight|load|:|$)"
)


class Records(NamedTuple):
    """The instances of one page, before the problem has checked them."""

    names: list[str]
    arrays: list[Column]
    """For each of `ArrayReader.arrays`, the values of all instances, end to end."""
    sizes: Rows
    """Each instance's number of items."""
    capacities: Column | None = None
    """Those of all instances, end to end. NaN where the page states none."""
    others: pd.DataFrame | None = None
    """What else the page says of each instance, such as its `target`."""
    constraints: Rows | int = 1
    """Of each instance, or of all. A knapsack has a capacity for each, and its weights for each in turn."""

    @classmethod
    def single(cls, page: Page, arrays: list[Column], capacity: Column | None = None) -> "Records":
        """One instance, which is called after its `page`."""
        return cls([page.name], arrays, np.array([len(arrays[0].values)]), capacity)

    @property
    def table(self) -> pd.DataFrame:
        """As `StoredInstances.table`."""
        others = pd.DataFrame(index=range(len(self.names))) if self.others is None else self.others
        return others.assign(name=self.names)

    @property
    def capacity_counts(self) -> Rows:
        """How many of the `capacities` each instance has."""
        return np.broadcast_to(self.constraints, len(self.names))

    def place(self, row: int) -> str:
        """Where an instance states its capacity, or else where its items start."""
        if self.capacities:
            return self.capacities.place(int(self.capacity_counts[:row].sum()))
        return self.arrays[0].place(int(self.sizes[:row].sum()))


class ArrayReader(Reader):
    """Its tables have a row for each instance ("wide"), or for each item."""

    problem: str
    arrays: Mapping[str, tuple[str, ...]]
    """Each array's name, with the other titles that its column may have."""
    foreign: tuple[str, ...] = ()
    """The titles of columns that only another problem's tables have, or that would change the instance."""
    features: Sequence[str] = ()
    """The problem's own, whose names an export must not give to a user's."""
    stored_features: Sequence[str] = ()
    """The columns of a wide table that must hold numbers, in the notation of the rest."""
    most_items = 0
    """How many items the counts in a table may make, if it has a capacity."""

    def __init__(self) -> None:
        self.parameters = (*self.arrays, "capacity") if self.has_capacity else tuple(self.arrays)
        self.stems = list(self.arrays)
        """What the `headers` call each array's columns in a wide table, before their numbers."""
        wide = [{f"{array}_{first}" for array in self.arrays} for first in (0, 1)]
        expected = " and ".join(f"`{array}`" for array in self.arrays)
        self.headers = Headers(
            self.problem, self.meaning, {"wide": wide, "items": [set(self.arrays)]}, expected
        )

    @abstractmethod
    def checked(self, records: Records, page: Page) -> StoredInstances:
        """The instances. Raises `InputError` at the first value that is not allowed."""

    def meaning(self, title: str) -> str:
        """The name by which we know a column, such as `sizes` for "Weight (kg)" and `x_3` for "X3"."""
        name = plain_title(title)
        stem, number = match.groups() if (match := re.fullmatch(r"(\D+?)_?(\d{1,9})", name)) else (name, "")
        array = next((array for array, others in self.arrays.items() if stem in (array, *others)), None)
        if array is None:
            return "capacity" if _CAPACITY.fullmatch(name) else name
        return f"{array}_{int(number)}" if number else array

    def is_reserved(self, title: str) -> bool:
        stem = self.meaning(title).rstrip("_0123456789")
        known = (*self.arrays, *self.foreign, "capacity", "name", "target", "repeat")
        return stem in known or title in self.features

    def finished(self, records: Records, page: Page) -> StoredInstances:
        """`checked`, once --capacity has filled in what the page leaves open."""
        given, counts = page.choices.capacities, records.capacity_counts
        if given and records.capacities:
            require(
                len(given) == 1 or counts.max() > 1,
                f"{page.path} has one constraint, so --capacity must be one number, such as 26.9",
            )
            cause = f"this instance has {{}} constraint(s), and --capacity {len(given)}; leave out --capacity"
            Column(counts, records.place).refuse(counts != len(given), cause)
            capacities = with_given(records.capacities, np.tile(given, len(counts)))
            records = records._replace(capacities=capacities)
        return self.checked(records, page)

    def holds_instances(self, table: pa.Table) -> bool:
        return len(self.list_titles(table)) == len(self.arrays)

    def from_rows(self, page: Page, table: pa.Table, rows: np.ndarray) -> StoredInstances:
        return self.finished(self.records_in(page, table, rows), page)

    def records_in(self, page: Page, table: pa.Table, rows: np.ndarray) -> Records:
        """The unchecked instances for `from_rows`."""
        place, titles = row_place(page, rows), self.list_titles(table)
        stated = [
            title for title in table.column_names if self.has_capacity and self.meaning(title) == "capacity"
        ]
        stated = ["capacity"] if "capacity" in stated else stated
        require(len(stated) < 2, f"{page.path}: each of {stated} could be the column `capacity`; keep one")
        if self.has_capacity:
            refuse_other_lists(page, table, [*titles, *stated])
        (sizes, *other_sizes), values = zip(
            *(lists_in(page.path, title, table[title]) for title in titles), strict=True
        )
        for title, own in zip(titles[1:], other_sizes, strict=True):
            Column(sizes, place).refuse(sizes != own, f"{{}} {titles[0]}, but another number of {title}")
        capacities = (
            numbers_in(page.path, "capacity", table[stated[0]]) if stated else np.full(len(table), np.nan)
        )
        others = plain_columns(table.drop_columns([*titles, *stated]))
        names = row_names(others, page.name, rows)
        return self._by_rows(names, list(values), sizes, Column(capacities, place), others)

    def refuse_foreign(self, table: Table) -> None:
        """Raise for a column that is among `foreign`."""
        for title in table.titles:
            if plain_title(title).rstrip("_0123456789") in self.foreign:
                cause = f"the problem {self.problem} has no use for a column {title!r}"
                raise table.error(table.header, f"{cause}. To leave it out, give {option(title, 'ignore')}")

    def from_table(self, table: Table) -> StoredInstances:
        self.refuse_foreign(table)
        if table.kind == "wide":
            return self._from_wide(table, table.body())
        return self.finished(item_records(self, table, table.body()), table.page)

    def capacity_column(self, table: Table, rows: Rows) -> int | None:
        """That of a wide table, if it has one."""
        return table.find("capacity") if self.has_capacity else None

    def list_titles(self, table: pa.Table) -> list[str]:
        """The column of lists for each of the `arrays` that `table` has: if possible, that of its name."""
        lists = [field.name for field in table.schema if pa.types.is_nested(field.type)]
        titles = {self.meaning(title): title for title in reversed(lists)}
        return [array if array in lists else titles[array] for array in self.arrays if array in titles]

    def _from_wide(self, table: Table, rows: Rows) -> StoredInstances:
        blocks = table.numbered(self.stems)
        table.require_shape(rows, len(table.titles))
        found = {name: table.find(name) for name in self.stored_features}
        found["capacity"] = self.capacity_column(table, rows)
        if self.has_capacity:
            check_wide_columns(table, rows, blocks, found["capacity"])
        singles = {name: column for name, column in found.items() if column is not None}
        wanted: list[Any] = [*blocks, *singles.values()]
        numbers = table.numbers(*(table.column(rows, columns) for columns in wanted))
        arrays, name = numbers[: len(blocks)], table.find("name" if "name" in table.columns else "instance")
        if ends_in_total(table, rows, arrays, name):
            return self._from_wide(table, rows[:-1])
        # A shorter instance ends in empty cells. One before its last item is a missing value.
        filled = ~np.all([np.isnan(array.values) for array in arrays], axis=0).reshape(len(rows), -1)
        sizes = (filled.shape[1] - filled[:, ::-1].argmax(axis=1)) * filled.any(axis=1)
        inside = (np.arange(filled.shape[1]) < sizes[:, None]).ravel()
        known = {key: column.values for key, column in zip(singles, numbers[len(blocks) :], strict=True)}
        capacities = known.pop("capacity", np.full(len(rows), np.nan))
        others = other_cells(table, rows, {*itertools.chain(*blocks), *singles.values()}, name)
        names = row_names(others, table.page.name, np.arange(len(rows)))
        values = [array.values if inside.all() else array.values[inside] for array in arrays]
        stated = Column(capacities, lambda row: table.place(rows[row]))
        return self.finished(self._by_rows(names, values, sizes, stated, others.assign(**known)), table.page)

    def _by_rows(
        self, names: list[str], arrays: list[np.ndarray], sizes: Rows, stated: Column, others: pd.DataFrame
    ) -> Records:
        """The instances of a table that has a row for each. `stated` has each row's capacity and place."""
        stated.refuse(sizes == 0, "the instance has no items")
        columns = [Column(array, item_place(stated.place, sizes)) for array in arrays]
        return Records(names, columns, sizes, stated if self.has_capacity else None, others)


def other_cells(table: Table, rows: Rows, used: Collection[int], name: int | None) -> pd.DataFrame:
    """What a wide table says of its instances outside the `used` columns. The column `name` names them."""
    labels = {name: "name", table.find("target"): "target"}
    others = {}
    for column, title in enumerate(table.titles):
        if title and column not in used:
            texts = table.texts_in(rows, column)
            title = "repeat" if column == table.find("repeat") else title
            others[labels.get(column, title)] = (texts if column in labels else _narrowest(texts)).to_pandas()
    return pd.DataFrame(others, index=range(len(rows)))


def _narrowest(texts: pa.Array) -> pa.Array:
    """A column as numbers if all its cells are, else as text."""
    for kind in pa.int64(), pa.float64():
        with suppress(pa.ArrowInvalid):
            return texts.cast(kind)
    return texts


def item_records(reader: ArrayReader, table: Table, rows: Rows) -> Records:
    """One instance, with an item or a city in each row."""
    columns = [table.find(array) or 0 for array in reader.arrays]
    rows, totals = split_totals(table, rows)
    noted = _rows_of_capacities(reader, table, rows) if reader.has_capacity else []
    rows = rows[~np.isin(rows, noted)]
    table.require_shape(rows, max(columns) + 1)
    if (group := splitting_column(table, rows)) is not None:
        cause = f"the column {table.titles[group]!r} holds several instances: give each a file"
        raise table.error(table.header, cause)
    if not reader.has_capacity:  # a city's other numbers have no bearing on the tour
        sums = stated_sums(table, totals, columns)
        numbers = table.numbers(*(table.column(rows, column) for column in columns), *sums)
        arrays = numbers[: len(columns)]
        require_sums(numbers[len(columns) :], [array.values for array in arrays], None)
        return Records.single(table.page, arrays)

    def is_capacity(label: str) -> bool:
        return reader.meaning(label) == "capacity" and not table.ignores(label)

    stated = table.find("capacity")
    notes = [note for row in (*range(table.header + 1), *noted) for note in table.notes(row, is_capacity)]
    require_one_unit(table, columns[0], stated, notes)
    capacities = [] if stated is None else [stated]
    body = Body(rows, np.zeros_like(rows), totals, columns, capacities, notes, group_columns(table))
    items = read_items(table, body, reader.most_items, "A second constraint is not supported")
    capacity = Column(np.array([np.nan]), lambda _: table.place(table.header))
    for cells in *items.noted, *items.capacities:
        if len(places := np.flatnonzero(~np.isnan(cells.values))) and np.isnan(capacity.values[0]):
            capacity = cells.part(places[:1])
        cells.refuse(
            abs(cells.values - capacity.values[0]) > 0, "a second capacity, {}; all bins must have one"
        )
    return Records.single(table.page, items.amounts, capacity)


def _rows_of_capacities(reader: ArrayReader, table: Table, rows: Rows) -> list[int]:
    """Those of the `rows` that state the capacity. Raises for one that may do so in other words."""
    found = []
    for row in table.rows_with(_LIMIT, rows):
        cells = list(filter(None, table.row(row)))
        labels = [
            note.label
            for note in table.notes(row, lambda label: bool(re.search(_LIMIT, label)))
            if cells[0].startswith(note.label) or cells[-1] == note.label
        ]
        if labels and reader.meaning(labels[0]) != "capacity" and not table.ignores(labels[0]):
            cause = f"{quoted(labels[0])} may be an item or the capacity"
            raise table.error(row, f"{cause}. Call it `capacity`, or give the item another name")
        if labels:
            found.append(row)
    return found
