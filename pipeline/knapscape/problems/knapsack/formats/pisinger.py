"""Pisinger's CSV: per instance a name, the lines `n`, `c`, `z` and `time`, the items, and dashes."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knapscape.io.arrays import Records
from knapscape.io.page import Page
from knapscape.io.tables.cells import SPACES, Cells
from knapscape.problems.knapsack.formats.values import item_counts

_KEYS = pa.array(["n", "c", "z", "time"])
_COUNT, _CAPACITY = 0, 1
_COUNT_LINE = re.compile(r'[\s"]*n[\s,;"]+\d+[\s,;"]*', re.IGNORECASE)
_ITEM_LINE = re.compile(r'[\s"]*\d+([\s,;"]+[^\s,;"]+){2}')
_AS_SPACES = str.maketrans(',;"', "   ")


def is_pisinger(page: Page) -> bool:
    """Whether one of the first lines is like `n 50`, and another like an item."""
    return any(map(_COUNT_LINE.fullmatch, page.head)) and any(map(_ITEM_LINE.match, page.head))


def parse_pisinger(page: Page) -> Records:
    """All instances of the file. Its optima and solutions are not read: the optimum is proved afresh."""
    page.text = page.text.translate(_AS_SPACES)
    cells = Cells(page, SPACES, compact=True)
    cells.lone_point = "refuse"  # the format has integers only
    labels = pc.ascii_lower(cells.texts.take(cells.starts))
    keys = pc.index_in(labels, _KEYS).fill_null(-1).to_numpy()
    dashes = pc.starts_with(labels, "--").to_numpy(zero_copy_only=False)
    heads = np.flatnonzero(keys == _COUNT)
    below = np.minimum(heads + 1, len(cells) - 1)
    for row in below[keys[below] != _CAPACITY][:1]:
        raise cells.error(row, "the capacity is missing: expected `c` and a number below the line `n`")
    cells.require_width(heads, 2, "`n` and the number of items")
    cells.require_width(below, 2, "`c` and the capacity")

    # Whatever stands above `n` is the name, however damaged, unless it belongs to the instance before.
    above = np.maximum(heads - 1, 0)
    numbered = pc.ascii_is_decimal(labels.take(above)).to_numpy(zero_copy_only=False)
    named = (heads > 0) & ~dashes[above] & ~(numbered & (cells.widths[above] == 4))
    is_item = (keys < 0) & ~dashes
    is_item[: heads[0]] = False
    is_item[above[named]] = False
    rows = np.flatnonzero(is_item)
    cells.require_width(rows, 4, "`number,profit,weight,packed`")

    blocks = (heads, 1), (below, 1), (rows, 1), (rows, 2)
    counts, capacities, profits, weights = cells.numbers(*(cells.column(*block) for block in blocks))
    sizes = np.diff(np.searchsorted(rows, heads), append=len(rows))
    for wrong in np.flatnonzero(sizes != item_counts(counts))[:1]:
        problem = f"announces {counts.values[wrong]:,.0f} items, but {sizes[wrong]:,} follow"
        raise cells.error(heads[wrong], f"this line {problem}")

    names = cells.column(above, 0).values.to_pylist()
    for index in np.flatnonzero(~named | (cells.widths[above] > 1)).tolist():
        names[index] = " ".join(cells.row(above[index])) if named[index] else f"{page.name}_{index + 1}"
    return Records(names, [profits, weights], sizes, capacities)
