"""Ways through the lifted formulas that several modules share."""

from collections.abc import Iterator

from thts.ppddl.lifted import (
    And,
    Choice,
    Condition,
    Cost,
    Domain,
    Effect,
    ForEach,
    Literal,
    Or,
    Together,
    When,
)


def literals(condition: Condition) -> Iterator[Literal]:
    if isinstance(condition, Literal):
        yield condition
    else:
        for part in condition.parts if isinstance(condition, And | Or) else (condition.body,):
            yield from literals(part)


def subeffects(effect: Effect) -> Iterator[Effect]:
    """An effect and everything nested in it."""
    yield effect
    match effect:
        case Together(parts):
            for part in parts:
                yield from subeffects(part)
        case When(_, inner) | ForEach(_, inner):
            yield from subeffects(inner)
        case Choice(branches):
            for _, branch in branches:
                yield from subeffects(branch)


def changes(effect: Effect) -> list[Literal]:
    return [part for part in subeffects(effect) if isinstance(part, Literal)]


def fluent_predicates(domain: Domain) -> set[str]:
    return {change.atom.name for schema in domain.schemas for change in changes(schema.effect)}


def declares_costs(domain: Domain) -> bool:
    return any(
        isinstance(part, Cost) for schema in domain.schemas for part in subeffects(schema.effect)
    )
