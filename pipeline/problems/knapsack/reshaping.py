"""Changes to the structure of a knapsack, for the searches that spread over it.

A *side* is all the profits, or all the weights. The changes know the least and the greatest value that an
item may have, and no feature or coverage range.
"""

import numpy as np
from numpy.typing import NDArray

from pipeline.kernels.jit import helper, kernel
from pipeline.kernels.rng import Stream, random_below, random_unit
from pipeline.kernels.vectors import convert, filled, greatest, lane_numbers, least, load, store, where
from pipeline.problems.domain import Integers
from pipeline.problems.knapsack.genome import ITEMS, LEAST_RATIO, MAX_VALUE, MIN_VALUE, MOST_RATIO

Genes = NDArray[np.int32]

_ODDS = {
    (_STRETCH := 0): 4,  # give a side new extremes
    (_BEND := 1): 2,  # crowd it towards one of its extremes
    (_CLUSTER := 2): 1,  # pull it towards a few evenly spaced values
    (_ALIGN := 3): 5,  # blend it towards the other side, or towards that side's mirror image
    (_TREND := 4): 2,  # blend it towards values that rise, or fall, along the items
    (_SWAP_ITEMS := 5): 4,
    (_SWAP_VALUES := 6): 8,  # within one side, which pairs profits and weights anew
    (_COPY_ITEMS := 7): 4,  # with noise
    (_REDRAW := 8): 1,  # one value
    (_BORROW := 9): 1,  # a run of items from the mate
}
_CHANGES = np.repeat(list(_ODDS), list(_ODDS.values()))
_ANOTHER_CHANGE, _NEW_CAPACITY = 0.3, 0.25  # chances
_LANES = 8


@kernel
def reshape(genome: Genes, mate: Genes, settings: Integers, stream: Stream) -> None:
    """`Domain.reshape`: one change, or now and then several."""
    items = settings[ITEMS]
    if settings[MOST_RATIO] and random_unit(stream) < _NEW_CAPACITY:
        genome[2 * items] = _between(settings[LEAST_RATIO], settings[MOST_RATIO], stream)
    while True:
        choice = random_below(stream, 2 * len(_CHANGES))
        change, side = _CHANGES[choice // 2], choice % 2 * items  # the side starts at this gene
        if change <= _TREND:
            _remap(change, genome, side, settings, stream)
        elif change == _SWAP_ITEMS:
            for _ in range(_some(0.4, items, stream)):
                one, other = random_below(stream, items), random_below(stream, items)
                _swap(genome, one, other)
                _swap(genome, items + one, items + other)
        elif change == _SWAP_VALUES:
            for _ in range(_some(0.2, items, stream)):
                _swap(genome, side + random_below(stream, items), side + random_below(stream, items))
        elif change == _COPY_ITEMS:
            _copy_items(genome, settings, stream)
        elif change == _REDRAW:
            genome[side + random_below(stream, items)] = _between(
                settings[MIN_VALUE], settings[MAX_VALUE], stream
            )
        else:
            one, other = random_below(stream, items), random_below(stream, items)
            for item in range(min(one, other), max(one, other) + 1):
                genome[item], genome[items + item] = mate[item], mate[items + item]
        if random_unit(stream) >= _ANOTHER_CHANGE:
            return


@helper
def _remap(change: int, genome: Genes, side: int, settings: Integers, stream: Stream) -> None:
    """Scale a side to 0..1, send it through the map that `change` names, and scale it back."""
    items, size, chance = settings[ITEMS], random_unit(stream), random_unit(stream)
    low, high = _extremes(genome, side, items)
    new_low, new_high = float(low), float(high)
    if change == _STRETCH:  # squaring favours tiny minima, which alone give a wide spread of efficiency
        new_low = settings[MIN_VALUE] + (settings[MAX_VALUE] - settings[MIN_VALUE]) * size * size
        new_high = new_low + (settings[MAX_VALUE] - new_low) * chance
    bend, steps = (1 + 6 * size) if chance < 0.5 else 1 / (1 + 6 * size), int(2 + 30 * size)
    guide_low, guide_high = _extremes(genome, items - side, items) if change == _ALIGN else (0, items - 1)
    scale, guide_scale = 1 / max(high - low, 1), 1 / max(guide_high - guide_low, 1)
    if chance < 0.5:  # the mirror image
        guide_low, guide_scale = guide_high, -guide_scale

    for start in range(0, items, _LANES):
        numbers, old = lane_numbers(np.int32, _LANES) + start, load(genome, (side + start,), _LANES)
        x = convert(where(numbers < items, old, low) - low, np.float64) * scale
        if change == _BEND:
            x = x / (x + bend * (1.0 - x))
        elif change == _CLUSTER:
            x = 0.1 * x + 0.9 / steps * convert(convert(x * steps + 0.5, np.int32), np.float64)
        elif change != _STRETCH:
            guide = load(genome, (items - side + start,), _LANES) if change == _ALIGN else numbers
            guide = where(numbers < items, guide, guide_low)
            x = x + size * (convert(guide - guide_low, np.float64) * guide_scale - x)
        new = convert(new_low + 0.5 + (new_high - new_low) * x, np.int32)
        store(genome, (side + start,), where(numbers < items, new, old))


@helper
def _extremes(genome: Genes, side: int, items: int) -> tuple[np.int64, np.int64]:
    lows = highs = filled(genome[side], _LANES)
    for start in range(0, items, _LANES):
        real = lane_numbers(np.int32, _LANES) < items - start
        values = where(real, load(genome, (side + start,), _LANES), genome[side])
        lows, highs = min(lows, values), max(highs, values)
    return np.int64(least(lows)), np.int64(greatest(highs))


@helper
def _copy_items(genome: Genes, settings: Integers, stream: Stream) -> None:
    items, noise = settings[ITEMS], 0.2 * random_unit(stream)
    for _ in range(_some(0.3, items, stream)):
        source, target = random_below(stream, items), random_below(stream, items)
        for side in (0, items):
            value = int(genome[side + source] * (1 + noise * (2 * random_unit(stream) - 1)) + 0.5)
            genome[side + target] = min(max(value, settings[MIN_VALUE]), settings[MAX_VALUE])


@helper
def _some(share: float, items: int, stream: Stream) -> int:
    """From one item up to this share of them."""
    return 1 + int(share * items * random_unit(stream))


@helper
def _between(low: int, high: int, stream: Stream) -> int:
    return low + random_below(stream, high - low + 1)


@helper
def _swap(genome: Genes, one: int, other: int) -> None:
    genome[np.uint32(one)], genome[np.uint32(other)] = genome[np.uint32(other)], genome[np.uint32(one)]
