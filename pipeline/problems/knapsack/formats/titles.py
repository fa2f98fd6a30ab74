"""What people call the columns of a knapsack table, and where it states its capacity."""

import logging
import re

from pipeline.problems.formats.table import (
    AMOUNT,
    UNIT,
    Headers,
    Note,
    Rows,
    Table,
    plain_title,
)
from pipeline.problems.knapsack.parameters import STANDARD_FEATURES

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
_HEAVIEST = re.compile(r"(?i)max(imum)?\W*_?w(eight)?|w(eight)?\W*_?max")  # in a wide table, a feature
_CONSTRAINT = re.compile(r"(?i)capacit|limit|budget|volume|\bvol|^[a-w]_?\d+$")  # `v_0`, but `x0` is an axis
_ITEM_LABEL = re.compile(r"((item|object)s?_?)?(ids?|index|idx|i|no\.?|nr\.?|number|names?|labels?)?")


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
    words = re.findall("[a-z%]+", plain_title(re.sub("(?<=[a-z])(?=[A-Z])", " ", title)))
    return title == "W" or bool(_CAPACITY.fullmatch(" ".join(words)))


def is_item_label(title: str) -> bool:
    """Whether a column of this title only names or numbers the items."""
    return bool(_ITEM_LABEL.fullmatch(plain_title(title)))


def find_capacity(table: Table, rows: Rows, notes: list[Note], given: bool) -> tuple[int | None, list[Note]]:
    """The column, if any, and those of the `notes` that state the capacity of `rows`.

    A plain "capacity" comes first, then the option --capacity if it is `given`, then other wordings.
    """
    column, plain = table.find("capacity"), [note for note in notes if meaning(note.label) == "capacity"]
    if column is not None and notes and not table.is_numeric(rows, column):
        column = None  # its title is the label of a note
    if column is not None or plain:
        return column, plain
    worded = {
        column: title
        for column, title in enumerate(table.titles)
        if may_be_capacity(title) and meaning(title) != "weight" and table.is_numeric(rows, column)
        if table.kind == "items" or not _HEAVIEST.fullmatch(title)
    }
    if labels := ", ".join(map(repr, [*worded.values(), *(note.label for note in notes)])):
        source = f"--capacity, not from {labels}" if given else labels
        table.page.remarks[f"took the capacity from {source}"] = logging.WARNING if given else logging.INFO
    return (None, []) if given else (table.only(list(worded), "capacity"), notes)


def warn_of_unused(table: Table, rows: Rows, used: set[int | None], used_notes: list[Note]) -> None:
    """Name the other columns and notes that may be a second constraint.

    Any amount that an item has may be one. Notes and the columns of a wide table are judged by their titles.
    """
    unused = [
        title
        for column, title in enumerate(table.titles)
        if column not in used and not is_item_label(title)
        if (table.kind == "items" or _CONSTRAINT.search(title)) and table.is_numeric(rows, column, AMOUNT)
    ]
    for row in *range(table.header + 1), *range(rows[-1] + 1, len(table)):
        notes = table.notes(row, lambda label: bool(_CONSTRAINT.search(label)), AMOUNT)
        unused += [note.label for note in notes if all(note.label != other.label for other in used_notes)]
    if unused:
        named = ", ".join(map(repr, unused[:10])) + (", …" if unused[10:] else "")
        advice = ". To limit more columns, call them `weight_1`, `weight_2`, …" * (table.kind == "items")
        table.page.remarks[f"ignored the numbers in {named}; only the weights are limited{advice}"] = (
            logging.WARNING
        )
