"""Families: instances that are near-copies of one another, whatever the scale of their numbers.

Each of an instance's arrays is replaced by its ranks, and these are joined into one vector. Going through the
instances in order, each joins the first family whose founder's vector correlates with its own at 0.9 or more,
or else founds one.

That is the *view* "order". Sorted instances would all be one family, so the view "steps" compares the steps
from each number to the next. The view "values" first sorts each list, and so knows a shuffled copy.

Trying every founder would take quadratic time. So each vector gets two dozen short codes, whose bits say on
which side of random planes it lies (Charikar 2002). Beyond the oldest founders, only those that share a code
with it are tried. A relative is seldom missed, and an instance never joins a founder below that correlation.
"""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from knapscape.analysis.near_copies import by_size
from knapscape.kernels.jit import helper, kernel
from knapscape.kernels.vectors import BLOCK, aligned_empty, filled, load, store, total, where

if TYPE_CHECKING:
    import pyarrow as pa

Numbers = NDArray[np.int64]
Ranks = NDArray[np.float32]
View = Literal["order", "steps", "values"]

KINSHIP = 0.9
"""The least correlation between an instance and the founder of its family."""

_CODES, _MOST_BITS = 24, 16
_ALWAYS_TRIED = 128
_MOST_TRIED = 24  # for each code, the latest founders that have it
_PART = 1024  # rows or columns at a time, which bounds the memory
_LANES = 16
_FEWEST_VALUES = 20  # different ones in a list, or else independent instances often agree


def founders_of(columns: Iterable["pa.Array"], searches: np.ndarray, view: View = "order") -> Numbers:
    """For each instance, the row of the one that founded its family. A founder has its own.

    Instances whose arrays differ in size are never related, and nor are those that have no arrays.

    Args:
        columns: The instances, as in instances.parquet. Columns of single numbers are passed over.
        searches: A whole number for each instance. Only those with the same number can be related.
        view: What is compared.
    """
    founders = np.arange(len(searches))
    for rows, vectors in _vectors(columns, searches, view):
        founders[rows] = rows[_founders_among(vectors)]
    return founders


def related_to_first(columns: Sequence["pa.Array"], count: int, view: View) -> NDArray[np.bool_]:
    """Whether each instance after the first `count` could be of one family with any of those."""
    is_related = np.zeros(len(columns[0]), bool)
    for rows, vectors in _vectors(columns, np.zeros(len(is_related), int), view):
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        is_related[rows] = (vectors @ vectors[rows < count].T >= KINSHIP - 1e-4).any(axis=1)
    return is_related[count:]


def _vectors(
    columns: Iterable["pa.Array"], searches: np.ndarray, view: View
) -> Iterator[tuple[Numbers, Ranks]]:
    """The rows of each set of instances that can be compared, and their vectors."""
    if view == "values":
        columns = [own for own in columns if own.type.num_fields and not own.type.value_type.num_fields]
    for rows, arrays in by_size(columns, searches):
        if view != "order":
            numbers = [windows[starts].astype(float) for windows, starts in arrays]
            steps = [
                np.diff(np.sort(own) if view == "values" else own) for own in numbers if own.shape[1] > 1
            ]
            kinds = np.max([np.zeros(len(rows)), *(np.count_nonzero(own, axis=1) for own in steps)], axis=0)
            kept = np.flatnonzero(kinds >= (_FEWEST_VALUES if view == "values" else 1))
            rows, arrays = rows[kept], [(own, kept) for own in steps]
        if len(rows):
            ends = np.cumsum([windows.shape[1] for windows, _ in arrays]).tolist()
            vectors = np.zeros((len(rows), ends[-1] + -ends[-1] % _LANES), np.float32)
            for array, first, end in zip(arrays, [0, *ends], ends, strict=False):
                _rank(*array, vectors[:, first:end])
            yield rows, vectors


def _rank(windows: np.ndarray, starts: Numbers, ranks: Ranks) -> None:
    """Fill `ranks` with how many numbers of each row of `windows[starts]` are less, minus those greater.

    That is twice the rank's distance from the middle, where equal values share their mean rank.
    """
    for at in range(0, len(starts), _PART):
        rows = windows[starts[at : at + _PART]]
        part, found = (aligned_empty(rows.shape, kind) for kind in (np.float64, np.float32))
        part[:] = rows
        if rows.shape[1] <= BLOCK:
            _rank_by_pairs(part, found)
        else:
            _rank_in_order(part, np.argsort(part), found)
        ranks[at : at + _PART] = found


