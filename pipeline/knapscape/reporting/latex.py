"""Rows of text as LaTeX that fits an article's page, and needs only pdflatex and the package booktabs."""

import functools
import itertools
import math
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# All lengths are in points.
_PAGE_WIDTH, _PAGE_HEIGHT = 345, 520
_USUAL_EM, _USUAL_GAP, _USUAL_LINE = 10, 12, 12
_SMALL_EM, _SMALL_GAP, _SMALL_LINE = 8.5, 6, 9.5  # \footnotesize, whose letters are rather wide
_NARROWEST_TEXT, _WIDEST_LABELS = 60, 170
_LONGEST_CELL, _LINES_A_CELL = 400, 25  # ems, and the lines that they should take at most

# Upper bounds on the widths of Computer Modern's characters, in ems.
_EMS = (
    dict.fromkeys(" .,:;'![]|ijlf-", 0.34)
    | dict.fromkeys("()rstI", 0.4)
    | dict.fromkeys("0123456789acegoz/*$_", 0.5)
    | dict.fromkeys("bdhknpquvxy", 0.56)
    | dict.fromkeys("m%#", 0.84)
    | dict.fromkeys("MW…–—", 1.03)
)
_OTHER_EMS = 0.8

_SIGNS = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    # After the \\ that ends a row, a bare [ or * would be read as its argument.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "×": r"$\times$",
    "−": "$-$",
    "±": r"$\pm$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "⌈": r"$\lceil$",
    "⌉": r"$\rceil$",
    "²": "$^2$",
    "…": r"\dots{}",
    "–": "--",
    "—": "---",
    "“": "``",
    "”": "''",
    "’": "'",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "æ": r"\ae{}",
    "ł": r"\l{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030b\u030c\u0327", "`'^~\"rHvc", strict=True))
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_BREAK = re.compile(r"(?<=_)|(?<=[./])(?=[^\W\d])|(?<=[a-z])(?=[A-Z])")


@functools.cache
def _spelled(character: str) -> str | None:
    """None if pdflatex's fonts lack it."""
    if character in _SIGNS:
        return _SIGNS[character]
    if character.isspace():
        return " "
    if character.isascii():
        return character if character.isprintable() else None
    if character in _GREEK:
        name = unicodedata.name(character).split()[-1].replace("LAMDA", "LAMBDA")
        return f"$\\{name.title() if character.isupper() else name.lower()}$"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return None


def _printable(text: str) -> str:
    """`text` with a code such as (U+4E2D) for each character that would stop pdflatex."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        own if _spelled(own) else f"(U+{ord(own):04X})" for own in unicodedata.normalize("NFC", text)
    )


def _escaped(text: str) -> str:
    return "".join(_spelled(character) or "" for character in text)


@functools.lru_cache(maxsize=4096)
def _ems(text: str) -> float:
    return sum(_EMS.get(character, _OTHER_EMS) for character in text)


class _Column(NamedTuple):
    texts: Sequence[str]
    """Its title, and then its cells."""
    is_numeric: bool
    full: float
    """The width at which no cell wraps."""
    least: float

    @classmethod
    def of(cls, texts: Sequence[str], is_numeric: bool) -> "_Column":
        """In small type. A title may take several lines."""
        title, *cells = texts
        words = [_SMALL_EM * _ems(word) for word in title.split()]
        full = max([*words, *(_SMALL_EM * _ems(cell) for cell in cells)], default=0)
        if is_numeric and full <= _PAGE_WIDTH - _WIDEST_LABELS - _SMALL_GAP:
            return cls(texts, True, full, full)
        return cls(texts, False, full, min(full, max(_NARROWEST_TEXT, min(full / _LINES_A_CELL, 160))))

    def written(self, width: float) -> tuple[str, list[str], list[int]]:
        """The kind of column, the LaTeX of its `texts`, and at most how many lines each takes."""
        if self.is_numeric:
            title = _stacked(self.texts[0], width)
            stack = r"\\".join(map(_escaped, title))
            cells = [rf"\shortstack[r]{{{stack}}}" if title[1:] else stack, *map(_escaped, self.texts[1:])]
            return "r", cells, [len(title), *[1] * (len(cells) - 1)]
        needs = [_SMALL_EM * _ems(text) / max(width, 1) for text in self.texts]
        if max(needs) <= 1:
            return "l", list(map(_escaped, self.texts)), [1] * len(needs)
        cells = [
            r"\raggedright\let\\\tabularnewline " + " ".join(_breakable(word, width) for word in text.split())
            for text in self.texts
        ]
        lines = [
            max(len(_stacked(text, width)), math.ceil(need))
            for text, need in zip(self.texts, needs, strict=True)
        ]
        return f"p{{{math.ceil(width)}pt}}", cells, lines


def _stacked(text: str, width: float) -> list[str]:
    """The words of `text` in lines of at most this `width`. A longer word is cut."""
    lines, room = [""], width / _SMALL_EM + 1e-6
    for word in text.split():
        for part in [word] if _ems(word) <= room else textwrap.wrap(word, max(int(room), 1)):
            if lines[-1] and _ems(f"{lines[-1]} {part}") > room:
                lines.append(part)
            else:
                lines[-1] = f"{lines[-1]} {part}".lstrip()
    return lines


def _breakable(word: str, width: float) -> str:
    """A word that is too long may break where names join, or else anywhere."""
    if _SMALL_EM * _ems(word) <= width:
        return _escaped(word)
    parts = [
        part
        for piece in _BREAK.split(word)
        for part in ([piece] if _SMALL_EM * _ems(piece) <= width else piece)
    ]
    return r"\allowbreak{}".join(map(_escaped, parts))


def _room_for(columns: Sequence[_Column]) -> float:
    """What is left of the page's width. A point a column allows for rounding."""
    return _PAGE_WIDTH - sum(column.least + _SMALL_GAP + 1 for column in columns)


