"""Calling a compiled function through its address, so that one cached caller serves any callee.

numba's own first-class functions do the same, but spend half a millisecond of Python on every entry into the
caller. Exceptions propagate as they do between kernels.
"""

import functools
import inspect
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, is_jitted

from knapscape.kernels.jit import Compiled


def address_of(function: Compiled, signature: Any) -> int:
    """Where `function`, compiled for `signature`, starts. The address holds while `function` lives."""
    return _address(function.get_compile_result(signature))


def _address(compiled: Any) -> int:
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def caller_of(signature: Any) -> Compiled:
    """`call(address, arguments)` for kernels, where the address is of a function that returns nothing."""
    kinds = types.Tuple(signature.args)

    def call(typing: Any, address: Any, arguments: Any) -> Any:
        return types.none(types.intp, kinds), _call

    return intrinsic(call)


def _call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    convention, returned, kinds = context.call_conv, signature.return_type, tuple(signature.args[1])
    callee = builder.inttoptr(values[0], convention.get_function_type(returned, kinds).as_pointer())
    arguments = cgutils.unpack_tuple(builder, values[1])
    status, answer = convention.call_function(builder, callee, returned, kinds, arguments)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return answer


class Link(NamedTuple):
    """A user's numba function, as `call_linked` takes it."""

    address: int
    example: Any
    """A value of the type that it returns: None, a number, or a flat array of numbers."""


@intrinsic
def call_linked(typing: Any, address: Any, arguments: Any, example: Any) -> Any:
    """For an `allocating_kernel`: what a `Link` returns. The `arguments` are of the types it was made for."""
    return example(types.intp, arguments, example), _call


@intrinsic
def borrowed(typing: Any, value: Any) -> Any:
    """`value`, in whose arrays and generators no reference is counted. The caller must keep them alive."""

    def uncounted(context: Any, builder: Any, kind: Any, own: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            parts = zip(kind, cgutils.unpack_tuple(builder, own, len(kind)), strict=True)
            return context.make_tuple(builder, kind, [uncounted(context, builder, *part) for part in parts])
        if not isinstance(kind, types.Array | types.NumPyRandomGeneratorType):
            return own
        members = context.make_helper(builder, kind, own)
        members.meminfo = members.meminfo.type(None)
        return members._getvalue()

    return value(value), lambda context, builder, _, values: uncounted(context, builder, value, values[0])


def link_to(function: Any, *kinds: Any) -> Link | None:
    """`function` compiled for these `kinds` of arguments. None unless numba can, and an example exists."""
    return _link_to(function, kinds)[0] if is_jitted(function) else None


@functools.lru_cache(maxsize=64)
def _link_to(function: Compiled, kinds: tuple[Any, ...]) -> tuple[Link | None, Compiled]:
    """Also the function that has the address, which must be kept."""
    if not function._can_compile or len(inspect.signature(function.py_func).parameters) != len(kinds):
        inner = function  # which has default values, or types of its own
        function = numba.njit(lambda *arguments: inner(*arguments))
        kinds = (types.StarArgTuple.from_types(kinds),)
    try:
        function.compile(kinds)
    except Exception:  # a call from Python will say why
        return None, function
    compiled = function.overloads[kinds]
    returned = compiled.signature.return_type
    if returned == types.none and not compiled.objectmode:
        return Link(_address(compiled), None), function
    is_array = isinstance(returned, types.Array) and returned.ndim == 1
    number = types.unliteral(returned.dtype if is_array else returned)
    if compiled.objectmode or not isinstance(number, types.Integer | types.Float | types.Boolean):
        return None, function
    # With gaps, so that the caller expects any strides.
    examples = np.zeros(4, str(number))[:: 1 if is_array and returned.layout == "C" else 2]
    return Link(_address(compiled), examples if is_array else examples[0]), function
