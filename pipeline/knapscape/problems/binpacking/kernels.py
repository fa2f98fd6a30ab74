"""Bin packing for the fused loop: the rules of `solvers.py` on sixteen instances at once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import allocating_kernel, helper, kernel, routine
from knapscape.kernels.vectors import (
    bits_of,
    filled,
    load,
    narrowed,
    store,
    where,
)
from knapscape.problems.binpacking.features import LANES, Lanes, write_features
from knapscape.problems.binpacking.moves import CAPACITY, ITEMS, MAX_SIZE, MIN_SIZE, move, reshape
from knapscape.problems.binpacking.settings import FEATURES, RULES, Settings
from knapscape.problems.binpacking.solvers import BEST, FIRST, NEXT, WORST, fill_in_kernel, pack, summed_loads
from knapscape.problems.compiled.domain import Domain, Genomes
from knapscape.problems.compiled.genes import Genes, list_column
from knapscape.problems.compiled.linking import Linkage
from knapscape.solvers.solver import Arguments

# Further places in the settings. From _ROWS on come the rules' rows of the values, 0 for one that is absent.
_COUNTS_BINS, _ROWS = CAPACITY + 1, CAPACITY + 2
_FFD, _BFD = RULES.index("FFD"), RULES.index("BFD")


@allocating_kernel
def _instance(genomes: Genomes, row: int, settings: Integers) -> tuple[Integers, int]:
    sizes = np.empty(settings[ITEMS], np.int64)
    for item in range(len(sizes)):
        sizes[item] = genomes[row, item]
    return sizes, settings[CAPACITY]


@allocating_kernel
def _score(solution: np.ndarray, genomes: Genomes, row: int, settings: Integers) -> float:
    bins = np.empty(len(solution), np.int64)
    for item, chosen in enumerate(solution):
        bins[item] = chosen if 0 <= chosen <= len(bins) and chosen == np.int64(chosen) else -1
    count, _, squares = summed_loads(bins, *_instance(genomes, row, settings))
    if not count:
        return np.nan
    return float(count) if settings[_COUNTS_BINS] else fill_in_kernel(squares, count, settings[CAPACITY])


@allocating_kernel
def _is_possible(claim: float, genomes: Genomes, row: int, settings: Integers) -> bool:
    """From a bin for each item up to the score of first fit, largest first."""
    sizes, capacity = _instance(genomes, row, settings)
    sizes, bins = np.sort(sizes)[::-1].copy(), np.empty_like(sizes)
    pack(FIRST, sizes, capacity, np.empty_like(sizes), bins)
    count, _, squares = summed_loads(bins, sizes, capacity)
    if settings[_COUNTS_BINS]:
        return claim == np.rint(claim) and count <= claim <= len(sizes)
    return (sizes.mean() / capacity) ** 2 <= claim <= fill_in_kernel(squares, count, capacity)


class BinPackingGenes(Genes):
    """A genome is the items' sizes, in their order of arrival."""

    _keys: Settings
    linkage = Linkage(_instance, _score, _is_possible)

    def kernels(self, features: Sequence[str]) -> Domain:
        keys, settings = self._keys, np.zeros(_ROWS + len(RULES), np.int64)
        settings[[MIN_SIZE, MAX_SIZE]] = bounds = keys.min_size, keys.max_size
        settings[[ITEMS, CAPACITY, _COUNTS_BINS]] = keys.items, keys.capacity, keys.score == "bins"
        return Domain(
            features=FEATURES,
            ranges=np.array([self._ranges[name] for name in FEATURES], float),
            bounds=np.array([bounds] * keys.items, np.int32),
            settings=settings,
            heuristics={name: place for place, name in enumerate(RULES, _ROWS)},
            workspace_shape=(2 * keys.items + 1, LANES),
            evaluate=evaluate,
            move=move,
            reshape=reshape,
        )

    def arguments(self, genomes: Sequence[np.ndarray]) -> list[Arguments]:
        return [(genome[: self._keys.items].astype(np.int64), self._keys.capacity) for genome in genomes]

    def columns(self, packed: Mapping[str, np.ndarray]) -> dict[str, Any]:
        import pyarrow as pa

        sizes = packed["genomes"]
        return {"sizes": list_column(sizes), "capacity": pa.array(np.full(len(sizes), self._keys.capacity))}


