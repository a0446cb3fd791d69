"""The cache of compiled code: one file for each entry, which is either whole or ignored.

Numba's own cache does not notice a change to a callee in another file, loads damaged machine code
unchecked, and has an index in which two processes can give one file to two kinds of processor.
Here a file's name is a hash of all that its code depends on, and it starts with a checksum.
"""

import hashlib
import inspect
import logging
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from itertools import accumulate
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs

# Parsing the sources instead would slow every start. A false match only makes the hash cover more.
_IMPORT = re.compile(r"[\n:;][ \t]*(?:from +([\w.]+) +)?import\b *(\([^)]*|[^\n;]*)")
_COMPUTED_IMPORT = re.compile(r"\n\w.*(?:import_module|__import__)\(.*")
_CHECKSUM_SIZE = hashlib.sha256().digest_size
_log = logging.getLogger("thts")


class EntryCache:
    """One entry's code. A `processor` is the platform, and the processor's name and features."""

    _has_announced = False
    _has_warned = False  # that code is not kept

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__name__
        # Read on import, since the files may be replaced before the entry is first used.
        self._sources = _source_digests(function.__module__)

    def load(self, processor: object) -> bytes | None:
        path = self._path(processor)
        payload = _read(path)
        if payload is None:
            _announce(path.parent)
        return payload

    def save(self, processor: object, payload: bytes) -> None:
        path = self._path(processor)
        try:
            _write(path, payload)
        except OSError as error:
            if not EntryCache._has_warned:
                EntryCache._has_warned = True
                _log.warning(
                    "Compiled code could not be kept in %s: %s. Set THTS_CACHE to another folder.",
                    path.parent,
                    error.strerror,
                )

    def _path(self, processor: object) -> Path:
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        options = numba.config.BOUNDSCHECK, int(numba.config.OPT)
        key = hashlib.sha256(repr((versions, processor, options)).encode() + self._sources)
        folder = Path(os.environ.get("THTS_CACHE") or platformdirs.user_cache_dir("thts"))
        return folder / f"{self._name}-{key.hexdigest()[:32]}.entry"


def _source_digests(first: str) -> bytes:
    """Of a module and all that it imports, in any form, from thts or from its own package."""
    package = sys.modules[first].__package__ or ""
    own, modules = package.partition(".")[0], [first]
    files = {first: (inspect.getfile(sys.modules[first]), package)}
    for module in modules:
        for name, file in _digest_and_imports(module, *files[module], own)[1].items():
            if name not in files:
                files[name] = file
                modules.append(name)
    return b"".join(_digest_and_imports(module, *files[module], own)[0] for module in modules)


@cache
def _find(name: str) -> tuple[str, str] | None:
    """A module's file and package, if it is a module. What has been imported so far is no guide."""
    top, *parts = name.split(".")
    for folder in sys.modules[top].__path__:
        stem = os.sep.join([folder, *parts])  # noqa: PTH118 (Path is slow for so many names)
        if os.path.isfile(file := f"{stem}/__init__.py"):
            return file, name
        if os.path.isfile(file := f"{stem}.py"):
            return file, name.rpartition(".")[0]
    if getattr(sys.modules.get(name), "__file__", None):
        raise ImportError(f"Compiled code cannot be cached without the source of {name}.")
    return None


@cache
def _digest_and_imports(
    module: str, file: str, package: str, own: str
) -> tuple[bytes, dict[str, tuple[str, str]]]:
    """The imports are those from thts and from `own`, each with its file and package."""
    source = "\n" + Path(file).read_text(encoding="utf-8")
    code = re.sub("#.*", "", source).replace("\\\n", " ")
    if computed := _COMPUTED_IMPORT.search(code):
        raise ImportError(
            f"The cache of compiled code cannot follow `{computed[0].strip()}` in {file}. "
            "Use an import statement."
        )
    imports: list[str] = []
    for origin, listed in _IMPORT.findall(code):
        origin = resolve_name(origin, package)
        if origin and origin.partition(".")[0] not in ("thts", own):
            continue
        if origin and (found := _find(origin)) and found[1] != origin:  # it has no submodules
            imports.append(origin)
            continue
        names = re.findall(r"(?:^|[(,])\s*(\w[\w.]*)", listed)
        if origin:
            imports += [origin, *(f"{origin}.{name}" for name in names)]
        else:  # `import a.b` gives access to `a` too
            imports += [m for name in names for m in accumulate(name.split("."), "{}.{}".format)]
    ours = (name for name in imports if name.partition(".")[0] in ("thts", own))
    files = {name: found for name in ours if (found := _find(name))}
    return hashlib.sha256((module + source).encode()).digest(), files


def _checksum(path: Path, payload: bytes) -> bytes:
    """It covers the name, so that one entry's file cannot pass for another's."""
    return hashlib.sha256(path.name.encode() + payload).digest()


def _read(path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
    return payload if checksum == _checksum(path, payload) else None


def _write(path: Path, payload: bytes) -> None:
    """Other processes see the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_suffix(f".{os.urandom(8).hex()}.tmp")
    try:
        temporary.write_bytes(_checksum(path, payload) + payload)
        temporary.replace(path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _announce(folder: Path) -> None:
    if EntryCache._has_announced:
        return
    EntryCache._has_announced = True
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.path.isdir(folder) and os.access(folder, os.W_OK):
        kept = f"kept in {folder}"
    else:
        kept, EntryCache._has_warned = "not kept: set THTS_CACHE to a folder", True
    _log.warning("Compiling for this machine, in under a minute. The result is %s.", kept)
