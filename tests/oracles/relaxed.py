"""h-max and h-add by a naive fixpoint over every binding.

A negated literal is a fact of its own, reached by deletes. A fact needed twice counts once, and a
disjunction is as far away as its nearest option. Costs must not be conditional.
"""

import math

from tests.oracles.interpreter import spelled
from thts.ppddl import lifted


def h_max(world, state):
    return _goal_distance(world, state, lambda distances: max(distances, default=0))


def h_add(world, state):
    return _goal_distance(world, state, sum)


def _effects(world, effect, binding, conditions):
    """Each literal or cost, with its binding and the conditions above it."""
    match effect:
        case lifted.Together(parts):
            for part in parts:
                yield from _effects(world, part, binding, conditions)
        case lifted.When(condition, inner):
            yield from _effects(world, inner, binding, [*conditions, (condition, binding)])
        case lifted.ForEach(variables, inner):
            for extended in world.bindings(variables, binding):
                yield from _effects(world, inner, extended, conditions)
        case lifted.Choice(branches):
            for probability, branch in branches:
                if world.value(probability, binding):
                    yield from _effects(world, branch, binding, conditions)
        case _:
            yield effect, binding, conditions


def _goal_distance(world, state, combine):
    reached = {}

    def parts(condition, binding):
        if isinstance(condition, lifted.And | lifted.Or):
            return [(part, binding) for part in condition.parts]
        return [(condition.body, inner) for inner in world.bindings(condition.variables, binding)]

    def needs(conditions):
        found = {}
        for condition, binding in conditions:
            if isinstance(condition, lifted.Literal):
                fact = spelled(*condition.atom, binding), condition.positive
                true = world.holds(condition, state, binding)
                found[fact] = 0 if true else reached.get(fact, math.inf)
            elif isinstance(condition, lifted.And | lifted.Forall):
                found |= needs(parts(condition, binding))
            else:
                options = (distance([option]) for option in parts(condition, binding))
                found[object()] = min(options, default=math.inf)
        return found

    def distance(conditions):
        return combine(needs(conditions).values())

    rules = []
    for schema, outer in world.actions.values():
        effects = list(_effects(world, schema.effect, outer, [(schema.precondition, outer)]))
        costs = [world.amount(e, b) for e, b, _ in effects if isinstance(e, lifted.Cost)]
        cost = 1 if world.unit_costs else float(sum(costs))
        for effect, binding, conditions in effects:
            if isinstance(effect, lifted.Literal):
                rules.append(((spelled(*effect.atom, binding), effect.positive), cost, conditions))
    before = None
    while before != reached:
        before = dict(reached)
        for fact, cost, conditions in rules:
            reached[fact] = min(reached.get(fact, math.inf), cost + distance(conditions))
    return distance([(world.goal, {})])
