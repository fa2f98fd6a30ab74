"""Kernels that are kept on disk: compiled by one process at a time, and again if their files are damaged."""

import fcntl
import functools
import hashlib
import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from knapscape.kernels.cache import cache_folder

log = logging.getLogger(__name__)


def keep_on_disk(dispatcher: Any) -> None:
    """Give a numba function our cache, in place of `cache=True`."""
    function = dispatcher.py_func
    folder = cache_folder(Path(inspect.getfile(function)).parent) / _processor()
    # numba reads this setting when a cache is made. Users' own functions keep theirs.
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher._cache = cache = _Cache(function)
    finally:
        numba.config.CACHE_DIR = previous
    dispatcher.compile = functools.partial(cache.compile_with, dispatcher.compile)


class _Cache(FunctionCache):
    """numba asks it for a kernel, and compiles and saves the kernel if the answer is None."""

    def compile_with(self, compile: Callable[[Any], Any], signature: Any) -> Any:
        """Call numba's `compile`, and then release the lock that `load_overload` may have taken."""
        with global_compiler_lock, ExitStack() as self._until_saved:
            return compile(signature)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # damage is dealt with below, under the lock
            if (kernel := super().load_overload(signature, context)) is not None:
                return kernel
        # The workers of a node whose processor differs from the driver's all arrive here together.
        self._until_saved.enter_context(_turn(Path(self.cache_path, f"{self._impl.filename_base}.lock")))
        try:
            kernel = super().load_overload(signature, context)
        except Exception:  # a file that was cut short fails in any of a dozen ways
            self.flush()
            kernel = None
        if kernel is None:
            _announce()
        return kernel


@contextmanager
def _turn(lock: Path) -> Iterator[None]:
    """Wait for any other process that compiles this kernel. Where files cannot be locked, do not wait."""
    with ExitStack() as stack:
        with suppress(OSError):
            lock.parent.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context(lock.open("a")), fcntl.LOCK_EX)
        yield


@functools.cache
def _processor() -> str:
    """A name for this type of processor. In one folder, two types could write to the same file."""
    return hashlib.sha256(repr(cpu_target.target_context.codegen().magic_tuple()).encode()).hexdigest()[:8]


@functools.cache
def _announce() -> None:
    log.info("Compiling kernels. This takes up to a minute, and happens once.")
