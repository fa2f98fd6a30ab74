"""Moves that remap all profits, or all weights, at once.

One gene barely shifts a feature such as `mean`, and can raise `min_w` only if it holds the minimum. A monotone
map shifts them directly, and keeps the order of the items, on which a win largely rests.
"""

import numpy as np
from numpy.typing import NDArray

from pipeline.kernels.jit import kernel
from pipeline.kernels.rng import Stream, random_below, random_unit
from pipeline.knapsack.genome import ITEMS, MAX_VALUE, MIN_VALUE
from pipeline.novelty.domain import Integers


@kernel
def remap(genome: NDArray[np.int32], settings: Integers, size: float, stream: Stream) -> None:
    """`Domain.move`. `size` is the largest shift, as a share of the value range."""
    items, lowest, highest = settings[ITEMS], settings[MIN_VALUE], settings[MAX_VALUE]
    first = items * random_below(stream, 2)
    low = high = genome[first]
    for gene in range(first, first + items):
        low, high = min(low, genome[gene]), max(high, genome[gene])
    kind = random_below(stream, 3)
    step = size * (2 * random_unit(stream) - 1)
    new_low, new_high = float(low), float(high)
    if kind == 0:
        new_low += step * (highest - lowest)
    elif kind == 1:
        new_high += step * (highest - lowest)
    else:
        new_low, new_high = low * (1 + step), high * (1 + step)
    new_low, new_high = min(max(new_low, lowest), highest), min(max(new_high, lowest), highest)
    slope = (new_high - new_low) / max(high - low, 1)
    for gene in range(first, first + items):
        genome[gene] = int(new_low + slope * (genome[gene] - low) + 0.5)
