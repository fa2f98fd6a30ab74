"""Moves that remap all profits, or all weights, at once.

One gene barely shifts a feature such as `mean`, and can raise `min_w` only if it holds the minimum. A rising
map shifts them directly, and keeps the order of the items, on which a win largely rests.
"""

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Integers
from knapscape.kernels.jit import helper, kernel
from knapscape.kernels.rng import Stream, random_below, random_unit
from knapscape.kernels.vectors import convert, filled, greatest, lane_numbers, least, load, store, where
from knapscape.problems.knapsack.compiled.genome import EXTREMES, ITEMS, MAX_VALUE, MIN_VALUE

_LANES = 8
_STRETCHES, _BENDS, _SCALINGS = 4, 2, 1  # the odds of each kind of move


@kernel
def remap(genome: NDArray[np.int32], settings: Integers, stream: Stream) -> None:
    """`Domain.move`: stretch the values to new extremes, bend them between the old ones, or scale them."""
    items, lowest, highest = settings[ITEMS], settings[MIN_VALUE], settings[MAX_VALUE]
    side = random_below(stream, 2)  # profits or weights
    first, end = side * items, (side + 1) * items
    lows = highs = filled(genome[first], _LANES)
    for start in range(first, end, _LANES):
        values = where(
            lane_numbers(np.int32, _LANES) < end - start, load(genome, (start,), _LANES), genome[first]
        )
        lows, highs = min(lows, values), max(highs, values)
    low, high = least(lows), greatest(highs)

    kind, chance = random_below(stream, _STRETCHES + _BENDS + _SCALINGS), random_unit(stream)
    new_low, new_high, bend = float(low), float(high), 0.0
    if kind < _STRETCHES:
        # Squaring favours tiny minima, which alone give a high mean efficiency.
        new_low = _within_range(settings, 2 + side, chance * chance)
        new_high = max(new_low, _within_range(settings, side, random_unit(stream)))
    elif kind < _STRETCHES + _BENDS:
        bend = 2 * chance - 1
    else:
        new_high = lowest + chance * (highest - lowest)
        new_low = max(float(lowest), low * new_high / high)

    # The parabola through both new extremes. It rises all the way while the bend is within ±1.
    slope = (new_high - new_low) / max(high - low, 1)
    linear, quadratic = slope * (1 + bend), -slope * bend / max(high - low, 1)
    for start in range(first, end, _LANES):
        old = load(genome, (start,), _LANES)
        above = convert(old - low, np.float64)
        new = convert(new_low + 0.5 + above * (linear + quadratic * above), np.int32)
        store(genome, (start,), where(lane_numbers(np.int32, _LANES) < end - start, new, old))


@helper
def _within_range(settings: Integers, extreme: int, share: float) -> float:
    low, high = settings[EXTREMES + 2 * extreme], settings[EXTREMES + 2 * extreme + 1]
    return low + share * (high - low)
