"""The decorators of all compiled code.

`kernel` and `helper` compile without numba's runtime, so they cannot allocate, and they count no references:
the atomic operations for that cost more than a step of either hot loop. Python allocates, and kernels fill.
"""

import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from pipeline.kernels.cache import cache_folder

Compiled = Any
"""A numba dispatcher. Kernels mix machine types freely, which a type checker cannot follow."""

_INTERNAL: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}

log = logging.getLogger(__name__)


def _cached(function: Callable[..., Any], **options: Any) -> Compiled:
    # numba reads its cache folder when a function is decorated. Users' own functions keep their setting.
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder(Path(inspect.getfile(function)).parent))
    try:
        return numba.njit(cache=True, error_model="numpy", **options)(function)
    finally:
        numba.config.CACHE_DIR = previous


def kernel(function: Callable[..., Any]) -> Compiled:
    """An entry point that is cached on disk, releases the GIL and does not allocate."""
    return _cached(function, nogil=True, _nrt=False)


def allocating_kernel(function: Callable[..., Any]) -> Compiled:
    """A `kernel` that may create arrays, and pays for reference counting."""
    return _cached(function, nogil=True, _nrt=True)


def callback_kernel(function: Callable[..., Any]) -> Compiled:
    """A cached kernel with a `numba.objmode` block, which takes the GIL to run Python."""
    return _cached(function, _nrt=True)


def helper(function: Callable[..., Any]) -> Compiled:
    """A part of a kernel, inlined into its callers. Python cannot call it."""
    return numba.njit(forceinline=True, error_model="numpy", **_INTERNAL)(function)


def routine(function: Callable[..., Any]) -> Compiled:
    """A large part of a kernel. It is compiled once and called, which keeps compilation short."""
    return numba.njit(error_model="numpy", **_INTERNAL)(function)


class _Announcer(event.Listener):
    def __init__(self) -> None:
        self.announced = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.announced and compilation.data["dispatcher"].py_func.__module__.startswith("pipeline."):
            self.announced = True
            log.info("Compiling kernels. This takes up to a minute, and happens once.")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
