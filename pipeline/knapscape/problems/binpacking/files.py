"""Reading and writing BPPLIB's, DIGNEApy's and OR-Library's files, and checking the sizes from any file."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from knapscape.io.arrays import ArrayReader, Records
from knapscape.io.decoding import read_pages
from knapscape.io.json_tables import json_pages
from knapscape.io.numbers import bare_numbers, has_kplib_marks
from knapscape.io.page import LeftOut, NotInstances, Page, quoted
from knapscape.io.stored import StoredInstances
from knapscape.io.tables.cells import Cells, Rows
from knapscape.io.tables.items import copies_of
from knapscape.io.tables.notation import Column
from knapscape.io.tables.table import Headers
from knapscape.io.writing import Format, file_for_each
from knapscape.problems.binpacking.optimum import fewest_bins
from knapscape.problems.binpacking.settings import FEATURES, MAX_CAPACITY, MAX_ITEMS
from knapscape.problems.given import decimal_places
from knapscape.solvers.solver import Arguments

_MOST_DECIMALS = 6


def bpplib_text(instance: Arguments) -> str:
    """BPPLIB's layout: the number of items, the capacity, and then the sizes, each on a line."""
    return _lines(len(instance[0]), instance[1], *instance[0].tolist())


def _digneapy_text(instance: Arguments) -> str:
    return _lines(f"{len(instance[0])}\t{instance[1]}", "", *instance[0].tolist())


def _or_library_file(names: Sequence[str], instances: Iterable[Arguments]) -> Iterator[tuple[str, str]]:
    """One file for all. Where the format has the best known number of bins, it gets the rules' best."""
    parts = [_lines(len(names))]
    for name, (sizes, capacity) in zip(names, instances, strict=True):
        best = fewest_bins(sizes, capacity, search=False).score
        parts.append(_lines(f" {name}", f" {capacity} {len(sizes)} {best}", *sizes.tolist()))
    yield "binpack.txt", "".join(parts)


def _lines(*values: Any) -> str:
    return "".join(f"{value}\n" for value in values)


class BinPackingReader(ArrayReader):
    """The files of BPPLIB, DIGNEApy and OR-Library, and tables of sizes."""

    problem = "binpacking"
    arrays: Mapping[str, tuple[str, ...]] = {
        "sizes": ("size", "item_size", "item_sizes", "weight", "weights", "w", "length")
    }
    has_capacity = True
    foreign = ("profit", "profits", "value", "values", "p")
    orders = ("size-count", "count-size")
    features = FEATURES
    most_items = MAX_ITEMS
    formats: Mapping[str, Format] = {
        "bpp": file_for_each(".bpp", bpplib_text),
        "digneapy": file_for_each(".bpp", _digneapy_text),
        "orlib": _or_library_file,
    }

    def pages_of(self, file: Path, name: str, is_named: bool) -> list[Page]:
        return read_pages(file, name, self.headers, _json_pages)

    def from_text(self, page: Page) -> StoredInstances:
        return self.finished(self._parsed(page), page)

    def _parsed(self, page: Page) -> Records:
        expected = "the number of items, the capacity and the sizes, or a header with `size`"
        with bare_numbers(page, expected, usual_width=1) as cells:
            has_head = len(cells) > 2 and cells.widths[0] == 1 and cells.widths[2] == 3
            if has_head and re.search("[^0-9.,]", "".join(cells.row(1))):  # a name
                return _or_library(cells)
            # BPPLIB has the count and the capacity on a line each, and DIGNEApy on one.
            if cells.widths[0] > 2 or (cells.widths[0] == 1 and cells.widths[1:2].tolist() != [1]):
                row = int(cells.widths[0] == 1 and len(cells) > 1)
                expected = "the number of items and then the capacity, as plain numbers on one line or two"
                raise cells.error(row, f"expected {expected}, found {quoted(' '.join(cells.row(row)))}")
            start = 1 + (cells.widths[0] == 1)
            capacity = cells.column(1, 0) if start == 2 else cells.column(0, 1)
            (count,), rows = cells.numbers(cells.column(0, 0))[0].values, np.arange(start, len(cells))
            # Sizes alone may stand two in a row too, but then the count is theirs.
            if len(rows) and (cells.widths[rows] == 2).all() and count != 2 * len(rows):
                return _cutting_stock(cells, count, capacity, rows)
            capacity, sizes = cells.numbers(capacity, cells.within(start, len(cells)))
            if count != len(sizes.values) == capacity.values[0]:
                raise cells.error(0, "the capacity seems to come before the number of items; swap the two")
            _require_count(cells, 0, count, len(sizes.values), "items", len(cells) - 1)
            return Records.single(page, [sizes], capacity)

    def checked(self, records: Records, page: Page) -> StoredInstances:
        (sizes,), capacities, counts = records.arrays, records.capacities, records.sizes
        assert capacities is not None
        Column(counts, capacities.place).refuse(
            counts > MAX_ITEMS, f"{{}} items, but the limit is {MAX_ITEMS:,}", LeftOut
        )
        capacities.refuse(
            np.isnan(capacities.values), "the capacity is missing; state it, or give --capacity"
        )
        capacities.refuse(capacities.values <= 0, "the capacity must be above 0, not {}")
        sizes.refuse(np.isnan(sizes.values), "a size is missing")
        sizes.refuse(sizes.values <= 0, "a size must be above 0, not {}")
        sizes.refuse(
            sizes.values > capacities.values.repeat(counts), "an item of size {} is larger than the bin"
        )
        capacities.refuse(
            capacities.values > MAX_CAPACITY,
            f"the capacity {{}} is above the limit of {MAX_CAPACITY:,}",
            LeftOut,
        )

        # Decimals, as in Falkenauer's instances, become whole numbers, so that an exact fit stays exact.
        allowed = sum(10 ** np.arange(1, _MOST_DECIMALS + 1) * capacities.values.max() <= MAX_CAPACITY)
        scale, limit = 1, f"as a whole number, the capacity may be {MAX_CAPACITY:,}"
        for column in sizes, capacities:
            places = decimal_places(column.values, allowed)
            column.refuse(places > allowed, f"{{}} has too many decimals: {limit}")
            scale = max(scale, 10 ** int(places.max()))
        if scale > 1:
            page.remarks[f"multiplied the sizes and the capacity by {scale:,}, to make them whole"] = (
                logging.INFO
            )
        whole, bins = (np.round(column.values * scale).astype(np.int64) for column in (sizes, capacities))
        instances = zip(np.split(whole, counts.cumsum()[:-1]), bins.tolist(), strict=True)
        return StoredInstances(records.table, list(instances))


