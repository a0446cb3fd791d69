"""Credal sets: the distributions that nature may give the branches of one ground choice."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from thts.ppddl.intervals import Box
from thts.ppddl.lifted import Atom
from thts.ppddl.linear_constraints import Linear

CORNER_LIMIT = 1024
_SOME_CORNERS = 16

Shares = tuple[float, ...]  # [branch]


class CredalSet(NamedTuple):
    nominal: Shares  # above 0 wherever `upper` is
    lower: Shares
    upper: Shares
    corners: tuple[Shares, ...] = ()
    has_all_corners: bool = True
    is_box: bool = True  # it holds every distribution between the bounds
    is_segment: bool = False  # its two corners are the ends of one name, the lower first
    names: tuple[Atom, ...] = ()  # the named probabilities that it reads
    forms: tuple[Linear, ...] = ()  # [branch] its probability, in those names

    @property
    def is_precise(self) -> bool:
        return self.lower == self.upper

    @property
    def possible(self) -> list[int]:
        """The branches that are in the operator tables."""
        return [branch for branch, high in enumerate(self.upper) if high > 0]


def precise(shares: Sequence[Fraction | float]) -> CredalSet:
    only = tuple(map(float, shares))
    return CredalSet(only, only, only)


@lru_cache(maxsize=4096)
def boxed(box: Box, nominal: tuple[Fraction, ...] | None = None) -> CredalSet:
    visits = list(islice(_raised(box, 0, box.left, ()), CORNER_LIMIT + 1))
    corners = [corner for found in visits for corner in found]
    has_all = max(len(visits), len(corners)) <= CORNER_LIMIT
    middle, lower, upper = (tuple(map(float, shares)) for shares in (nominal or box.centre, *box))
    distinct = dict.fromkeys(corners if has_all else _some_corners(box))
    return CredalSet(middle, lower, upper, tuple(distinct), has_all)


def _raised(box: Box, start: int, left: Fraction, full: tuple[int, ...]) -> Iterator[list[Shares]]:
    """A corner has some branches `full`, one that takes what is left, and the rest at their least.

    Yields the corners of each set of full branches, so that the caller can count the work.
    """
    rooms = [high - low for low, high in zip(*box, strict=True)]
    base = [float(box.upper[at] if at in full else low) for at, low in enumerate(box.lower)]
    yield [
        (*base[:at], float(box.lower[at] + left), *base[at + 1 :])
        for at, room in enumerate(rooms)
        if left <= room and at not in full
    ]
    for at in range(start, len(rooms)):
        if 0 < rooms[at] < left:
            yield from _raised(box, at + 1, left - rooms[at], (*full, at))


def _some_corners(box: Box) -> Iterator[Shares]:
    count = len(box.lower)
    for first in range(0, count, -(-count // _SOME_CORNERS)):
        shares, left = list(box.lower), box.left
        for at in (*range(first, count), *range(first)):
            shares[at] = min(box.upper[at], box.lower[at] + left)
            left -= shares[at] - box.lower[at]
        yield tuple(map(float, shares))
