"""Files of bare numbers, perhaps under a title and with comments."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from knapscape.errors import InputError
from knapscape.io.page import NotInstances, Page, is_filled, suffix_of
from knapscape.io.tables.cells import SPACES, Cells

_ONLY_NUMBERS = re.compile(r"[\s,;|\"]*[+-]?\d[\s\d,;|\"'’.eE+-]*(#.*)?")
# "10 abc" is a header with a mistake in it, where "10 items for the van" is a title.
_HEADER = re.compile(rf"{_ONLY_NUMBERS.pattern}|\s*\d+[\s,;]+\S+\s*")
_MAX_TITLES = 10


@contextmanager
def bare_numbers(page: Page, expected: str, usual_width: int) -> Iterator[Cells]:
    """The page's cells from its first row of numbers on. `expected` says what should be there.

    Rows that all have one length, other than the `usual_width`, are a table of something else. A mistake
    that the block finds in those becomes `NotInstances`.
    """
    head = page.head
    first = next((index for index, line in enumerate(head) if _HEADER.fullmatch(line)), len(head))
    titles = [line for line in head[:first] if is_filled(line) and not line.startswith("#")]
    if first == len(head) or len(titles) > _MAX_TITLES:
        raise NotInstances(f"{page.place(1)}: not an instance file. Expected {expected}")
    page.text = "\n" * first + page.text.split("\n", first)[-1]
    if "#" in page.text:
        page.text = re.sub(r"(?m)(^|(?<=\s))#.*", "", page.text)
    separator = separator_of([line for line in head[first:] if _ONLY_NUMBERS.fullmatch(line)])
    if separator != ",":  # bare numbers need quotes only round a comma
        page.text = page.text.replace('"', "")

    if titles:  # they may be the headings of a table of results
        remark = f"skipped the text above line {first + 1}, and read that line as the start of an instance"
        page.remarks[remark] = logging.WARNING
    widths = {len(line.split(separator.strip() or None)) for line in head[first:] if is_filled(line)}
    with page.doubting(first + 1, foreign=len(widths) == 1 and widths != {usual_width}):
        if not titles or not _heads(titles[-1], head[first:], separator):
            yield Cells(page, separator, compact=True)
            return
        place = page.place(head.index(titles[-1]) + 1)
        cause = f"{place}: this looks like a header, but a title is missing or unknown. Expected {expected}"
        # Between spaces, a title of as many words is as likely. Then the numbers decide.
        if (separator != SPACES or "\t" in titles[-1].strip()) and not page.choices.order:
            raise InputError(f"{cause}. If it is only a remark, start it with #")
        try:
            yield Cells(page, separator, compact=True)
        except InputError as error:
            raise InputError(f"{error}. Or else, {cause}") from None


def _heads(title: str, lines: list[str], separator: str) -> bool:
    """Whether `title` has a word for each column of the `lines`, and is no legend like "n,capacity"."""

    def width(line: str) -> int:
        return sum(map(is_filled, line.split(separator.strip() or None)))

    is_legend = width(title) == 2 and "capacit" in title.lower()
    is_words = not is_legend and not re.search(r"\d", title)
    return is_words and {width(line) for line in lines if is_filled(line)} == {width(title)}


def has_kplib_marks(cells: Cells) -> bool:
    """Whether a count, a capacity and rows of two numbers are in a file named or spaced as kplib's are.

    kplib's knapsacks and BPPLIB's cutting stock share that layout.
    """
    is_spaced = cells.lines[:3].tolist() == [2, 3, 5] and not is_filled(cells.page.head[0])
    return is_spaced or suffix_of(cells.page.path) == ".kp"


def separator_of(lines: list[str]) -> str:
    """A comma separates only where nothing else does, for it may be a decimal comma."""
    sample = "\n".join(line.split("#")[0] for line in lines)
    for separator in ";|":
        if separator in sample:
            return separator
    return "," if "," in sample and not re.search(r'\d"?[ \t]+"?[\d+-]', sample) else SPACES
