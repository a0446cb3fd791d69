"""How kernels see records and arrays: a bare pointer, and a pointer with a length (a span).

Kernels read every integer as 64 bits and every float as a double, whatever is stored. Negative
indices do not wrap round.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from thts.compiled.numba_private import AttributeTemplate

BYTE_POINTER = ir.IntType(8).as_pointer()
_ELEMENT = "element"  # one place for all arrays, since some are viewed as two types


class RecordType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, size: int, fields: dict[str, tuple[int, Any]]) -> None:
        self.size = size
        self.fields = fields  # name -> offset and stored type
        super().__init__(name)


class SpanType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Span[{element}]")


@register_model(RecordType)
class _RecordModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: RecordType) -> None:
        super().__init__(manager, kind, BYTE_POINTER)


@register_model(SpanType)
class _SpanModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: SpanType) -> None:
        super().__init__(manager, kind, [("start", types.voidptr), ("length", types.int64)])


def _widened(stored: Any) -> Any:
    if isinstance(stored, types.Integer) and stored.bitwidth < 64:
        return types.int64
    return types.float64 if isinstance(stored, types.Float) else stored


def _tagged(builder: Any, access: Any, place: str) -> Any:
    """Tells LLVM that different places never overlap, so a store forces no other place's reload."""
    add = builder.module.add_metadata
    kind = add([place, add(["records"]), cgutils.intp_t(0)])
    access.set_metadata("tbaa", add([kind, kind, cgutils.intp_t(0)]))
    return access


def _load(context: Any, builder: Any, address: Any, stored: Any, place: str) -> Any:
    model = context.data_model_manager[stored]
    pointer = builder.bitcast(address, model.get_data_type().as_pointer())
    value = model.from_data(builder, _tagged(builder, builder.load(pointer, align=1), place))
    return context.cast(builder, value, stored, _widened(stored))


def _store(context: Any, builder: Any, address: Any, stored: Any, value: Any, place: str) -> None:
    model = context.data_model_manager[stored]
    pointer = builder.bitcast(address, model.get_data_type().as_pointer())
    _tagged(builder, builder.store(model.as_data(builder, value), pointer, align=1), place)


@infer_getattr
class _RecordFields(AttributeTemplate):  # type: ignore[misc]
    key = RecordType

    def generic_resolve(self, kind: RecordType, name: str) -> Any:
        return _widened(kind.fields[name][1]) if name in kind.fields else None


def _lowering(decorator: Callable[..., Any], *key: Any) -> Callable[[Any], Any]:
    return decorator(*key)


@_lowering(lower_getattr_generic, RecordType)
def _get_field(context: Any, builder: Any, kind: RecordType, pointer: Any, name: str) -> Any:
    offset, stored = kind.fields[name]
    address = builder.gep(pointer, [cgutils.intp_t(offset)])
    return _load(context, builder, address, stored, f"{kind}.{name}")


@_lowering(lower_setattr_generic, RecordType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    offset, stored = signature.args[0].fields[name]
    address = builder.gep(arguments[0], [cgutils.intp_t(offset)])
    value = context.cast(builder, arguments[1], signature.args[1], stored)
    _store(context, builder, address, stored, value, f"{signature.args[0]}.{name}")


def _element_address(context: Any, builder: Any, kind: SpanType, span: Any, index: Any) -> Any:
    if isinstance(kind.element, RecordType):
        size = kind.element.size
    else:
        size = context.get_abi_sizeof(context.get_data_type(kind.element))
    offset = builder.mul(index, cgutils.intp_t(size))
    return builder.gep(builder.extract_value(span, 0), [offset], inbounds=True)


def _check_bound(context: Any, builder: Any, index: Any, relation: str, span: Any) -> None:
    if config.BOUNDSCHECK:
        inside = builder.icmp_unsigned(relation, index, builder.extract_value(span, 1))
        with cgutils.if_unlikely(builder, builder.not_(inside)):
            message = f"index out of bounds in {builder.function.name}"
            context.call_conv.return_user_exc(builder, IndexError, (message,))


def _indexed(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    _check_bound(context, builder, index, "<", arguments[0])
    return _element_address(context, builder, signature.args[0], arguments[0], index)


@_lowering(type_callable, operator.getitem)
def _type_get_item(_: Any) -> Any:
    return lambda span, index: _widened(span.element) if isinstance(span, SpanType) else None


@_lowering(lower_builtin, operator.getitem, SpanType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    element = signature.args[0].element
    address = _indexed(context, builder, signature, arguments)
    if isinstance(element, RecordType):
        return address
    return _load(context, builder, address, element, _ELEMENT)


@_lowering(type_callable, operator.setitem)
def _type_set_item(_: Any) -> Any:
    return lambda span, index, value: types.none if isinstance(span, SpanType) else None


@_lowering(lower_builtin, operator.setitem, SpanType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _indexed(context, builder, signature, arguments)
    element = signature.args[0].element
    value = context.cast(builder, arguments[2], signature.args[2], element)
    _store(context, builder, address, element, value, _ELEMENT)
    return context.get_dummy_value()


@_lowering(type_callable, len)
def _type_length(_: Any) -> Any:
    return lambda span: types.int64 if isinstance(span, SpanType) else None


@_lowering(lower_builtin, len, SpanType)
def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


def primitive(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Declares a function that is written as LLVM instructions; see Numba's `intrinsic`."""
    return intrinsic(definition)


@primitive
def prefetch(_: Any, span: Any, index: Any) -> Any:
    """Starts fetching an element that will be read soon. Any index is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [BYTE_POINTER, *[cgutils.int32_t] * 3])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep_close, data = map(cgutils.int32_t, (0, 3, 1))
        address = _element_address(context, builder, span, *arguments)
        builder.call(fetch, [address, for_reading, keep_close, data])

    return types.void(span, types.int64), generate


@primitive
def copy_row(_: Any, source: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cgutils.raw_memcpy(builder, arguments[1], arguments[0], cgutils.intp_t(source.size), 1)

    return types.void(source, source), generate


@primitive
def window(_: Any, span: Any, start: Any, length: Any) -> Any:
    """A view of `length` elements from `start`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole, first, count = arguments
        _check_bound(context, builder, builder.add(first, count), "<=", whole)
        address = _element_address(context, builder, span, whole, first)
        return builder.insert_value(builder.insert_value(whole, address, 0), count, 1)

    return span(span, types.int64, types.int64), generate
