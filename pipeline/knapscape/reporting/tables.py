"""A table of results, and its spellings as page text, CSV and LaTeX."""

import itertools
import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from knapscape.io.names import csv_text

_NUMBERS_ON_PAGE = 60
_PAGE_POINTS, _SMALL_LETTER_POINTS = 345, 4.45  # the width of an article's text, and of a footnote's letter
_BREAK = re.compile(r"\\_|[./](?=[^\W\d])|[a-z](?=[A-Z])")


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

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After the \\ that ends a row, a bare [ or * would be read as its argument.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\n": " ",
        "\r": " ",
        "ρ": r"$\rho$",
        "×": r"$\times$",
        "−": "$-$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "⌈": r"$\lceil$",
        "⌉": r"$\rceil$",
    }
)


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
    """A number that is data, such as a score, and so keeps all its digits everywhere."""
    return int(value) if value % 1 == 0 else Formatted(value, str(value))


def plural(noun: str) -> str:
    """Such as "passes" or "families"."""
    return f"{noun}es" if noun.endswith(("s", "ch")) else re.sub(r"(?<![aeou])y$", "ie", noun) + "s"


def counted(count: int, noun: str) -> str:
    """Such as "1 pass" or "1,080 instances"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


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
        """A `tabular` for the booktabs package. pandas' writer would leave `<`, `[` and `ρ` as they are.

        One that is too wide for an article's page gets smaller type, stacked titles and wrapped text.
        """
        lines = [[shown(cell) for cell in cells] for cells in (self.header, *self.rows)]
        lengths = [max(map(len, texts)) for texts in zip(*lines, strict=True)]
        rows = [[text.translate(_LATEX) for text in texts] for texts in lines]
        columns = ["r" if numeric else "l" for numeric in self.numeric]
        if is_wide := sum(5.5 * length + 12 for length in lengths) > _PAGE_POINTS:
            columns = self._narrow_columns(lines, rows)
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        tabular = [rf"\begin{{tabular}}{{{''.join(columns)}}}", r"\toprule", header, r"\midrule", *body]
        tabular += [r"\bottomrule", r"\end{tabular}"]
        if is_wide:
            tabular = [r"{\footnotesize\setlength{\tabcolsep}{3pt}%", *tabular[:-1], tabular[-1] + "}"]
        return "\n".join([f"% {self.caption.translate(_LATEX)}", *tabular]) + "\n"

    def _narrow_columns(self, lines: list[list[str]], rows: list[list[str]]) -> list[str]:
        """The kinds of columns for these `lines` of text. It adds breaks to `rows`, which are their LaTeX."""
        widths = []
        for place, (title, *texts) in enumerate(zip(*lines, strict=True)):
            parts = [title]
            if self.numeric[place] and len(parts := textwrap.wrap(title, max([10, *map(len, texts)]))) > 1:
                stack = r"\\".join(part.translate(_LATEX) for part in parts)
                rows[0][place] = rf"\shortstack[r]{{{stack}}}"
            widths.append(_SMALL_LETTER_POINTS * max(map(len, [*texts, *parts]), default=0))
        columns = ["r" if numeric else "l" for numeric in self.numeric]
        texts_first = sorted(
            (place for place, kind in enumerate(columns) if kind == "l"), key=widths.__getitem__
        )
        room = _PAGE_POINTS - 6 * len(widths) - sum(itertools.compress(widths, self.numeric))
        for left, place in zip(range(len(texts_first), 0, -1), texts_first, strict=True):
            if widths[place] > (share := max(room / left, 50)):
                columns[place], widths[place] = f"p{{{int(share)}pt}}", share
                for row in rows:
                    row[place] = r"\raggedright\let\\\tabularnewline " + _BREAK.sub(
                        r"\g<0>\\allowbreak{}", row[place]
                    )
            room -= widths[place]
        return columns


def share_text(share: float | None, digits: int = 1) -> str:
    """A share as a percentage, for the terminal."""
    return "n/a" if share is None else f"{share:.{digits}%}"


def key_text(meanings: Mapping[str, str]) -> str:
    """A line for each name and its meaning."""
    width = max(map(len, meanings))
    return "\n".join(f"{name:<{width}}  {meaning}" for name, meaning in meanings.items())
