"""Random numbers from the generator SplitMix64, for kernels and for plain Python.

A *stream* is the generator's state. It is an array of one number, so that kernels can advance it.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knapscape.kernels.jit import helper

Stream = NDArray[np.uint64]

_STEP = 0x9E3779B97F4A7C15
_UNDO_STEP = pow(_STEP, -1, 2**64)


def new_stream(seed: int) -> Stream:
    """The stream that starts at `seed`."""
    return np.array([seed], np.uint64)


@helper
def random_bits(stream: Stream) -> np.uint64:
    """The next 64 uniform bits."""
    counter = stream[0] + np.uint64(_STEP)
    stream[0] = counter
    return _scrambled(counter)


@helper
def _scrambled(bits: Any) -> Any:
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
    """The same stream for plain Python: `bits` draws what `random_bits` does, and so on.

    SplitMix64 scrambles a counter, so NumPy can draw a block of words ahead.
    """

    def __init__(self, seed: int) -> None:
        self._seed = self._counter = seed
        self._ahead: list[int] = []
        """The words up to `_counter` that are still unused, the next one last."""

    @functools.cached_property
    def numpy(self) -> np.random.Generator:
        """A stream of its own from the same seed, for users' code."""
        return np.random.default_rng(self._seed)

    def bits(self) -> int:
        """The next 64 uniform bits."""
        return (self._ahead or self._draw_ahead()).pop()

    def below(self, bound: int) -> int:
        """An integer in 0..bound-1."""
        return (((self._ahead or self._draw_ahead()).pop() >> 32) * bound) >> 32

    def unit(self) -> float:
        """A uniform number in [0, 1)."""
        return ((self._ahead or self._draw_ahead()).pop() >> 11) * 2.0**-53

    def lend(self, kernel: Callable[..., Any], *arguments: Any) -> None:
        """Call a kernel whose last parameter is a `Stream`, and go on from where it stops."""
        start = (self._counter - len(self._ahead) * _STEP) % 2**64
        stream = new_stream(start)
        kernel(*arguments, stream)
        used = (int(stream[0]) - start) * _UNDO_STEP % 2**64
        if used >= len(self._ahead):
            self._counter, self._ahead = int(stream[0]), []
        elif used:
            del self._ahead[-used:]

    def _draw_ahead(self) -> list[int]:
        counters = np.uint64(self._counter) + np.arange(512, 0, -1, dtype=np.uint64) * np.uint64(_STEP)
        self._counter, self._ahead = int(counters[0]), _scrambled.py_func(counters).tolist()
        return self._ahead
