"""The reader of a problem whose instances are arrays of one length, and perhaps a capacity.

It reads tables and Parquet itself. The problem adds its field's own files, and its checks.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.errors import InputError, require
from pipeline.problems.formats.choices import option, parse_choices
from pipeline.problems.formats.items import Body, read_items, require_one_unit, with_given
from pipeline.problems.formats.notation import Column
from pipeline.problems.formats.other_columns import check_wide_columns, refuse_other_lists
from pipeline.problems.formats.page import NotInstances, Page, Place, quoted
from pipeline.problems.formats.sources import read_paths, unique_names
from pipeline.problems.formats.table import Headers, Rows, Table, item_place, plain_title
from pipeline.problems.formats.totals import ends_in_total, require_sums, split_totals, stated_sums
from pipeline.problems.protocol import Arguments, Floats
from pipeline.problems.stored import StoredInstances, identity, plain_columns, values_in

_GROUPS = ("instance", "instance_id", "instance_name", "problem")
_CAPACITY = re.compile(r"((bin|max\.?|maximum)_)?capacity|bin_size|(bin|stock)_?length")
_LIMIT = (
    r"(?i)capacity|^(bin|stock)[ _]?(size|length)|^(\w+[ _])?limit\b|^max(imum)?\b\W*(size|weight|load|:|$)"
)


class Records(NamedTuple):
    """The instances of one page, before the problem has checked them."""

    names: list[str]
    arrays: list[Column]
    """For each of `Layout.arrays`, the values of all instances, end to end."""
    offsets: Rows
    """Where each instance starts among those values, and where the last one ends."""
    capacities: Column | None = None
    """NaN where the page states none."""
    others: pd.DataFrame | None = None
    """What else the page says of each instance, such as its `target`."""


class Layout(NamedTuple):
    """What the reader needs from a problem."""

    problem: str
    arrays: dict[str, tuple[str, ...]]
    """Each array's name, with the other titles that its column may have."""
    has_capacity: bool
    parse: Callable[[Page], Records]
    """Reads a page that is no table."""
    checked: Callable[[Records, Page], list[Arguments]]
    """The instances. Raises `InputError` at the first value that is not allowed."""
    features: Callable[[Sequence[Arguments], Sequence[str]], Floats]
    """The built-in features of some names, shape (instances, names)."""
    foreign: tuple[str, ...] = ()
    """The titles of columns that only another problem's tables have, or that would change the instance."""
    own_mark: str | None = None
    """A pattern that shows a page to be for `parse`, even if one of its lines reads like a header."""
    orders: tuple[str, ...] = ()
    """What --columns may say of two columns of bare numbers."""
    most_items: int = 0
    """How many items the counts in a table may make, if it has a capacity."""

    def meaning(self, title: str) -> str:
        """The name by which we know a column, such as `sizes` for "Weight (kg)" and `x_3` for "X3"."""
        name = plain_title(title)
        stem, number = match.groups() if (match := re.fullmatch(r"(\D+?)_?(\d{1,9})", name)) else (name, "")
        array = next((array for array, others in self.arrays.items() if stem in (array, *others)), None)
        if array is None:
            return "capacity" if _CAPACITY.fullmatch(name) else name
        return f"{array}_{int(number)}" if number else array

    @property
    def headers(self) -> Headers:
        """The problem's tables have a row for each instance ("wide"), or for each item or city."""
        wide = [{f"{array}_{first}" for array in self.arrays} for first in (0, 1)]
        expected = " and ".join(f"`{array}`" for array in self.arrays)
        return Headers(self.problem, self.meaning, {"wide": wide, "long": [set(self.arrays)]}, expected)

    def read(
        self, paths: Sequence[Any], columns: str | None = None, capacity: Any = None
    ) -> list[StoredInstances]:
        """What each page in `paths` holds, with unique names. `capacity` is for those that state none."""
        choices = parse_choices(columns, self.problem, self.orders)
        require(
            capacity is None or self.has_capacity, f"--capacity has no effect on the problem {self.problem}"
        )
        given = np.nan if capacity is None else pd.to_numeric(capacity, errors="coerce")
        require(capacity is None or given > 0, f"--capacity must be a number above 0, not {capacity!r}")

        def read_page(page: Page) -> tuple[Records, list[Arguments]]:
            records = _records(self, page)
            if records.capacities:
                filled = records.capacities if capacity is None else with_given(records.capacities, given)
                records = records._replace(capacities=filled)
            return records, self.checked(records, page)

        files, pages = zip(*read_paths(paths, self.headers, choices, read_page), strict=True)
        names = iter(unique_names(files, [records.names for records, _ in pages]))
        return [
            _stored(self, [next(names) for _ in found], records.others, found) for records, found in pages
        ]

    def instances_in(self, path: Path, table: pa.Table) -> list[Arguments]:
        """The instances in a table that a run wrote."""
        keys = [*self.arrays, *["capacity"] * self.has_capacity]
        return list(zip(*(values_in(path, table, key) for key in keys), strict=True))

    def reads(self, title: str) -> bool:
        """Whether a column of this title has a meaning in its tables."""
        stem = self.meaning(title).rstrip("_0123456789")
        return stem in (*self.arrays, *self.foreign, "capacity", "name", "target", "repeat")


