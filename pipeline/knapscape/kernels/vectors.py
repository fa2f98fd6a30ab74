"""Fixed-width (SIMD) vectors for kernels. A *lane* is one element, and a *mask* a vector of booleans.

LLVM's loop vectoriser gives up on the short, masked loops of the search, so they are written on these
vectors. LLVM splits a vector over whatever registers the machine has, and no operation reorders arithmetic,
so every machine computes the same bits. Arithmetic and comparison operators work lane by lane, and a scalar
operand stands for itself in every lane.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Vector = Any
"""A value of `VectorType`, which exists in compiled code only."""

BLOCK = 64
"""The lanes of the widest vector, which is called a *block*."""

_INDEX = ir.IntType(32)
_ARITHMETIC = {  # the builder's method for integers, and for floats
    operator.add: ("add", "fadd"),
    operator.sub: ("sub", "fsub"),
    operator.mul: ("mul", "fmul"),
    operator.truediv: (None, "fdiv"),
    operator.and_: ("and_", None),
    operator.or_: ("or_", None),
    operator.lshift: ("shl", None),
}
_COMPARISONS = {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">=", operator.eq: "=="}


def aligned_empty(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """An array that starts on a cache line, with spare memory after it to load a block from any cell."""
    size = math.prod(shape)
    memory: np.ndarray = np.empty(size + 2 * BLOCK, dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + size].reshape(shape)


class VectorType(types.Type):
    """`lanes` values of one scalar type."""

    def __init__(self, dtype: types.Type, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def _shuffle(builder: Any, value: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes))


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> tuple[VectorType, list[Any]]:
    """The operands' vector type, and the operands with each scalar copied to every lane."""
    vector = next(kind for kind in kinds if isinstance(kind, VectorType))
    operands = []
    for kind, value in zip(kinds, values, strict=True):
        if not isinstance(kind, VectorType):
            scalar = context.cast(builder, value, kind, vector.dtype)
            value = builder.insert_element(context.get_value_type(vector)(ir.Undefined), scalar, _INDEX(0))
            value = _shuffle(builder, value, [0] * vector.lanes)
        operands.append(value)
    return vector, operands


def _compare(builder: Any, vector: VectorType, sign: str, left: Any, right: Any) -> Any:
    compare = builder.fcmp_ordered if isinstance(vector.dtype, types.Float) else builder.icmp_signed
    return compare(sign, left, right)


def _apply(function: Any, builder: Any, vector: VectorType, left: Any, right: Any) -> Any:
    if function in _COMPARISONS:
        return _compare(builder, vector, _COMPARISONS[function], left, right)
    if function in (min, max) and isinstance(vector.dtype, types.Float):
        # A select would become a masked store where the result replaces an operand, and those are slow.
        name = f"llvm.{function.__name__}num.v{left.type.count}f{vector.dtype.bitwidth}"
        extreme = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(left.type, [left.type] * 2), name
        )
        return builder.call(extreme, [left, right], fastmath=("nnan", "nsz"))
    if function in (min, max):
        wins = _compare(builder, vector, "<" if function is min else ">", left, right)
        return builder.select(wins, left, right)
    return getattr(builder, str(_ARITHMETIC[function][isinstance(vector.dtype, types.Float)]))(left, right)


def _define_operator(function: Any) -> None:
    def result_type(left: Any, right: Any) -> VectorType | None:
        vectors = {kind for kind in (left, right) if isinstance(kind, VectorType)}
        if len(vectors) != 1:
            return None
        vector = vectors.pop()
        return VectorType(types.boolean, vector.lanes) if function in _COMPARISONS else vector

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, operands = _operands(context, builder, signature.args, values)
        return _apply(function, builder, vector, *operands)

    type_callable(function)(lambda context: result_type)
    for kinds in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(function, *kinds)(generate)


for _function in (*_ARITHMETIC, *_COMPARISONS, min, max):
    _define_operator(_function)


