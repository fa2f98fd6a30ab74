"""TSPLIB's files: instances with every symmetric type of distance, and optimal tours."""

import logging
import re
from pathlib import Path

import numpy as np

from knapscape.arrays import Floats, Integers
from knapscape.errors import InputError
from knapscape.io.arrays import Records
from knapscape.io.decoding import read_pages
from knapscape.io.numbers import separator_of
from knapscape.io.page import LeftOut, Page, quoted
from knapscape.io.tables.cells import Cells
from knapscape.io.tables.notation import Column
from knapscape.io.tables.table import Headers
from knapscape.problems.tsp.distances import AXES, NARROW, tsplib_distances
from knapscape.problems.tsp.settings import MAX_CITIES, MAX_READ_CITIES
from knapscape.solvers.solver import Arguments

MARK = "(?i)NODE_COORD_SECTION|EDGE_WEIGHT_(SECTION|TYPE)"

_KEYWORD = re.compile(r'(?im)^[ \t"]*(TYPE|DIMENSION|EDGE_WEIGHT_(?:TYPE|FORMAT))\b[ \t:=,;|"]*([\w.+-]*)')
_SECTION = re.compile(r'(?im)^[ \t"]*(\w+_SECTION|EOF)\b.*')
_READ_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION", "EOF")
_HALVES = {  # of a symmetric matrix, the columns of one half are the rows of the other
    **dict.fromkeys(("UPPER_ROW", "LOWER_COL"), (np.triu_indices, 1)),
    **dict.fromkeys(("UPPER_DIAG_ROW", "LOWER_DIAG_COL"), (np.triu_indices, 0)),
    **dict.fromkeys(("LOWER_ROW", "UPPER_COL"), (np.tril_indices, -1)),
    **dict.fromkeys(("LOWER_DIAG_ROW", "UPPER_DIAG_COL"), (np.tril_indices, 0)),
}


def tsplib_text(name: str, instance: Arguments) -> str:
    """A file of TSPLIB. `name` must be safe in one."""
    x, y, *given = (values.tolist() for values in instance)
    lines = [f"NAME : {name}", "TYPE : TSP", f"DIMENSION : {len(x)}"]
    cities = [f"{number} {across} {up}" for number, (across, up) in enumerate(zip(x, y, strict=True), 1)]
    if not any(given):
        return "\n".join([*lines, "EDGE_WEIGHT_TYPE : EUC_2D", "NODE_COORD_SECTION", *cities, "EOF", ""])
    is_drawn = any(x) or any(y)
    lines += ["EDGE_WEIGHT_TYPE : EXPLICIT", "EDGE_WEIGHT_FORMAT : FULL_MATRIX"]
    lines += [f"DISPLAY_DATA_TYPE : {'TWOD' if is_drawn else 'NO'}_DISPLAY", "EDGE_WEIGHT_SECTION"]
    lines += [" ".join(map(str, row)) for row in given[0]]
    return "\n".join([*lines, *(["DISPLAY_DATA_SECTION", *cities] if is_drawn else []), "EOF", ""])


def require_room(cities: int, has_matrix: bool, page: Page, place: str) -> None:
    """Leave out an instance that has too many cities."""
    most = MAX_READ_CITIES if page.choices.takes_large and not has_matrix else MAX_CITIES
    if cities > most:
        reason = "" if most > MAX_CITIES else " where all distances are held in a matrix"
        raise LeftOut(f"{place}: it has {cities:,} cities, and the limit is {most:,}{reason}")


def parse_tsplib(page: Page) -> tuple[Records, Floats | None]:
    """The cities, all at the origin if the file gives no places, and their distances unless EUC_2D."""
    file = _File(page)
    if (kind := file.keys.get("TYPE", "TSP").upper()) != "TSP":
        raise LeftOut(f"{file.place('TYPE')}: the type of file {quoted(kind)} is not supported, only TSP")
    kind = file.value("EDGE_WEIGHT_TYPE").upper()
    if kind not in (*AXES, "EXPLICIT"):
        cause = f"the distance type {quoted(kind)} is not supported, only {', '.join(AXES)} and EXPLICIT"
        raise LeftOut(f"{file.place('EDGE_WEIGHT_TYPE')}: {cause}")
    for section in sorted(file.sections.keys() - _READ_SECTIONS):
        raise LeftOut(f"{file.place(section)}: a {section} is not supported here")
    stated = file.value("DIMENSION")
    if not (stated.isascii() and stated.isdigit() and len(stated) < 12 and int(stated) >= 3):
        raise InputError(f"{file.place('DIMENSION')}: DIMENSION must be 3 or more, not {quoted(stated)}")
    count = int(stated)
    require_room(count, kind != "EUC_2D", page, file.place("DIMENSION"))
    if kind == "EXPLICIT":
        drawn = [name for name in ("DISPLAY_DATA_SECTION", "NODE_COORD_SECTION") if name in file.sections]
        nowhere = [Column(np.zeros(count), lambda _: file.place("EDGE_WEIGHT_SECTION"))] * 2
        columns = file.coordinates(drawn[0], count, 2) if drawn else nowhere
        return Records.single(page, columns), file.matrix(count)
    columns = file.coordinates("NODE_COORD_SECTION", count, AXES[kind])
    cities = np.column_stack([column.values for column in columns])
    if kind == "EUC_2D":
        if not (cities % 1).any() or (width := np.ptp(cities, axis=0).max()) >= NARROW:
            return Records.single(page, columns), None
        cause = f"EUC_2D rounds distances, and these cities span only {width:.3g}: scale them up"
        if width <= 2:
            raise InputError(f"{columns[0].place(0)}: {cause}")
        page.remarks[cause] = logging.WARNING
        require_room(count, True, page, file.place("DIMENSION"))
    return Records.single(page, columns[:2]), tsplib_distances(kind, cities)


