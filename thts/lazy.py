"""Lets a package list its public names without importing what they need."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

_EXPORT = re.compile(r"from ([\w.]+) import [\s(]*(\w+) as \2\b")


def lazy_names(file: str) -> tuple[list[str], Callable[[str], Any]]:
    """A package's `__all__` and `__getattr__`, from the `from m import x as x` lines in its file.

    Those stand under `if TYPE_CHECKING`, so one list serves both Python and type checkers.
    """
    home = {name: module for module, name in _EXPORT.findall(Path(file).read_text("utf-8"))}

    def find(name: str) -> Any:
        if name not in home:
            raise AttributeError(f"No public name {name!r}; there are: {', '.join(sorted(home))}")
        return getattr(import_module(home[name]), name)

    return sorted(home), find
