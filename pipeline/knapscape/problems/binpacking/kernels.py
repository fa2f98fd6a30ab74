"""Bin packing as kernels for the fused loop: its features, its changes and its evaluation."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import allocating_kernel, helper, kernel, routine
from knapscape.kernels.rng import Stream, random_below, random_unit
from knapscape.kernels.vectors import (
    Vector,
    aligned_empty,
    bits_of,
    convert,
    filled,
    lane,
    load,
    narrowed,
    store,
    where,
)
from knapscape.problems.binpacking.settings import FEATURES, RULES, Settings
from knapscape.problems.binpacking.solvers import BEST, NEXT, WORST, fill_in_kernel, pack
from knapscape.problems.compiled.domain import Domain, Genomes
from knapscape.problems.compiled.genes import Genes, list_column
from knapscape.solvers.solver import Arguments

# Features, for sixteen instances at a time. Sizes count as shares of the capacity.

LANES = 16
Lanes = NDArray[np.int32]
"""Shape (items or bins, `LANES`): an instance in each column, so one vector operation serves them all."""


def features_of(instances: Sequence[Arguments], names: Sequence[str]) -> Floats:
    """Shape (instances, names), for instances of any sizes."""
    values = np.empty((len(instances), len(FEATURES), 1))
    for (sizes, capacity), row in zip(instances, values, strict=True):
        lanes = aligned_empty((len(sizes), LANES), np.int32)
        lanes[:] = sizes[:, None]
        write_features(lanes, capacity, row, 0, 1)
    return values[:, [FEATURES.index(name) for name in names], 0]


def feature_ranges(settings: Settings) -> dict[str, Sequence[float]]:
    """All the values that each feature can take."""
    low, high = settings.min_size / settings.capacity, settings.max_size / settings.capacity
    return (
        dict.fromkeys(FEATURES, (0.0, 1.0))
        | dict.fromkeys(("mean", "median", "max", "min"), (low, high))
        | dict.fromkeys(("trend", "autocorrelation"), (-1.0, 1.0))
        | {"std": (0.0, (high - low) / 2)}
    )


@kernel
def write_features(sizes: Lanes, capacity: int, values: Floats, first: int, count: int) -> None:
    """Write the `FEATURES` of the first `count` lanes to the columns of `values` from `first` on."""
    items, before = len(sizes), load(sizes, (0, 0), LANES)
    least = most = before
    total = squares = by_place = products = pair_loads = filled(0.0, LANES)
    huge = over_third = over_quarter = over_tenth = descents = fitting = filled(np.int32(0), LANES)
    for item in range(items):
        size = load(sizes, (item, 0), LANES)
        least, most, total = min(least, size), max(most, size), total + convert(size, np.float64)
        huge, over_third = _count(huge, size * 2 > capacity), _count(over_third, size * 3 > capacity)
        over_quarter = _count(over_quarter, size * 4 > capacity)
        over_tenth = _count(over_tenth, size * 10 > capacity)
        if item:
            fits = before + size <= capacity
            descents, fitting = _count(descents, size < before), _count(fitting, fits)
            pair_loads = pair_loads + convert(where(fits, before + size, 0), np.float64)
        before = size
    mean, earlier = total / items, filled(0.0, LANES)
    for item in range(items):
        offset = convert(load(sizes, (item, 0), LANES), np.float64) - mean
        squares, products = squares + offset * offset, products + offset * earlier
        by_place, earlier = by_place + offset * (item - (items - 1) / 2), offset
    middle = _ranked(sizes, (items - 1) // 2, least, most) + _ranked(sizes, items // 2, least, most)

    pairs, places = max(items - 1, 1), items * (items * items - 1) / 12
    for at in range(count):
        spread, fit = lane(squares, at), lane(fitting, at)
        features = (
            lane(mean, at) / capacity,
            math.sqrt(spread / items) / capacity,
            lane(middle, at) / 2 / capacity,
            lane(most, at) / capacity,
            lane(least, at) / capacity,
            lane(huge, at) / items,
            lane(over_third - huge, at) / items,
            lane(over_quarter - over_third, at) / items,
            (items - lane(over_quarter, at)) / items,
            (items - lane(over_tenth, at)) / items,
            lane(by_place, at) / math.sqrt(spread * places) if spread else 0.0,  # trend
            lane(products, at) / spread if spread else 0.0,  # autocorrelation
            lane(descents, at) / pairs,
            fit / pairs,
            lane(pair_loads, at) / fit / capacity if fit else 0.0,
        )
        for row, value in enumerate(features):
            values[row, first + at] = value


@helper
def _count(counts: Vector, holds: Vector) -> Vector:
    return where(holds, counts + 1, counts)


@helper
def _ranked(sizes: Lanes, rank: int, low: Vector, high: Vector) -> Vector:
    """Each lane's size that has `rank` others before it when sorted, by halving the range `low` to `high`."""
    while bits_of(low < high):
        middle, within = (
            low + convert(convert(high - low, np.float32) * 0.5, np.int32),
            filled(np.int32(0), LANES),
        )
        for item in range(len(sizes)):
            within = _count(within, load(sizes, (item, 0), LANES) <= middle)
        low, high = where(within > rank, low, middle + 1), where(within > rank, middle, high)
    return low


# Changes to a list of sizes, small and large. They know the capacity, but no feature and no target.

Sizes = NDArray[np.int32]

ITEMS, MIN_SIZE, MAX_SIZE, CAPACITY = range(1, 5)
"""Places in the domain's settings."""


