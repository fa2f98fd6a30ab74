"""What people call the columns of a knapsack table, and where it states its capacity."""

import logging
import re
from collections.abc import Iterable

from knapscape.io.tables.cells import Rows
from knapscape.io.tables.table import UNIT, Headers, Note, Table, plain_title, words_of
from knapscape.problems.knapsack.settings import STANDARD_FEATURES

_SYNONYMS = {
    **dict.fromkeys(("profits", "value", "values", "p"), "profit"),
    **dict.fromkeys(("weights", "w"), "weight"),
    "knapsack_capacity": "capacity",
}
_CAPACITY = re.compile(
    r"(?!.*\b(volume|vol|min|minimum|remaining|used|unused|free|spare|item|percent)\b)"
    r"((.* )?capacit(y|ies)( (of|in|is|limit|max|weight|c|w)\b.*)?|c|(knapsack|bag|backpack) (size|weight)"
    r"|((the|max|maximum|total|allowed|knapsack|bag|backpack|weight|load) )*"
    r"(limit|cap|budget|max(imum)? ?(total |allowed )?(weight|load|w)|(weight|w) ?max)( allowed| is)?)"
    rf"( (in )?{UNIT})?"
)
_HEAVIEST = re.compile(r"(?i)max(imum)?\W*_?w(eight)?|w(eight)?\W*_?max")  # may be a feature
_OF_WEIGHT = re.compile(r"(?i)weight|load|knapsack|bag|backpack|^(max\w*\W*)?capacity")


def meaning(title: str) -> str:
    """The name by which we know a column, such as `weight` for "Weights (kg)" and `p_3` for "P3"."""
    name = plain_title(title)
    if item := re.fullmatch(r"(p|w|profit|weight)_?(\d{1,9})", name):
        return f"{item[1][0]}_{int(item[2])}"
    return _SYNONYMS.get(name, name)


_KINDS = {
    "wide": [{"p_0", "w_0"}, {"p_1", "w_1"}],
    "items": [{"profit", "weight"}, {"profit", "w_1"}],
    "features": [{*STANDARD_FEATURES}],
}
HEADERS = Headers("knapsack", meaning, _KINDS, "`profit` (or `value`) and `weight`")


def may_be_capacity(title: str) -> bool:
    """Whether `title` is a usual wording of the capacity, such as "Max. Capacity" or `weightLimit`."""
    return title == "W" or bool(_CAPACITY.fullmatch(words_of(title)))


def capacity_notes(table: Table, rows: Iterable[int]) -> list[Note]:
    """The notes in these `rows` that may state a capacity, less those that the user has left out."""
    return [
        note for row in rows for note in table.notes(row, may_be_capacity) if not table.ignores(note.label)
    ]


def find_capacity(table: Table, rows: Rows) -> tuple[int | None, list[Note], list[int]]:
    """The column, if any, and the notes that state the capacity of `rows`, and the columns overruled.

    A plain "capacity" comes first, then the option --capacity, then other wordings.
    """
    notes = capacity_notes(table, table.outside(rows)) if table.kind == "items" else []
    column = table.find("capacity")
    if column is not None and notes and not table.is_numeric(rows, column):
        column = None  # its title is the label of a note
    if column is not None or any(meaning(note.label) == "capacity" for note in notes):
        return column, [note for note in notes if not _HEAVIEST.fullmatch(note.label)], []
    worded = {
        column: title
        for column, title in enumerate(table.titles)
        if may_be_capacity(title) or (title == "Q" and table.kind == "wide")  # as DIGNEApy calls it
        if meaning(title) != "weight" and table.is_numeric(rows, column)
        if table.kind == "items" or not _HEAVIEST.fullmatch(title)
    }
    given = table.page.choices.capacities
    labels = [*worded.values(), *(note.label for note in notes)]
    for label in labels if table.ignored and not given else ():
        if not _OF_WEIGHT.search(label):
            cause = f"{label!r} may limit the weights, or a column that --columns leaves out"
            raise table.error(table.header, f"{cause}; give the weights' limit with --capacity")
    if named := ", ".join(map(repr, labels)):
        source = f"--capacity, not from {named}" if given else named
        table.page.remarks[f"took the capacity from {source}"] = logging.WARNING if given else logging.INFO
    return (None, [], list(worded)) if given else (table.only(list(worded), "capacity"), notes, [])
