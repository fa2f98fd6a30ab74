"""Files of bare numbers: the plain, kplib, DIGNEA and Jooken layouts."""

import logging
import re
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from pipeline.knapsack.formats.cells import SPACES, Cells
from pipeline.knapsack.formats.values import NotInstances, Parsed, item_counts, quoted
from pipeline.knapsack.instance import Integers

log = logging.getLogger(__name__)

_STARTS_WITH_NUMBER = re.compile(r'[\s,;|"]*[+-]?\d')
_ONLY_NUMBERS = re.compile(r"[\s,;|\"]*[+-]?\d[\s\d,;|\"'’.eE+-]*(#.*)?")
_MAX_TITLES = 10
_SIGNS = {"DIGNEA": " (an empty line below the header)"}


def parse_plain(path: Path, text: str, head: list[str], name: str, columns: str | None) -> Parsed:
    """The one instance of the file. `columns` overrides the order that its layout suggests."""
    first = _first_numbers(path, head)
    body = "\n" * first + text.split("\n", first)[-1]
    if "#" in body:
        body = re.sub(r"(?m)(^|(?<=\s))#.*", "", body)
    separator = _separator([line for line in head[first:] if _ONLY_NUMBERS.fullmatch(line)])
    # Bare numbers need quotes only round a comma, and tabs are often mixed with spaces.
    cells = Cells(path, body if separator == "," else body.replace('"', ""), separator, compact=True)

    if cells.widths[0] > 2:
        raise cells.error(0, f"expected `items capacity`, found {quoted(' '.join(cells.row(0)))}")
    # The capacity's row and column, the first item's row, and the end of the items.
    if cells.widths[0] == 2:
        layout, capacity, start, end = "plain", (0, 1), 1, len(cells)
    elif len(cells) > 1 and cells.widths[1] == 1:
        layout, capacity, start, end = "kplib", (1, 0), 2, len(cells)
    elif len(cells) > 1 and cells.widths[1] == 3:
        layout, capacity, start, end = "Jooken", (len(cells) - 1, 0), 1, len(cells) - 1
        if cells.widths[-1] != 1:
            raise cells.error(-1, "the capacity is missing from the last line; is the file cut short?")
    else:
        raise cells.error(0, "the capacity is missing; write it after the number of items")

    numbered = layout == "Jooken"
    solved = not numbered and end > start and _is_solution(cells, end - 1, end - start - 1)
    rows = np.arange(start, end - solved)
    if layout == "plain" and not solved and _gap_below_header(cells.lines, head[first + 1 : first + 2]):
        layout = "DIGNEA"
    order = columns or ("weight-profit" if layout == "DIGNEA" else "profit-weight")
    profit, weight = (1, 2) if numbered else (0, 1) if order == "profit-weight" else (1, 0)

    cells.require_width(rows, 2 + numbered, "`number profit weight`" if numbered else "a profit and a weight")
    counts, capacities, profits, weights = cells.numbers(
        (np.array([0]), 0), (np.array(capacity[:1]), capacity[1]), (rows, profit), (rows, weight)
    )
    (count,) = item_counts(counts)
    if len(rows) != count:
        raise cells.error(
            rows[count] if len(rows) > count else -1,
            f"line {cells.lines[0]} announces {count:,} items, but the file has {len(rows):,}",
        )
    if solved:
        cells.require_width(np.array([end - 1]), count, f"a solution of {count:,} zeros and ones")
    if titles := [line for line in head[:first] if _is_title(line)]:
        log.info("%s: skipped the text above line %d, from %s", path, first + 1, quoted(titles[0]))
    assumption = None if numbered else f"{order} from the {layout} layout{_SIGNS.get(layout, '')}"
    return Parsed([name], profits, weights, np.array([0, count]), capacities, assumption=assumption)


def _is_title(line: str) -> bool:
    return bool(line.strip(' \t,;|"'))


def _first_numbers(path: Path, head: list[str]) -> int:
    """The index of the first line that holds only numbers. What is above it is a title."""
    titles = 0
    for index, line in enumerate(head):
        # "10 abc" is a header with a mistake in it, where "10 items for the van" is a title.
        if _ONLY_NUMBERS.fullmatch(line) or (
            _STARTS_WITH_NUMBER.match(line) and re.fullmatch(r"\s*\d+[\s,;]+\S+\s*", line)
        ):
            return index
        titles += _is_title(line) and not line.startswith("#")
        if titles > _MAX_TITLES:
            break
    raise NotInstances(
        f"{path}, line 1: not an instance file. Expected the number of items and the capacity, or a header "
        "with `profit` and `weight`, or with `p_0` and `w_0`"
    )


def _separator(lines: list[str]) -> str:
    """A comma separates only where nothing else does, for it may be a decimal comma."""
    sample = "\n".join(line.split("#")[0] for line in lines)
    for separator in ";|":
        if separator in sample:
            return separator
    return "," if "," in sample and not re.search(r'\d"?[ \t]+"?[\d+-]', sample) else SPACES


def _is_solution(cells: Cells, row: int, count: int) -> bool:
    """Whether the row is of zeros and ones, one for each of `count` items or too many to be an item."""
    width = cells.widths[row]
    if width <= 2 and (width != count or (width == 2 and cells.row(row)[1] != "0")):
        return False
    return set(pc.unique(cells.texts.slice(cells.starts[row], width)).to_pylist()) <= {"0", "1"}


def _gap_below_header(lines: Integers, below: list[str]) -> bool:
    """Whether more empty lines follow the header than follow each item, which only DIGNEA's files have."""
    gaps = np.diff(lines)
    if not len(gaps) or any(map(_is_title, below)):  # a comment is no empty line
        return False
    return bool(gaps[0] > (gaps[1:].min() if len(gaps) > 1 else 1))
