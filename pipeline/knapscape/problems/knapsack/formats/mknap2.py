"""OR-Library's mknap2.txt, and single instances in its order.

An instance has `constraints items`, the profits, the capacities, each constraint's weights, and the optimum.
In the whole file, a line `problem NAME` comes before each, among lines of text.
"""

import re

import numpy as np
import pandas as pd

from knapscape.io.arrays import Records
from knapscape.io.numbers import separator_of
from knapscape.io.page import Page
from knapscape.io.stored import KNOWN
from knapscape.io.tables.cells import Cells

_TITLE = re.compile(r'(?im)^[ \t"]*problem[ \t,;|]+([\w-]+)\.dat\b')


def is_titled(page: Page) -> bool:
    """Whether the page names its instances as mknap2.txt does."""
    return bool(_TITLE.search(page.text, 0, 20_000))


def parse_titled(page: Page) -> Records:
    """The instances of a page that `is_titled`. The explanation above the first has an example in it."""
    titles, lines = list(_TITLE.finditer(page.text)), page.text.split("\n")
    starts = [page.text.count("\n", 0, title.start()) + 1 for title in titles]
    numbers = [re.sub("//.*", "", line) for line in lines[starts[0] :]]
    numbers = [line if re.fullmatch(r'[\s\d.,;|"]*', line) else "" for line in numbers]
    page.text = "\n" * starts[0] + "\n".join(numbers)
    cells = Cells(page, separator_of(numbers[:100]), compact=True)
    return _records(cells, [title[1] for title in titles], np.searchsorted(cells.lines, starts).tolist())


def parse_single(cells: Cells) -> Records | None:
    """The one instance in `cells`, or None if they have not the numbers that their first row announces."""
    first = cells.row(0)
    if len(first) != 2 or not all(text.isdecimal() and len(text) < 10 for text in first):
        return None
    is_complete = len(cells.texts) - _length(*map(int, first)) in (0, 1)
    # Rows of two are a plain knapsack's with a mistake in them.
    return _records(cells, [cells.page.name], [0]) if is_complete and cells.widths[1:2].sum() > 2 else None


def _length(constraints: int, items: int) -> int:
    """Without the optimum, which may be left out."""
    return 2 + items + constraints + constraints * items


def _records(cells: Cells, names: list[str], rows: list[int]) -> Records:
    """The instances that begin in these `rows`."""
    cells.lone_point = "read"  # as the format has it
    (numbers,) = cells.numbers(cells.within(0, len(cells)))
    ends = np.append(cells.starts, len(cells.texts))[[*rows, len(cells)]].tolist()
    profits, capacities, weights = (list[np.ndarray]() for _ in range(3))
    shapes, optima = [], []
    for name, row, start, end in zip(names, rows, ends, ends[1:], strict=False):
        constraints, items = map(int, np.append(numbers.values[start:end], [0, 0])[:2])
        length = _length(constraints, items)
        if min(constraints, items) < 1 or end - start - length not in (0, 1):
            header = f"{name} announces {constraints:,} constraints and {items:,} items"
            cause = f"which take {length - 2:,} numbers and the optimum, but {end - start - 2:,} follow"
            raise cells.error(min(row, len(cells) - 1), f"{header}, {cause}")
        parts = np.split(np.arange(start + 2, start + length), [items, items + constraints])
        for kept, part in zip((profits, capacities, weights), parts, strict=True):
            kept.append(part)
        shapes.append((constraints, items))
        optima.append(numbers.values[end - 1] or np.nan if end > start + length else np.nan)
    *arrays, stated = (numbers.part(np.concatenate(parts)) for parts in (profits, weights, capacities))
    counts, sizes = np.array(shapes).T
    return Records(names, arrays, sizes, stated, pd.DataFrame({KNOWN: optima}), counts)
