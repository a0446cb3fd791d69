"""PPDDL's semantics, read straight off the lifted model. A state is a frozenset of atoms' names."""

from collections import defaultdict
from fractions import Fraction
from functools import cached_property, reduce
from itertools import product
from operator import add, mul, sub, truediv

from thts.ppddl import lifted

NOTHING = frozenset(), frozenset(), 0  # adds, deletes, cost


def spelled(name, terms, binding):
    return f"({' '.join([name, *(binding.get(term, term) for term in terms)])})"


def declares_cost(effect):
    match effect:
        case lifted.Together(parts):
            return any(map(declares_cost, parts))
        case lifted.When(_, inner) | lifted.ForEach(_, inner):
            return declares_cost(inner)
        case lifted.Choice(branches):
            return any(declares_cost(branch) for _, branch in branches)
    return isinstance(effect, lifted.Cost)


class World:
    """It adds up rewards and costs whatever the `:metric`."""

    def __init__(self, problem, unit_costs=False):
        self.problem, self.goal = problem, problem.goal
        priced = any(declares_cost(schema.effect) for schema in problem.domain.schemas)
        self.unit_costs = unit_costs or not (priced or problem.goal is None)
        self.initial = frozenset(map(str, problem.init))  # what is certain at the start
        self.amounts = {str(term): value for term, value in problem.function_values.items()}
        self._members, self._moves = {}, {}

    def starts(self):
        """The probability of each initial state."""
        total = defaultdict(int)
        draws = lifted.Together(self.problem.init_choices)
        for (adds, _, _), p in self.changes(draws, self.initial, {}).items():
            total[self.initial | adds] += p
        return dict(total)

    def members(self, types):
        if types not in self._members:
            domain = self.problem.domain
            self._members[types] = [
                name
                for name, declared in {**domain.constants, **self.problem.objects}.items()
                if any(domain.supertypes[kind] & set(types) for kind in declared)
            ]
        return self._members[types]

    def bindings(self, variables, outer):
        names = [variable.name for variable in variables]
        for objects in product(*(self.members(variable.types) for variable in variables)):
            yield outer | dict(zip(names, objects, strict=True))

    @cached_property
    def actions(self):
        """Every tuple of objects, for every schema."""
        return {
            spelled(schema.name, binding.values(), {}): (schema, binding)
            for schema in self.problem.domain.schemas
            for binding in self.bindings(schema.parameters, {})
        }

    def holds(self, condition, state, binding):
        match condition:
            case lifted.Literal(("=", (left, right)), positive):
                return (binding.get(left, left) == binding.get(right, right)) == positive
            case lifted.Literal(atom, positive):
                return (spelled(*atom, binding) in state) == positive
            case lifted.And(parts):
                return all(self.holds(part, state, binding) for part in parts)
            case lifted.Or(parts):
                return any(self.holds(part, state, binding) for part in parts)
            case lifted.Forall(variables, body):
                return all(self.holds(body, state, b) for b in self.bindings(variables, binding))
            case lifted.Exists(variables, body):
                return any(self.holds(body, state, b) for b in self.bindings(variables, binding))

    def value(self, amount, binding):
        match amount:
            case lifted.Atom(name, terms):
                return self.amounts[spelled(name, terms, binding)]
            case lifted.Arithmetic(symbol, operands):
                operation = {"+": add, "-": sub, "*": mul, "/": truediv}[symbol]
                return reduce(operation, (self.value(part, binding) for part in operands))
        return amount

    def amount(self, cost, binding):
        return 0 if self.unit_costs else self.value(cost.amount, binding)

    def changes(self, effect, state, binding):
        """The probability of each triple of adds, deletes and cost."""
        match effect:
            case lifted.Literal(atom, positive):
                atoms, none = frozenset([spelled(*atom, binding)]), frozenset()
                return {(atoms, none, 0) if positive else (none, atoms, 0): 1}
            case lifted.Cost():
                return {(frozenset(), frozenset(), self.amount(effect, binding)): 1}
            case lifted.When(condition, inner):
                fires = self.holds(condition, state, binding)
                return self.changes(inner, state, binding) if fires else {NOTHING: 1}
            case lifted.Together(parts):
                return independent(self.changes(part, state, binding) for part in parts)
            case lifted.ForEach(variables, inner):
                bindings = self.bindings(variables, binding)
                return independent(self.changes(inner, state, b) for b in bindings)
            case lifted.Choice(branches):
                branches = [(self.value(p, binding), branch) for p, branch in branches]
                total = defaultdict(int, {NOTHING: Fraction(1) - sum(p for p, _ in branches)})
                for probability, branch in branches:
                    for change, share in self.changes(branch, state, binding).items():
                        total[change] += probability * share
                return {change: p for change, p in total.items() if p}

    def is_goal(self, state):
        return self.goal is not None and self.holds(self.goal, state, {})

    def applicable(self, state):
        return [
            action
            for action, (schema, binding) in self.actions.items()
            if self.holds(schema.precondition, state, binding)
        ]

    def successors(self, state, action):
        """The probability of each pair of a state and a cost."""
        schema, binding = self.actions[action]
        total = defaultdict(int)
        for (adds, deletes, cost), p in self.changes(schema.effect, state, binding).items():
            total[state - deletes | adds, 1 if self.unit_costs else cost] += p
        return dict(total)

    def moves(self, state):
        """The successors of each applicable action. A goal has none."""
        if self.is_goal(state):
            return {}
        if state not in self._moves:
            self._moves[state] = {a: self.successors(state, a) for a in self.applicable(state)}
        return self._moves[state]

    def reachable(self, limit=100_000):
        """The states, nearest first, or None if there are over `limit`."""
        order, seen = list(self.starts()), set(self.starts())
        for state in order:
            for outcomes in self.moves(state).values():
                for following, _ in outcomes:
                    if following not in seen:
                        seen.add(following)
                        order.append(following)
            if len(order) > limit:
                return None
        return order


def independent(distributions):
    total = {NOTHING: 1}
    for distribution in distributions:
        combined = defaultdict(int)
        for (one, p), (other, q) in product(total.items(), distribution.items()):
            combined[one[0] | other[0], one[1] | other[1], one[2] + other[2]] += p * q
        total = combined
    return total
