"""SplitMix64, inlined into the kernels. A stream is a one-word array, so that kernels can advance it."""

import numpy as np
from numpy.typing import NDArray

from pipeline.kernels.jit import helper

Stream = NDArray[np.uint64]


def new_stream(seed: int) -> Stream:
    """The stream that starts at `seed`."""
    return np.array([seed], np.uint64)


@helper
def random_bits(stream: Stream) -> np.uint64:
    """The next 64 uniform bits."""
    bits = stream[0] + np.uint64(0x9E3779B97F4A7C15)
    stream[0] = bits
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def random_below(stream: Stream, bound: int) -> np.int64:
    """An integer in 0..bound-1 for a bound below 2³², by multiply-shift. The bias is under bound / 2³²."""
    return np.int64(((random_bits(stream) >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


@helper
def random_unit(stream: Stream) -> float:
    """A uniform number in [0, 1)."""
    return float(np.int64(random_bits(stream) >> np.uint64(11))) * 2.0**-53
