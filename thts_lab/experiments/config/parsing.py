"""What all parts of a config need: tables, paths, names, and errors that say where they are."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from thts.errors import InputError, refusing_os_errors, unknown_name
from thts.validation import given_values

_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_PLACEHOLDER = re.compile(r"\{([\w-]+(?:[:!][^{}]*)?)\}")
_LONGEST_NAME = 500


@contextmanager
def within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def table(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"Expected a table of keys and values, not {value!r}.")
    return given_values(value)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def find_files(pattern: str, folder: Path) -> list[Path]:
    """Absolute, and in the order of their numbers. A name that exists is never a pattern."""

    def value_of(variable: re.Match[str]) -> str:
        name = variable[1] or variable[2]
        if not os.environ.get(name):
            raise InputError(f'"{pattern}" needs the environment variable {name}. Set it.')
        return os.environ[name]

    def expanded(escape: Any) -> str:
        text = _VARIABLE.sub(lambda variable: escape(value_of(variable)), pattern)
        return os.path.expanduser(text)  # noqa: PTH111 - Path's raises for an unknown user

    literal = folder / expanded(str)
    try:
        names = glob.glob(expanded(glob.escape), root_dir=folder, recursive=True)  # noqa: PTH207
        paths = [literal] if literal.is_file() else [folder / name for name in names]
        found = [absolute(path) for path in paths if path.is_file()]
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot look for {pattern!r}: {error}.") from None
    if not found:
        raise InputError(f"No file matches {literal}.")
    return sorted(found, key=_natural_order)


def find_file(pattern: str, folder: Path) -> Path:
    first, *others = find_files(pattern, folder)
    if others:
        raise InputError(f'"{pattern}" matches {len(others) + 1} files, and one is needed.')
    return first


def absolute(path: Path) -> Path:
    """A link keeps its own name, which may be a module's."""
    return path.parent.resolve() / path.name


def _natural_order(path: Path) -> list[Any]:
    parts = re.split(r"(\d+)", str(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def read_bytes(path: Path) -> bytes:
    with refusing_os_errors("read", path):
        return path.read_bytes()


def placeholders(template: str) -> set[str]:
    return {key.replace("-", "_") for key in _PLACEHOLDER.findall(template)}


def filled(template: str, values: Mapping[str, str]) -> str:
    if unknown := placeholders(template) - values.keys():
        raise unknown_name("placeholder", min(unknown), values)
    return _PLACEHOLDER.sub(lambda match: values[match[1].replace("-", "_")], template)


def check_names(kind: str, names: Iterable[str], advice: str) -> None:
    """A name is part of a row's identity, and a row is one line."""
    for name, count in Counter(names).items():
        if not (name.strip() and name.isprintable() and len(name) <= _LONGEST_NAME):
            raise InputError(
                f"A {kind}'s name is one line of 1 to {_LONGEST_NAME} characters, "
                f"not {name[:_LONGEST_NAME]!r}."
            )
        if count > 1:
            raise InputError(f'{count} {kind}s are named "{name}". {advice}')
