"""A table of results, and its spellings as page text, CSV and LaTeX."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from knapscape.io.names import csv_text
from knapscape.reporting.latex import latex_table

_NUMBERS_ON_PAGE = 60


@dataclass(frozen=True)
class Number:
    """A value, the decimals to show, and the ends of its 95% interval (NaN where there is none).

    `sampled` marks an estimate from a sample, even one too small or too uniform to give an interval.
    """

    value: float
    digits: int = 2
    low: float = math.nan
    high: float = math.nan
    sampled: bool = False

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)

    @property
    def point(self) -> str:
        return "n/a" if math.isnan(self.value) else f"{self.value:z,.{self.digits}f}"

    @property
    def interval(self) -> str:
        if not self.has_interval:
            return ""
        return f"[{self.low:z,.{self.digits}f}, {self.high:z,.{self.digits}f}]"

    def __str__(self) -> str:
        return f"{self.point} {self.interval}".rstrip()


@dataclass(frozen=True)
class Formatted:
    """A number with the text that people read for it. The CSV file holds the number itself."""

    value: float
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Array:
    """The numbers of a vector, or of a matrix row after row. Only the page cuts them short."""

    numbers: Sequence[float]
    shape: tuple[int, ...]

    @property
    def _size(self) -> str:
        return f"({' × '.join(map(str, self.shape))} numbers)"

    def __str__(self) -> str:
        text = " ".join(map(str, self.numbers))
        return f"{text} {self._size}" if len(self.shape) > 1 else text

    @property
    def start(self) -> str:
        """As many of the numbers as suit a page."""
        if len(self.numbers) <= _NUMBERS_ON_PAGE:
            return str(self)
        return " ".join([*map(str, self.numbers[:_NUMBERS_ON_PAGE]), "…", self._size])


Cell = str | int | float | Number | Formatted | Array | None


def shown(cell: Cell) -> str:
    """The cell as people read it."""
    if cell is None:
        return ""
    if isinstance(cell, float):
        return f"{cell:.2g}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


def on_page(cell: Cell) -> str:
    """The cell as the page shows it."""
    return cell.start if isinstance(cell, Array) else shown(cell)


def exact(value: float) -> Cell:
    """A number that is data, such as a capacity, and so keeps all its digits everywhere."""
    return int(value) if value % 1 == 0 else Formatted(value, str(value))


def computed(value: float) -> Cell:
    """As `exact`, but only the CSV file has the last digits, which are those of rounding."""
    return int(value) if value % 1 == 0 else Formatted(value, f"{value:.12g}")


def plural(noun: str) -> str:
    """Such as "passes" or "families"."""
    return f"{noun}es" if noun.endswith(("s", "ch")) else re.sub(r"(?<![aeou])y$", "ie", noun) + "s"


def counted(count: int, noun: str) -> str:
    """Such as "1 pass" or "1,080 instances"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def counted_in(count: int, nouns: str) -> str:
    """As `counted`, from a plural such as "cities"."""
    return f"1 {re.sub('ies$', 'y', nouns).removesuffix('s')}" if count == 1 else f"{count:,} {nouns}"


def listed(names: Sequence[str]) -> str:
    """Such as "LP, QP and FR"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows for a terminal: the first column flush left, and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows
    )


def _stored(cell: Cell) -> str:
    if isinstance(cell, Number | Formatted):
        return "" if math.isnan(cell.value) else str(float(cell.value))
    if isinstance(cell, str | Array):
        return csv_text(str(cell))
    return "" if cell is None else str(cell)


@dataclass(frozen=True)
class Table:
    """Rows of cells under a header. `name` is the stem of its files."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @property
    def columns(self) -> list[Sequence[Cell]]:
        """Each column's title, and then its cells."""
        return list(zip(self.header, *self.rows, strict=True))

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers and so aligns to the right."""
        return [
            any(isinstance(cell, int | float | Number | Formatted) for cell in cells)
            for cells in self.columns
        ]

    @property
    def lacks_intervals(self) -> bool:
        """Whether some estimate has a value but no interval."""
        return any(
            isinstance(cell, Number) and cell.sampled and not cell.has_interval and not math.isnan(cell.value)
            for row in self.rows
            for cell in row
        )

    def csv(self) -> str:
        """Numbers with all their digits. An interval's ends get columns of their own."""
        columns: list[Sequence[Cell]] = []
        for title, *cells in self.columns:
            columns.append([title, *cells])
            numbers = [cell if isinstance(cell, Number) else Number(math.nan) for cell in cells]
            if any(number.has_interval or number.sampled for number in numbers):
                columns.append([f"{title} low", *(Number(number.low) for number in numbers)])
                columns.append([f"{title} high", *(Number(number.high) for number in numbers)])
        return "".join(",".join(map(_stored, line)) + "\n" for line in zip(*columns, strict=True))

    def latex(self) -> str:
        """For the package booktabs, and the page of an article."""
        rows = [list(map(shown, cells)) for cells in (self.header, *self.rows)]
        return latex_table(self.caption, rows, self.numeric)


def share_text(share: float | None, digits: int = 1) -> str:
    """A share as a percentage, for the terminal."""
    return "n/a" if share is None else f"{share:.{digits}%}"


def key_text(meanings: Mapping[str, str]) -> str:
    """A line for each name and its meaning."""
    width = max(map(len, meanings))
    return "\n".join(f"{name:<{width}}  {meaning}" for name, meaning in meanings.items())
