"""Calling a kernel through its address, so that one cached caller serves any callee.

numba's own first-class functions do the same, but spend half a millisecond of Python on every entry into the
caller. Exceptions propagate as they do between kernels.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from knapscape.kernels.jit import Compiled


def address_of(function: Compiled, signature: Any) -> int:
    """Where `function`, compiled for `signature`, starts. The address holds while `function` lives."""
    compiled = function.get_compile_result(signature)
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def caller_of(signature: Any) -> Compiled:
    """`call(address, arguments)` for kernels, where the address is of a function that returns nothing."""
    kinds = types.Tuple(signature.args)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        convention = context.call_conv
        callee = builder.inttoptr(values[0], convention.get_function_type(types.none, kinds).as_pointer())
        arguments = cgutils.unpack_tuple(builder, values[1])
        status, _ = convention.call_function(builder, callee, types.none, kinds, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)

    def call(typing: Any, address: Any, arguments: Any) -> Any:
        return types.none(types.intp, kinds), generate

    return intrinsic(call)
