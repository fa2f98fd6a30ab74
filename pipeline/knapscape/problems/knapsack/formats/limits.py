"""In an item table, which columns are limited, and where each one's capacity stands."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow.compute as pc

from knapscape.io.page import quoted
from knapscape.io.tables.cells import Rows
from knapscape.io.tables.items import require_one_unit
from knapscape.io.tables.other_columns import is_amount, is_count
from knapscape.io.tables.table import NUMBER, Note, Table, plain_title
from knapscape.problems.knapsack.formats.titles import capacity_notes, find_capacity, may_be_capacity, meaning

_CAPACITY_COLUMN = re.compile(r"(?:c|cap|capacity|limit)_?(\d{1,9})")
_WAYS = (
    "write them in a row that starts with `capacity`, in columns `capacity_1`, `capacity_2`, …, "
    "or give --capacity with commas between them"
)
NAMING = "Call the limited columns `weight_1`, `weight_2`, … and no others"


class Limits(NamedTuple):
    """The layout of an item table's constraints."""

    rows: Rows
    """Those that hold items."""
    weights: list[int]
    """A column for each constraint, in order."""
    columns: list[int]
    """The columns of their capacities, if the table has such."""
    notes: list[Note]
    """The notes that list capacities."""
    order: list[int] | None
    """Where each constraint's capacity is among the notes' numbers, if these stand under their columns."""
    overruled: Sequence[int] = ()
    """The columns of capacities in whose place --capacity counts."""


def find_limits(table: Table, rows: Rows, profit: int) -> Limits:
    """The constraints in the `rows` of `table`, whose profits are in the column `profit`."""
    if several := _several_limits(table, rows, profit):
        return several
    weight = table.find("weight") or 0
    while len(rows) > 1 and _states_capacity(table, rows[-1]):
        rows = rows[:-1]
    table.require_shape(rows, max(profit, weight) + 1)
    column, notes, overruled = find_capacity(table, rows)
    require_one_unit(table, weight, column, notes)
    return Limits(rows, [weight], [] if column is None else [column], notes, None, overruled)


def _states_capacity(table: Table, row: int) -> bool:
    """Whether a row at the end is no item, but a note of the capacity."""
    # An item has two numbers, but one that is cut short and called "C" or "Cap" must not pass for a note.
    noted = any(len(note.label) > 3 for note in table.notes(row, may_be_capacity))
    return meaning(table.label(row)) == "capacity" or (
        noted and sum(map(bool, map(NUMBER.fullmatch, table.row(row)))) < 2
    )


def _several_limits(table: Table, rows: Rows, profit: int) -> Limits | None:
    """None for a table with one constraint.

    There are several if no single column is `weight`, or if the table or --capacity has several capacities.
    """
    rows, weights, stated, notes, order, _ = limits = _possible_limits(table, rows, profit)
    given = table.page.choices.capacities
    in_notes = order is not None or any(len(note.numbers.values) > 1 for note in notes)
    is_listed = len(given) > 1 or (not given and (in_notes or len(stated) > 1))
    if len(table.columns.get("weight", ())) == 1 and not is_listed:
        return None
    if len(weights) < 2 and "weight" in table.columns:
        return None
    if len(weights) < 2:
        raise table.error(table.header, "there is only one column of weights, so call it `weight`")
    if len(table.columns.get("weight", ())) > 1 and not (is_listed or stated):
        return None  # as likely two rivals for the one weight, such as net and gross
    _refuse_capacities_among(table, rows, profit)
    table.require_shape(rows, max(profit, *weights) + 1)
    listed = len(stated) or sum(len(note.numbers.values) for note in notes) or len(given)
    if listed < len(weights) and order is None:
        weights = [column for column in weights if not is_count(table, column)]
    if listed != len(weights):
        titles = ", ".join(repr(table.titles[column]) for column in weights)
        problem = f"{listed} capacities for {len(weights)} columns of weights ({titles})"
        raise table.error(table.header, f"{problem}. {NAMING}. As for the capacities, {_WAYS}")
    if given and len(given) != listed:
        raise table.error(table.header, f"the file states {listed} capacities, and --capacity {len(given)}")
    return limits._replace(weights=weights)


