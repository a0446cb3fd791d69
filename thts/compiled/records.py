"""Records: C structs that Python and kernels both read and write, by field name.

Nothing is reference-counted, and Python needs no compiled accessors, which keeps kernels quick to
run and to compile. The Python object keeps its arrays alive, and converts any of another type.
"""

from __future__ import annotations

import ctypes
import typing
from operator import attrgetter
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numba import types
from numpy.typing import NDArray

from thts.compiled.memory import Arena
from thts.compiled.pointers import RecordType, SpanType

UInt8 = Annotated[int, types.uint8]
Int16 = Annotated[int, types.int16]
Int32 = Annotated[int, types.int32]
UInt64 = Annotated[Any, types.uint64]
Float32 = Annotated[float, types.float32]
Bytes = Annotated[NDArray[np.uint8], SpanType(types.uint8)]
Ints = Annotated[NDArray[Any], SpanType(types.int32)]
Words = Annotated[NDArray[np.int64], SpanType(types.int64)]
Singles = Annotated[NDArray[np.float32], SpanType(types.float32)]
Floats = Annotated[NDArray[np.float64], SpanType(types.float64)]
_NUMBERS = {int: types.int64, float: types.float64, bool: types.boolean}


class Record(ctypes.Structure):
    """Subclass it, annotate the fields and decorate it with `record`. Fields start at zero."""

    __slots__ = ("__weakref__", "_attached")
    numba_type: ClassVar[RecordType]
    defaults: ClassVar[dict[str, Any]]  # the values written beside fields, to give as keywords

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        """Python objects attached on purpose, through `vars`. No assignment lands here."""
        if not hasattr(self, "_attached"):
            self._attached: dict[str, Any] = {}
        return self._attached

    def copied(self, **fields: Any) -> Self:
        """It shares the arrays that are not given anew."""
        copy = type(self).from_buffer_copy(self)
        slots: tuple[str, ...] = self.__slots__
        kept = {slot: getattr(self, slot) for slot in slots if hasattr(self, slot)}
        for name, value in (kept | fields).items():
            setattr(copy, name, value)
        return copy


Row = TypeVar("Row", bound=Record)


class Rows(Generic[Row]):
    """An array of records."""

    def __init__(self, row: type[Row], count: int, arena: Arena | None = None) -> None:
        self.row = row
        self.memory = (arena or Arena()).zeros((count, ctypes.sizeof(row)), np.uint8)
        self.owned: object = None  # keeps alive the arrays that the rows point to

    def __getitem__(self, index: int) -> Row:
        return self.row.from_buffer(self.memory[index].data)

    def __len__(self) -> int:
        return len(self.memory)


def stored_type(annotation: Any) -> Any:
    """The Numba type that an annotation stands for."""
    if typing.get_origin(annotation) is Annotated:
        return annotation.__metadata__[0]
    if typing.get_origin(annotation) is Rows:
        return SpanType(typing.get_args(annotation)[0].numba_type)
    if annotation in _NUMBERS:
        return _NUMBERS[annotation]
    if hasattr(annotation, "numba_type"):
        return annotation.numba_type
    if hasattr(annotation, "_fields"):  # a named tuple of floats, stored in place
        return types.NamedUniTuple(types.float64, len(annotation._fields), annotation)
    raise TypeError(f"Compiled code cannot hold a {annotation}: use a number, a @record or Ints.")


def c_type(stored: Any) -> Any:
    if isinstance(stored, RecordType):
        return ctypes.c_void_p
    if isinstance(stored, SpanType):
        return ctypes.c_int64 * 2
    if isinstance(stored, types.NamedUniTuple):
        return ctypes.c_double * stored.count
    return np.ctypeslib.as_ctypes_type(np.dtype(stored.name))


def record(cls: type[Row]) -> type[Row]:
    """Lays out a Record's annotated fields. Setting any other name is an AttributeError."""
    hints = typing.get_type_hints(cls, include_extras=True)
    stored = {name: stored_type(hints[name]) for name in cls.__annotations__}
    pointers = [name for name, kind in stored.items() if isinstance(kind, RecordType | SpanType)]
    # Slots refuse other names at no cost, unlike `__setattr__`, but only a new class can get them.
    body = {name: value for name, value in vars(cls).items() if name not in {"__dict__", *stored}}
    body["defaults"] = {name: value for name, value in vars(cls).items() if name in stored}
    body["__slots__"] = tuple(f"_kept_{name}" for name in pointers)
    body["_fields_"] = [(name, c_type(kind)) for name, kind in stored.items()]
    cls = typing.cast(Any, type(cls))(cls.__name__, cls.__bases__, body)
    layout = {name: (getattr(cls, name).offset, kind) for name, kind in stored.items()}
    cls.numba_type = RecordType(f"{cls.__module__}.{cls.__name__}", ctypes.sizeof(cls), layout)
    for name, kind in stored.items():
        if name in pointers:
            setattr(cls, name, _owning_property(name, kind, getattr(cls, name)))
        elif isinstance(kind, types.NamedUniTuple):
            setattr(cls, name, _tuple_property(kind.instance_class, getattr(cls, name)))
    return cls


def _owning_property(name: str, kind: Any, slot: Any) -> property:
    store, kept = slot.__set__, f"_kept_{name}"

    def assign_record(self: Record, value: Record) -> None:
        store(self, ctypes.addressof(value))
        setattr(self, kept, value)

    def assign_rows(self: Record, value: Rows[Any]) -> None:
        store(self, (value.memory.ctypes.data, len(value.memory)))
        setattr(self, kept, value)

    def assign_array(self: Record, value: Any) -> None:
        value = np.ascontiguousarray(value, dtype)
        store(self, (value.ctypes.data, value.size // lanes))
        setattr(self, kept, value)

    if isinstance(kind, RecordType):
        return property(attrgetter(kept), assign_record)
    if isinstance(kind.element, RecordType):
        return property(attrgetter(kept), assign_rows)
    dtype = np.dtype(getattr(kind.element, "scalar", kind.element).name)
    lanes = getattr(kind.element, "lanes", 1)
    return property(attrgetter(kept), assign_array)


def _tuple_property(named_tuple: Any, slot: Any) -> property:
    return property(lambda self: named_tuple._make(slot.__get__(self)[:]), slot.__set__)
