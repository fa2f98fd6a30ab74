"""The random generators that a solver may draw from without being given a seed.

The global ones are those of `random` and `numpy.random`, and numba's own two of the same names. A function
may also keep generators of its own, such as `rng = np.random.default_rng(1)` at the top of its file.
"""

import functools
import random
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from knapscape.kernels.jit import kernel

_KINDS = (np.random.Generator, np.random.RandomState, random.Random)


def seed_generators(seed: int, own: Mapping[str, Any]) -> None:
    """Seed the global generators, and a solver's `own`."""
    random.seed(seed)
    np.random.seed(seed)
    seed_compiled(seed)
    for name, generator in own.items():
        own_seed = zlib.crc32(name.encode(), seed)
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)(own_seed).state
        else:
            generator.seed(own_seed)


def drawn_since(seed: int) -> tuple[float | None, ...]:
    """For each global generator, its next number if it was used since it got `seed`, and else None.

    It leaves them in another state.
    """
    now = _next_numbers()
    return tuple(None if one == other else one for one, other in zip(now, _first_numbers(seed), strict=True))


def own_generators(function: Any) -> dict[str, Any]:
    """The generators in a function's module, closure or defaults, or in the object that it belongs to."""
    places: dict[str, Any] = {}
    while isinstance(function, functools.partial):
        places |= function.keywords | {f"argument {at}": value for at, value in enumerate(function.args)}
        function = function.func
    owner = getattr(function, "__self__", function)
    places |= getattr(owner, "__dict__", {})
    if not hasattr(function, "__code__") and callable(function):
        function = type(function).__call__
    places |= getattr(function, "__globals__", {}) | (getattr(function, "__kwdefaults__", None) or {})
    places |= {f"default {at}": value for at, value in enumerate(getattr(function, "__defaults__", ()) or ())}
    for at, cell in enumerate(getattr(function, "__closure__", None) or ()):
        with suppress(ValueError):  # the cell is empty
            places[f"closure {at}"] = cell.cell_contents
    return {name: value for name, value in places.items() if type(value) in _KINDS}


@functools.lru_cache(maxsize=64)
def _first_numbers(seed: int) -> tuple[float, ...]:
    seed_generators(seed, {})
    return _next_numbers()


def _next_numbers() -> tuple[float, ...]:
    return random.random(), np.random.random(), *_next_compiled()


@kernel
def seed_compiled(seed: int) -> None:
    """Seed numba's generators, which belong to the calling thread."""
    random.seed(seed)
    np.random.seed(seed)


@kernel
def _next_compiled() -> tuple[float, float]:
    return random.random(), np.random.random()


def load_kernels() -> None:
    """Load this module's kernels before a fork, and leave the generators as they are."""
    seed_compiled.compile("(int64,)")
    _next_compiled.compile("()")
