"""An action as a probabilistic STRIPS operator: a tree of exclusive contexts.

Each inner node asks about one atom, and each leaf has a distribution over sets of changes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from thts.model.description import AnyOf, Part, Test, Tests

CONTEXT_LIMIT = 128
CHANGE_SET_LIMIT = 1024  # in all the contexts together

_Known = Mapping[str, bool]


class ChangeSet(NamedTuple):
    adds: frozenset[str]
    deletes: frozenset[str]  # none of them is added too, since the add would win
    cost: float


Distribution = dict[ChangeSet, float]


class Split(NamedTuple):
    atom: str
    if_true: Tree
    if_false: Tree


Tree = Split | Distribution | None  # None where the action is not applicable


class TreeTooLarge(Exception):
    """The tree passes one of the limits."""


def context_tree(action: Part) -> Tree:
    """Atoms that the precondition settles outright are never asked about."""
    known = {test.atom: test.value for test in action.condition if isinstance(test, Test)}
    return _TreeBuilder(action).tree(known)


class _TreeBuilder:
    def __init__(self, action: Part) -> None:
        self._action = action
        self._contexts = 1
        self._room = CHANGE_SET_LIMIT

    def tree(self, known: _Known) -> Tree:
        if _verdict(self._action.condition, known) is False:
            return None
        atom = next(_questions(self._action, known), None)
        if atom is None:
            outcomes = self._distribution(self._action, known)
            self._room -= len(outcomes)
            return outcomes
        self._contexts += 1
        if self._contexts > CONTEXT_LIMIT:
            raise TreeTooLarge
        if_true, if_false = (self.tree({**known, atom: value}) for value in (True, False))
        return if_true if if_true == if_false else Split(atom, if_true, if_false)

    def _distribution(self, part: Part, known: _Known) -> Distribution:
        total = {ChangeSet(frozenset(), frozenset(), 0.0): 1.0}
        if not _verdict(part.condition, known):
            return total
        own = ChangeSet(frozenset(part.adds), frozenset(part.deletes), part.cost)
        total = self._product(total, {own: 1.0})
        for inner in part.parts:
            total = self._product(total, self._distribution(inner, known))
        for branches in part.choices:
            mixture: Distribution = defaultdict(float)
            for probability, branch in branches:
                for change, share in self._distribution(branch, known).items():
                    mixture[change] += probability.nominal * share
            total = self._product(total, mixture)
        return total

    def _product(self, first: Distribution, second: Distribution) -> Distribution:
        product: Distribution = {}
        for one, p in first.items():
            for other, q in second.items():
                adds = one.adds | other.adds
                both = ChangeSet(adds, (one.deletes | other.deletes) - adds, one.cost + other.cost)
                product[both] = product.get(both, 0.0) + p * q
            if len(product) > self._room:
                raise TreeTooLarge
        return product


def _verdict(tests: Tests, known: _Known) -> bool | str:
    """Whether the tests hold, or else an atom that may decide it."""
    result: bool | str = True
    for test in tests:
        if isinstance(test, AnyOf):
            options = [_verdict(option, known) for option in test.options]
            verdict = True in options or next(filter(None, options), False)
        else:
            verdict = known[test.atom] == test.value if test.atom in known else test.atom
        if verdict is False:
            return False
        if result is True:
            result = verdict
    return result


def _questions(part: Part, known: _Known) -> Iterator[str]:
    """The unknown atoms on which the part's effect depends, the outermost first."""
    verdict = _verdict(part.condition, known)
    if isinstance(verdict, str):
        yield verdict
    elif verdict:
        for inner in (*part.parts, *(branch for choice in part.choices for _, branch in choice)):
            yield from _questions(inner, known)
