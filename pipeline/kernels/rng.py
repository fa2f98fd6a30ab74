"""SplitMix64, inlined into the kernels. A stream is a one-word array, so that kernels can advance it."""

import functools
from collections.abc import Callable
from typing import Any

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


class Random:
    """The same stream for plain Python: each method draws what the helper of its name does."""

    def __init__(self, seed: int) -> None:
        self._seed = self._state = seed

    @functools.cached_property
    def numpy(self) -> np.random.Generator:
        """A stream of its own from the same seed, for users' code."""
        return np.random.default_rng(self._seed)

    def bits(self) -> int:
        """The next 64 uniform bits."""
        self._state = bits = (self._state + 0x9E3779B97F4A7C15) & 0xFFFFFFFFFFFFFFFF
        bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & 0xFFFFFFFFFFFFFFFF
        bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & 0xFFFFFFFFFFFFFFFF
        return bits ^ (bits >> 31)

    def below(self, bound: int) -> int:
        """An integer in 0..bound-1."""
        return ((self.bits() >> 32) * bound) >> 32

    def unit(self) -> float:
        """A uniform number in [0, 1)."""
        return (self.bits() >> 11) * 2.0**-53

    def lend(self, kernel: Callable[..., Any], *arguments: Any) -> None:
        """Call a kernel whose last parameter is a `Stream`, and go on from where it stops."""
        stream = new_stream(self._state)
        kernel(*arguments, stream)
        self._state = int(stream[0])
