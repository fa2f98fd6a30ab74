"""The decorators of all compiled code.

`kernel` and `helper` compile without numba's runtime, so they cannot allocate, and they count no references:
counting would cost more than a step of the search or of the EA. Python allocates arrays, and kernels fill
them.
"""

from collections.abc import Callable
from typing import Any

import numba

from knapscape.kernels.inlined import PartCompiler
from knapscape.kernels.stored import keep_on_disk

Compiled = Any
"""A numba dispatcher. Kernels mix machine types freely, which a type checker cannot follow."""

_INTERNAL: dict[str, Any] = {
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
    "pipeline_class": PartCompiler,
}


def _cached(function: Callable[..., Any], **options: Any) -> Compiled:
    dispatcher = numba.njit(error_model="numpy", **options)(function)
    if not numba.config.DISABLE_JIT:
        keep_on_disk(dispatcher)
    return dispatcher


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


class EntryPoint:
    """A kernel whose arguments always have the same types, called without numba's slow typing of them."""

    def __init__(self, function: Compiled) -> None:
        self._function, self._compiled = function, None

    def __call__(self, *arguments: Any) -> Any:
        compiled: Compiled = self._compiled
        if compiled is None:
            compiled = self._compiled = self._function.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)