def _json_pages(path: Path, name: str, text: str, headers: Headers) -> list[Page]:
    """A list of numbers under the key `items` holds the sizes, if nothing else does."""
    try:
        return json_pages(path, name, text, headers)
    except NotInstances:
        return json_pages(path, name, re.sub(r'(?i)"items"(?=\s*:\s*\[\s*\d)', '"sizes"', text), headers)


def _cutting_stock(cells: Cells, count: float, capacity: Column, rows: Rows) -> Records:
    """BPPLIB's layout for cutting stock: the number of `rows`, the capacity, and `size count` in each."""
    order = cells.page.choices.order
    _require_count(cells, 0, count, len(rows), "sizes", len(cells) - 1)
    capacity, sizes, counts = cells.numbers(capacity, cells.column(rows, 0), cells.column(rows, 1))
    if not order:
        advice = "If they are sizes and counts, give --columns size-count or --columns count-size"
        if rows[0] == 1 or has_kplib_marks(cells):
            raise cells.error(rows[0], f"these rows of two numbers are laid out as a knapsack's. {advice}")
        is_numbering = len(rows) > 1 and sizes.values[0] <= 1 and (np.diff(sizes.values) == 1).all()
        if is_numbering or len(np.unique(sizes.values)) < len(rows):
            raise cells.error(rows[0], f"the first column does not seem to list different sizes. {advice}")
    if order == "count-size":
        sizes, counts = counts, sizes
    sizes = sizes.part(copies_of(counts, MAX_ITEMS))
    cells.page.remarks["read each row as a size and its number of copies"] = logging.INFO
    return Records.single(cells.page, [sizes], capacity)


def _or_library(cells: Cells) -> Records:
    """The number of instances, and then for each a name, `capacity items best`, and a size a line."""
    cells.lone_point = "read"  # as the format has it
    heads = np.flatnonzero(cells.widths == 3)
    heads = heads[~np.isin(heads + 1, heads)]  # a name may have three words too
    ends = np.append(heads[1:] - 1, len(cells))
    rows = np.concatenate([np.arange(head + 1, end) for head, end in zip(heads, ends, strict=True)])
    cells.require_width(rows, 1, "one size, or `capacity items best` below a name")
    total, capacities, counts, sizes = cells.numbers(
        cells.column(0, 0), cells.column(heads, 0), cells.column(heads, 1), cells.column(rows, 0)
    )
    for head, end, count in zip(heads.tolist(), ends.tolist(), counts.values, strict=True):
        _require_count(cells, head, count, end - head - 1, "items", end - 1)
    _require_count(cells, 0, total.values[0], len(heads), "instances", len(cells) - 1)
    names = [" ".join(cells.row(head - 1)) for head in heads.tolist()]
    return Records(names, [sizes], ends - heads - 1, capacities)


def _require_count(cells: Cells, row: int, announced: float, found: int, noun: str, last: int) -> None:
    if found != announced or not found:
        pairs = f", in rows such as {quoted(' '.join(cells.row(last)))}" if cells.widths[last] == 2 else ""
        raise cells.error(
            last, f"line {cells.lines[row]} announces {announced:,g} {noun}, but {found:,} follow{pairs}"
        )
