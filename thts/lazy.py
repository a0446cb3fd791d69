"""Lets a package list its public names without importing what they need."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(modules: dict[str, list[str]]) -> tuple[list[str], Callable[[str], Any]]:
    """A package's `__all__` and `__getattr__`, from the names that each module provides."""
    home = {name: module for module, names in modules.items() for name in names}

    def find(name: str) -> Any:
        if name not in home:
            raise AttributeError(f"No public name {name!r}; there are: {', '.join(sorted(home))}")
        return getattr(import_module(home[name]), name)

    return sorted(home), find