def is_tour(file: Path) -> bool:
    """Whether `file` is named like an optimal tour."""
    return file.name.lower().removesuffix(".gz").endswith(".opt.tour")


def tour_beside(page: Page, headers: Headers) -> tuple[Path, Integers] | None:
    """The file NAME.opt.tour beside the page's, if there is one, and its cities, counted from 0."""
    for suffix in (".opt.tour", ".opt.tour.gz", ".OPT.TOUR"):
        if (path := page.path.with_name(page.name + suffix)).is_file():
            file = _File(read_pages(path, page.name, headers)[0])
            cells = file.cells("TOUR_SECTION")
            cities = cells.numbers(cells.within(0, len(cells)))[0].values
            cities = cities[: np.append(cities == -1, True).argmax()].astype(np.int64)
            return path, cities - cities.min(initial=1)
    return None


class _File:
    """The keywords and the sections of a `page`."""

    def __init__(self, page: Page) -> None:
        self._page, self._text = page, page.text
        keys = {match[1].upper(): match for match in _KEYWORD.finditer("\n".join(page.head))}
        self.keys = {key: match[2] for key, match in keys.items()}
        marks = list(_SECTION.finditer(page.text))
        self.sections = {
            mark[1].upper(): slice(mark.end(), following and following.start())
            for mark, following in zip(marks, [*marks[1:], None], strict=False)
        }
        self._starts = {mark[1].upper(): mark.start() for mark in (*keys.values(), *marks)}
        if len(self.sections) < sum(mark[1].upper() != "EOF" for mark in marks) + ("EOF" in self.sections):
            raise InputError(f"{page.place(1)}: a section comes twice. Give each instance a file")

    def line(self, word: str) -> int:
        return self._text.count("\n", 0, self._starts[word]) + 1

    def place(self, word: str) -> str:
        return self._page.place(self.line(word))

    def value(self, key: str) -> str:
        if key not in self.keys:
            place = self.place(next(iter(self.sections))) if self.sections else self._page.place(1)
            raise InputError(f"{place}: {key} is missing above this line")
        return self.keys[key]

    def cells(self, section: str) -> Cells:
        if section not in self.sections:
            raise InputError(f"{self._page.place(1)}: the {section} is missing; is the file cut short?")
        body = re.sub(r"(?m)(^|(?<=\s))#.*", "", self._text[self.sections[section]])
        self._page.text = "\n" * (self.line(section) - 1) + body
        cells = Cells(self._page, separator_of(body.split("\n", 100)[:100]), compact=True)
        if cells.lone_point == "doubt":
            cells.lone_point = "read"  # as the format has it
        return cells

    def coordinates(self, section: str, count: int, axes: int) -> list[Column]:
        cells = self.cells(section)
        rows = np.arange(len(cells))
        cells.require_width(rows, 1 + axes, f"`number {' '.join('xyz'[:axes])}`")
        if len(rows) != count:
            cause = (
                f"line {self.line('DIMENSION')} announces {count:,} cities, but the file has {len(rows):,}"
            )
            line = cells.lines[: count + 1].max(initial=self.line(section))
            raise InputError(f"{self._page.place(line)}: {cause}")
        numbers, *coordinates = cells.numbers(*(cells.column(rows, column) for column in range(1 + axes)))
        order = np.argsort(numbers.values, kind="stable")
        is_repeated = np.isin(rows, order[1:][np.diff(numbers.values[order]) == 0])
        numbers.refuse(is_repeated, "city {} is listed twice")
        return [column.part(order) for column in coordinates]

    def matrix(self, count: int) -> Floats:
        """NaN in the half that the file leaves out."""
        layout = self.value("EDGE_WEIGHT_FORMAT").upper()
        if layout == "FULL_MATRIX":
            rows, columns = np.indices((count, count)).reshape(2, -1)
        elif layout in _HALVES:
            indices, offset = _HALVES[layout]
            rows, columns = indices(count, offset)
        else:
            known = ", ".join(["FULL_MATRIX", *_HALVES])
            raise InputError(f"{self.place('EDGE_WEIGHT_FORMAT')}: expected one of {known}")
        cells = self.cells("EDGE_WEIGHT_SECTION")
        values = cells.numbers(cells.within(0, len(cells)))[0].values
        if len(values) != len(rows):
            cause = f"a {layout} of {count:,} cities has {len(rows):,} numbers, but {len(values):,} follow"
            raise InputError(f"{self.place('EDGE_WEIGHT_SECTION')}: {cause}")
        matrix = np.full((count, count), np.nan)
        matrix[rows, columns] = values
        return matrix
