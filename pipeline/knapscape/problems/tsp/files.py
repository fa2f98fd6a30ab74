"""The reader of tours' instances, which checks the cities and distances of any file."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knapscape.arrays import Floats
from knapscape.errors import InputError, require
from knapscape.io.arrays import ArrayReader, Records, item_records
from knapscape.io.decoding import read_pages
from knapscape.io.json_tables import json_pages
from knapscape.io.page import Companion, NotInstances, Page
from knapscape.io.stored import KNOWN, StoredInstances, values_in
from knapscape.io.tables.notation import Column
from knapscape.io.tables.table import Headers, Table
from knapscape.io.writing import Format
from knapscape.problems.tsp import tsplib
from knapscape.problems.tsp.distances import great_circle_metres, whole_cities, whole_matrix
from knapscape.problems.tsp.rows import parse_rows
from knapscape.problems.tsp.settings import FEATURES, MAX_COORDINATE
from knapscape.problems.tsp.solvers import length_of
from knapscape.solvers.solver import Arguments

_ON_EARTH = {"lat": "latitude", "lon": "longitude", "lng": "longitude", "long": "longitude"}


def _tsplib(names: Sequence[str], instances: Iterable[Arguments]) -> Iterator[tuple[str, str]]:
    for name, instance in zip(names, instances, strict=True):
        yield f"{name}.tsp", tsplib.tsplib_text(name, instance)


class TSPReader(ArrayReader):
    """TSPLIB's files, tables of cities in the plane or on the earth, and matrices of distances."""

    problem = "tsp"
    arrays: Mapping[str, tuple[str, ...]] = {
        "x": ("x_coord", "x_coordinate"),
        "y": ("y_coord", "y_coordinate"),
    }
    foreign = ("z", "demand")
    features = FEATURES
    text_mark = tsplib.MARK
    formats: Mapping[str, Format] = {"tsp": _tsplib}

    def __init__(self) -> None:
        super().__init__()
        self.headers.kinds["earth"] = [{"latitude", "longitude"}]

    def meaning(self, title: str) -> str:
        name = super().meaning(title)
        return _ON_EARTH.get(name, name)

    def pages_of(self, file: Path, name: str, is_named: bool) -> list[Page]:
        if tsplib.is_tour(file):
            raise Companion(f"{file}: this is a tour, which is read along with the instance of its name")
        return read_pages(file, name, self.headers, _json_pages)

    def from_text(self, page: Page) -> StoredInstances:
        is_tsplib = re.search(tsplib.MARK, "\n".join(page.head))
        records, distances = tsplib.parse_tsplib(page) if is_tsplib else parse_rows(page)
        found = self.checked(records, page, [distances])
        if is_tsplib and (beside := tsplib.tour_beside(page, self.headers)):
            (instance,), (scale,) = found.instances or (), found.factors
            try:
                found.table[KNOWN] = length_of(beside[1], *instance) / scale
            except ValueError as error:
                raise InputError(f"{beside[0]}: this is no tour of {page.name}: {error}") from None
        if not is_tsplib and distances is None and found.factors[0] > 1:
            remark = (
                "read as points in the plane. For places on the earth, add the header `latitude longitude`"
            )
            if max(abs(column.values).max() for column in records.arrays) > 1:
                page.remarks[remark] = logging.WARNING
        return found

    def from_table(self, table: Table) -> StoredInstances:
        if table.kind != "earth":
            return super().from_table(table)
        self.refuse_foreign(table)
        table.columns |= {"x": table.columns["longitude"], "y": table.columns["latitude"]}
        records = item_records(self, table, table.body())
        longitudes, latitudes = records.arrays
        latitudes.refuse(~(abs(latitudes.values) <= 90), "a latitude must be from -90 to 90, not {}")
        longitudes.refuse(~(abs(longitudes.values) <= 360), "a longitude must be within ±360, not {}")
        tsplib.require_room(len(latitudes.values), True, table.page, records.place(0))
        table.page.remarks["distances are along great circles, in whole metres"] = logging.INFO
        return self.checked(records, table.page, [great_circle_metres(latitudes.values, longitudes.values)])

    def from_rows(self, page: Page, table: pa.Table, rows: np.ndarray) -> StoredInstances:
        if "distances" not in table.column_names or not pa.types.is_nested(table["distances"].type):
            return super().from_rows(page, table, rows)
        matrices = [matrix if len(matrix) else None for matrix in values_in(page.path, table, "distances")]
        return self.checked(self.records_in(page, table, rows), page, matrices)

    def checked(
        self, records: Records, page: Page, distances: Sequence[Floats | None] = ()
    ) -> StoredInstances:
        """`distances` has the matrix of each instance that has one."""
        Column(records.sizes, records.place).refuse(records.sizes < 3, "{} cities, but 3 are needed")
        for column in records.arrays:
            column.refuse(np.isnan(column.values), "a coordinate is missing")
            column.refuse(
                abs(column.values) > MAX_COORDINATE, f"the coordinate {{}} is beyond ±{MAX_COORDINATE:,}"
            )
        largest = int(records.sizes.argmax())
        tsplib.require_room(int(records.sizes[largest]), False, page, records.place(largest))
        cities = np.array([column.values for column in records.arrays], float)
        instances, scales = [], []
        for row, part in enumerate(np.hsplit(cities, records.sizes.cumsum()[:-1])):
            try:
                instance, scale = whole_instance(part, distances[row] if distances else None)
            except ValueError as error:
                raise InputError(f"{records.place(row)}: {error}") from None
            instances.append(instance)
            scales.append(scale)
        return StoredInstances(records.table, instances, np.array(scales))

    def for_export(self, path: Path, table: pa.Table, rows: np.ndarray) -> Iterable[Any]:
        """TSPLIB's distances are whole, so a run's decimals are written as its solvers got them."""
        page = Page.holding(path, path.parent.name, table)
        page.choices = page.choices._replace(takes_large=True)
        found = self.from_rows(page, table, rows)
        return found.instances or ()

    def wide_table(self, instances: Sequence[Any]) -> tuple[list[str], Iterator[list[str]]]:
        require(
            all(len(instance) == 2 for instance in instances),
            "some of these instances have a matrix of distances, which csv cannot hold: use json or tsp",
        )
        return super().wide_table(instances)


