"""Reading and writing TSPLIB's files, and checking the cities from any file."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from knapscape.errors import InputError
from knapscape.io.arrays import ArrayReader, Records
from knapscape.io.numbers import separator_of
from knapscape.io.page import NotInstances, Page, quoted
from knapscape.io.stored import StoredInstances
from knapscape.io.tables.cells import Cells
from knapscape.io.tables.notation import Column
from knapscape.io.writing import Format
from knapscape.problems.tsp.settings import FEATURES, MAX_CITIES, MAX_COORDINATE
from knapscape.solvers.solver import Arguments

_NARROW = 100
_KEYWORD = re.compile(r'(?im)^[ \t"]*(TYPE|DIMENSION|EDGE_WEIGHT_TYPE)\b[ \t:=,;|"]*([\w.+-]*)')
_SECTION = re.compile(r'(?im)^[ \t"]*(\w+_SECTION|EOF)\b.*')


def tsplib_text(name: str, instance: Arguments) -> str:
    """A file of TSPLIB. `name` must be safe in one."""
    x, y = (values.tolist() for values in instance)
    head = [f"NAME : {name}", "TYPE : TSP", f"DIMENSION : {len(x)}", "EDGE_WEIGHT_TYPE : EUC_2D"]
    cities = (f"{number} {across} {up}" for number, (across, up) in enumerate(zip(x, y, strict=True), 1))
    return "\n".join([*head, "NODE_COORD_SECTION", *cities, "EOF", ""])


def _tsplib(names: Sequence[str], instances: Iterable[Arguments]) -> Iterator[tuple[str, str]]:
    return ((f"{name}.tsp", tsplib_text(name, own)) for name, own in zip(names, instances, strict=True))


class TSPReader(ArrayReader):
    """TSPLIB's files, and tables of x and y."""

    problem = "tsp"
    arrays: Mapping[str, tuple[str, ...]] = {
        "x": ("x_coord", "x_coordinate"),
        "y": ("y_coord", "y_coordinate"),
    }
    foreign = ("z", "demand")
    features = FEATURES
    text_mark = "(?i)NODE_COORD_SECTION"
    formats: Mapping[str, Format] = {"tsp": _tsplib}

    def parsed(self, page: Page) -> Records:
        def line_of(match: re.Match[str]) -> int:
            return page.text.count("\n", 0, match.start()) + 1

        keys = {match[1].upper(): match for match in _KEYWORD.finditer("\n".join(page.head))}
        for key, wanted, noun in (
            ("TYPE", "TSP", "type of file"),
            ("EDGE_WEIGHT_TYPE", "EUC_2D", "distance type"),
        ):
            if key in keys and keys[key][2].upper() != wanted:
                cause = f"the {noun} {quoted(keys[key][2])} is not supported, only {wanted}"
                raise NotInstances(f"{page.place(line_of(keys[key]))}: {cause}")
        sections = list(_SECTION.finditer(page.text))
        start = next((section for section in sections if section[1].upper() == "NODE_COORD_SECTION"), None)
        if start is None:
            expected = "TSPLIB's NODE_COORD_SECTION, or a header with `x` and `y`"
            raise NotInstances(f"{page.place(1)}: not an instance file. Expected {expected}")
        for key in sorted({"DIMENSION", "EDGE_WEIGHT_TYPE"} - set(keys)):
            raise InputError(f"{page.place(line_of(start))}: {key} is missing above this line")
        for section in sections:
            if section is not start and section[1].upper() not in ("EOF", "DISPLAY_DATA_SECTION"):
                raise InputError(f"{page.place(line_of(section))}: a {section[1]} is not supported here")
        count, count_line = keys["DIMENSION"][2], line_of(keys["DIMENSION"])
        if not (count.isascii() and count.isdigit() and len(count) < 9 and 3 <= int(count) <= MAX_CITIES):
            raise InputError(
                f"{page.place(count_line)}: DIMENSION must be from 3 to {MAX_CITIES:,}, not {quoted(count)}"
            )

        first = line_of(start)
        end = next((section.start() for section in sections if section.start() > start.start()), None)
        body = re.sub(r"(?m)(^|(?<=\s))#.*", "", page.text[start.end() : end])
        page.text = "\n" * (first - 1) + body
        cells = Cells(page, separator_of(body.split("\n", 100)[:100]), compact=True)
        rows = np.arange(len(cells))
        if cells.lone_point == "doubt":
            cells.lone_point = "read"  # as the format has it
        cells.require_width(rows, 3, "`number x y`")
        if len(rows) != int(count):
            cause = f"line {count_line} announces {int(count):,} cities, but the file has {len(rows):,}"
            raise InputError(f"{page.place(cells.lines[: int(count) + 1].max(initial=first))}: {cause}")
        numbers, *coordinates = cells.numbers(*(cells.column(rows, column) for column in range(3)))
        order = np.argsort(numbers.values, kind="stable")
        numbers.refuse(
            np.isin(rows, order[1:][np.diff(numbers.values[order]) == 0]), "city {} is listed twice"
        )
        return Records.single(page, [column.part(order) for column in coordinates])

    def checked(self, records: Records, page: Page) -> StoredInstances:
        counts = Column(records.sizes, records.place)
        counts.refuse(
            (counts.values < 3) | (counts.values > MAX_CITIES),
            f"{{}} cities, but 3 to {MAX_CITIES:,} are needed",
        )
        for column in records.arrays:
            column.refuse(np.isnan(column.values), "a coordinate is missing")
            column.refuse(
                abs(column.values) > MAX_COORDINATE, f"the coordinate {{}} is beyond ±{MAX_COORDINATE:,}"
            )
        cities = np.array([column.values for column in records.arrays], float)
        parts = np.hsplit(cities, records.sizes.cumsum()[:-1])
        for row, part in enumerate(parts):
            if (part % 1).any() and (width := np.ptp(part, axis=1).max()) < _NARROW:
                cause = f"distances are rounded, and these cities span only {width:.3g}: scale them up"
                if width <= 2:
                    raise InputError(f"{records.place(row)}: {cause}")
                page.remarks[cause] = logging.WARNING
        instances = [tuple(part if (part % 1).any() else part.astype(np.int64)) for part in parts]
        return StoredInstances(records.table, instances)
