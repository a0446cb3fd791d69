"""Back-projection: the probability that a conjunction holds after an action, as a factor.

Its literals fall into groups that no part of the effect ties together, and those multiply. Within
a group the outcomes are listed, but only as far as they differ in the group's own atoms.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from thts.solvers.factored.effect_trees import Effect
from thts.solvers.factored.factors import ONE, Factor, TooLarge, indicator, product, total
from thts.solvers.factored.time_limit import check_time

Conjunction = tuple[int, ...]  # ascending literals; the empty one is the constant 1

MOST_STORED = 1 << 24  # entries of all the tables that are kept
_MOST_PAIRINGS = 4096

_Change = tuple[frozenset[int], frozenset[int]]  # the atoms added, and the others deleted
_Outcomes = dict[_Change, Factor]
_NO_CHANGE: _Change = frozenset(), frozenset()


class Projector:
    def __init__(self, discount: float) -> None:
        self._discount, self._stored = discount, 0
        self._chance, self._gain = cache(self._find_chance), cache(self._find_gain)

    def gain(self, conjunction: Conjunction, effect: Effect) -> Factor:
        """discount * E[h(next state)] - h(state), where h is 1 if the conjunction holds."""
        check_time()
        by_atom, parts = effect.parts_by_atom, effect.parts
        positions = [at for literal in conjunction for at in by_atom.get(literal >> 1, ())]
        return self._gain(conjunction, tuple([parts[at] for at in dict.fromkeys(positions)]))

    def _find_gain(self, conjunction: Conjunction, parts: tuple[Effect, ...]) -> Factor:
        chances = (
            self._chance(
                tuple(literal for literal in conjunction if literal >> 1 in atoms),
                tuple(part for part in parts if part.atoms & atoms),
            )
            for atoms in _groups(conjunction, parts)
        )
        gain = product(chances) * self._discount - product(map(indicator, conjunction))
        self._stored += gain.table.size
        if self._stored > MOST_STORED:
            raise TooLarge("the basis functions depend on too many atoms and choices")
        return gain

    def _find_chance(self, literals: Conjunction, parts: tuple[Effect, ...]) -> Factor:
        atoms = frozenset(literal >> 1 for literal in literals)
        return total(
            chance * product(indicator(x) for x in literals if x >> 1 not in added | deleted)
            for (added, deleted), chance in _together({_NO_CHANGE: ONE}, parts, atoms).items()
            if all(x >> 1 not in (added if x & 1 else deleted) for x in literals)
        )


def _groups(conjunction: Conjunction, parts: Iterable[Effect]) -> list[set[int]]:
    groups = [{literal >> 1} for literal in conjunction]
    for part in parts:
        tied = set[int]().union(*(group for group in groups if group & part.atoms))
        groups = [tied, *(group for group in groups if not group & tied)]
    return groups


def _outcomes(effect: Effect, atoms: frozenset[int]) -> _Outcomes:
    if not effect.atoms & atoms:
        return {_NO_CHANGE: ONE}
    if effect.shares:
        return _gathered(
            (change, share * chance)
            for part, share in zip(effect.parts, effect.shares, strict=True)
            for change, chance in _outcomes(part, atoms).items()
        )
    added = atoms & {literal >> 1 for literal in effect.changes if not literal & 1}
    deleted = atoms & {literal >> 1 for literal in effect.changes} - added
    positions = sorted({at for atom in atoms for at in effect.parts_by_atom.get(atom, ())})
    fired = _together({(added, deleted): ONE}, (effect.parts[at] for at in positions), atoms)
    if effect.holds is ONE:
        return fired
    happens = ((change, effect.holds * chance) for change, chance in fired.items())
    return _gathered([*happens, (_NO_CHANGE, ONE - effect.holds)])


def _together(joint: _Outcomes, parts: Iterable[Effect], atoms: frozenset[int]) -> _Outcomes:
    """The parts are independent, and an add wins over a delete."""
    for part in parts:
        outcomes = _outcomes(part, atoms)
        if len(joint) * len(outcomes) > _MOST_PAIRINGS:
            raise TooLarge("an effect ties too many atoms of one basis function together")
        joint = _gathered(
            ((added | more, (deleted | gone) - added - more), chance * other)
            for (added, deleted), chance in joint.items()
            for (more, gone), other in outcomes.items()
        )
    return joint


def _gathered(outcomes: Iterable[tuple[_Change, Factor]]) -> _Outcomes:
    merged: _Outcomes = {}
    stored = 0
    for change, chance in outcomes:
        stored -= merged[change].table.size if change in merged else 0
        merged[change] = merged[change] + chance if change in merged else chance
        stored += merged[change].table.size
        if stored > MOST_STORED:
            raise TooLarge("an effect ties too many atoms of one basis function together")
    return merged
