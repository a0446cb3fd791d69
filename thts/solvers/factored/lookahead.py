"""One action in one state, with the outcomes that end the run kept apart from the others.

Outcomes are not listed. The effect is followed part by part, and an atom is *settled* once no
later part can change it. Outcomes merge when they leave the same to test and to settle, so a
hundred independent coins take a hundred steps.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from thts.model.operators import CHOICE, Operators, children_of, corners_of, literals_changed
from thts.solvers.factored.effect_trees import Reader
from thts.solvers.factored.endings import GOAL, GOES_ON, Endings, restricted
from thts.solvers.factored.factors import ONE, ZERO, Array, Factor, TooLarge, total
from thts.solvers.factored.projection import Conjunction
from thts.solvers.factored.ties import can_move_together, family_of
from thts.solvers.factored.time_limit import check_time

MOST_RESPONSES = 1024  # of nature, to one action in one state
MOST_CLASSES = 4096  # of outcomes that cannot merge
_MOST_STORED = 1 << 24  # entries of their tables


class Prospect(NamedTuple):
    """Its factors depend on nature's choices, and have a case for each basis function."""

    reward: Factor
    going_on: Factor  # the probability that the run goes on and the function holds
    ending: Factor  # that it ends and the function holds
    goal: Factor  # one case: that it ends in a goal
    is_exact: bool  # otherwise nature has too many responses, and the probabilities are nominal

    def value(self, weights: Array, discount: float, goal_reward: float, sign: float) -> float:
        """Nature makes it highest, or lowest if `sign` is -1."""
        later = Factor(self.going_on.scope, self.going_on.table @ weights[:, None])
        values = (self.reward + later * discount + self.goal * goal_reward).table
        return float(sign * (sign * values).max())

    def correction(self, weights: Array, discount: float, goal_reward: float) -> float:
        """What nominal endings add to a value that takes the weighted sum in every next state."""
        return goal_reward * self.goal.table.item() - discount * float(self.ending.table @ weights)


class _Node(NamedTuple):
    """A part of an effect whose tests hold."""

    number: int
    changes: list[int]
    parts: list[_Node]
    atoms: frozenset[int]  # that it can change


class _Class(NamedTuple):
    """Of outcomes that the rest of the effect cannot tell apart."""

    endings: Endings
    added: frozenset[int]  # among the atoms that are not settled
    deleted: frozenset[int]


_Classes = dict[_Class, Factor]  # the probability, where the settled atoms allow each function


class Lookahead:
    def __init__(self, operators: Operators, basis: Sequence[Conjunction], nature: str) -> None:
        self.operators, self.nature = operators, nature
        self.tests = cache(Reader(operators, "nominal").tests)
        self.children = cache(lambda node: children_of(operators, node))
        self.changes = cache(lambda node: literals_changed(operators, node))
        self._atoms = cache(self._find_atoms)
        self.allows = np.ones((2 * operators.atom_count, len(basis)), bool)  # [literal, function]
        for position, function in enumerate(basis):
            self.allows[[literal ^ 1 for literal in function], position] = False

    def can_end(self, action: int, state: dict[int, int], endings: Endings) -> bool:
        """A quick test, which may say yes in error."""
        changed = self._atoms(action)
        return endings.given({a: bit for a, bit in state.items() if a not in changed}) != GOES_ON

    def prospect(self, action: int, state: dict[int, int], endings: Endings) -> Prospect:
        return _Step(self, action, state).prospect(endings)

    def reward(self, node: int, state: dict[int, int]) -> float:
        """The expected reward of an action or of a part, after nature's response in each choice."""
        children, operators = self.children(node), self.operators
        if operators.kind[node] != CHOICE:
            parts = (child for child in children if self._pays[child] and self.fires(child, state))
            return sum(self.reward(part, state) for part in parts) - float(operators.cost[node])
        corners = self.corners(node)
        shares = operators.probability[children] if corners is None else corners
        rewards = shares @ [self.reward(child, state) for child in children]
        return float(np.max(rewards) if self.nature == "best" else np.min(rewards))

    def fires(self, node: int, state: dict[int, int]) -> bool:
        return restricted(self.tests(node), state) == ()

    def corners(self, choice: int) -> Array | None:
        """[corner, branch], or None if nature has no say."""
        operators = self.operators
        if self.nature == "nominal" or not (operators.is_imprecise and operators.credal[choice]):
            return None
        return corners_of(operators, operators.credal_sets[operators.credal[choice]])

    @cached_property
    def _pays(self) -> list[bool]:
        """[node] it, or a node below it, has a reward or a cost."""
        pays = self.operators.cost != 0
        nodes = np.flatnonzero(pays)
        while len(nodes):
            nodes = self.operators.parent[nodes]
            nodes = nodes[nodes >= 0]
            pays[nodes] = True
        return pays.tolist()

    def _find_atoms(self, node: int) -> frozenset[int]:
        own = frozenset(literal >> 1 for literal in self.changes(node))
        return own.union(*map(self._find_atoms, self.children(node)))


