"""Reads the operator tables into trees, in which actions share every part that they have alike."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from thts.model.operators import CHOICE, Operators, corners_of
from thts.solvers.factored.factors import ONE, Factor, TooLarge, indicator, product
from thts.solvers.factored.ties import can_move_together, family_of
from thts.solvers.factored.time_limit import check_time

Test = int | tuple["Tests", ...]  # a literal, or the options of a disjunction
Tests = tuple[Test, ...]
_Corners = tuple[tuple[float, ...], ...]  # [branch][corner]


class Effect:
    """Where it `holds`, it makes its changes and all its parts happen, or one by their `shares`."""

    def __init__(
        self,
        holds: Factor,
        changes: tuple[int, ...],
        reward: float,
        parts: tuple[Effect, ...],
        shares: list[Factor],
    ) -> None:
        self.holds, self.changes, self.parts, self.shares = holds, changes, parts, shares
        own = frozenset(literal >> 1 for literal in changes)
        self.atoms: frozenset[int] = own.union(*(part.atoms for part in parts))
        # The expected reward is their sum.
        self.rewards: list[Factor] = [holds * reward] if reward else []
        for part, share in zip(parts, shares or [ONE] * len(parts), strict=True):
            self.rewards += [holds * share * factor for factor in part.rewards]

    @cached_property
    def parts_by_atom(self) -> dict[int, list[int]]:
        """The positions of the parts that can change each atom."""
        positions = defaultdict(list)
        for position, part in enumerate(self.parts):
            for atom in part.atoms:
                positions[atom].append(position)
        return dict(positions)

    @cached_property
    def influences(self) -> set[tuple[int, int]]:
        """Pairs of an atom and a parent: another on which its next value depends."""
        own = {(atom, other) for atom in self.atoms for other in self.holds.scope if atom != other}
        return own.union(*(part.influences for part in self.parts))


class ActionRule(NamedTuple):
    """An action. Its effect makes no changes but through its parts."""

    precondition: Tests
    effect: Effect


class Reader:
    """Unless nature is nominal, an imprecise choice's shares depend on a variable that nature sets.

    Choices about the same atoms that never fire together share one, which keeps factors small.
    """

    def __init__(self, operators: Operators, nature: str) -> None:
        self._operators, self._keeps_ties = operators, nature == "worst"
        self.atom_count = operators.atom_count
        self._variables: dict[Any, int] = {}
        self._taken: dict[int, int] = {}  # variable -> the contexts where this action uses it
        self._named: dict[int, dict[int, Tests]] = {}  # family -> this action's choices -> path
        self._tied: dict[int, bool] = {}  # family -> whether this action's choices move together
        # Memory views give plain numbers, and take no time to make.
        self._kind, self._cost = operators.kind.data, operators.cost.data
        self._probability = operators.probability.data
        self._tests = operators.test_start.data, operators.tests.data
        self._changes = operators.change_start.data, operators.changes.data
        self._children = operators.child_start.data, operators.children.data
        is_open = operators.is_imprecise and nature != "nominal"
        self._credal = operators.credal.data if is_open else None
        self.truth, self._contexts = cache(self._truth), cache(self._find_contexts)
        self._shared, self._corners = cache(self._new_effect), cache(self._read_corners)
        self._can_overlap = cache(self._find_overlap)

    @property
    def variable_count(self) -> int:
        return self.atom_count + len(self._variables)

    def rule(self, action: int) -> ActionRule:
        self._tied = {}
        rule = self._rule(action)
        self._tied = {
            family: can_move_together(self._operators, list(paths))
            for family, paths in self._named.items()
            if self._can_overlap(tuple(paths.values()))
        }
        return self._rule(action) if self._tied else rule

    def _rule(self, action: int) -> ActionRule:
        self._taken, self._named = {}, {}
        own = [self._shared((), (literal,), 0.0, ()) for literal in _of(self._changes, action)]
        parts = (*own, *(self._effect(child, ()) for child in _of(self._children, action)))
        return ActionRule(self.tests(action), self._shared((), (), -self._cost[action], parts))

    def tests(self, node: int) -> Tests:
        return tuple(self._spelt_out(_of(self._tests, node)))

    def _spelt_out(self, tests: Iterable[int]) -> Iterator[Test]:
        for test in tests:
            if test >= 0:
                yield test
            else:
                options = tuple(map(self.tests, _of(self._children, ~test)))
                yield from options[0] if len(options) == 1 else [options]

    def _truth(self, tests: Tests) -> Factor:
        """1 where all hold, and otherwise 0."""
        return product(
            indicator(test)
            if isinstance(test, int)
            else ONE - product(ONE - self.truth(option) for option in test)
            for test in tests
        )

    def _effect(self, node: int, path: Tests) -> Effect:
        """`path` has the tests above it."""
        tests = self.tests(node) if self._tests[0][node] < self._tests[0][node + 1] else ()
        children = _of(self._children, node)
        parts = tuple([self._effect(child, path + tests) for child in children])
        if self._kind[node] != CHOICE:
            return self._shared(tests, tuple(_of(self._changes, node)), -self._cost[node], parts)
        credal = self._credal[node] if self._credal else 0
        family = family_of(self._operators, node) if credal and self._keeps_ties else 0
        if not credal or self._tied.get(family) is False:
            shares = tuple([(self._probability[child],) for child in children])
            return self._shared((), (), 0.0, parts, shares)
        corners = self._corners(credal)
        if family in self._tied:
            variable = self._variables.setdefault(("family", family), self.variable_count)
            return self._shared((), (), 0.0, parts, corners, variable)
        if family:
            self._named.setdefault(family, {})[node] = path
        atoms = frozenset[int]().union(*(part.atoms for part in parts))
        return self._shared((), (), 0.0, parts, corners, self._variable(atoms, corners, path))

    def _new_effect(
        self,
        tests: Tests,
        changes: tuple[int, ...],
        reward: float,
        parts: tuple[Effect, ...],
        corners: _Corners = (),
        *variable: int,
    ) -> Effect:
        shape = (-1, 1) if variable else (1,)
        shares = [Factor(variable, np.reshape(branch, shape)) for branch in corners]
        return Effect(self.truth(tests), changes, reward, parts, shares)

    def _read_corners(self, number: int) -> _Corners:
        row = self._operators.credal_sets[number]
        if not row.has_all_corners:
            raise TooLarge("an imprecise choice has too many extreme distributions")
        return tuple(map(tuple, corners_of(self._operators, row).T.tolist()))

    def _find_contexts(self, path: Tests) -> tuple[tuple[int, ...], int]:
        """The atoms that it tests, and a bit for each of their assignments that passes."""
        truth = self.truth(path)
        return truth.scope, int.from_bytes(np.packbits(truth.table > 0).tobytes())

    def _find_overlap(self, paths: tuple[Tests, ...]) -> bool:
        """Whether two of them can hold in one state."""
        try:
            return any((a * b).table.any() for a, b in combinations(map(self.truth, paths), 2))
        except TooLarge:
            return True

    def _variable(self, atoms: frozenset[int], corners: _Corners, path: Tests) -> int:
        scope, contexts = self._contexts(path)
        key: Any = atoms, scope, len(corners[0])
        while True:
            variable = self._variables.setdefault(key, self.variable_count)
            taken = self._taken.get(variable, 0)
            if not taken & contexts:
                self._taken[variable] = taken | contexts
                return variable
            key = variable  # names the next in line


def _of(table: tuple[memoryview, memoryview], node: int) -> list[int]:
    check_time()
    starts, items = table
    return items[starts[node] : starts[node + 1]].tolist()
