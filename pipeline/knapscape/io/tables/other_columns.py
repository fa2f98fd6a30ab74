"""What a table says beside the columns that its problem needs: counts of items, labels, or something unknown.

Unknown numbers may be a count or a second constraint, so they are refused until the user says which.
"""

import logging
import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knapscape.errors import InputError
from knapscape.io.choices import option
from knapscape.io.page import HEAD_LINES, Page, quoted
from knapscape.io.tables.cells import Rows
from knapscape.io.tables.table import AMOUNT, Note, Table, is_among, words_of

_THINGS = "(items?|pieces?|pcs|parts?|units?|copies|objects?)"
_COUNT = re.compile(
    rf"({_THINGS} )?(quantity|quantities|qty|counts?|demands?|amounts?|multiplicity|multiplicities|frequency)"
    r"|copies|pieces|pcs|units"
)
# These may count each item, or all the items, or number them.
_NUMBER = re.compile(rf"n|num|numbers?|items|(n|num|no|nr|number) ?(of )?{_THINGS}")
_RUNNING_NUMBER = re.compile(r"(no|nr|order|position|pos|rank|row|line|unnamed)?")
_LABEL = re.compile(
    r"(.* )?(ids?|index|idx|names?|labels?|codes?|keys?|notes?|comments?|remarks?|description|date)"
    r"|(item|object|part|piece|product|article|order|job|serial|row|line) ?(ids?|no|nr|number|index|names?)"
    r"|items?|objects?|part|piece|product|article|job|i|j|sku|ean|barcode|ref|reference|title|year"
    r"|category|type|colou?r|instance|problem|source|seeds?"
)
_RESULT = re.compile(
    r"(is |in |best |optimal )?(solutions?|selected|selection|chosen|packed|taken?|included?)( items)?"
    r"|better solution"
    r"|bin( no| number)?|optimum|optimal|ratios?|efficiency|(profit |value )?density"
    r"|(profit|value|p|v) (per |to )?(unit )?(weight|w|kg)( ratio)?"
)
_ITEM_LIMIT = re.compile(
    rf"(max|maximum|min|minimum|at most) ?((number|num|no) (of )?)?({_THINGS}|count)( per \w+)?"
    rf"|({_THINGS}|count) (limit|per bin)|cardinality( limit)?"
)
_MULTIPLE = re.compile(r"((n|num|number) (of )?)?(knapsacks|bags|copies)( (of|per) .*)?|multiplicity")
_LIMIT = re.compile(r"\b(capacity|limit|budget|volume|vol)\b")
_ONLY_IN_ITEM_TABLES = "may be counts or a second constraint, which need a table with an item a row"
_LEAST_CODE = 1000  # different numbers this large are more likely the codes of parts than their counts
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[ -][^\W\d]{3,9}\.?[ -]\d{2,4}")


def is_count(table: Table, column: int) -> bool:
    """Whether the user or its title says that a column counts the copies of each item."""
    title, chosen = table.titles[column], table.page.choices.counts
    return bool(chosen and is_among(title, {chosen})) or bool(_COUNT.fullmatch(words_of(title)))


def is_amount(title: str) -> bool:
    """Whether numbers under this title may be limited, as opposed to labels and stored results."""
    return not any(kind.fullmatch(words_of(title)) for kind in (_LABEL, _RESULT, _NUMBER, _RUNNING_NUMBER))


def find_count(
    table: Table, rows: Rows, owners: Rows, used: Collection[int], first: int, advice: str
) -> int | None:
    """The column that counts the copies of each item, if any. Raises for other unexplained numbers.

    `owners` has each row's instance, `used` the columns that the problem reads, and `first` its first
    column of amounts. `advice` says what to do about a second constraint.
    """
    counts, unknown, chosen = [], [], table.page.choices.counts
    for column, title in enumerate(table.titles):
        if column in used or column in table.ignored:
            continue
        texts = table.column(rows, column).values
        if chosen and is_among(title, {chosen}):
            role = "count"
        else:
            role = _role(table, column, texts, owners, is_last=column > first)
        if role == "count":
            counts.append(column)
        elif role == "unknown":
            unknown.append(title)
    if unknown:
        raise table.error(table.header, _unexplained(unknown, advice))
    if len(counts) > 1:
        one, other = (table.titles[column] for column in counts[:2])
        cause = f"both {quoted(one)} and {quoted(other)} could count the items"
        raise table.error(table.header, f"{cause}; leave one out, as with {option(other, 'ignore')}")
    if chosen and not counts:
        raise table.error(table.header, f"--columns takes the counts from {chosen!r}, which is not here")
    return counts[0] if counts else None


def _role(table: Table, column: int, texts: pa.Array, owners: Rows, is_last: bool) -> str:
    """Whether a column of these `texts` is a "count", "harmless" or "unknown".

    It `is_last` if it stands to the right of an amount, where a count is more usual than a running number.
    """
    words, filled = words_of(table.titles[column]), texts.drop_null()
    is_vague = _NUMBER.fullmatch(words) or _RUNNING_NUMBER.fullmatch(words)
    if not len(filled) or (not is_vague and not is_amount(table.titles[column])):
        return "harmless"
    sample = filled[:HEAD_LINES].to_pylist()
    amounts = sum(bool(AMOUNT.fullmatch(text) and not _DATE.match(text)) for text in sample)
    is_numeric = 2 * amounts >= len(sample)
    # Zeros and ones alone may as well be a stored solution.
    is_binary = pc.all(pc.is_in(filled, pa.array(["0", "1"]))).as_py() and pc.index(filled, "0").as_py() >= 0
    if _COUNT.fullmatch(words) and (is_numeric or words != "units"):
        return "unknown" if is_binary else "count"
    if not is_numeric or (is_binary and words == "x"):
        return "harmless"
    if not is_vague or (is_binary and len(filled) > 2):
        return "unknown"
    return _role_by_values(texts, owners, may_count=bool(_NUMBER.fullmatch(words)), is_last=is_last)