def _side_by_side(columns: Sequence[_Column]) -> Iterator[list[_Column]]:
    """Groups that fit the page. Each starts with the first columns, as many as tell the rows apart."""
    labels: list[_Column] = []
    for column in columns[:-1]:
        if _PAGE_WIDTH - _room_for([*labels, column]) > _WIDEST_LABELS:
            break
        labels.append(column)
        if len(set(zip(*(label.texts for label in labels), strict=True))) == len(column.texts):
            break
    group = labels
    for column in columns[len(labels) :]:
        if _room_for([*group, column]) < 0 and group is not labels:
            yield group
            group = labels
        group = [*group, column]
    yield group


def _widths(columns: Sequence[_Column]) -> list[float]:
    """The spare room is shared among the columns that wrap."""
    widths, room = [column.least for column in columns], max(_room_for(columns), 0)
    wishes = [
        (
            max(column.full, 0 if column.is_numeric else _SMALL_EM * _ems(column.texts[0])) - column.least,
            place,
        )
        for place, column in enumerate(columns)
    ]
    for left, (wish, place) in zip(range(len(columns), 0, -1), sorted(wishes), strict=True):
        widths[place] += (more := min(wish, room / left))
        room -= more
    return widths


def _tabulars(kinds: str, rows: Sequence[Sequence[str]], heights: Sequence[float]) -> Iterator[str]:
    """One for each page that the `rows` fill. The first row is the header."""
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    pages, room = [list[str]()], _PAGE_HEIGHT - heights[0]
    for line, height in zip(body, heights[1:], strict=True):
        if height > room and pages[-1]:
            pages.append([])
            room = _PAGE_HEIGHT - heights[0]
        pages[-1].append(line)
        room -= height
    for lines in pages:
        start = [rf"\begin{{tabular}}{{{kinds}}}", r"\toprule", header, r"\midrule"]
        yield "\n".join([*start, *lines, r"\bottomrule", r"\end{tabular}"])


def _small_tabulars(columns: Sequence[_Column]) -> Iterator[str]:
    kinds, cells, lines = zip(*map(_Column.written, columns, _widths(columns)), strict=True)
    heights = [_SMALL_LINE * max(own) for own in zip(*lines, strict=True)]
    for tabular in _tabulars("".join(kinds), list(zip(*cells, strict=True)), heights):
        yield f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}%\n{tabular}}}"


def _continued(row: Sequence[str]) -> Iterator[Sequence[str]]:
    """A row with a cell that is longer than a page goes on in further rows."""
    pages = [_ems(text) / _LONGEST_CELL for text in row]
    parts = [
        textwrap.wrap(text, int(len(text) / count)) if count > 1 else [text]
        for text, count in zip(row, pages, strict=True)
    ]
    return itertools.zip_longest(*parts, fillvalue="")


def latex_table(caption: str, rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> str:
    """A `tabular` of the `rows`, of which the first is the header. The `numeric` columns align right.

    One that is too wide gets smaller type, stacked titles and wrapped text. If that is not enough, or it is
    longer than a page, it becomes several. pandas' writer would leave `<`, `[` and `ρ` as they are.
    """
    rows = [part for row in rows for part in _continued(list(map(_printable, row)))]
    columns = list(zip(*rows, strict=True))
    if sum(_USUAL_EM * max(map(_ems, texts)) + _USUAL_GAP for texts in columns) <= _PAGE_WIDTH:
        kinds = "".join("r" if is_numeric else "l" for is_numeric in numeric)
        parts = list(_tabulars(kinds, [list(map(_escaped, row)) for row in rows], [_USUAL_LINE] * len(rows)))
    else:
        groups = _side_by_side(list(map(_Column.of, columns, numeric)))
        parts = [tabular for group in groups for tabular in _small_tabulars(group)]
    return f"% {_escaped(_printable(caption))}\n\\noindent\n" + "\n\n\\medskip\\noindent\n".join(parts) + "\n"
