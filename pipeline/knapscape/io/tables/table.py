"""Tables with a header: where it is, which column is which, and which rows hold data."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knapscape.io.choices import option
from knapscape.io.page import FORMULA, HEAD_LINES, Page, Place, is_filled, quoted
from knapscape.io.tables.cells import SPACES, Cells, Rows
from knapscape.io.tables.notation import Column

UNIT = "(?:kg|g|t|l|m3|mm|cm|lbs?|oz|kilos|kilograms|pounds|units)"
NUMBER = re.compile(rf"(?i)([+-]?[.,]?\d(?:[\d.,'’\s]*\d)?(?:e[+-]?\d+)?|{FORMULA}) ?{UNIT}?[.)]?")
AMOUNT = re.compile(rf"\W*(\d.*|{FORMULA})")  # a number with any unit, such as "3 cm3" or "$5"
_GUARD = r"^'(\s*[=+\-@']|[\t\n])"  # the apostrophe that keeps a spreadsheet from running text as a formula


def item_place(row_place: Place, sizes: Rows) -> Place:
    """The place of an item, where each instance has a row and so many items."""
    return lambda item: row_place(int(np.searchsorted(sizes.cumsum(), item, "right")))


def plain_title(title: str) -> str:
    """A title in lower case and without its unit: `net_weight` for "Net weight (kg):"."""
    return re.sub(r"[\s-]+", "_", re.sub(r"[(\[].*[)\]]", "", title).strip(' \t"#:=').lower())


def words_of(title: str) -> str:
    """A `plain_title` as words, without digits and punctuation: "max weight" for `maxWeight_2`."""
    return " ".join(re.findall(r"[^\W\d_]+|%", plain_title(re.sub("(?<=[a-z])(?=[A-Z])", " ", title))))


def is_among(title: str, chosen: Collection[str]) -> bool:
    """Whether the user means this title by one of those `chosen`, which may lack its unit."""
    return title.lower() in chosen or plain_title(title) in chosen


class Headers(NamedTuple):
    """What a problem's tables look like."""

    problem: str
    meaning: Callable[[str], str]  # from a title to the name by which the problem knows that column
    kinds: dict[str, list[set[str]]]  # for each kind of table, the sets of names that make its header
    expected: str  # the usual titles, for messages

    def kind(self, titles: Iterable[str]) -> str | None:
        """The kind of table that `titles` would head."""
        names = {self.meaning(title) for title in set(titles) if not title.isdecimal()}
        return next((kind for kind, sets in self.kinds.items() if any(map(names.issuperset, sets))), None)

    def needs(self, title: str) -> bool:
        """Whether `title` is one of those that make a header."""
        return any(self.meaning(title) in needed for sets in self.kinds.values() for needed in sets)

    def find(self, page: Page) -> tuple[int, str] | None:
        """The line of the header and its separator, if there is one among the page's first lines."""
        filled = [(line, text) for line, text in enumerate(page.head, 1) if is_filled(text)]
        for (line, text), (_, below) in pairwise([*filled, (0, "")]):
            # A title may have the words of a header. Then a header follows it, or a row of another length.
            separator = self._separator(text)
            fits = separator != SPACES or len(below.split()) == len(text.split())
            if separator and fits and not self._separator(below):
                return line, separator
        return None

    def _separator(self, line: str) -> str | None:
        """The separator with which `line` is a header."""
        for separator in "\t;,|" + SPACES if re.search("[a-df-zA-DF-Z]", line) else "":  # e is in numbers
            if self.kind(line.split(None if separator == SPACES else separator)):
                return separator
        return None


class Note(NamedTuple):
    """A label outside a table's columns, and the texts of the numbers that follow it: "Capacity: 8"."""

    label: str
    numbers: Column
    row: int
    text: str
    """As it was written, with any unit."""


