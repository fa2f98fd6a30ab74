"""Finding near-copies from the instances' numbers alone, for instances that do not say where they came from.

A search drifts, so one search holds many families, each close to the next. Counting families would still
claim too much. Here two instances are linked if they are more alike than chance allows, and a group is all
that a chain of links reaches.

What is compared is the steps from each number to the next. The numbers themselves would make near-copies of
all instances whose items are sorted.

Comparing all pairs would take quadratic time. So many instances are instead sorted by where they lie to
random planes, several times over, and compared within blocks of neighbours. That misses a few links.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

if TYPE_CHECKING:
    import pyarrow as pa

_SHORTEST_FOR_STEPS = 20  # with fewer numbers, the steps of independent instances often agree by chance
_NUMBERS_COMPARED = 256  # from the start of each array
_LEAST_CORRELATION = 0.6
_CHANCE_LINKS = 0.001  # allowed for each instance
_LEAST_SHARED = 0.75
_COMPARISONS_AT_ONCE = 2**23
_SORTINGS, _BLOCK, _PLANES = 12, 512, 20


class _Likeness(NamedTuple):
    are_linked: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """From two lists of instances' rows to bool[the first, the second]."""
    vectors: np.ndarray
    """A row for each instance. Those of linked ones point in about the same direction."""


def by_size(
    columns: Iterable["pa.Array"], searches: np.ndarray
) -> Iterator[tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]]:
    """The sets of instances that can be compared: those of one search whose arrays have the same sizes.

    Each set is its rows, and a pair (windows, starts) for each array that is not empty. `windows[starts]` is
    that array of all the rows, as [rows, numbers]. It is a copy, so take a large one in parts.
    """
    arrays = [_flattened(column) for column in columns if column.type.num_fields]
    if not arrays or not len(searches):
        return
    keys = np.array([searches, *(np.diff(offsets) for _, offsets in arrays)])
    order = np.lexsort(keys)
    for rows in np.split(order, 1 + np.flatnonzero(np.diff(keys[:, order]).any(axis=0))):
        pairs = [
            (sliding_window_view(values, size), offsets[rows])
            for (values, offsets), size in zip(arrays, keys[1:, rows[0]].tolist(), strict=True)
            if size
        ]
        if pairs:
            yield rows, pairs


def _flattened(column: "pa.Array") -> tuple[np.ndarray, np.ndarray]:
    """All the numbers of a column of lists, or of lists of lists, and where each row starts among them."""
    offsets = np.arange(len(column) + 1)
    while column.type.num_fields:
        offsets = np.append(0, column.value_lengths().to_numpy().cumsum())[offsets]
        column = column.flatten()
    return column.to_numpy(zero_copy_only=False), offsets


def group_near_copies(columns: Sequence["pa.Array"], is_doubtful: np.ndarray) -> np.ndarray:
    """A number for each instance, which its near-copies share.

    Args:
        columns: The instances' arrays, as in instances.parquet. Instances of different sizes are not linked.
        is_doubtful: bool[instances]. Two instances are compared only if at least one of them is marked.
    """
    groups = np.arange(len(is_doubtful))
    for rows, arrays in by_size(columns, np.zeros_like(groups)):
        if len(rows) > 1 and is_doubtful[rows].any():
            parts = [windows[starts, :_NUMBERS_COMPARED].astype(float) for windows, starts in arrays]
            is_long = max(part.shape[1] for part in parts) >= _SHORTEST_FOR_STEPS
            likeness = _by_steps(parts) if is_long else _by_shared_numbers(parts)
            groups[rows] = rows[_chained(likeness, is_doubtful[rows])]
    return groups


def _by_steps(parts: Sequence[np.ndarray]) -> _Likeness:
    """Link instances whose steps have a high rank correlation. `parts` are float[instances, numbers]."""
    ranks = [scipy.stats.rankdata(np.diff(part), axis=1) - part.shape[1] / 2 for part in parts]
    # The last column links instances whose steps never vary to each other, and to no others.
    is_even = ~np.hstack(ranks).any(axis=1)
    vectors = np.column_stack([*ranks, is_even])
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    least = _least_correlation(max(part.shape[1] for part in parts) - 1, len(vectors))
    return _Likeness(lambda rows, others: vectors[rows] @ vectors[others].T >= least, vectors)


def _least_correlation(steps: int, instances: int) -> float:
    """The correlation that independent instances seldom reach, even if all their arrays move together."""
    # Fisher's transformation. Neighbouring steps share a number, which adds half to its variance.
    error = math.sqrt(1.5 / (steps - 3))
    return max(_LEAST_CORRELATION, math.tanh(-error * scipy.special.ndtri(_CHANCE_LINKS / instances)))


def _by_shared_numbers(parts: Sequence[np.ndarray]) -> _Likeness:
    """Link instances that have most numbers of each array in the same places."""

    def are_linked(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        linked = np.ones((len(rows), len(others)), bool)
        for part in parts:
            shared = np.zeros(linked.shape, np.uint8)
            for column in part.T:
                shared += column[rows, None] == column[others]
            linked &= shared >= math.ceil(_LEAST_SHARED * part.shape[1])
        return linked

    ranks = scipy.stats.rankdata(np.hstack(parts), axis=0)
    return _Likeness(are_linked, ranks - ranks.mean())


def _chained(likeness: _Likeness, is_doubtful: np.ndarray) -> np.ndarray:
    """For each instance, the first row that a chain of links reaches."""
    firsts = np.arange(len(is_doubtful))
    for blocks in _sortings(likeness.vectors):
        links = []
        for block in blocks:
            doubtful, at_once = np.flatnonzero(is_doubtful[block]), max(1, _COMPARISONS_AT_ONCE // len(block))
            inside = np.arange(len(block))  # the first of each one's group, as a place in the block
            for start in range(0, len(doubtful), at_once):
                places = doubtful[start : start + at_once]
                ones, others = np.nonzero(likeness.are_linked(block[places], block))
                inside = joined(inside, places[ones], others)
            links.append((block, block[inside]))
        firsts = joined(firsts, *np.hstack(links))
    return firsts


def _sortings(vectors: np.ndarray) -> Iterator[list[np.ndarray]]:
    """Ways to split the rows into blocks, within which all pairs are compared."""
    if len(vectors) <= _SORTINGS * _BLOCK:
        yield [np.arange(len(vectors))]
        return
    random = np.random.RandomState(0)  # which draws the same numbers in every NumPy release
    for _ in range(_SORTINGS):
        planes = random.standard_normal((vectors.shape[1], _PLANES)).astype(vectors.dtype)
        order = np.argsort((vectors @ planes > 0) @ 2 ** np.arange(_PLANES), kind="stable")
        yield np.array_split(order, math.ceil(len(order) / _BLOCK))


def joined(groups: np.ndarray, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Merge the groups of the rows `ones[i]` and `others[i]`. A group is known by its first row."""
    ones, others = groups[ones], groups[others]
    apart = ones != others
    if not apart.any():
        return groups
    links = scipy.sparse.coo_array(
        (np.ones(apart.sum(), bool), (ones[apart], others[apart])), shape=(len(groups), len(groups))
    )
    components = scipy.sparse.csgraph.connected_components(links, directed=False)[1]
    return np.unique(components, return_index=True)[1][components][groups]
