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

from knapscape.arrays import Floats
from knapscape.errors import require
from knapscape.io.choices import option
from knapscape.io.page import Page, Place, quoted
from knapscape.io.reading import Reader
from knapscape.io.stored import StoredInstances, lists_in, numbers_in, plain_columns, row_names
from knapscape.io.tables.cells import Rows
from knapscape.io.tables.items import Body, read_items, require_one_unit, with_given
from knapscape.io.tables.notation import Column
from knapscape.io.tables.other_columns import check_wide_columns, refuse_other_lists
from knapscape.io.tables.table import Headers, Table, item_place, plain_title
from knapscape.io.tables.totals import ends_in_total, require_sums, split_totals, stated_sums

_GROUPS = ("instance", "instance_id", "instance_name", "problem")


_CAPACITY = re.compile(r"((bin|max\.?|maximum)_)?capacity|bin_size|(bin|stock)_?length")


_LIMIT = (
    r"(?i)capacity|^(bin|stock)[ _]?(size|length)|^(\w+[ _])?limit\b|^max(imum)?\b\W*(size|weight|load|:|$)"
)


class Records(NamedTuple):
    """The instances of one page, before the problem has checked them."""

    names: list[str]
    arrays: list[Column]
    """For each of `ArrayReader.arrays`, the values of all instances, end to end."""
    offsets: Rows
    """Where each instance starts among those values, and where the last one ends."""
    capacities: Column | None = None
    """NaN where the page states none."""
    others: pd.DataFrame | None = None
    """What else the page says of each instance, such as its `target`."""


class ArrayReader(Reader):
    """Its tables have a row for each instance ("wide"), or for each item."""

    problem: str
    arrays: Mapping[str, tuple[str, ...]]
    """Each array's name, with the other titles that its column may have."""
    foreign: tuple[str, ...] = ()
    """The titles of columns that only another problem's tables have, or that would change the instance."""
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
        return stem in (*self.arrays, *self.foreign, "capacity", "name", "target", "repeat")

    def finished(self, records: Records, page: Page) -> StoredInstances:
        """`checked`, once --capacity has filled in what the page leaves open."""
        given = page.choices.capacities
        require(
            len(given) < 2, f"{page.path} has one constraint, so --capacity must be one number, such as 26.9"
        )
        if given and records.capacities:
            records = records._replace(capacities=with_given(records.capacities, given[0]))
        return self.checked(records, page)

    def holds_instances(self, table: pa.Table) -> bool:
        return all(self._lists_called(table, array) for array in self.arrays)

    def from_rows(self, page: Page, table: pa.Table, rows: np.ndarray) -> StoredInstances:
        def place(row: int) -> str:
            return f"{page.path}, row {rows[row] + 1}"

        titles = [self._lists_called(table, array)[0] for array in self.arrays]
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
        return self._by_rows(page, place, rows, list(values), sizes, capacities, others)

    def from_table(self, table: Table) -> StoredInstances:
        for title in table.titles:
            if plain_title(title).rstrip("_0123456789") in self.foreign:
                cause = f"the problem {self.problem} has no use for a column {title!r}"
                raise table.error(table.header, f"{cause}. To leave it out, give {option(title, 'ignore')}")
        if table.kind == "wide":
            return self._from_wide(table, table.body())
        return self.finished(_from_items(self, table, table.body()), table.page)

    def capacity_column(self, table: Table, rows: Rows) -> int | None:
        """That of a wide table, if it has one."""
        return table.find("capacity") if self.has_capacity else None

    def _lists_called(self, table: pa.Table, array: str) -> list[str]:
        """The titles of the columns of lists that may be `array`, the one of that very name first."""
        lists = [field.name for field in table.schema if pa.types.is_nested(field.type)]
        return [array] if array in lists else [title for title in lists if self.meaning(title) == array]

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
        others = other_cells(table, rows, {*itertools.chain(*blocks), *singles.values()}, name).assign(
            **known
        )
        values = [array.values[inside] for array in arrays]
        return self._by_rows(
            table.page,
            lambda row: table.place(rows[row]),
            np.arange(len(rows)),
            values,
            sizes,
            capacities,
            others,
        )

    def _by_rows(
        self,
        page: Page,
        place: Place,
        rows: Rows,
        arrays: list[np.ndarray],
        sizes: Rows,
        capacities: Floats,
        others: pd.DataFrame,
    ) -> StoredInstances:
        """The instances of a table that has a row for each."""
        Column(sizes, place).refuse(sizes == 0, "the instance has no items")
        offsets = np.append(0, np.cumsum(sizes, dtype=np.int64))
        records = Records(
            row_names(others, page.name, rows),
            [Column(array, item_place(place, offsets)) for array in arrays],
            offsets,
            Column(capacities, place) if self.has_capacity else None,
            others.drop(columns="name", errors="ignore"),
        )
        return self.finished(records, page)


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


def _from_items(reader: ArrayReader, table: Table, rows: Rows) -> Records:
    """One instance, with an item or a city in each row."""
    columns = [table.find(array) or 0 for array in reader.arrays]
    rows, totals = split_totals(table, rows)
    noted = _rows_of_capacities(reader, table, rows) if reader.has_capacity else []
    rows = rows[~np.isin(rows, noted)]
    table.require_shape(rows, max(columns) + 1)
    groups = [column for name in _GROUPS for column in table.columns.get(name, ())]
    for group in groups:
        if 1 < len(table.column(rows, group).values.drop_null().unique()) < len(rows):
            cause = f"the column {table.titles[group]!r} holds several instances: give each a file"
            raise table.error(table.header, cause)
    if not reader.has_capacity:  # a city's other numbers have no bearing on the tour
        sums = stated_sums(table, totals, columns)
        numbers = table.numbers(*(table.column(rows, column) for column in columns), *sums)
        arrays = numbers[: len(columns)]
        require_sums(numbers[len(columns) :], [array.values for array in arrays], None)
        return Records([table.page.name], arrays, np.array([0, len(rows)]))

    def is_capacity(label: str) -> bool:
        return reader.meaning(label) == "capacity" and not table.ignores(label)

    stated = table.find("capacity")
    notes = [note for row in (*range(table.header + 1), *noted) for note in table.notes(row, is_capacity)]
    require_one_unit(table, columns[0], stated, notes)
    capacities = [] if stated is None else [stated]
    body = Body(rows, np.zeros_like(rows), totals, columns, capacities, notes, groups)
    items = read_items(table, body, reader.most_items, "A second constraint is not supported")
    capacity = Column(np.array([np.nan]), lambda _: table.place(table.header))
    for each in *items.noted, *items.capacities:
        if len(places := np.flatnonzero(~np.isnan(each.values))) and np.isnan(capacity.values[0]):
            capacity = each.part(places[:1])
        each.refuse(
            abs(each.values - capacity.values[0]) > 0, "a second capacity, {}; all bins must have one"
        )
    return Records([table.page.name], items.amounts, np.array([0, len(items.owners)]), capacity)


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
