"""From a lifted problem to its atoms, its actions and their operator tables."""

import math
from bisect import bisect_left
from itertools import combinations, groupby

import numpy as np

from thts.errors import InputError
from thts.model.arrays import Indices, joined, keys_of
from thts.model.grounding.atoms import Atoms
from thts.model.grounding.forest import Forest
from thts.model.grounding.limits import SizeLimit
from thts.model.grounding.objects import Objects
from thts.model.grounding.reachability import BindingFactor, explore
from thts.model.grounding.relations import Bindings, Relation
from thts.model.grounding.static_functions import Amounts
from thts.model.imprecise.credal import CredalSet
from thts.model.imprecise.random_nature import fill_random_nature
from thts.model.operators import Operators
from thts.ppddl.expressions import COST_OF_INCREASE
from thts.ppddl.lifted import Atom, Or, Problem, Schema, Together
from thts.ppddl.walk import accounts_of, ordered_schemas


class Grounding:
    """Actions are numbered by schema, then by arguments."""

    def __init__(self, problem: Problem, unit_costs: bool, size_limit: int) -> None:
        self._limit = SizeLimit(size_limit)
        self.objects = Objects(problem)
        self.schemas = ordered_schemas(problem.domain)
        self._check_namesakes()
        reachable = explore(problem, self.objects, self._limit)
        self.atoms = Atoms(problem, self.objects, reachable)
        for schema in self.schemas:  # before any is built, so that a refusal is quick
            count = math.prod(len(factor.rows) for factor in reachable.actions[schema.label])
            self._limit.check(schema.label, count)
            self._limit.entries.spend(schema.label, count)
        accounts = set() if unit_costs else _counted_accounts(problem)
        self.declares_costs = bool(accounts)
        all_cost_one = not accounts and problem.goal is not None
        amounts = Amounts(problem)
        forest = Forest(amounts, self.atoms, self._limit, accounts)

        self.actions: list[Bindings] = []  # by schema
        depths, roots = [], []
        for schema in self.schemas:
            forest.origin = schema.label
            bindings, depth = self._possible(schema, reachable.actions[schema.label], forest)
            self.actions.append(bindings)
            depths.append(depth)
            roots.append(forest.add_roots(len(bindings)))
        self.first_action = np.cumsum([0, *map(len, self.actions)])  # [schema + 1]
        self.depth = joined(depths)  # [action] how late the relaxed exploration found it

        for schema, bindings, nodes in zip(self.schemas, self.actions, roots, strict=True):
            forest.origin = schema.label
            if all_cost_one:
                forest.add_costs(nodes, np.broadcast_to(1.0, len(nodes)))
            forest.add_tests(schema.precondition, bindings, nodes)
            forest.add_effect(schema.effect, bindings, nodes)
        self.operators = forest.finish(len(self.depth), self._add_goal(problem, forest))
        self.earns_reward = forest.earns_reward
        self.named = amounts.named
        self._credal_sets = [(self.operators, forest.credal_sets)]
        # One action, which draws the uncertain part of the initial state.
        self.opening = self._opening(problem, amounts) if problem.init_choices else None
        fill_random_nature(self._credal_sets, self.named)
        amounts.warn()

    def action_index(self, name: str, arguments: tuple[str, ...]) -> int | None:
        for schema, actions, first in zip(
            self.schemas, self.actions, self.first_action.tolist(), strict=False
        ):
            if schema.name == name and len(arguments) == len(schema.parameters):
                wanted = [self.objects.index.get(argument, -1) for argument in arguments]
                position = bisect_left(actions.rows, wanted, key=np.ndarray.tolist)
                if actions.rows[position : position + 1].tolist() == [wanted]:
                    return first + position
        return None

    def credal_sets(self, operators: Operators) -> list[CredalSet]:
        """Of the actions or of the opening. `operators.credal` numbers them from 1."""
        return next(sets for owner, sets in self._credal_sets if owner is operators)

    def _check_namesakes(self) -> None:
        """An action is known by its name and arguments, so those must fit only one schema."""
        for name, namesakes in groupby(self.schemas, lambda schema: schema.name):
            for one, other in combinations(namesakes, 2):
                shared = [
                    np.intersect1d(self.objects.of_type(a.types), self.objects.of_type(b.types))
                    for a, b in zip(one.parameters, other.parameters, strict=False)
                ]
                if len(one.parameters) == len(other.parameters) and all(map(len, shared)):
                    example = Atom(name, self.objects.named([int(each[0]) for each in shared]))
                    raise InputError(f'{example} fits two actions named "{name}". Rename one.')

    def _possible(
        self, schema: Schema, factors: list[BindingFactor], forest: Forest
    ) -> tuple[Bindings, Indices]:
        object_count = len(self.objects.names)
        bindings, depth = Bindings.none(self.objects), np.zeros(1, np.int64)
        # An empty factor goes first, since the others may multiply to any size.
        for parameters, found in sorted(factors, key=lambda factor: bool(factor.rows)):
            factor = Relation(found, len(parameters), object_count)
            old, new = np.divmod(np.arange(len(bindings) * len(factor)), max(len(factor), 1))
            rows = np.column_stack([bindings.rows[old], factor.rows[new]])
            bindings = Bindings(self.objects, bindings.variables + parameters, rows)
            depth = np.maximum(depth[old], factor.values[new].astype(np.int64))
        names = tuple(name for name, _ in schema.parameters)
        if bindings.variables != names:
            rows = bindings.arguments(Atom("", names))
            order = np.argsort(keys_of(rows, object_count))
            bindings, depth = Bindings(self.objects, names, rows[order]), depth[order]
        possible, _ = forest.truth(schema.precondition, bindings)
        return bindings[possible], depth[possible]

    def _add_goal(self, problem: Problem, forest: Forest) -> int:
        forest.origin = ":goal"
        goal, unbound, node = problem.goal, Bindings.none(self.objects), forest.add_roots(1)
        if goal is None or not forest.truth(goal, unbound)[0][0]:
            goal = Or()
        forest.add_tests(goal, unbound, node)
        return int(node[0])

    def _opening(self, problem: Problem, amounts: Amounts) -> Operators:
        forest = Forest(amounts, self.atoms, self._limit)
        forest.origin = ":init"
        root = forest.add_roots(1)
        forest.add_effect(Together(problem.init_choices), Bindings.none(self.objects), root)
        opening = forest.finish(1, goal=0)
        self._credal_sets.append((opening, forest.credal_sets))
        return opening


def _counted_accounts(problem: Problem) -> set[str]:
    """Which of reward and total-cost make up the costs. The metric picks where there are both."""
    declared, metric = accounts_of(problem.domain), problem.metric
    if metric is not None and metric not in COST_OF_INCREASE:
        return set()
    return declared & {metric} or declared