def _founders_among(vectors: Ranks) -> Numbers:
    count, length = vectors.shape
    # More instances get longer codes, so that few share one.
    bits = min(max(count.bit_length() - 1, 6), _MOST_BITS)
    codes = np.empty((count, _CODES), np.uint16)
    for start in range(0, count, _PART):
        heights = np.zeros((min(_PART, count - start), _CODES * bits), np.float32)
        for at in range(0, length, _PART):
            part = vectors[start : start + _PART, at : at + _PART]
            heights += part @ _planes(at, part.shape[1])[: _CODES * bits].T
        _fill_codes(heights, codes[start : start + _PART])
    latest, earlier = np.full((_CODES, 2**bits), -1, np.int32), np.empty((count, _CODES), np.int32)
    oldest = np.empty(_ALWAYS_TRIED, np.int64)
    founders, tried_by = np.empty(count, np.int64), np.full(count, -1, np.int32)
    _fill_founders(vectors, np.empty(count), codes, oldest, latest, earlier, tried_by, founders)
    return founders


@functools.lru_cache(maxsize=32)
def _planes(start: int, length: int) -> Ranks:
    """The normals of the random planes, for `length` columns from `start` on.

    Their entries are ±1, so that all sums are whole, and no machine rounds them its own way. `RandomState`
    draws the same numbers in every NumPy release.
    """
    return np.random.RandomState(start).choice(np.array([-1, 1], np.float32), (_CODES * _MOST_BITS, length))


@kernel
def _rank_by_pairs(values: NDArray[np.float64], ranks: Ranks) -> None:
    """For rows of at most a block. Each row's surplus lanes are overwritten by the next."""
    for row in range(len(values)):
        block, counts = load(values, (row, 0), BLOCK), filled(np.float32(0), BLOCK)
        for value in values[row]:
            counts = where(block > value, counts + 1, counts)
            counts = where(block < value, counts - 1, counts)
        store(ranks, (row, 0), counts)


@kernel
def _rank_in_order(values: NDArray[np.float64], order: Numbers, ranks: Ranks) -> None:
    length = values.shape[1]
    for row in range(len(values)):
        start = 0
        for end in range(1, length + 1):
            if end == length or values[row, order[row, end]] != values[row, order[row, start]]:
                for place in range(start, end):
                    ranks[row, order[row, place]] = start + end - length
                start = end


@kernel
def _fill_codes(heights: Ranks, codes: NDArray[np.uint16]) -> None:
    """Bit i of a code says whether the instance is above the code's plane i."""
    for instance in range(len(codes)):
        for code in range(_CODES):
            codes[instance, code] = 0
        for bit in range(heights.shape[1] // _CODES):
            for code in range(_CODES):
                codes[instance, code] |= (heights[instance, bit * _CODES + code] > 0) << bit


@kernel
def _fill_founders(
    vectors: Ranks,
    lengths: NDArray[np.float64],
    codes: NDArray[np.uint16],
    oldest: Numbers,
    latest: NDArray[np.int32],
    earlier: NDArray[np.int32],
    tried_by: NDArray[np.int32],
    founders: Numbers,
) -> None:
    """`latest` holds the last founder with each code, and `earlier` the one before each founder."""
    families = 0
    for instance in range(len(vectors)):
        first, lengths[instance] = instance, np.sqrt(np.float64(_product(vectors, instance, instance)))
        for founder in oldest[:families]:
            if _are_kin(vectors, lengths, instance, founder):
                first = founder
                break
        for table in range(_CODES * (first == instance)):
            founder = latest[table, codes[instance, table]]
            for _ in range(_MOST_TRIED):
                if founder < 0:
                    break
                if founder < first and tried_by[founder] != instance:
                    tried_by[founder] = instance
                    first = founder if _are_kin(vectors, lengths, instance, founder) else first
                founder = earlier[founder, table]
        founders[instance] = first
        if first == instance and families < len(oldest):
            oldest[families], families = instance, families + 1
        elif first == instance:
            for table in range(_CODES):
                earlier[instance, table] = latest[table, codes[instance, table]]
                latest[table, codes[instance, table]] = instance


@helper
def _are_kin(vectors: Ranks, lengths: NDArray[np.float64], one: int, other: int) -> bool:
    if lengths[one] == 0 or lengths[other] == 0:  # every array holds one value only
        return lengths[one] == lengths[other]
    return _product(vectors, one, other) >= (KINSHIP - 1e-12) * lengths[one] * lengths[other]


@helper
def _product(vectors: Ranks, one: int, other: int) -> float:
    sums = filled(np.float32(0), _LANES)
    for start in range(0, vectors.shape[1], _LANES):
        sums = sums + load(vectors, (one, start), _LANES) * load(vectors, (other, start), _LANES)
    return total(sums)
