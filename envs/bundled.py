"""From a spec such as "cosanostra:30" or "tireworld:1-3" to PPDDL text and tasks."""

from __future__ import annotations

import re
from numbers import Integral

import thts
from envs.domains import FAMILIES
from envs.family import Family
from thts.errors import InputError, checked_name

NAMES = tuple(FAMILIES)

_NAME = re.compile(r"[\w-]+")
_SIZES = re.compile(r"(\d{1,100})(?:-(\d{1,100}))?", re.ASCII)


def is_bundled(spec: object) -> bool:
    """Whether this is meant as a bundled problem, rightly spelt or not, and not as a file."""
    if not isinstance(spec, str):
        return False
    name, _, numbers = spec.partition(":")
    return name in FAMILIES or bool(_NAME.fullmatch(name) and _SIZES.fullmatch(numbers))


def sizes(spec: str) -> tuple[str, range]:
    """The name and the sizes in NAME:SIZE or NAME:LOW-HIGH."""
    if not isinstance(spec, str):
        raise InputError(f'A bundled problem is a string such as "cosanostra:5", not {spec!r}.')
    name, _, numbers = spec.partition(":")
    _family(name)
    match = _SIZES.fullmatch(numbers)
    if match is None:
        raise InputError(f'"{spec}" needs a size or a range, such as {name}:5 or {name}:2-5.')
    low, high = int(match[1]), int(match[2] or match[1])
    _check_size(name, low)
    _check_size(name, high)
    if low > high:
        raise InputError(f'The range in "{spec}" is reversed. Write {name}:{high}-{low}.')
    return name, range(low, high + 1)


def domain_text(name: str) -> str:
    return _family(name).domain


def problem_text(name: str, size: int, seed: int = 0) -> str:
    """The same text for the same arguments, in any process."""
    _check_size(name, size)
    if not _is_whole(seed) or seed < 0:
        raise InputError(f"A seed is a whole number, 0 or more, not {seed!r}.")
    return _family(name).problem_text(name, int(size), int(seed))


def load(spec: str, seed: int = 0, unit_costs: bool = False, widen: float = 0) -> thts.Task:
    """The task for NAME:SIZE."""
    name, wanted = sizes(spec)
    if len(wanted) > 1:
        raise InputError(
            f'"{spec}" is {len(wanted)} problems, and one is needed, such as {name}:{wanted[-1]}.'
        )
    return load_all(spec, seed, unit_costs, widen)[0]


def load_all(
    spec: str, seed: int = 0, unit_costs: bool = False, widen: float = 0
) -> list[thts.Task]:
    """A task for each size in NAME:SIZE or NAME:LOW-HIGH, smallest first."""
    name, wanted = sizes(spec)
    return [
        thts.loads(
            domain_text(name), problem_text(name, size, seed), unit_costs=unit_costs, widen=widen
        )
        for size in wanted
    ]


def _family(name: str) -> Family:
    return FAMILIES[checked_name("bundled domain", name, NAMES)]


def _check_size(name: str, size: int) -> None:
    family = _family(name)
    if not _is_whole(size) or not family.smallest <= size <= family.largest:
        raise InputError(f"{name} has sizes {family.smallest} to {family.largest}, not {size!r}.")


def _is_whole(number: object) -> bool:
    return isinstance(number, Integral) and not isinstance(number, bool)
