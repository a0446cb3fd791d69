"""Gathers a planner's own code, without running it.

Workers import a copy of what is gathered here, so the code that runs is the code that was
fingerprinted, on any machine, and whatever is edited meanwhile.
"""

import ast
import importlib.machinery
import importlib.util
import os
import site
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from thts.errors import InputError
from thts_lab.experiments.config.parsing import find_file, find_files, read_bytes, within

_NEVER_COPIED = {"thts", "asnets", "envs", "thts_lab", "__main__", *sys.stdlib_module_names}
_SUFFIXES = [*importlib.machinery.EXTENSION_SUFFIXES, ".py"]
_MOST_MEGABYTES = 500


class PlugIns:
    def __init__(self, references: dict[str, Any], needs: list[Any], folder: Path) -> None:
        self.functions: dict[str, tuple[str, str]] = {}  # by setting: a module and a name in it
        self.roots: dict[str, Path] = {}  # by top-level name: the folder that it is imported from
        self.files: dict[Path, bytes] = {}
        self.contents: dict[str, bytes] = {}  # the same, by names that survive a move
        self.needs: dict[str, bytes] = {}  # those of them that are not code
        self._bytes = 0
        for key, reference in references.items():
            with within(key):
                self.functions[key] = self._gather(reference, folder)
        with within("needs"):
            for pattern in needs if references else ():
                for path in find_files(str(pattern), folder):
                    if "__pycache__" not in path.parts:
                        self._keep(path, name := f"needs {os.path.relpath(path, folder)}")
                        self.needs[name] = self.files[path]

    def _gather(self, reference: Any, folder: Path) -> tuple[str, str]:
        module, _, name = str(reference).rpartition(":")
        folders = [folder, Path.cwd()]
        if module.endswith(".py"):
            path = find_file(module, folder)
            module, folders = path.stem, [path.parent, *folders]
            if module in _NEVER_COPIED or "." in module or path != _file_of(module, path.parent):
                raise InputError(f'"{module}" cannot be the name of this module. Rename {path}.')
        elif not all(part.isidentifier() for part in module.split(".")):
            name = ""
        if not name.replace(".", "_").isidentifier():
            hint = " A checkpoint goes in [policies]." * str(reference).endswith(".safetensors")
            raise InputError(
                f'Expected "file.py:function" or "module:function", not {reference!r}.{hint}'
            )
        top = module.partition(".")[0]
        if top not in _NEVER_COPIED:
            root = _root_of(top, folders)
            if root is None:
                raise InputError(f'There is no module "{top}" in {folder}, or installed.')
            if _is_installed(root):
                self._keep_package(top, root)
            self._follow(module, folders)
        return module, name

    def _keep_package(self, top: str, root: Path) -> None:
        """An installed one is taken whole, with its data."""
        self.roots[top] = root
        for path in [*(root / top).rglob("*"), *filter(None, [_file_of(top, root)])]:
            if path.is_file() and "__pycache__" not in path.parts:
                self._keep(path, str(path.relative_to(root)))

    def _follow(self, start: str, folders: list[Path]) -> None:
        """Through import statements, wherever they stand. Installed libraries are left out."""
        waiting, seen = [start], set()
        while waiting:
            module = waiting.pop()
            top = module.partition(".")[0]
            if not top or module in seen or top in _NEVER_COPIED:
                continue
            seen.add(module)
            root = _root_of(top, folders)
            if root is None or _is_installed(root):
                continue
            waiting.append(module.rpartition(".")[0])
            if path := _file_of(module, root):
                add_root(self.roots, top, root)
                self._keep(path, str(path.relative_to(root)))
                if path.suffix == ".py":
                    waiting += _imports(module, path, self.files[path])

    def _keep(self, path: Path, name: str) -> None:
        if path not in self.files:
            self._bytes += path.stat().st_size
            if self._bytes > _MOST_MEGABYTES * 10**6:
                raise InputError(f"With {path}, the plug-ins are over {_MOST_MEGABYTES} MB.")
            self.files[path] = self.contents[name] = read_bytes(path)


def add_root(roots: dict[str, Path], top: str, root: Path) -> None:
    """A process has one module of each name."""
    if roots.setdefault(top, root) != root:
        raise InputError(f'Both {roots[top]} and {root} have a module "{top}". Rename one.')


def _file_of(module: str, root: Path) -> Path | None:
    stem = root.joinpath(*module.split("."))
    paths = [stem / "__init__.py", *(Path(f"{stem}{suffix}") for suffix in _SUFFIXES)]
    return next(filter(os.path.isfile, paths), None)


def _root_of(top: str, folders: list[Path]) -> Path | None:
    """As in Python, a folder without __init__.py counts only if there is nothing else."""
    for folder in folders:
        if _file_of(top, folder):
            return folder
    spec = importlib.util.find_spec(top)
    if spec and spec.origin and spec.has_location:
        return Path(spec.origin).parents[spec.submodule_search_locations is not None].resolve()
    others = [Path(path).parent for path in (spec and spec.submodule_search_locations) or ()]
    return next((path.resolve() for path in [*folders, *others] if os.path.isdir(path / top)), None)


def is_library(path: Path) -> bool:
    return any(map(_is_installed, path.parents))


def _is_installed(root: Path) -> bool:
    libraries = [Path(path).resolve() for path in site.getsitepackages()]
    return root in libraries or root.name in ("site-packages", "dist-packages")


def _imports(module: str, path: Path, source: bytes) -> Iterator[str]:
    try:
        tree = ast.parse(source, str(path))
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not Python: {error}.") from None
    parts = module.split(".") + (["__init__"] if path.stem == "__init__" else [])
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [*(parts[: -node.level] if node.level else []), *filter(None, [node.module])]
            yield from (".".join([*base, alias.name]) for alias in node.names)
