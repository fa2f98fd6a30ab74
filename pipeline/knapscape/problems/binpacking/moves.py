"""Changes to a list of sizes, small and large. They know the capacity, but no feature and no target."""

import math

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Integers
from knapscape.kernels.jit import allocating_kernel, helper, routine
from knapscape.kernels.rng import Stream, random_below, random_unit
from knapscape.problems.binpacking.solvers import pack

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
