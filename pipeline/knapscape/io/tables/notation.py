"""Numbers as people write them: a decimal point or comma, and perhaps a mark between thousands."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knapscape.cautions import caution
from knapscape.errors import InputError
from knapscape.io.page import FORMULA, Place, quoted

_GAPS = " '’\u00a0\u202f"  # marks between thousands that are never decimal marks
_MARKS = {"point": ".", "comma": ","}
_OTHER = {".": ",", ",": "."}
_FORMS = {
    mark: rf"^[+-]?((\d+|[1-9]\d{{0,2}}([{other}{_GAPS}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"
    for mark, other in _OTHER.items()
}
LonePoint = Literal["read", "doubt", "refuse"]
"""What to do with 1.234, if no other number shows that it has decimals.

In doubt, it is read only if every number has a point, since then the other reading scales them all alike.
"""


class Column(NamedTuple):
    """Values of one kind, and the place of each: texts in an Arrow array, or numbers in a NumPy one."""

    values: Any
    place: Place

    def refuse(self, wrong: NDArray[np.bool_], problem: str, error: type[InputError] = InputError) -> None:
        """Raise for the first number that is `wrong`. It takes the place of `{}` in `problem`."""
        if wrong.any():
            first = int(wrong.argmax())
            value = str(self.values[first]).removesuffix(".0")
            raise error(f"{self.place(first)}: {problem.format(value)}")

    def part(self, positions: np.ndarray) -> "Column":
        """The numbers at these `positions`, with their places."""
        return Column(self.values[positions], lambda position: self.place(int(positions[position])))

    def first(self, chosen: pa.Array) -> str | None:
        """The place and text of the first `chosen` cell, to start a message with."""
        position = pc.index(chosen, True).as_py()
        return None if position < 0 else f"{self.place(position)}: {quoted(self.values[position].as_py())}"


def parse_numbers(columns: Sequence[Column], lone_point: LonePoint, chosen: str | None) -> list[Column]:
    """The nearest double to each text, NaN for a null.

    All the texts share one decimal mark. Where none of them shows which, it is the `chosen` one, if any.
    """

    def doubles(texts: pa.Array, place: Place) -> Column:
        return Column(texts.cast(pa.float64()).to_numpy(zero_copy_only=False), place)

    odd = [cells for cells in columns if not pc.all(pc.ascii_is_decimal(cells.values), min_count=0).as_py()]
    # Patterns are slow. If a sample proves a decimal point, Arrow's own parser can vouch for the rest.
    if not odd or any(pc.and_not(*_readable(cells.values[:1000])).true_count for cells in odd):
        with suppress(pa.ArrowInvalid):
            numbers = [doubles(*cells) for cells in columns]
            found = sum(np.isfinite(cells.values).sum() for cells in numbers)
            if found == sum(len(cells.values) - cells.values.null_count for cells in columns):
                return numbers
    mark = _proved_mark(odd) or _MARKS.get(chosen or "") or _unproved_mark(columns, lone_point)
    others = f"[{_OTHER[mark]}{_GAPS}+]"
    return [
        doubles(pc.replace_substring(pc.replace_substring_regex(texts, others, ""), mark, "."), place)
        for texts, place in columns
    ]


def _readable(texts: pa.Array) -> list[pa.Array]:
    """Which texts are numbers with a decimal point, and which with a decimal comma. 12 is both."""
    return [pc.match_substring_regex(texts, _FORMS[mark]) for mark in ".,"]


def _proved_mark(columns: list[Column]) -> str | None:
    """The decimal mark that some text needs. Raises for a text that is no number."""
    proofs: dict[str, str] = {}
    for column in columns:
        point, comma = _readable(column.values)
        if cell := column.first(pc.invert(pc.or_(point, comma))):
            advice = "; open and save the workbook in a spreadsheet, to calculate it, or type the value"
            raise InputError(f"{cell} is not a number{advice if FORMULA in cell else ''}")
        for mark, alone in (".", pc.and_not(point, comma)), (",", pc.and_not(comma, point)):
            if cell := column.first(alone):
                proofs.setdefault(mark, cell)
    if len(proofs) == 2:
        raise InputError(f"{proofs[',']} needs a decimal comma, but {proofs['.']} a decimal point; use one")
    return next(iter(proofs), None)


def _unproved_mark(columns: Sequence[Column], lone_point: LonePoint) -> str:
    """The decimal mark where any mark stands before exactly three digits, as in 1,234."""
    is_uniform = all(pc.all(pc.match_substring(cells.values, "."), min_count=0).as_py() for cells in columns)
    for mark in "," if lone_point == "read" else ",.":
        for column in columns:
            if cell := column.first(pc.match_substring(column.values, mark)):
                if mark == "," or lone_point == "refuse" or not is_uniform:
                    raise InputError(
                        f"{cell} is ambiguous, since `{mark}` may mark thousands or decimals. Name the "
                        "decimal mark with --columns decimal=point or --columns decimal=comma"
                    )
                caution(f"{cell} is read as having three decimal places, not as thousands")
                return "."
    return "."
