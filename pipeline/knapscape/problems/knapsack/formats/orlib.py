"""OR-Library's files, whose instances have any number of constraints.

After a count, each instance has `items constraints optimum`, its profits, each constraint's weights, and the
capacities. Lines may break anywhere. A lone instance needs no count.
"""

import numpy as np
import pandas as pd

from knapscape.errors import InputError
from knapscape.io.arrays import Records
from knapscape.io.stored import KNOWN
from knapscape.io.tables.cells import Cells
from knapscape.io.tables.notation import Column

_HEADER = 3


def parse_orlib(cells: Cells) -> Records | None:
    """The instances in `cells`, or None if they neither have this layout nor begin as it does."""
    first = [text for row in range(min(len(cells), 3)) for text in cells.row(row)][:3]
    if len(first) < 3 or not all(text.isdecimal() and len(text) < 10 for text in first[:2]):
        return None
    total, width, alone = len(cells.texts), cells.widths[0], _length(int(first[0]), int(first[1]))
    is_ragged = len(set(cells.widths)) > 1
    is_alone = width >= _HEADER and total == alone and first[2] == "0"
    is_alone |= width == _HEADER and is_ragged and alone / 2 < total < alone * 2
    # Jooken's files begin alike, but their second line is the item numbered 0 or 1.
    is_counted = width == 1 and cells.widths[1] >= _HEADER and first[1] not in ("0", "1")
    cells.lone_point = "read"  # as the format has it
    try:
        (numbers,) = cells.numbers(cells.within(0, len(cells)))
        starts = _starts(numbers, counted=not is_alone)
    except InputError:
        if is_alone or is_counted:
            raise
        return None
    name = cells.page.name
    names = [f"{name}_{position}" for position in range(len(starts))] if len(starts) > 1 else [name]
    sizes, constraints = (numbers.values[np.add(starts, place)].astype(np.int64) for place in (0, 1))
    counts = np.column_stack([np.full_like(sizes, _HEADER), sizes, sizes * constraints, constraints])
    kinds = np.repeat(np.tile(np.arange(4), len(starts)), counts.ravel())  # of each number after the count
    _, profits, weights, capacities = (
        numbers.part(starts[0] + np.flatnonzero(kinds == kind)) for kind in range(4)
    )
    optima = numbers.values[np.add(starts, 2)]  # 0 where it is not known
    others = pd.DataFrame({KNOWN: np.where(optima > 0, optima, np.nan)}) if optima.any() else None
    return Records(names, [profits, weights], sizes, capacities, others, constraints)


def _length(items: int, constraints: int) -> int:
    return _HEADER + items + constraints * items + constraints


def _starts(numbers: Column, counted: bool) -> list[int]:
    """Where each instance begins. Raises unless the counts account for every number."""
    values, starts, at = numbers.values, list[int](), int(counted)
    count = int(values[0]) if counted else 1
    for number in range(1, count + 1):
        if at + _HEADER > len(values):
            problem = f"the file announces {count:,} instances, but ends after {number - 1:,}"
            raise InputError(f"{numbers.place(len(values) - 1)}: {problem}")
        hint = "Is the file cut short"
        if starts:
            hint += f", or has the instance at {numbers.place(starts[-1])} too many or too few numbers"
        items, constraints = values[at : at + 2]
        header = f"instance {number} announces {items:,.15g} items and {constraints:,.15g} constraints"
        if items % 1 or constraints % 1 or min(items, constraints) < 1:
            raise InputError(f"{numbers.place(at)}: {header}, which cannot be. {hint}?")
        length = _length(int(items), int(constraints))
        if at + length > len(values):
            problem = f"which take {length - _HEADER:,} numbers, but {len(values) - at - _HEADER:,} follow"
            raise InputError(f"{numbers.place(at)}: {header}, {problem}. {hint}?")
        starts.append(at)
        at += length
    if at < len(values):
        problem = f"{len(values) - at:,} number(s) are left over after the {count:,} instance(s) announced"
        raise InputError(f"{numbers.place(at)}: {problem}")
    return starts
