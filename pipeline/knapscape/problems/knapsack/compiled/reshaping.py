"""Changes to the structure of a knapsack, for the methods `spread` and `dominated`.

A *side* is all the profits, or all the weights. The changes know the least and the greatest value that an
item may have, and no feature or coverage range.
"""

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Integers
from knapscape.kernels.jit import helper, kernel
from knapscape.kernels.rng import Stream, random_below, random_unit
from knapscape.kernels.vectors import convert, filled, greatest, lane_numbers, least, load, store, where
from knapscape.problems.knapsack.compiled.genome import ITEMS, LEAST_RATIO, MAX_VALUE, MIN_VALUE, MOST_RATIO

Genes = NDArray[np.int32]

_ODDS = {
    (_STRETCH := 0): 4,  # give a side new extremes
    (_BEND := 1): 2,  # crowd it towards one of its extremes
    (_CLUSTER := 2): 1,  # pull it towards a few evenly spaced values
    (_ALIGN := 3): 4,  # blend it towards the other side, or towards that side's mirror image
    (_PROPORTION := 4): 4,  # blend it towards a multiple of the other side, which evens out the efficiencies
    (_TREND := 5): 2,  # blend it towards values that rise, or fall, along the items
    (_SWAP_ITEMS := 6): 5,
    (_SWAP_VALUES := 7): 8,  # within one side, which pairs profits and weights anew
    (_COPY_ITEMS := 8): 5,  # with noise
    (_REDRAW := 9): 2,  # one item
    (_BORROW := 10): 2,  # a run of items from the mate
}
_CHANGES = np.repeat(list(_ODDS), list(_ODDS.values()))
_ANOTHER_CHANGE, _NEW_CAPACITY = 0.25, 0.25  # chances
_LANES = 8


@kernel
def reshape(genome: Genes, mate: Genes, settings: Integers, stream: Stream) -> None:
    """`Domain.reshape`: one change, or now and then several."""
    items = settings[ITEMS]
    if settings[MOST_RATIO] and random_unit(stream) < _NEW_CAPACITY:
        ratios = settings[MOST_RATIO] - settings[LEAST_RATIO] + 1
        genome[2 * items] = settings[LEAST_RATIO] + random_below(stream, ratios)
    while True:
        choice = random_below(stream, 2 * len(_CHANGES))
        change, side = _CHANGES[choice // 2], choice % 2 * items  # the side starts at this gene
        if change == _PROPORTION:
            _make_proportional(genome, side, settings, stream)
        elif change <= _TREND:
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
        elif change == _REDRAW:  # squaring gives items of every order of magnitude
            item, span = random_below(stream, items), settings[MAX_VALUE] - settings[MIN_VALUE] + 1
            for gene in (item, items + item):
                genome[gene] = settings[MIN_VALUE] + int(span * random_unit(stream) ** 2)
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
    bend, steps, share = 1 + 30 * size * size, int(2 + 30 * size), _share(size)
    guide_low, guide_high = _extremes(genome, items - side, items) if change == _ALIGN else (0, items - 1)
    scale, guide_scale = 1 / max(high - low, 1), 1 / max(guide_high - guide_low, 1)
    if chance < 0.5:  # the mirror image
        bend, guide_low, guide_scale = 1 / bend, guide_high, -guide_scale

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
            x = x + share * (convert(guide - guide_low, np.float64) * guide_scale - x)
        new = convert(new_low + 0.5 + (new_high - new_low) * x, np.int32)
        store(genome, (side + start,), where(numbers < items, new, old))


@helper
def _make_proportional(genome: Genes, side: int, settings: Integers, stream: Stream) -> None:
    """Move all items towards the efficiency of a random one."""
    items = settings[ITEMS]
    share, model, other_side = _share(random_unit(stream)), random_below(stream, items), items - side
    factor = genome[side + model] / genome[other_side + model]
    for start in range(0, items, _LANES):
        old, other = load(genome, (side + start,), _LANES), load(genome, (other_side + start,), _LANES)
        new = (1 - share) * convert(old, np.float64) + share * factor * convert(other, np.float64)
        new = convert(min(max(new, settings[MIN_VALUE]), settings[MAX_VALUE]) + 0.5, np.int32)
        store(genome, (side + start,), where(lane_numbers(np.int32, _LANES) < items - start, new, old))


@helper
def _share(chance: float) -> float:
    """How far a blend goes. About one in four goes all the way."""
    return min(1.3 * chance, 1.0)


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
def _swap(genome: Genes, one: int, other: int) -> None:
    genome[np.uint32(one)], genome[np.uint32(other)] = genome[np.uint32(other)], genome[np.uint32(one)]