def _reduction(function: Callable[..., Any]) -> Any:
    def reduce(typing: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value, lanes = values[0], vector.lanes
            while lanes := lanes // 2:
                halves = [_shuffle(builder, value, list(range(at, at + lanes))) for at in (0, lanes)]
                value = _apply(function, builder, vector, *halves)
            return builder.extract_element(value, _INDEX(0))

        return vector.dtype(vector), generate

    return intrinsic(reduce)


total, least, greatest = _reduction(operator.add), _reduction(min), _reduction(max)


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: VectorType) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    parts = zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
    index = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
    cell = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(cell, context.get_value_type(vector).as_pointer())


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The `lanes` cells from array[index] on, where `index` is a tuple. Nothing checks the bounds."""
    vector = VectorType(array.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, vector)
        return builder.load(address, align=array.dtype.bitwidth // 8, typ=context.get_value_type(vector))

    return vector(array, index, lanes), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write `vector` to the cells from array[index] on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, vector)
        builder.store(values[2], address, align=array.dtype.bitwidth // 8)

    return (types.none(array, index, vector), generate) if vector.dtype == array.dtype else None


@intrinsic
def store_past_cache(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """`store` for output that the kernel never reads again. array[index] must start a cache line."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        written = builder.store(values[2], _address(context, builder, signature, values, vector), align=64)
        written.set_metadata("nontemporal", builder.module.add_metadata([_INDEX(1)]))

    return (types.none(array, index, vector), generate) if vector.dtype == array.dtype else None


@intrinsic(prefer_literal=True)
def lane_numbers(typing: Any, dtype: Any, lanes: Any) -> Any:
    """0, 1, 2 and so on, as integers of `dtype`."""
    vector = VectorType(dtype.dtype, lanes.literal_value)
    numbers = list(range(vector.lanes))
    return vector(dtype, lanes), lambda context, *_: ir.Constant(context.get_value_type(vector), numbers)


@intrinsic(prefer_literal=True)
def filled(typing: Any, value: Any, lanes: Any) -> Any:
    """`value` in every lane."""
    vector = VectorType(types.unliteral(value), lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _operands(context, builder, (value, vector), values)[1][0]

    return vector(value, lanes), generate


@intrinsic
def lane(typing: Any, vector: Any, number: Any) -> Any:
    """The value in one lane."""
    return vector.dtype(vector, number), lambda context, builder, _, values: builder.extract_element(*values)


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """`chosen` in the lanes where `mask` holds, and `other` in the rest. One of them may be a scalar."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], *_operands(context, builder, signature.args[1:], values[1:])[1])

    return (chosen if isinstance(chosen, VectorType) else other)(mask, chosen, other), generate


@intrinsic
def convert(typing: Any, vector: Any, dtype: Any) -> Any:
    """Integers as floats of `dtype`, or floats as integers, rounded toward zero."""
    result = VectorType(dtype.dtype, vector.lanes)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        cast = builder.sitofp if isinstance(result.dtype, types.Float) else builder.fptosi
        return cast(values[0], context.get_value_type(result))

    return result(vector, dtype), generate


@intrinsic
def narrowed(typing: Any, vector: Any) -> Any:
    """The low 16 bits of each integer."""
    result = VectorType(types.int16, vector.lanes)
    return result(vector), lambda context, builder, _, values: builder.trunc(
        values[0], context.get_value_type(result)
    )


@intrinsic
def tagged(typing: Any, vector: Any) -> Any:
    """Finite doubles with the lane's number as their last bits, so that `least` tells its lane too."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = ir.VectorType(ir.IntType(64), vector.lanes)
        high = builder.and_(builder.bitcast(values[0], words), words([-vector.lanes] * vector.lanes))
        return builder.bitcast(builder.or_(high, words(list(range(vector.lanes)))), values[0].type)

    return vector(vector), generate


@intrinsic
def bits_of(typing: Any, mask: Any) -> Any:
    """The integer whose bit i is lane i of `mask`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), generate


@intrinsic
def mask_of(typing: Any, bits: Any) -> Any:
    """The mask of a block whose lane i is bit i of the 64-bit integer `bits`."""
    mask = VectorType(types.boolean, BLOCK)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(mask))

    return mask(bits), generate


@intrinsic
def count_ones(typing: Any, bits: Any) -> Any:
    """How many bits of an integer are 1."""
    return bits(bits), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not zero."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), build
