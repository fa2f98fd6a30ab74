"""Files of bare numbers, perhaps under a title and with comments."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from pipeline.problems.formats.cells import SPACES, Cells
from pipeline.problems.formats.page import NotInstances, Page, is_filled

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
        yield Cells(page, separator, compact=True)


def separator_of(lines: list[str]) -> str:
    """A comma separates only where nothing else does, for it may be a decimal comma."""
    sample = "\n".join(line.split("#")[0] for line in lines)
    for separator in ";|":
        if separator in sample:
            return separator
    return "," if "," in sample and not re.search(r'\d"?[ \t]+"?[\d+-]', sample) else SPACES