class Table(Cells):
    """The cells of a page whose header is on `line`. That is their row number `header`.

    The columns that the user has `ignored` lose their `titles`.
    """

    def __init__(self, page: Page, line: int, separator: str, headers: Headers) -> None:
        super().__init__(page, separator)
        self.header = int(np.searchsorted(self.lines, line, "right")) - 1
        written = self.row(self.header)
        self.ignored = {at for at, title in enumerate(written) if self.ignores(title)}
        self.titles = ["" if at in self.ignored else title for at, title in enumerate(written)]
        self.kind = headers.kind(self.titles)
        if self.kind is None:
            raise self.error(self.header, f"--columns leaves out a column that is needed: {headers.expected}")
        self.columns: dict[str, list[int]] = {}
        for column, title in enumerate(self.titles):
            self.columns.setdefault(headers.meaning(title), []).append(column)

    def ignores(self, title: str) -> bool:
        """Whether the user has left out the column or note of this title."""
        return is_among(title, self.page.choices.ignored)

    def find(self, name: str) -> int | None:
        """The column whose meaning is `name`, if there is one."""
        return self.only(self.columns.get(name, []), name)

    def only(self, columns: list[int], name: str) -> int | None:
        """The one of `columns`, if any. Raises if several could be the column `name`."""
        if len(columns) > 1:
            first, second = (quoted(self.titles[column]) for column in columns[:2])
            advice = f"leave one out, as with {option(self.titles[columns[1]], 'ignore')}"
            raise self.error(self.header, f"both {first} and {second} could be the column `{name}`; {advice}")
        return columns[0] if columns else None

    def numbered(self, stems: list[str]) -> list[list[int]]:
        """For each stem, the columns STEM_0, STEM_1 and so on, in order. All must have the same numbers."""
        numbers = [
            int(match[2])
            for name in self.columns
            if (match := re.fullmatch(r"(.*)_(\d+)", name)) and match[1] in stems
        ]
        columns: list[list[int]] = [[] for _ in stems]
        for number in range(min(numbers), max(numbers) + 1):
            for stem, found in zip(stems, columns, strict=True):
                if (column := self.find(f"{stem}_{number}")) is None:
                    raise self.error(self.header, f"the column `{stem}_{number}` is missing")
                found.append(column)
        return columns

    def texts_in(self, rows: Rows, column: int) -> pa.Array:
        """A column of names, without the apostrophes that an export puts before some."""
        return pc.replace_substring_regex(self.column(rows, column).values, _GUARD, r"\1")

    def is_numeric(self, rows: Rows, column: int, form: re.Pattern[str] = NUMBER) -> bool:
        """Whether most of the first cells of a column that are not empty hold numbers of this `form`."""
        texts = self.column(rows, column).values.drop_null()[:HEAD_LINES].to_pylist()
        return 2 * sum(bool(form.fullmatch(text)) for text in texts) >= max(1, len(texts))

    def label(self, row: int) -> str:
        """The `plain_title` of a row's first cell that is not empty."""
        return plain_title(next(filter(None, self.row(row))))

    def body(self) -> Rows:
        """The rows below the header, less its repetitions, as where two files were joined."""
        rows, written = np.arange(self.header + 1, len(self)), self.row(self.header)
        suspects = pc.indices_nonzero(pc.equal(self.column(rows, len(written) - 1).values, written[-1]))
        return np.delete(rows, [index for index in suspects.to_pylist() if self.row(rows[index]) == written])

    def outside(self, rows: Rows) -> list[int]:
        """The rows above and below these `rows`, where notes may stand."""
        return [*range(rows.min()), *range(rows.max() + 1, len(self))]

    def notes(
        self, row: int, wanted: Callable[[str], bool], form: re.Pattern[str] = NUMBER
    ) -> Iterator[Note]:
        """The notes in a row whose labels are `wanted`.

        In a title, the number may stand below its label. Below the header, it may stand before "capacity".
        """
        texts = self.row(row)
        if self.separator == SPACES:  # a label may have several words
            texts = re.split(r"(?<=\d) ", " ".join(texts))
        if row > self.header and plain_title(texts[-1]) in ("capacity", "capacities"):
            texts = [texts[-1], *texts[:-1]]
        for column, text in enumerate(texts):
            label, *rest = re.split(r"[\s:=;,]+(?=[+-]?[.,]?\d)", text[:200], maxsplit=1)
            if wanted(label):
                after = (form.fullmatch(cell) for cell in (*rest, *texts[column + 1 :]) if cell.strip("-–—"))
                below = map(
                    form.fullmatch, self.row(row + 1)[column : column + 1] if row < self.header else []
                )
                if numbers := [number[1] for number in list(takewhile(bool, after)) or below if number]:
                    written = " ".join(texts[column : column + 3])
                    yield Note(label, Column(pa.array(numbers), lambda _: self.place(row)), row, written)

    def require_shape(self, rows: Rows, least: int) -> None:
        """Raise unless there are `rows`, each with `least` cells or more and none outside the header."""
        columns = len(self.titles)
        if not len(rows):
            raise self.error(self.header, "no rows follow this header")
        for row in rows[self.widths[rows] > columns][:1]:
            hint = "; is a comma inside a number?" if self.separator == "," else ""
            raise self.error(row, f"{self.widths[row]} cells under a header of {columns}{hint}")
        # Spaces cannot show an empty cell, so one cell too few could be any of them.
        least = 0 if self.page.typed else columns if self.separator == SPACES else least
        for row in rows[self.lengths[rows] < least][:1]:
            raise self.error(row, f"only {self.lengths[row]} of {columns} cells; is the file cut short?")
