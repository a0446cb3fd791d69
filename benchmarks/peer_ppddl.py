"""A problem in the form that probfd reads: no costs, and `probabilistic` outside `when`."""

from thts.ppddl.lifted import (
    And,
    Choice,
    Cost,
    Exists,
    Forall,
    ForEach,
    Literal,
    Or,
    Together,
    When,
)

_KEYWORDS = {And: "and", Or: "or", Forall: "forall", Exists: "exists"}


def _typed(pairs):
    return " ".join(f"{name} - {types[0]}" for name, types in pairs)


def _condition(condition):
    if isinstance(condition, Literal):
        return str(condition.atom) if condition.positive else f"(not {condition.atom})"
    keyword = _KEYWORDS[type(condition)]
    if isinstance(condition, And | Or):
        return f"({keyword} {' '.join(map(_condition, condition.parts))})"
    return f"({keyword} ({_typed(condition.variables)}) {_condition(condition.body)})"


def _effect(effect, guards=()):
    match effect:
        case Literal() if guards:
            return f"(when {_condition(And(guards))} {_condition(effect)})"
        case Literal():
            return _condition(effect)
        case Cost():
            return ""
        case Together(parts):
            return f"(and {' '.join(_effect(part, guards) for part in parts)})"
        case When(condition, inner):
            return _effect(inner, (*guards, condition))
        case ForEach(variables, inner):
            return f"(forall ({_typed(variables)}) {_effect(inner, guards)})"
        case Choice(branches):
            return f"(probabilistic {' '.join(f'{p} {_effect(e, guards)}' for p, e in branches)})"


def domain_text(domain):
    def parent(name):
        return max(domain.supertypes[name] - {name}, key=lambda t: len(domain.supertypes[t]))

    types = _typed((name, [parent(name)]) for name in domain.supertypes if name != "object")
    predicates = " ".join(f"({name} {_typed(v)})" for name, v in domain.predicates.items())
    actions = "\n".join(
        f"(:action {schema.name} :parameters ({_typed(schema.parameters)}) "
        f":precondition {_condition(schema.precondition)} :effect {_effect(schema.effect)})"
        for schema in domain.schemas
    )
    return (
        f"(define (domain {domain.name}) (:requirements :adl :probabilistic-effects) "
        f"(:types {types}) (:constants {_typed(domain.constants.items())}) "
        f"(:predicates {predicates})\n{actions})"
    )


def problem_text(problem):
    return (
        f"(define (problem {problem.name}) (:domain {problem.domain.name}) "
        f"(:objects {_typed(problem.objects.items())}) (:init {' '.join(map(str, problem.init))}) "
        f"(:goal {_condition(problem.goal)}))"
    )
