"""Vectors of float32 lanes. LLVM maps them to the widest registers that the processor has."""

import operator
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from thts.compiled.pointers import SpanType, primitive


class VectorType(types.Type):  # type: ignore[misc]
    scalar = types.float32

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"Vector{lanes}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.lanes))


Vector = Any
Vectors8 = Annotated[NDArray[np.float32], SpanType(VectorType(8))]
Vectors16 = Annotated[NDArray[np.float32], SpanType(VectorType(16))]


def _as_vector(context: Any, builder: Any, value: Any, given: Any, kind: VectorType) -> Any:
    if isinstance(given, VectorType):
        return value
    empty = context.get_value_type(kind)(ir.Undefined)
    scalar = context.cast(builder, value, given, types.float32)
    first = builder.insert_element(empty, scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(cgutils.int32_t, kind.lanes)(None))


def _lanewise(
    instruction: Callable[..., Any], *operands: Any, result: Any = None
) -> tuple[Any, Callable[..., Any]]:
    """The signature and code of an operation on vectors; a number among them fills every lane."""
    kind = next(operand for operand in operands if isinstance(operand, VectorType))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return instruction(builder, *(_as_vector(context, builder, *pair, kind) for pair in pairs))

    return (result or kind)(*operands), generate


def _define_operator(function: Any, name: str) -> None:
    def instruction(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, name)(left, right, flags=("contract",))

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _lanewise(instruction, *signature.args)[1](context, builder, signature, arguments)

    type_callable(function)(
        lambda _: lambda left, right: left if isinstance(left, VectorType) else None
    )
    lower_builtin(function, VectorType, types.Any)(lower)


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")


def _select(builder: Any, left: Any, right: Any, below: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), below, otherwise)


@primitive
def where_less(_: Any, left: Any, right: Any, below: Any, otherwise: Any) -> Any:
    return _lanewise(_select, left, right, below, otherwise)


@primitive
def minimum(_: Any, left: Any, right: Any) -> Any:
    return _lanewise(lambda builder, a, b: _select(builder, a, b, a, b), left, right)


@primitive
def maximum(_: Any, left: Any, right: Any) -> Any:
    return _lanewise(lambda builder, a, b: _select(builder, a, b, b, a), left, right)


@primitive
def any_less(_: Any, left: Any, right: Any) -> Any:
    def instruction(builder: Any, a: Any, b: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(a.type.count))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return _lanewise(instruction, left, right, result=types.boolean)


@primitive
def power_of_two(_: Any, biased: Any) -> Any:
    """2 to the power of the integer in each lane's lowest mantissa bits."""

    def instruction(builder: Any, value: Any) -> Any:
        integers = ir.VectorType(cgutils.int32_t, value.type.count)
        exponent = builder.add(builder.bitcast(value, integers), integers([127] * integers.count))
        return builder.bitcast(builder.shl(exponent, integers([23] * integers.count)), value.type)

    return _lanewise(instruction, biased)


@primitive
def filled(_: Any, vectors: Any, number: Any) -> Any:
    """A vector as wide as those of an array, with one number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[1], number, vectors.element)

    return vectors.element(vectors, number), generate


@primitive
def scalars(_: Any, vectors: Any) -> Any:
    """The same memory as single numbers: lane `j` of vector `i` is at `i * lanes + j`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = builder.extract_value(arguments[0], 1)
        length = builder.mul(count, cgutils.intp_t(vectors.element.lanes))
        return builder.insert_value(arguments[0], length, 1)

    return SpanType(types.float32)(vectors), generate