def _stored(
    layout: Layout, names: list[str], others: pd.DataFrame | None, instances: list[Arguments]
) -> StoredInstances:
    def copies() -> list[Arguments]:
        return [tuple(np.copy(value) if np.ndim(value) else value for value in each) for each in instances]

    table = (pd.DataFrame(index=range(len(names))) if others is None else others).assign(name=names)
    identities = np.array(list(map(identity, instances)), np.uint64)
    return StoredInstances(table, identities, copies, lambda names: layout.features(instances, names))


def _records(layout: Layout, page: Page) -> Records:
    if not page.text:
        return _from_parquet(layout, page)
    is_own = layout.own_mark and re.search(layout.own_mark, "\n".join(page.head))
    if is_own or not (header := layout.headers.find(page)):
        return layout.parse(page)
    with page.doubting(header[0]):
        table = Table(page, *header, layout.headers)
        for title in table.titles:
            if plain_title(title).rstrip("_0123456789") in layout.foreign:
                cause = f"the problem {layout.problem} has no use for a column {title!r}"
                raise table.error(table.header, f"{cause}. To leave it out, give {option(title, 'ignore')}")
        return (_from_wide if table.kind == "wide" else _from_long)(layout, table, table.body())


def _from_long(layout: Layout, table: Table, rows: Rows) -> Records:
    """One instance, with an item or a city in each row."""
    columns = [table.find(array) or 0 for array in layout.arrays]
    rows, totals = split_totals(table, rows)
    noted = _rows_of_capacities(layout, table, rows) if layout.has_capacity else []
    rows = rows[~np.isin(rows, noted)]
    table.require_shape(rows, max(columns) + 1)
    groups = [column for name in _GROUPS for column in table.columns.get(name, ())]
    for group in groups:
        if 1 < len(table.column(rows, group).values.drop_null().unique()) < len(rows):
            cause = f"the column {table.titles[group]!r} holds several instances: give each a file"
            raise table.error(table.header, cause)
    if not layout.has_capacity:  # a city's other numbers have no bearing on the tour
        sums = stated_sums(table, totals, columns)
        numbers = table.numbers(*(table.column(rows, column) for column in columns), *sums)
        arrays = numbers[: len(columns)]
        require_sums(numbers[len(columns) :], [array.values for array in arrays], None)
        return Records([table.page.name], arrays, np.array([0, len(rows)]))

    def is_capacity(label: str) -> bool:
        return layout.meaning(label) == "capacity" and not table.ignores(label)

    stated = table.find("capacity")
    notes = [note for row in (*range(table.header + 1), *noted) for note in table.notes(row, is_capacity)]
    require_one_unit(table, columns[0], stated, notes)
    capacities = [] if stated is None else [stated]
    body = Body(rows, np.zeros_like(rows), totals, columns, capacities, notes, groups)
    items = read_items(table, body, layout.most_items, "A second constraint is not supported")
    capacity = Column(np.array([np.nan]), lambda _: table.place(table.header))
    for each in *items.noted, *items.capacities:
        if len(places := np.flatnonzero(~np.isnan(each.values))) and np.isnan(capacity.values[0]):
            capacity = each.part(places[:1])
        each.refuse(
            abs(each.values - capacity.values[0]) > 0, "a second capacity, {}; all bins must have one"
        )
    return Records([table.page.name], items.amounts, np.array([0, len(items.owners)]), capacity)