@kernel
def evaluate(genomes: Genomes, settings: Integers, workspace: Lanes, values: Floats) -> None:
    """`Domain.evaluate`. Spare lanes repeat the last instance."""
    items, capacity = settings[ITEMS], settings[CAPACITY]
    sizes = workspace[:items]
    for first in range(0, len(genomes), LANES):
        count = min(LANES, len(genomes) - first)
        for at in range(LANES):
            genome = genomes[first + min(at, count - 1)]
            for item in range(items):
                sizes[item, at] = genome[item]
        write_features(sizes, capacity, values, first, count)
        if capacity < 2**15:  # in 16 bits, a register holds twice as many instances
            short = workspace.view(np.int16)
            for item in range(items):
                store(short, (item, 0), narrowed(load(sizes, (item, 0), LANES)))
            _write_scores(short[:items], short[items:], settings, values, first, count)
        else:
            _write_scores(sizes, workspace[items:], settings, values, first, count)


@routine
def _write_scores(
    sizes: Lanes, room: Lanes, settings: Integers, values: Floats, first: int, count: int
) -> None:
    capacity = settings[CAPACITY]
    for rule in range(len(RULES)):
        row = settings[_ROWS + rule]
        if rule == _FFD and row + settings[_ROWS + _BFD]:
            _sort_largest_first(sizes)
        if row:
            end = (
                _next_fit(sizes, capacity, room)
                if rule == NEXT
                else _any_fit(rule % _FFD, sizes, capacity, room)
            )
            for at in range(count):
                bins = squares = 0
                for each in range(end):
                    held = capacity - room[each, at]
                    bins, squares = bins + (held > 0), squares + held * held
                values[row, first + at] = (
                    bins if settings[_COUNTS_BINS] else fill_in_kernel(squares, bins, capacity)
                )


@routine
def _any_fit(rule: int, sizes: Lanes, capacity: int, room: Lanes) -> int:
    """Fill `room` with what is left in each bin, and return the most bins that any lane has opened."""
    opened, empty = 0, filled(room.dtype.type(capacity), LANES)
    store(room, (0, 0), empty)
    for item in range(len(sizes)):
        # The item goes to the first bin whose room is from `least` to `most`. One bin is always empty.
        size = load(sizes, (item, 0), LANES)
        least, most = size, empty
        if rule == BEST:
            for each in range(opened):
                left = load(room, (each, 0), LANES)
                most = min(most, where(left >= size, left, empty))
        elif rule == WORST:
            for each in range(opened):
                left = load(room, (each, 0), LANES)
                least = max(least, where(left < empty, left, 0))
        for each in range(opened + 1):
            left = load(room, (each, 0), LANES)
            takes = (left >= least) & (left <= most)
            store(room, (each, 0), where(takes, left - size, left))
            size = where(takes, 0, size)
        if bits_of(load(room, (opened, 0), LANES) < empty):
            opened += 1
            store(room, (opened, 0), empty)
    return opened


@helper
def _next_fit(sizes: Lanes, capacity: int, room: Lanes) -> int:
    """As `_any_fit`. A bin is written to the row of the item that closes it, and other rows stay empty."""
    left = empty = filled(room.dtype.type(capacity), LANES)
    for item in range(len(sizes)):
        size = load(sizes, (item, 0), LANES)
        store(room, (item, 0), where(left < size, left, empty))
        left = where(left < size, empty, left) - size
    store(room, (len(sizes), 0), left)
    return len(sizes) + 1


@routine
def _sort_largest_first(sizes: Lanes) -> None:
    """Batcher's merge exchange (Knuth's Algorithm 5.2.2M), which compares the same places in every lane."""
    top = 1
    while 2 * top < len(sizes):
        top *= 2
    bit = top
    while bit:
        limit, wanted, distance = top, 0, bit
        while distance:
            for item in range(len(sizes) - distance):
                if item & bit == wanted:
                    one, other = load(sizes, (item, 0), LANES), load(sizes, (item + distance, 0), LANES)
                    store(sizes, (item, 0), max(one, other))
                    store(sizes, (item + distance, 0), min(one, other))
            distance, limit, wanted = limit - bit, limit // 2, bit
        bit //= 2