@allocating_kernel
def reshape(genome: Sizes, mate: Sizes, settings: Integers, stream: Stream) -> None:
    """`Domain.reshape`: one of ten changes, most of them to a stretch of the list."""
    items, low, high, capacity = settings[ITEMS], settings[MIN_SIZE], settings[MAX_SIZE], settings[CAPACITY]
    share = min(1.0, 1.2 * random_unit(stream))
    length = min(items, 2 + int(items * share * share * share))
    start, kind = random_below(stream, items - length + 1), random_below(stream, 10)
    part = genome[start : start + length]
    before = _checksum(part)
    if kind == 0:
        _swap(part, 0, length - 1)
    elif kind == 1:
        for item in range(1, length):  # shuffle
            _swap(part, item, random_below(stream, item + 1))
    elif kind == 2:
        _sort_roughly(part, stream)
    elif kind == 3:
        _remap(part, low, high, stream)
    elif kind == 4:
        origin = random_below(stream, items - length + 1)
        for item in range(length):
            part[item] = mate[origin + item]
    elif kind == 5:
        _repeat(part, low, high, stream)
    elif kind == 6:
        _plant(part, low, high, capacity, stream)
    elif kind == 7:
        scratch = np.empty((4, length), np.int64)
        _group(part, capacity, scratch, stream)
    elif kind == 8:
        for item in range(1, length):  # the first item goes last
            _swap(part, item - 1, item)
    if _checksum(part) == before or random_below(stream, 4) == 0:  # the tenth change is this alone
        genome[random_below(stream, items)] = low + random_below(stream, high - low + 1)


@allocating_kernel
def move(genome: Sizes, settings: Integers, stream: Stream) -> None:
    """`Domain.move`: `reshape`, with the instance as its own mate."""
    reshape(genome, genome, settings, stream)


@helper
def _checksum(sizes: Sizes) -> int:
    total = 0
    for item in range(len(sizes)):
        total += (item + 1) * sizes[item]
    return total


@helper
def _swap(sizes: Sizes, one: int, other: int) -> None:
    sizes[one], sizes[other] = sizes[other], sizes[one]


@routine
def _sort_roughly(part: Sizes, stream: Stream) -> None:
    """Put random pairs in rising or in falling order."""
    sign = 2 * random_below(stream, 2) - 1
    for _ in range(len(part) * (1 + random_below(stream, 4))):
        one, other = random_below(stream, len(part)), random_below(stream, len(part))
        is_wrong = sign * (part[one] - part[other]) * (one - other) < 0
        _swap(part, one, one + (other - one) * is_wrong)


@routine
def _remap(part: Sizes, low: int, high: int, stream: Stream) -> None:
    """Send the sizes through a curve that keeps their order, between two new extremes."""
    least = most = part[0]
    for size in part:
        least, most = min(least, size), max(most, size)
    first, second = _size(low, high, stream), _size(low, high, stream)
    bend, power = 2 * random_unit(stream) - 1, random_below(stream, 2)
    for item in range(len(part)):
        place = (part[item] - least) / max(most - least, 1)
        place += bend * place * (1 - place) * (1.0 if power else 4 * place - 2)  # a bow, or an S
        part[item] = min(max(int(min(first, second) + place * abs(second - first) + 0.5), low), high)


@routine
def _repeat(part: Sizes, low: int, high: int, stream: Stream) -> None:
    """Repeat the first few items, with some noise."""
    period = 1 + random_below(stream, min(len(part) - 1, 6))
    noise = int((high - low) * 0.3 * random_unit(stream) * random_unit(stream))
    for item in range(period, len(part)):
        part[item] = min(max(part[item % period] + random_below(stream, 2 * noise + 1) - noise, low), high)


@routine
def _plant(part: Sizes, low: int, high: int, capacity: int, stream: Stream) -> None:
    """Resize items so that runs of neighbours fill a bin, up to some slack."""
    slack, left = int(low * 2 * random_unit(stream)), 0
    for item in range(len(part)):
        if left < low:
            left = max(low, capacity - random_below(stream, slack + 1))
        if left - part[item] < low:
            part[item] = left if left <= high else max(low, left - low)
        part[item] = min(part[item], high)
        left -= part[item]


@routine
def _group(part: Sizes, capacity: int, scratch: Integers, stream: Stream) -> None:
    """Pack the items by first or best fit, and list them bin by bin."""
    sizes, bins, starts = scratch[0], scratch[1], scratch[2]
    for item in range(len(part)):
        sizes[item], starts[item] = part[item], 0
    pack(random_below(stream, 2), sizes, capacity, scratch[3], bins)
    for each in bins:
        starts[each] += 1
    end = 0
    for each in range(len(part)):
        starts[each], end = end, end + starts[each]
    for item, each in enumerate(bins):
        part[starts[each]] = sizes[item]
        starts[each] += 1


@helper
def _size(low: int, high: int, stream: Stream) -> int:
    """A random size, often one of the limits."""
    return min(max(math.floor(low + (high - low) * (1.5 * random_unit(stream) - 0.25)), low), high)


# Evaluation: the rules of `solvers.py` on sixteen instances at once.

# Further places in the settings. From _ROWS on come the rules' rows of the values, 0 for one that is absent.
_COUNTS_BINS, _ROWS = CAPACITY + 1, CAPACITY + 2
_FFD, _BFD = RULES.index("FFD"), RULES.index("BFD")


class BinPackingGenes(Genes):
    """A genome is the items' sizes, in their order of arrival."""

    _keys: Settings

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
