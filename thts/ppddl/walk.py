"""Ways through the lifted formulas that several modules share."""

from collections.abc import Iterator

from thts.ppddl.lifted import (
    And,
    Atom,
    Choice,
    Condition,
    Cost,
    Domain,
    Effect,
    ForEach,
    Literal,
    Or,
    Problem,
    Schema,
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


def uncertain_atoms(problem: Problem) -> list[Atom]:
    """Those that some initial states may have and others lack."""
    return [change.atom for change in changes(Together(problem.init_choices))]


def fluent_predicates(problem: Problem) -> set[str]:
    """Those that can differ from one state to another."""
    changed = [part.atom for schema in problem.domain.schemas for part in changes(schema.effect)]
    return {atom.name for atom in changed + uncertain_atoms(problem)}


def accounts_of(domain: Domain) -> set[str]:
    """Which of reward and total-cost the actions change."""
    effects = Together(tuple(schema.effect for schema in domain.schemas))
    return {part.account for part in subeffects(effects) if isinstance(part, Cost)}


def ordered_schemas(domain: Domain) -> list[Schema]:
    """The order that numbers actions and a network's weights, whatever the order in the file."""
    return sorted(domain.schemas, key=lambda schema: (schema.name, schema.variant))


def has_only_oneof(problem: Problem) -> bool:
    """No choice, in an effect or at the start, is `probabilistic` or `imprecise`."""
    effects = (*(schema.effect for schema in problem.domain.schemas), *problem.init_choices)
    return all(part.is_oneof for part in subeffects(Together(effects)) if isinstance(part, Choice))