def _rows_of_capacities(layout: Layout, table: Table, rows: Rows) -> list[int]:
    """Those of the `rows` that state the capacity. Raises for one that may do so in other words."""
    found = []
    for row in table.rows_with(_LIMIT, rows):
        cells = list(filter(None, table.row(row)))
        labels = [
            note.label
            for note in table.notes(row, lambda label: bool(re.search(_LIMIT, label)))
            if cells[0].startswith(note.label) or cells[-1] == note.label
        ]
        if labels and layout.meaning(labels[0]) != "capacity" and not table.ignores(labels[0]):
            cause = f"{quoted(labels[0])} may be an item or the capacity"
            raise table.error(row, f"{cause}. Call it `capacity`, or give the item another name")
        if labels:
            found.append(row)
    return found


def _from_wide(layout: Layout, table: Table, rows: Rows) -> Records:
    """An instance for each row. A shorter one ends in empty cells."""
    table.require_shape(rows, len(table.titles))
    blocks = table.numbered(list(layout.arrays))
    stated = table.find("capacity") if layout.has_capacity else None
    if layout.has_capacity:
        check_wide_columns(table, rows, blocks, stated)
    numbers = table.numbers(
        *(table.column(rows, each) for each in (blocks if stated is None else [*blocks, [stated]]))
    )
    arrays = numbers[: len(blocks)]
    if ends_in_total(table, rows, arrays, table.find("name")):
        return _from_wide(layout, table, rows[:-1])
    filled = ~np.all([np.isnan(array.values) for array in arrays], axis=0).reshape(len(rows), -1)
    sizes = (filled.shape[1] - filled[:, ::-1].argmax(axis=1)) * filled.any(axis=1)
    inside, offsets = (np.arange(filled.shape[1]) < sizes[:, None]).ravel(), np.append(0, sizes.cumsum())
    others = pd.DataFrame(index=range(len(rows)))
    for key in ("name", "target", "repeat"):
        if (column := table.find(key)) is not None:
            others[key] = table.texts_in(rows, column).to_pandas()
    capacities = numbers[-1].values if stated is not None else np.full(len(rows), np.nan)
    values = [array.values[inside] for array in arrays]
    return _by_rows(
        layout, table.page, lambda row: table.place(rows[row]), values, offsets, capacities, others
    )


def _from_parquet(layout: Layout, page: Page) -> Records:
    try:
        with pq.ParquetFile(page.path) as file:
            if not set(layout.arrays) <= set(file.schema_arrow.names):
                raise NotInstances(f"{page.path}: this table has no column {layout.headers.expected}")
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{page.path}: this Parquet file is damaged ({error})") from None
    require(len(table), f"{page.path}: the table holds no instances")
    if layout.has_capacity:
        refuse_other_lists(page, table, list(layout.arrays))
    arrays = [values_in(page.path, table, name) for name in layout.arrays]
    sizes = [[len(each) if np.ndim(each) == 1 else -1 for each in array] for array in arrays]
    require(
        min(sizes[0]) >= 0 and all(each == sizes[0] for each in sizes),
        f"{page.path}: in each row, {layout.headers.expected} must hold a list of numbers, of one length",
    )
    is_stated = layout.has_capacity and "capacity" in table.column_names
    capacities = np.array(
        values_in(page.path, table, "capacity") if is_stated else [np.nan] * len(table), float
    )
    require(capacities.ndim == 1, f"{page.path}: the column `capacity` must hold one number a row")
    return _by_rows(
        layout,
        page,
        lambda row: f"{page.path}, row {row + 1}",
        [np.concatenate(array) for array in arrays],
        np.cumsum([0, *sizes[0]]),
        capacities,
        plain_columns(table),
    )


def _by_rows(
    layout: Layout,
    page: Page,
    place: Place,
    arrays: list[np.ndarray],
    offsets: Rows,
    capacities: Floats,
    others: pd.DataFrame,
) -> Records:
    """The records of a table with a row for each instance. One without a name is called after its row."""
    if len(empty := np.flatnonzero(np.diff(offsets) == 0)):
        raise InputError(f"{place(int(empty[0]))}: this instance has no {layout.headers.expected}")
    given = others["name"].fillna("").tolist() if "name" in others else [""] * len(others)
    return Records(
        [str(name) or f"{page.name}_{row}" for row, name in enumerate(given)],
        [Column(array, item_place(place, offsets)) for array in arrays],
        offsets,
        Column(capacities, place) if layout.has_capacity else None,
        others,
    )