class _Step:
    def __init__(self, lookahead: Lookahead, action: int, state: dict[int, int]) -> None:
        self._lookahead, self._operators, self._state = lookahead, lookahead.operators, state
        self._corners: dict[int, Array] = {}  # [corner, branch] of each choice that nature makes
        self._root = self._fired(action)
        self._variables = {choice: choice for choice in self._corners}  # that picks its corner
        if lookahead.nature == "worst":
            self._keep_ties()
        counts = (len(self._corners[variable]) for variable in set(self._variables.values()))
        self._is_exact = math.prod(counts) <= MOST_RESPONSES

    def prospect(self, endings: Endings) -> Prospect:
        every = Factor((), np.ones(self._lookahead.allows.shape[1]))
        start = {_Class(endings, frozenset(), frozenset()): every}
        classes = self._after(self._root, start, frozenset(self._state))
        by_ending = {outcomes.endings: chance for outcomes, chance in classes.items()}
        going_on, goal = by_ending.pop(GOES_ON, every * 0.0), by_ending.get(GOAL, ZERO)
        return Prospect(
            self._reward(self._root),
            going_on,
            total([every * 0.0, *by_ending.values()]),
            Factor(goal.scope, goal.table[..., :1]),  # the first function is the constant
            self._is_exact,
        )

    def _keep_ties(self) -> None:
        families = defaultdict(list)
        for choice in self._corners:
            families[family_of(self._operators, choice)].append(choice)
        for family, choices in families.items():
            if not family or len(choices) == 1:
                continue
            if can_move_together(self._operators, choices):
                self._variables |= dict.fromkeys(choices, choices[0])
            else:
                for choice in choices:
                    del self._variables[choice]

    def _fired(self, node: int) -> _Node:
        check_time()
        lookahead, operators = self._lookahead, self._operators
        children = lookahead.children(node)
        if operators.kind[node] != CHOICE:
            children = [child for child in children if lookahead.fires(child, self._state)]
        elif (corners := lookahead.corners(node)) is not None:
            self._corners[node] = corners
        parts, changes = list(map(self._fired, children)), lookahead.changes(node)
        own = frozenset(literal >> 1 for literal in changes)
        return _Node(node, changes, parts, own.union(*(part.atoms for part in parts)))

    def _branches(self, choice: _Node) -> Iterator[tuple[_Node, Factor]]:
        variable = self._variables.get(choice.number) if self._is_exact else None
        for position, part in enumerate(choice.parts):
            if variable is None:
                yield part, ONE * self._operators.probability[part.number]
            else:
                yield part, Factor((variable,), self._corners[choice.number][:, position, None])

    def _reward(self, node: _Node) -> Factor:
        if self._operators.kind[node.number] == CHOICE:
            return total(share * self._reward(part) for part, share in self._branches(node))
        return total([ONE * -self._operators.cost[node.number], *map(self._reward, node.parts)])

    def _after(self, node: _Node, classes: _Classes, last: frozenset[int]) -> _Classes:
        """It settles the atoms in `last`, which nothing after this node changes."""
        if self._operators.kind[node.number] == CHOICE:
            return _merged(
                (outcomes, chance * share)
                for part, share in self._branches(node)
                for outcomes, chance in self._after(part, classes, last).items()
            )
        # Parts about the same atoms come together, so that few atoms wait to be settled.
        parts = sorted((part for part in node.parts if part.atoms), key=lambda p: min(p.atoms))
        final = {atom: at for at, part in enumerate(parts) for atom in part.atoms}
        classes = _merged(self._changed(classes, node.changes, last.difference(final)))
        for at, part in enumerate(parts):
            settled = frozenset(atom for atom in part.atoms & last if final[atom] == at)
            classes = self._after(part, classes, settled)
        return classes

    def _changed(
        self, classes: _Classes, changes: list[int], settled: frozenset[int]
    ) -> Iterator[tuple[_Class, Factor]]:
        """An add wins over a delete."""
        adds = {literal >> 1 for literal in changes if not literal & 1}
        deletes = {literal >> 1 for literal in changes if literal & 1}
        for (endings, added, deleted), chance in classes.items():
            added, deleted = added | adds, (deleted | deletes) - added - adds
            if settled:
                known = {a: a in added or (self._state[a] and a not in deleted) for a in settled}
                allowed = self._lookahead.allows[[2 * a + 1 - bit for a, bit in known.items()]]
                endings = endings.given(known)
                chance = chance * Factor((), np.asarray(allowed.all(0)))
            yield _Class(endings, added - settled, deleted - settled), chance


def _merged(outcomes: Iterable[tuple[_Class, Factor]]) -> _Classes:
    merged: _Classes = {}
    for key, chance in outcomes:
        merged[key] = merged[key] + chance if key in merged else chance
        if len(merged) > min(MOST_CLASSES, _MOST_STORED // chance.table.size):
            raise TooLarge("an action's outcomes end the run in too many ways")
    return merged
