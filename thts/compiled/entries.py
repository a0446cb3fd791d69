"""Entries: the compiled functions that Python, or a plug-in slot, can call.

An entry is compiled on first use and cached on disk. Numba's cache does not notice a change to a
callee in another file, so each entry's folder is named after a hash of all that its module imports.
"""

import ctypes
import hashlib
import inspect
import logging
import os
import re
import sys
import typing
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

import numba
import platformdirs
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numba.core.runtime import rtsys

from thts.compiled.kernels import inline
from thts.compiled.pointers import BYTE_POINTER, primitive
from thts.compiled.records import Record, c_type, record, stored_type

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_IMPORT = re.compile(r"^from ([\w.]+) import", re.MULTILINE)
_log = logging.getLogger("thts")


class Entry(Generic[Parameters, Result]):
    """A compiled function of records and numbers, typed by its annotations. It releases the GIL."""

    _announced = False

    def __init__(self, function: Callable[Parameters, Result]) -> None:
        self._function = function
        hints = typing.get_type_hints(function, include_extras=True)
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
        folder = _cache_folder(self._function)
        if not Entry._announced and not (folder and any(folder.rglob("*.nbc"))):
            Entry._announced = True
            kept = f"kept in {folder.parent}" if folder else "not kept: set THTS_CACHE to a folder"
            _log.warning("Compiling for this machine, in under a minute. The result is %s.", kept)
        signature = tuple(self._arguments), self._result or numba.void
        compiled: Any = CFunc(self._function, signature, {}, dict(_OPTIONS))
        if folder:
            compiled._cache = _Cache(self._function, folder)
        compiled.compile()
        return compiled


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = users_folder

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it needs to compile, which takes 0.4 s."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


@cache
def _source_and_imports(module: str) -> tuple[bytes, list[str]]:
    source = Path(inspect.getfile(sys.modules[module])).read_text(encoding="utf-8")
    return source.encode(), list(dict.fromkeys(_IMPORT.findall(source)))


def _cache_folder(function: Callable[..., Any]) -> Path | None:
    digest = hashlib.sha256(
        f"{sys.version} {numba.__version__} {numba.config.BOUNDSCHECK} {__file__}".encode()
    )
    packages = {"thts", function.__module__.partition(".")[0]}
    modules = [function.__module__]
    for module in modules:
        source, imported = _source_and_imports(module)
        digest.update(source)
        modules += [m for m in imported if m.partition(".")[0] in packages and m not in modules]
    root = Path(os.environ.get("THTS_CACHE") or platformdirs.user_cache_dir("thts"))
    folder = root / f"{function.__name__}-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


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


@primitive
def _call_address(_: Any, function: Any, context: Any, request: Any) -> Any:
    def generate(_: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.intp_t, BYTE_POINTER])
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return numba.void(function, context, request), generate


@inline
def call(plug_in: PlugIn, request: Record) -> None:
    _call_address(plug_in.function, plug_in.context, request)