def _possible_limits(table: Table, rows: Rows, profit: int) -> Limits:
    """The layout that the table has if it has several constraints."""
    while len(rows) > 1 and _states_capacities(table, rows[-1], profit):
        rows = rows[:-1]
    while len(rows) > 1 and _states_capacities(table, rows[0], profit):
        rows = rows[1:]
    found = [(_CAPACITY_COLUMN.fullmatch(plain_title(title)), at) for at, title in enumerate(table.titles)]
    stated = sorted((int(match[1]), at) for match, at in found if match and table.is_numeric(rows, at))
    columns = [at for _, at in stated]
    notes = sorted(capacity_notes(table, table.outside(rows) if len(rows) else []), key=number_in)
    if columns:  # a title such as "Capacity 1" is no note
        notes = [note for note in notes if note.row != table.header]
    amounts = [
        at
        for at, title in enumerate(table.titles)
        if at not in {profit, table.find("instance"), *columns}
        if is_amount(title) and not may_be_capacity(title)
        if table.is_numeric(rows, at) and all(title != note.label for note in notes)
    ]
    numbered = sorted((int(name[2:]), name) for name in table.columns if re.fullmatch(r"w_\d+", name))
    named = [*table.columns.get("weight", ()), *(table.find(name) or 0 for _, name in numbered)]

    under = _columns_under(table, notes, {*amounts, *named})
    if len(under) > 1 and (len(named) < 2 or set(named) <= set(under)):
        weights = [*(at for at in named if at in under), *(at for at in under if at not in named)]
        weights = weights if len(named) > 1 else sorted(weights)
        return Limits(rows, weights, columns, notes, [under.index(at) for at in weights])
    if under and named and not set(under) & set(named) and not all(table.row(notes[0].row)[: under[0]]):
        titles = (quoted(table.titles[at]) for at in (under[0], named[0]))
        raise table.error(notes[0].row, "this capacity stands under {}, and {} has none".format(*titles))
    if len(named) > 1 and set(under) - set(named):
        missing = quoted(table.titles[next(at for at in named if at not in under)])
        raise table.error(notes[0].row, f"no capacity stands under {missing}")
    return Limits(rows, named if len(named) > 1 else amounts or named, columns, notes, None)


def _refuse_capacities_among(table: Table, rows: Rows, profit: int) -> None:
    """Raise for a row of capacities between the items, as where each instance was given its own."""
    unpriced = pc.indices_nonzero(pc.is_null(table.column(rows, profit).values)).to_pylist()
    for row in rows[unpriced[:1]]:
        if _states_capacities(table, row, profit):
            advice = "give each instance its capacities in columns `capacity_1`, `capacity_2`, …"
            raise table.error(row, f"a row of capacities must be the first or the last; {advice}")


def number_in(note: Note) -> list[int]:
    """The number that ends its label, as in `capacity_2`, if there is one."""
    return [int(digits) for digits in re.findall(r"\d{1,9}$", note.label)]


def _states_capacities(table: Table, row: int, profit: int) -> bool:
    """Whether a row of the body states capacities. An item called "Cap" has a profit, and the full width."""
    cells = table.row(row)
    is_item = len(cells) >= len(table.titles) and NUMBER.fullmatch(cells[profit])
    return not is_item and any(table.notes(row, may_be_capacity))


def _columns_under(table: Table, notes: list[Note], amounts: set[int]) -> list[int]:
    """The column of each of the notes' numbers, if each stands under another of the `amounts`."""
    under = []
    for note in notes:
        cells = table.row(note.row)
        own = [at for at, text in enumerate(cells) if NUMBER.fullmatch(text)]
        label = next(at for at, text in enumerate(cells) if text and at not in own)
        is_plain_list = label in amounts or len(own) != len(note.numbers.values)
        if note.row <= table.header or is_plain_list or not amounts.issuperset(own):
            return []
        under += own
    return under if len(set(under)) == len(under) else []
