"""Machine operations that numba's Python lacks: 128-bit products, bit scans and branch-free choices."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from knapscape.kernels.jit import Compiled

intrinsic: Compiled = extending.intrinsic
"""Callers leave out the first parameter of what this decorates, which a type checker cannot follow."""

Wide = tuple[np.int64, np.int64]
"""A signed 128-bit integer, as its high and its low word."""

_WORD, _DOUBLE = ir.IntType(64), ir.IntType(128)
_WIDE = types.UniTuple(types.int64, 2)


def _halves(context: Any, builder: Any, result: Any, value: Any) -> Any:
    words = builder.lshr(value, _DOUBLE(64)), value
    return context.make_tuple(builder, result, [builder.trunc(word, _WORD) for word in words])


def _joined(builder: Any, pair: Any) -> Any:
    high, low = (builder.zext(builder.extract_value(pair, half), _DOUBLE) for half in range(2))
    return builder.or_(builder.shl(high, _DOUBLE(64)), low)


def _product(builder: Any, left: Any, right: Any) -> Any:
    return builder.mul(builder.zext(left, _DOUBLE), builder.zext(right, _DOUBLE))


@intrinsic
def multiply(typing: Any, left: Any, right: Any) -> Any:
    """The `Wide` product of two words, which are read as unsigned."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _halves(context, builder, _WIDE, _product(builder, *values))

    return _WIDE(types.int64, types.int64), build


@intrinsic
def subtract(typing: Any, left: Any, right: Any) -> Any:
    """The difference of two `Wide` integers."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _halves(context, builder, _WIDE, builder.sub(*(_joined(builder, pair) for pair in values)))

    return _WIDE(_WIDE, _WIDE), build


@intrinsic
def exceeds(typing: Any, left: Any, right: Any) -> Any:
    """Whether one `Wide` integer is greater than another."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.icmp_signed(">", *(_joined(builder, pair) for pair in values))

    return types.boolean(_WIDE, _WIDE), build


@intrinsic
def choose(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """A conditional expression that LLVM will not turn into a branch, for conditions that are coin flips."""
    result = typing.unify_pairs(types.unliteral(if_true), types.unliteral(if_false))

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return result(types.boolean, result, result), build


@intrinsic
def ordinal(typing: Any, number: Any) -> Any:
    """An integer that sorts as the double `number` does."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], _WORD)
        return builder.xor(bits, builder.lshr(builder.ashr(bits, _WORD(63)), _WORD(1)))

    return types.int64(types.float64), build
