"""Families: instances that are near-copies of one another, whatever the scale of their numbers.

Each of an instance's arrays is replaced by its ranks, and these are joined into one vector. Going through the
instances in order, each joins the first family whose founder's vector correlates with its own at 0.9 or more,
or else founds one.

That is the *view* "order". Sorted instances would all be one family, so the view "steps" compares the steps
from each number to the next. The view "values" first sorts each list, and so knows a shuffled copy.

Trying every founder would take quadratic time. So each vector gets two dozen short codes. Each bit says
which of two random places holds the higher rank, so relatives differ in about one bit of seven. A founder
is not tried if over a third of the bits differ, and beyond the oldest ones, only if it shares a code.
A relative is seldom missed, and an instance never joins a founder below that correlation.
"""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from knapscape.analysis.near_copies import by_size
from knapscape.kernels.jit import helper, kernel
from knapscape.kernels.vectors import (
    BLOCK,
    aligned_empty,
    convert,
    count_ones,
    filled,
    lane_numbers,
    load,
    store,
    total,
    where,
)

if TYPE_CHECKING:
    import pyarrow as pa

Numbers = NDArray[np.int64]
Ranks = NDArray[np.float32]
View = Literal["order", "steps", "values"]

KINSHIP = 0.9
"""The least correlation between an instance and the founder of its family."""

_CODES, _BITS = 24, 16
_ALWAYS_TRIED, _MOST_UNLIKE = 128, 48  # the second is of 128 bits
_MOST_PAIRED = 512  # numbers in a row. Longer ones are ranked by sorting
_MOST_TRIED = 24  # for each code, the latest founders that have it
_PART = 1024  # rows at a time, which bounds the memory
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
    for rows, vectors, length in _vectors(columns, searches, view):
        founders[rows] = rows[_founders_among(vectors, length)]
    return founders


def related_to_first(columns: Sequence["pa.Array"], count: int, view: View) -> NDArray[np.bool_]:
    """Whether each instance after the first `count` could be of one family with any of those."""
    is_related = np.zeros(len(columns[0]), bool)
    for rows, vectors, _ in _vectors(columns, np.zeros(len(is_related), int), view):
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        is_related[rows] = (vectors @ vectors[rows < count].T >= KINSHIP - 1e-4).any(axis=1)
    return is_related[count:]


def _vectors(
    columns: Iterable["pa.Array"], searches: np.ndarray, view: View
) -> Iterator[tuple[Numbers, Ranks, int]]:
    """The rows of each set of instances that can be compared, their vectors, and the length of those."""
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
            vectors = aligned_empty((len(rows), ends[-1] + -ends[-1] % _LANES), np.float32)
            vectors[:, ends[-1] :] = 0
            for array, first in zip(arrays, [0, *ends], strict=False):
                _rank(*array, vectors, first)
            yield rows, vectors, ends[-1]


def _rank(windows: np.ndarray, starts: Numbers, vectors: Ranks, first: int) -> None:
    """For each number of `windows[starts]`, how many of its row are less, minus those that are greater.

    That is twice the rank's distance from the middle, where equal values share their mean rank. It goes into
    the columns of `vectors` from `first` on.
    """
    for at in range(0, len(starts), _PART):
        rows = windows[starts[at : at + _PART]]
        is_paired = rows.shape[1] <= _MOST_PAIRED
        is_short = is_paired and rows.dtype.kind in "iu" and -(2**15) <= rows.min() <= rows.max() < 2**15
        part = aligned_empty(rows.shape, np.int16 if is_short else np.float64)
        part[:] = rows
        if is_paired:
            _rank_by_pairs(part, vectors[at : at + _PART], first)
        else:
            _rank_in_order(part, np.argsort(part), vectors[at : at + _PART], first)


def _founders_among(vectors: Ranks, length: int) -> Numbers:
    """The vectors have that `length`, and are padded with zeros."""
    count, codes = len(vectors), np.empty((len(vectors), _CODES), np.uint16)
    _fill_codes(vectors, _places(length), codes)
    # More instances get longer codes, so that few share one.
    bits = min(max(count.bit_length(), 6), _BITS)
    latest, earlier = np.full((_CODES, 2**bits), -1, np.int32), np.empty((count, _CODES), np.int32)
    oldest, founders = np.empty((3, _ALWAYS_TRIED), np.int64), np.empty(count, np.int64)
    lengths, tried_by = np.empty(count), np.full(count, -1, np.int32)
    _fill_founders(vectors, lengths, codes, codes.view(np.int64), oldest, latest, earlier, tried_by, founders)
    return founders


