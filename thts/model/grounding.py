"""Builds the operator tables: each formula is walked once, for all of its bindings together.

Whatever is the same in every state is folded away as quantifiers are expanded.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thts.errors import InputError
from thts.model.atoms import ALWAYS, NEVER, Atoms
from thts.model.datalog import Row
from thts.model.objects import Objects
from thts.model.operators import CHOICE, CONJUNCTION, DISJUNCTION, Operators
from thts.model.reachability import explore, too_large
from thts.model.relations import Bindings, Indices, Mask, Relation, grouped, joined
from thts.model.walk import declares_costs
from thts.ppddl.lifted import (
    And,
    Atom,
    Choice,
    Condition,
    Cost,
    Effect,
    Exists,
    Forall,
    ForEach,
    Literal,
    Or,
    Problem,
    Schema,
    Together,
    Variable,
    When,
)


class Grounding:
    """Actions are numbered by schema name, then by arguments."""

    def __init__(self, problem: Problem, goal: Condition, unit_costs: bool, size_limit: int):
        self.objects = Objects(problem)
        reachable = explore(problem, self.objects, size_limit)
        self.atoms = Atoms(problem.domain, self.objects, reachable)
        self.schemas = sorted(problem.domain.schemas, key=lambda schema: schema.name)
        unit_costs = unit_costs or not declares_costs(problem.domain)
        forest = _Forest(problem, self.objects, self.atoms, unit_costs, size_limit)

        self.actions: list[Bindings] = []  # by schema
        depths = []
        for schema in self.schemas:
            bindings, depth = self._possible(schema, reachable.actions[schema.name], forest)
            self.actions.append(bindings)
            depths.append(depth)
        self.first_action = np.cumsum([0, *map(len, self.actions)])  # [schema + 1]
        self.depth = joined(depths)  # [action] how late the relaxed exploration found it

        roots = forest.add_nodes(CONJUNCTION, np.full(len(self.depth), -1))
        if unit_costs:
            forest.costs.append((roots, np.ones(len(roots))))
        for index, schema in enumerate(self.schemas):
            forest.origin = schema.name
            nodes = roots[self.first_action[index] : self.first_action[index + 1]]
            forest.add_tests(schema.precondition, self.actions[index], nodes)
            forest.add_effect(schema.effect, self.actions[index], nodes)
        self.operators = forest.finish(len(roots), goal)

    def _possible(
        self, schema: Schema, rows: dict[Row, int], forest: "_Forest"
    ) -> tuple[Bindings, Indices]:
        forest.origin = schema.name
        relation = Relation(rows, len(schema.parameters), len(self.objects.names))
        bindings = Bindings(self.objects, tuple(v.name for v in schema.parameters), relation.rows)
        possible, _ = forest.truth(schema.precondition, bindings)
        return bindings[possible], relation.values[possible].astype(np.int64)


def _columns(pairs: list[tuple[Indices, NDArray[Any]]]) -> tuple[Indices, NDArray[Any]]:
    return joined([owners for owners, _ in pairs]), joined([items for _, items in pairs])


class _Forest:
    """The tables under construction. `nodes[i]` is always the node that binding `i` writes to."""

    def __init__(
        self, problem: Problem, objects: Objects, atoms: Atoms, unit_costs: bool, size_limit: int
    ) -> None:
        self.origin = ""
        self.costs: list[tuple[Indices, NDArray[np.float64]]] = []
        self._problem = problem
        self._objects = objects
        self._atoms = atoms
        self._unit_costs = unit_costs
        self._size_limit = size_limit
        self._node_count = 0
        self._blocks: list[tuple[int, float, Indices]] = []  # kind, probability, parents
        self._tests: list[tuple[Indices, Indices]] = []
        self._changes: list[tuple[Indices, Indices]] = []

    def add_nodes(self, kind: int, parents: Indices, probability: float = 1.0) -> Indices:
        self._blocks.append((kind, probability, parents))
        self._node_count += len(parents)
        return np.arange(self._node_count - len(parents), self._node_count)

    def truth(self, condition: Condition, bindings: Bindings) -> tuple[Mask, Mask]:
        """Where the condition can hold, and where it always does."""
        if isinstance(condition, Literal):
            numbers = self._numbers(condition.atom, bindings)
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
            gates = self._add_disjunctions(nodes[~certain])
            for part, inner, origins in self._parts(condition, bindings[~certain]):
                possible, _ = self.truth(part, inner)
                options = self.add_nodes(CONJUNCTION, gates[origins[possible]])
                self.add_tests(part, inner[possible], options)

    def add_effect(self, effect: Effect, bindings: Bindings, nodes: Indices) -> None:
        match effect:
            case Literal():
                self._add_literals(self._changes, effect, bindings, nodes)
            case Cost() if not self._unit_costs:
                self.costs.append((nodes, self._amounts(effect, bindings)))
            case Together(parts):
                for part in parts:
                    self.add_effect(part, bindings, nodes)
            case ForEach(variables, inner):
                extended, origins = self._extended(bindings, variables)
                self.add_effect(inner, extended, nodes[origins])
            case When(condition, inner):
                possible, certain = self.truth(condition, bindings)
                tested = possible & ~certain
                nodes = nodes.copy()
                nodes[tested] = self.add_nodes(CONJUNCTION, nodes[tested])
                self.add_tests(condition, bindings[tested], nodes[tested])
                self.add_effect(inner, bindings[possible], nodes[possible])
            case Choice(branches):
                choices = self.add_nodes(CHOICE, nodes)
                left_over = Fraction(1) - sum(probability for probability, _ in branches)
                for probability, branch in (*branches, (left_over, Together())):
                    if probability:
                        options = self.add_nodes(CONJUNCTION, choices, float(probability))
                        self.add_effect(branch, bindings, options)

    def finish(self, action_count: int, goal: Condition) -> Operators:
        self.origin = "the goal"
        unbound = Bindings(self._objects, (), np.zeros((1, 0), np.int64))
        goal_node = self.add_nodes(CONJUNCTION, np.array([-1]))
        self.add_tests(goal if self.truth(goal, unbound)[0][0] else Or(), unbound, goal_node)

        count = self._node_count
        kinds, probabilities, parents = zip(*self._blocks, strict=True)
        sizes = [len(block) for block in parents]
        parent = np.concatenate(parents)
        children = np.flatnonzero(parent >= 0)
        operators = Operators(
            atom_count=self._atoms.count,
            word_count=self._atoms.count // 64 + 1,
            action_count=action_count,
            goal=goal_node[0],
            kind=np.repeat(kinds, sizes),
            parent=parent,
            probability=np.repeat(probabilities, sizes),
            cost=np.bincount(*_columns(self.costs), minlength=count),
        )
        operators.test_start, operators.tests = grouped(*_columns(self._tests), count)
        operators.change_start, operators.changes = grouped(*_columns(self._changes), count)
        operators.child_start, operators.children = grouped(parent[children], children, count)
        return operators

    def _parts(
        self, condition: And | Or | Forall | Exists, bindings: Bindings
    ) -> Iterator[tuple[Condition, Bindings, Indices]]:
        """The operands, each with its bindings and the binding that each of those came from."""
        if isinstance(condition, And | Or):
            for part in condition.parts:
                yield part, bindings, np.arange(len(bindings))
        else:
            yield condition.body, *self._extended(bindings, condition.variables)

    def _extended(
        self, bindings: Bindings, variables: tuple[Variable, ...]
    ) -> tuple[Bindings, Indices]:
        origins = np.arange(len(bindings))
        for variable in variables:
            if len(bindings) * len(self._objects.of_type(variable.types)) > self._size_limit:
                raise too_large(self.origin, self._size_limit)
            bindings, sources = bindings.extended(variable)
            origins = origins[sources]
        return bindings, origins

    def _numbers(self, atom: Atom, bindings: Bindings) -> Indices:
        return self._atoms.numbers(atom.name, bindings.arguments(atom))

    def _add_literals(
        self,
        table: list[tuple[Indices, Indices]],
        literal: Literal,
        bindings: Bindings,
        nodes: Indices,
    ) -> None:
        if literal.atom.name in self._atoms.first:
            numbers = self._numbers(literal.atom, bindings)
            varies = numbers >= 0
            table.append((nodes[varies], 2 * numbers[varies] + (not literal.positive)))

    def _add_disjunctions(self, nodes: Indices) -> Indices:
        gates = self.add_nodes(DISJUNCTION, np.full(len(nodes), -1))
        self._tests.append((nodes, ~gates))
        return gates

    def _amounts(self, cost: Cost, bindings: Bindings) -> NDArray[np.float64]:
        amounts = np.full(len(bindings), float(cost.factor))
        if cost.function:
            values = self._problem.function_values
            for index, row in enumerate(bindings.arguments(cost.function).tolist()):
                term = Atom(cost.function.name, self._objects.named(row))
                if term not in values:
                    raise InputError(f'"{self.origin}" costs {term}, which :init gives no value.')
                amounts[index] *= float(values[term])
        if (amounts < 0).any():
            raise InputError(
                f'"{self.origin}" earns a reward, and reward objectives are not supported. '
                "To ignore rewards, load with unit_costs=True or --unit-costs."
            )
        return amounts
