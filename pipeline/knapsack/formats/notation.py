"""Numbers as people write them: a decimal point or comma, and perhaps a mark between thousands."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pipeline.errors import InputError
from pipeline.knapsack.formats.values import Column, quoted

log = logging.getLogger(__name__)

_GAPS = " '’\u00a0\u202f"  # marks between thousands that are never decimal marks
_OTHER = {".": ",", ",": "."}
_FORMS = {
    mark: rf"^[+-]?((\d+|[1-9]\d{{0,2}}([{other}{_GAPS}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"
    for mark, other in _OTHER.items()
}
_SAMPLE = 1000


class Texts(NamedTuple):
    """Cells of one kind, and a function from a position to its file and line."""

    cells: pa.Array
    place: Callable[[int], str]

    def first(self, chosen: pa.Array) -> str | None:
        """The place and text of the first `chosen` cell, to start a message with."""
        position = pc.index(chosen, True).as_py()
        return None if position < 0 else f"{self.place(position)}: {quoted(self.cells[position].as_py())}"


def parse_numbers(blocks: list[Texts], points_may_group: bool) -> list[Column]:
    """The nearest double to each cell, NaN for an empty one. All of a file's cells share one decimal mark.

    If no cell settles which, 1,234 is refused, and so is 1.234 where `points_may_group` thousands.
    """
    blocks = [Texts(_empty_as_null(block.cells), block.place) for block in blocks]
    odd = [block for block in blocks if not pc.all(pc.ascii_is_decimal(block.cells), min_count=0).as_py()]
    # Patterns are slow. If a sample proves a decimal point, Arrow's own parser can vouch for the rest.
    if not odd or any(_shows_point(block.cells[:_SAMPLE]) for block in odd):
        with suppress(pa.ArrowInvalid):
            numbers = [block.cells.cast(pa.float64()) for block in blocks]
            if all(pc.all(pc.is_finite(values), min_count=0).as_py() for values in numbers):
                return [_column(values, block) for values, block in zip(numbers, blocks, strict=True)]
    mark = _decimal_mark(odd, points_may_group)
    columns = []
    for block in blocks:
        cells = pc.replace_substring_regex(block.cells, f"[{_OTHER[mark]}{_GAPS}+]", "")
        columns.append(_column(pc.replace_substring(cells, mark, ".").cast(pa.float64()), block))
    return columns


def _column(values: pa.Array, block: Texts) -> Column:
    return Column(values.to_numpy(zero_copy_only=False), block.place)


def _empty_as_null(cells: pa.Array) -> pa.Array:
    empty = pc.equal(cells, "")
    return pc.if_else(empty, None, cells) if empty.true_count else cells


def _shows_point(cells: pa.Array) -> bool:
    point, comma = (pc.match_substring_regex(cells, _FORMS[mark]) for mark in ".,")
    return bool(pc.and_not(point, comma).true_count)


def _decimal_mark(blocks: list[Texts], points_may_group: bool) -> str:
    """The decimal mark that the cells prove. Raises for a cell that is no number, or could be two."""
    proofs: dict[str, str] = {}
    for block in blocks:
        point, comma = (pc.match_substring_regex(block.cells, _FORMS[mark]) for mark in ".,")
        if cell := block.first(pc.invert(pc.or_(point, comma))):
            raise InputError(f"{cell} is not a number")
        for mark, alone in (".", pc.and_not(point, comma)), (",", pc.and_not(comma, point)):
            if cell := block.first(alone):
                proofs.setdefault(mark, cell)
    if len(proofs) == 2:
        raise InputError(f"{proofs[',']} needs a decimal comma, but {proofs['.']} a decimal point; use one")
    if proofs:
        return next(iter(proofs))

    # Any mark that is left stands before exactly three digits, as in 1,234.
    for mark in ",.":
        for block in blocks:
            if cell := block.first(pc.match_substring(block.cells, mark)):
                if mark == "," or points_may_group:
                    raise InputError(
                        f"{cell} is ambiguous, since `{mark}` may mark thousands or decimals. Remove the "
                        "thousands separators, or write one of the decimals with a fourth place"
                    )
                log.warning("%s is read as having three decimal places, not as thousands", cell)
                return "."
    return "."