def _role_by_values(texts: pa.Array, owners: Rows, may_count: bool, is_last: bool) -> str:
    """As `_role`, where the title may mean a running number. Some titles `may_count` instead."""
    try:
        numbers = texts.cast(pa.float64()).to_pandas()
    except pa.ArrowInvalid:  # such as "3x", or "12-B"
        return "unknown" if may_count or is_last else "harmless"
    groups = numbers.groupby(owners)
    if not numbers.is_unique and (groups.nunique() < groups.count()).any():
        counts_rows = (numbers == groups.transform("size")).all()
        return "count" if may_count and not counts_rows else "unknown"
    is_consecutive = len(numbers) > 1 and (groups.max() - groups.min() + 1 == groups.count()).all()
    if not may_count:
        return "harmless" if is_consecutive or not is_last else "unknown"
    if is_last:
        return "count" if numbers.max() < _LEAST_CODE and not is_consecutive else "unknown"
    is_running = (groups.diff().dropna() == 1).all() and (numbers.min() <= 1 or len(numbers) > 2)
    return "harmless" if is_running else "unknown"


def _unexplained(titles: list[str], advice: str) -> str:
    if "" in titles:
        return "a column of numbers has no title. Call it `count` if it counts the items, or else `note`"
    named = ", ".join(map(quoted, titles[:10]))
    return (
        f"the numbers in {named} may be a count of items or a second constraint. To leave them out, give "
        f"{option('=ignore,'.join(titles[:10]), 'ignore')}. For a count, give {option(titles[0], 'count')}. "
        f"{advice}"
    )


def check_other_notes(table: Table, rows: Rows, used: Collection[Note]) -> None:
    """Look through the notes outside the `rows`, other than those `used`, for further rules."""
    for row in table.outside(rows):
        for note in table.notes(row, lambda label: not table.ignores(label), AMOUNT):
            words = words_of(note.label)
            is_multiple = _MULTIPLE.fullmatch(words) and note.numbers.values.to_pylist() != ["1"]
            if is_multiple or _ITEM_LIMIT.fullmatch(words):
                raise table.error(row, _unsupported(note.label))
            is_used = row == table.header or any(row == other.row for other in used)
            if _LIMIT.search(words) and not is_used:
                _warn_of_idle(table, note.label)


def check_wide_columns(table: Table, rows: Rows, series: list[list[int]], capacity: int | None) -> None:
    """Raise if a table with an instance a row says more of its items than the columns in `series` do."""
    check_other_notes(table, rows, ())
    used = {capacity, *(column for columns in series for column in columns)}
    # An export starts with one of these, and its other single numbers are features, whatever their names.
    is_export = table.titles[:2] in (["name", "target"], ["name", "capacity"])
    stems: dict[str, list[int]] = {}
    for column, title in enumerate(table.titles):
        if column in used or not table.is_numeric(rows, column, AMOUNT):
            continue
        limits_items = _ITEM_LIMIT.fullmatch(words_of(title))
        if match := re.fullmatch(r"(.*?)[ _]?\d+", title):
            stems.setdefault(match[1], []).append(column)
        elif limits_items and not is_export:
            raise table.error(table.header, _unsupported(title))
        elif limits_items or _LIMIT.search(words_of(title)):
            _warn_of_idle(table, title)
    for stem, columns in stems.items():
        if len(columns) == len(series[0]) and _may_matter(stem) and not table.ignores(stem):
            cause = f"the columns from {quoted(table.titles[columns[0]])} on {_ONLY_IN_ITEM_TABLES}"
            raise table.error(table.header, f"{cause}. To leave them out, give {option(stem, 'ignore')}")


def refuse_other_lists(page: Page, table: pa.Table, used: list[str]) -> None:
    """Raise if a Parquet table has a number for each item beside those `used`, of which a list is first."""

    def lengths(column: pa.ChunkedArray) -> np.ndarray | None:
        kind = getattr(column.type, "value_type", None)
        if kind is None or not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
            return None
        return pc.list_value_length(column).to_numpy() if pa.types.is_nested(column.type) else None

    items = lengths(table[used[0]])
    for name, column in zip(table.column_names, table.columns, strict=True):
        is_known = name in used or not _may_matter(name) or is_among(name, page.choices.ignored)
        if not is_known and items is not None and np.array_equal(items, np.asarray(lengths(column))):
            cause = f"the lists in {quoted(name)} {_ONLY_IN_ITEM_TABLES}"
            raise InputError(f"{page.path}: {cause}. To leave them out, give {option(name, 'ignore')}")


def _may_matter(title: str) -> bool:
    """Whether a number for each item under this title may change the instance. `x` is a solution."""
    return title.lower() != "x" and (is_amount(title) or bool(_NUMBER.fullmatch(words_of(title))))


def _warn_of_idle(table: Table, title: str) -> None:
    table.page.remarks[f"{quoted(title)} limits none of the columns that are read"] = logging.WARNING


def _unsupported(title: str) -> str:
    cause = f"{quoted(title)} would change the problem, and is not supported"
    return f"{cause}. To leave it out, give {option(title, 'ignore')}"
