"""Compiling the parts of a kernel no further than their callers need.

numba optimises each function and makes its machine code, and then does both again in each caller. Python
never calls a `helper` or a `routine`, so we leave both to the kernel. That shortens a first compilation.
"""

from typing import Any

from numba import _dynfunc
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Unfinished(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class PartCompiler(Compiler):
    """For `numba.njit(pipeline_class=...)`."""

    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, library or _Unfinished(target.codegen(), "part"), *rest)
        self.state.targetctx = self.state.targetctx.subtarget(get_executable=_placeholder)


def _placeholder(library: Any, description: Any, environment: Any) -> Any:
    """What numba knows the function by. It is never called."""
    return _dynfunc.make_function(
        description.lookup_module(), description.qualname, "", 0, environment, library
    )
