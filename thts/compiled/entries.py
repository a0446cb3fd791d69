"""Entries: the compiled functions that Python, or a plug-in slot, can call.

An entry is compiled on first use, and cached on disk.
"""

import ctypes
import typing
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Generic, ParamSpec, TypeVar

import numba
from llvmlite import ir

from thts.compiled.cache import EntryCache
from thts.compiled.kernels import inline
from thts.compiled.numba_private import c_function
from thts.compiled.pointers import primitive
from thts.compiled.records import Record, c_type, record, stored_type

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class Entry(Generic[Parameters, Result]):
    """A compiled function of records and numbers, typed by its annotations. It releases the GIL."""

    def __init__(self, function: Callable[Parameters, Result]) -> None:
        self._function, self._cache = function, EntryCache(function)
        hints = typing.get_type_hints(function, include_extras=True)
        if len(hints) <= function.__code__.co_argcount:
            name = f"{function.__module__}.{function.__name__}"
            raise TypeError(f"{name} needs annotations on all its parameters, and on its result.")
        self.annotations = tuple(hints.values())
        result = hints.pop("return")
        self._result = None if result is type(None) else stored_type(result)
        self._arguments = [stored_type(hint) for hint in hints.values()]
        self._c_arguments = [
            ctypes.POINTER(hint) if issubclass(hint, Record) else c_type(stored_type(hint))
            for hint in hints.values()
        ]

    def __call__(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        return self._callable(*args)

    def compile(self) -> int:
        """Compiles the function, or loads it from the cache, and gives its address."""
        return self._compiled.address

    @cached_property
    def _callable(self) -> Callable[..., Result]:
        result = self._result and c_type(self._result)
        return ctypes.CFUNCTYPE(result, *self._c_arguments)(self.compile())

    @cached_property
    def _compiled(self) -> Any:
        signature = tuple(self._arguments), self._result or numba.void
        return c_function(self._function, signature, self._cache)


@record
class PlugIn(Record):
    """A compiled `function(context, request)`, called through its address.

    The caller is compiled once, whatever is plugged in. An empty one has the address 0.
    """

    function: int
    context: int

    @staticmethod
    def of(entry: "Entry[..., None]", context: Record) -> "PlugIn":
        plug_in = PlugIn(entry.compile(), ctypes.addressof(context))
        plug_in.__dict__["in_python"] = partial(entry, context)  # it also keeps the context alive
        return plug_in

    def __call__(self, request: Record) -> None:
        self.__dict__["in_python"](request)


def _indirect_call(builder: Any, result: Any, address: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)


@primitive
def _call_address(_: Any, function: Any, context: Any, request: Any) -> Any:
    def generate(_: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _indirect_call(builder, ir.VoidType(), *arguments)

    return numba.void(function, context, request), generate


@primitive
def call_for_float(_: Any, address: Any, argument: Any) -> Any:
    """Calls an entry that takes one record."""

    def generate(_: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _indirect_call(builder, ir.DoubleType(), *arguments)

    return numba.float64(address, argument), generate


@inline
def call(plug_in: PlugIn, request: Record) -> None:
    _call_address(plug_in.function, plug_in.context, request)
