"""Builds the operator tables: each formula is walked once, for all of its bindings together.

Whatever is the same in every state is folded away as quantifiers are expanded.
"""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thts.model.arrays import Indices, Mask, grouped, joined
from thts.model.grounding.atoms import ALWAYS, NEVER, Atoms
from thts.model.grounding.limits import SizeLimit
from thts.model.grounding.quantifiers import expand, guards_of
from thts.model.grounding.relations import Bindings
from thts.model.grounding.static_functions import Amounts
from thts.model.imprecise.credal_tables import CredalTables
from thts.model.operators import CHOICE, CONJUNCTION, DISJUNCTION, Operators
from thts.ppddl.lifted import (
    And,
    Choice,
    Condition,
    Cost,
    Effect,
    Exists,
    Forall,
    ForEach,
    Literal,
    Or,
    Together,
    When,
)

_Pairs = list[tuple[NDArray[Any], NDArray[Any]]]  # nodes, and an item for each


class Forest:
    """The tables under construction. `nodes[i]` is always the node that binding `i` writes to."""

    def __init__(
        self, amounts: Amounts, atoms: Atoms, limit: SizeLimit, accounts: Collection[str] = ()
    ) -> None:
        self.origin = ""  # what is being ground, for messages
        self.earns_reward = False
        self._amounts = amounts
        self._credal = CredalTables()
        self.credal_sets = self._credal.sets
        self._atoms = atoms
        self._limit = limit
        self._accounts = accounts  # those whose costs count
        self._node_count = 0
        self._blocks: list[tuple[int, ArrayLike, NDArray[Any]]] = []  # kind, probability, parents
        self._tests: _Pairs = []
        self._changes: _Pairs = []
        self._costs: _Pairs = []

    def add_roots(self, count: int, kind: int = CONJUNCTION) -> Indices:
        return self._add_nodes(kind, np.full(count, -1))

    def add_costs(self, nodes: Indices, costs: NDArray[np.float64]) -> None:
        self._limit.entries.spend(self.origin, len(nodes))
        self._costs.append((nodes, costs))
        self.earns_reward |= bool((costs < 0).any())

    def truth(self, condition: Condition, bindings: Bindings) -> tuple[Mask, Mask]:
        """Where the condition can hold, and where it always does."""
        if isinstance(condition, Literal):
            numbers = self._numbers(condition, bindings)
            true, false = (ALWAYS, NEVER) if condition.positive else (NEVER, ALWAYS)
            return numbers != false, numbers == true
        conjunctive = isinstance(condition, And | Forall)
        possible, certain = np.full((2, len(bindings)), conjunctive)
        for part, inner, origins in self._parts(condition, bindings):
            for whole, mask in zip((possible, certain), self.truth(part, inner), strict=True):
                whole[origins[mask != conjunctive]] = not conjunctive
        return possible, certain

    def add_tests(self, condition: Condition, bindings: Bindings, nodes: Indices) -> None:
        """The condition must be possible under every binding."""
        if isinstance(condition, Literal):
            self._add_literals(self._tests, condition, bindings, nodes)
        elif isinstance(condition, And | Forall):
            for part, inner, origins in self._parts(condition, bindings):
                self.add_tests(part, inner, nodes[origins])
        else:
            _, certain = self.truth(condition, bindings)
            gates = self.add_roots(int((~certain).sum()), DISJUNCTION)
            self._add_pairs(self._tests, nodes[~certain], ~gates)
            for part, inner, origins in self._parts(condition, bindings[~certain]):
                possible, _ = self.truth(part, inner)
                options = self._add_nodes(CONJUNCTION, gates[origins[possible]])
                self.add_tests(part, inner[possible], options)

    def add_effect(self, effect: Effect, bindings: Bindings, nodes: Indices) -> None:
        if not len(nodes):
            return
        match effect:
            case Literal():
                self._add_literals(self._changes, effect, bindings, nodes)
            case Cost() if effect.account in self._accounts:
                self.add_costs(nodes, self._amounts.costs(effect, bindings, self.origin))
            case Together(parts):
                for part in parts:
                    self.add_effect(part, bindings, nodes)
            case ForEach(_, inner):
                extended, origins = self._instances(effect, bindings)
                self.add_effect(inner, extended, nodes[origins])
            case When(condition, inner):
                possible, certain = self.truth(condition, bindings)
                tested = possible & ~certain
                nodes = nodes.copy()
                nodes[tested] = self._add_nodes(CONJUNCTION, nodes[tested])
                self.add_tests(condition, bindings[tested], nodes[tested])
                self.add_effect(inner, bindings[possible], nodes[possible])
            case Choice(branches):
                cases, case_of = self._amounts.credal_sets(effect, bindings, self.origin)
                table = np.array([case.nominal for case in cases]).T
                choices = self._add_nodes(CHOICE, nodes)
                self._credal.add(choices, cases, case_of)
                effects = (*(branch for _, branch in branches), Together())
                for branch, by_case in zip(effects, table, strict=True):
                    shares = by_case[case_of]
                    possible = shares > 0
                    options = self._add_nodes(CONJUNCTION, choices[possible], shares[possible])
                    self.add_effect(branch, bindings[possible], options)

    def finish(self, action_count: int, goal: int) -> Operators:
        count = self._node_count
        kind, probability = np.empty(count, np.uint8), np.empty(count)
        first = 0
        for block_kind, shares, parents in self._blocks:
            kind[first : first + len(parents)] = block_kind
            probability[first : first + len(parents)] = shares
            first += len(parents)
        parent = np.concatenate([parents for _, _, parents in self._blocks])
        children = np.flatnonzero(parent >= 0)
        operators = Operators(
            atom_count=self._atoms.count,
            word_count=self._atoms.count // 64 + 1,
            action_count=action_count,
            goal=goal,
            kind=kind,
            parent=parent,
            probability=probability,
            cost=np.bincount(*_columns(self._costs), minlength=count),
        )
        operators.test_start, operators.tests = grouped(*_columns(self._tests), count)
        operators.change_start, operators.changes = grouped(*_columns(self._changes), count)
        operators.child_start, operators.children = grouped(parent[children], children, count)
        self._credal.fill(operators, self._amounts.named)
        return operators

    def _add_nodes(self, kind: int, parents: Indices, probability: ArrayLike = 1.0) -> Indices:
        self._limit.entries.spend(self.origin, len(parents))
        self._blocks.append((kind, probability, parents.astype(np.int32)))
        self._node_count += len(parents)
        return np.arange(self._node_count - len(parents), self._node_count)

    def _add_pairs(self, table: _Pairs, nodes: Indices, items: Indices) -> None:
        self._limit.entries.spend(self.origin, len(nodes))
        table.append((nodes.astype(np.int32), items.astype(np.int32)))

    def _add_literals(
        self, table: _Pairs, literal: Literal, bindings: Bindings, nodes: Indices
    ) -> None:
        if literal.atom.name in self._atoms.first:
            numbers = self._numbers(literal, bindings)
            varies = numbers >= 0
            self._add_pairs(table, nodes[varies], 2 * numbers[varies] + (not literal.positive))

    def _numbers(self, literal: Literal, bindings: Bindings) -> Indices:
        return self._atoms.numbers(literal.atom.name, bindings.arguments(literal.atom))

    def _parts(
        self, condition: And | Or | Forall | Exists, bindings: Bindings
    ) -> Iterator[tuple[Condition, Bindings, Indices]]:
        """The operands, each with its bindings and the binding that each of those came from."""
        if isinstance(condition, And | Or):
            each = np.arange(len(bindings))
            for part in condition.parts:
                yield part, bindings, each
        else:
            yield condition.body, *self._instances(condition, bindings)

    def _instances(
        self, quantified: Exists | Forall | ForEach, bindings: Bindings
    ) -> tuple[Bindings, Indices]:
        guards = guards_of(quantified)
        return expand(bindings, quantified.variables, guards, self._atoms, self._limit, self.origin)


def _columns(pairs: _Pairs) -> tuple[NDArray[Any], NDArray[Any]]:
    return joined([owners for owners, _ in pairs]), joined([items for _, items in pairs])