def whole_instance(cities: Floats, distances: Floats | None) -> tuple[Arguments, int]:
    """The instance of cities[2, cities] and any `distances`, and the factor by which its tours have grown."""
    if distances is None:
        whole, scale = whole_cities(cities)
        return tuple(whole), scale
    if distances.shape != (cities.shape[1],) * 2:
        raise ValueError(f"{cities.shape[1]:,} cities cannot have distances of the shape {distances.shape}")
    matrix, scale = whole_matrix(distances)
    cities = cities * scale
    return (*(cities if (cities % 1).any() else cities.astype(np.int64)), matrix), scale


def _json_pages(path: Path, name: str, text: str, headers: Headers) -> list[Page]:
    """Tables, or else the one list of lists in the document: pairs of coordinates, or rows of distances."""
    try:
        return json_pages(path, name, text, headers)
    except NotInstances:
        try:
            document = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
        except (ValueError, RecursionError):
            document = None
        members = document if isinstance(document, dict) else {"": document}
        found = {key: value for key, value in members.items() if _is_rows(value)}
        if not found:
            raise
    require(len(found) == 1, f"{path}: each of {list(found)} could hold the cities; keep one")
    ((key, rows),) = found.items()
    if re.search("(?i)lat", key):
        rows = [
            ["longitude", "latitude"] if re.match("(?i)l(on|ng)", key) else ["latitude", "longitude"],
            *rows,
        ]
    elif len(rows[0]) == 2:
        rows = [["x", "y"], *rows]
    return [Page(path, name, rows, lambda line: f"{path}, $.{key}".removesuffix("."))]


def _is_rows(value: Any) -> bool:
    return (
        isinstance(value, list)
        and len(value) > 2
        and all(isinstance(row, list) and row and all(isinstance(cell, str) for cell in row) for row in value)
    )
