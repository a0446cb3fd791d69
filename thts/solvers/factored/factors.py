"""Factors: functions of a few variables, as tables.

A variable is an atom's number or, from `atom_count` on, one of nature's choices of a corner.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thts.solvers.factored.time_limit import check_time

MOST_ENTRIES = 1 << 22  # in one table

Scope = tuple[int, ...]  # ascending, so atoms come before nature's variables
Array = NDArray[Any]


class TooLarge(Exception):
    """The message names what would be too large."""


class Factor:
    """The table has an axis for each variable, and a last one for cases that are handled alike."""

    __slots__ = "scope", "table"

    def __init__(self, scope: Scope, table: Array) -> None:
        self.scope, self.table = scope, table

    @property
    def sizes(self) -> dict[int, int]:
        return dict(zip(self.scope, self.table.shape, strict=False))

    def over(self, scope: Scope) -> Array:
        """The table, ready to broadcast over a wider scope."""
        if scope == self.scope:
            return self.table
        sizes = self.sizes
        return self.table.reshape([*(sizes.get(variable, 1) for variable in scope), -1])

    def at(self, points: Array, cases: Array) -> Array:
        """`points[variable]` has a value for each of `cases`."""
        return self.table[(*(points[variable] for variable in self.scope), cases)]

    def __add__(self, other: Factor) -> Factor:
        return self._combined(np.add, other)

    def __sub__(self, other: Factor) -> Factor:
        return self._combined(np.subtract, other)

    def __mul__(self, other: Factor | float) -> Factor:
        if not isinstance(other, Factor):
            check_time()
            return Factor(self.scope, self.table * other)
        if self is ONE or other is ONE:
            return other if self is ONE else self
        return self._combined(np.multiply, other)

    def _combined(self, operation: np.ufunc, other: Factor) -> Factor:
        check_time()
        scope = self.scope if self.scope == other.scope else tuple(joint_sizes([self, other]))
        return Factor(scope, operation(self.over(scope), other.over(scope)))


ZERO, ONE = Factor((), np.zeros(1)), Factor((), np.ones(1))


def joint_sizes(factors: Iterable[Factor]) -> dict[int, int]:
    """The variables of one table that could hold them all, in order."""
    check_time()
    sizes: dict[int, int] = {}
    for factor in factors:
        sizes |= factor.sizes
    if math.prod(sizes.values()) > MOST_ENTRIES:
        raise TooLarge("one condition or effect depends on too many atoms and choices")
    return dict(sorted(sizes.items()))


def total(factors: Iterable[Factor]) -> Factor:
    """Small ones are added first, which costs least."""
    ordered = sorted(factors, key=lambda factor: factor.table.size)
    return reduce(Factor.__add__, ordered) if ordered else ZERO


def product(factors: Iterable[Factor]) -> Factor:
    return reduce(Factor.__mul__, factors, ONE)


def indicator(literal: int) -> Factor:
    return Factor((literal >> 1,), np.array([[literal & 1], [~literal & 1]], float))


def only_where(truth: Factor) -> Factor:
    """Added to others, it keeps their maximum to where `truth` is 1."""
    return Factor(truth.scope, np.where(truth.table, 0.0, -np.inf))


def stacked(cases: Sequence[Factor]) -> Factor:
    """One factor with a case for each of these, which are mostly the same few objects."""
    position = {factor: at for at, factor in enumerate(dict.fromkeys(cases))}
    sizes = joint_sizes(position)
    table = np.empty((*sizes.values(), len(position)))
    for factor, at in position.items():
        table[..., at : at + 1] = factor.over(tuple(sizes))
    return Factor(tuple(sizes), table.take([position[factor] for factor in cases], axis=-1))
