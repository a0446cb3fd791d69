"""Effects: adds, deletes and costs, under any nesting of when, forall and choices."""

from __future__ import annotations

from fractions import Fraction

from thts.ppddl.expressions import COST_OF_INCREASE, bare_name, combined, read_amount
from thts.ppddl.grammar.branching import is_choice, read_choice
from thts.ppddl.grammar.conditions import read_condition
from thts.ppddl.lifted import Cost, Effect, ForEach, Literal, Together, When
from thts.ppddl.syntax import Group
from thts.ppddl.vocabulary import Scope, Vocabulary


def read_effect(parent: Group, index: int, vocabulary: Vocabulary, scope: Scope) -> Effect:
    group = parent[index]
    if isinstance(group, str):
        return Literal(vocabulary.atom(parent, index, scope))
    head = group.head if group else "and"
    if head == "and":
        parts: list[Effect] = []
        for position in range(1, len(group)):
            part = read_effect(group, position, vocabulary, scope)
            parts.extend(part.parts if isinstance(part, Together) else [part])
        return Together(tuple(parts))
    if head == "not":
        group.require_length(2, "(not ATOM)")
        return Literal(vocabulary.atom(group, 1, scope), positive=False)
    if head == "when":
        group.require_length(3, "(when CONDITION EFFECT)")
        condition = read_condition(group, 1, vocabulary, scope)
        return When(condition, read_effect(group, 2, vocabulary, scope))
    if head == "forall":
        group.require_length(3, "(forall (VARIABLES) EFFECT)")
        variables, inner = vocabulary.bind(group, 1, scope)
        return ForEach(variables, read_effect(group, 2, vocabulary, inner))
    if is_choice(group, vocabulary):
        return read_choice(
            group, vocabulary, scope, lambda at: read_effect(group, at, vocabulary, scope)
        )
    if head in ("increase", "decrease") and head not in vocabulary.domain.predicates:
        return _cost(group, vocabulary, scope)
    return Literal(vocabulary.atom(parent, index, scope, added=True))


def _cost(group: Group, vocabulary: Vocabulary, scope: Scope) -> Cost:
    group.require_length(3, f"({group.head} (reward) AMOUNT)")
    account = bare_name(group[1])
    if account not in COST_OF_INCREASE:
        raise group.error(
            f'Numeric state variables are not supported: "{group.head}" can change only '
            "(reward) or (total-cost).",
            1,
        )
    amount = read_amount(group, 2, vocabulary, scope, "a number or a static function")
    charges = (COST_OF_INCREASE[account] > 0) == (group.head == "increase")
    return Cost(amount if charges else combined("-", Fraction(0), amount), account, group.place)
