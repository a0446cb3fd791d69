"""A task in the form that probfd reads: unit costs, no quantifiers, one `probabilistic` on top."""

from fractions import Fraction
from itertools import product
from math import prod

from thts.ppddl.lifted import And, Atom, Choice, Cost, Forall, ForEach, Literal, Or, Together, When

MOST_OUTCOMES = 10_000  # of one schema


class TooManyOutcomesError(Exception):
    pass


def _typed(pairs):
    return " ".join(f"{name} - {types[0]}" for name, types in pairs)


class Writer:
    def __init__(self, task):
        self.problem, self.objects = task.problem, task.grounding.objects

    def domain_text(self):
        domain = self.problem.domain
        above = domain.supertypes
        types = _typed(
            (name, [max(above[name] - {name}, key=lambda parent: len(above[parent]))])
            for name in above
            if name != "object"
        )
        constants = _typed({**domain.constants, **self.problem.objects}.items())
        predicates = " ".join(f"({name} {_typed(v)})" for name, v in domain.predicates.items())
        return (
            f"(define (domain {domain.name}) (:requirements :adl :probabilistic-effects) "
            f"(:types {types}) (:constants {constants}) (:predicates {predicates}) "
            f"(:functions (total-cost)) {' '.join(map(self._action, domain.schemas))})"
        )

    def problem_text(self):
        problem = self.problem
        return (
            f"(define (problem {problem.name}) (:domain {problem.domain.name}) "
            f"(:init {' '.join(map(str, problem.init))}) "
            f"(:goal {self._condition(problem.goal, {})}) (:metric minimize (total-cost)))"
        )

    def _action(self, schema):
        branches = " ".join(
            f"{probability} (and {text} (increase (total-cost) 1))"
            for probability, text in self._outcomes(schema.effect, {}, "")
            if probability
        )
        return (
            f"(:action {schema.name} :parameters ({_typed(schema.parameters)}) :precondition "
            f"{self._condition(schema.precondition, {})} :effect (probabilistic {branches}))"
        )

    def _bindings(self, variables, bound):
        choices = [self.objects.named(self.objects.of_type(types)) for _, types in variables]
        names = [name for name, _ in variables]
        return [bound | dict(zip(names, values, strict=True)) for values in product(*choices)]

    def _condition(self, condition, bound):
        if isinstance(condition, Literal):
            name, terms = condition.atom
            atom = Atom(name, tuple(bound.get(term, term) for term in terms))
            return str(atom) if condition.positive else f"(not {atom})"
        if isinstance(condition, And | Or):
            parts = [self._condition(part, bound) for part in condition.parts]
        else:
            bindings = self._bindings(condition.variables, bound)
            parts = [self._condition(condition.body, binding) for binding in bindings]
        return f"({'and' if isinstance(condition, And | Forall) else 'or'} {' '.join(parts)})"

    def _outcomes(self, effect, bound, guards):
        match effect:
            case Literal():
                text = self._condition(effect, bound)
                return [(1, f"(when (and {guards}) {text})" if guards else text)]
            case Cost():
                return [(1, "")]
            case When(condition, inner):
                return self._outcomes(inner, bound, f"{guards} {self._condition(condition, bound)}")
            case Choice(branches):
                return [(Fraction(1) - sum(p for p, _ in branches), "")] + [
                    (p * q, text)
                    for p, branch in branches
                    for q, text in self._outcomes(branch, bound, guards)
                ]
            case Together(parts):
                factors = [self._outcomes(part, bound, guards) for part in parts]
            case ForEach(variables, inner):
                factors = [
                    self._outcomes(inner, b, guards) for b in self._bindings(variables, bound)
                ]
        if prod(map(len, factors)) > MOST_OUTCOMES:
            raise TooManyOutcomesError
        return [
            (prod(p for p, _ in parts), " ".join(text for _, text in parts))
            for parts in product(*factors)
        ]