@functools.lru_cache(maxsize=32)
def _places(length: int) -> NDArray[np.uint32]:
    """The two places that each bit compares. `RandomState` draws alike in every NumPy release."""
    return np.random.RandomState(0).randint(length, size=(_CODES, _BITS, 2)).astype(np.uint32)


@kernel
def _rank_by_pairs(values: np.ndarray, ranks: Ranks, first: int) -> None:
    length = values.shape[1]
    for row in range(len(values)):
        for start in range(0, length, BLOCK):
            block, counts = load(values, (row, start), BLOCK), filled(np.int16(0), BLOCK)
            for place in range(length):
                counts = where(block > values[row, place], counts + 1, counts)
                counts = where(block < values[row, place], counts - 1, counts)
            is_own, old = (
                lane_numbers(np.int32, BLOCK) < length - start,
                load(ranks, (row, first + start), BLOCK),
            )
            store(ranks, (row, first + start), where(is_own, convert(counts, np.float32), old))


@kernel
def _rank_in_order(values: NDArray[np.float64], order: Numbers, ranks: Ranks, first: int) -> None:
    length = values.shape[1]
    for row in range(len(values)):
        start = 0
        for end in range(1, length + 1):
            if end == length or values[row, order[row, end]] != values[row, order[row, start]]:
                for place in range(start, end):
                    ranks[row, first + order[row, place]] = start + end - length
                start = end


@kernel
def _fill_codes(vectors: Ranks, places: NDArray[np.uint32], codes: NDArray[np.uint16]) -> None:
    for instance in range(len(codes)):
        for code in range(_CODES):
            bits = 0
            for bit in range(_BITS):
                bits += bits + (
                    vectors[instance, places[code, bit, 0]] > vectors[instance, places[code, bit, 1]]
                )
            codes[instance, code] = bits


@kernel
def _fill_founders(
    vectors: Ranks,
    lengths: NDArray[np.float64],
    codes: NDArray[np.uint16],
    words: Numbers,
    oldest: Numbers,
    latest: NDArray[np.int32],
    earlier: NDArray[np.int32],
    tried_by: NDArray[np.int32],
    founders: Numbers,
) -> None:
    """`latest` holds the last founder with each code, and `earlier` the one before each founder.

    `words` are the codes in 64 bits. `oldest` holds the first founders, and the first two words of each.
    """
    families, mask = 0, latest.shape[1] - 1
    for instance in range(len(vectors)):
        first, lengths[instance] = instance, np.sqrt(np.float64(_product(vectors, instance, instance)))
        one, two = words[instance, 0], words[instance, 1]
        for place in range(families):
            is_near = count_ones(one ^ oldest[1, place]) + count_ones(two ^ oldest[2, place]) <= _MOST_UNLIKE
            if is_near and _are_kin(vectors, lengths, instance, oldest[0, place]):
                first = oldest[0, place]
                break
        for table in range(_CODES * (first == instance)):
            founder = latest[table, codes[instance, table] & mask]
            for _ in range(_MOST_TRIED):
                if founder < 0:
                    break
                unlike = count_ones(one ^ words[founder, 0]) + count_ones(two ^ words[founder, 1])
                if (founder < first) & (tried_by[founder] != instance) & (unlike <= _MOST_UNLIKE):
                    tried_by[founder] = instance
                    first = founder if _are_kin(vectors, lengths, instance, founder) else first
                founder = earlier[founder, table]
        founders[instance] = first
        if first == instance and families < oldest.shape[1]:
            oldest[0, families], oldest[1, families], oldest[2, families] = instance, one, two
            families += 1
        elif first == instance:
            for table in range(_CODES):
                earlier[instance, table] = latest[table, codes[instance, table] & mask]
                latest[table, codes[instance, table] & mask] = instance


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
