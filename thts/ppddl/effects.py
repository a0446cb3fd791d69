"""Effects: adds, deletes and costs, under any nesting of when, forall and probabilistic."""

from __future__ import annotations

from fractions import Fraction

from thts.ppddl.conditions import read_condition
from thts.ppddl.lifted import Choice, Cost, Effect, ForEach, Literal, Together, When
from thts.ppddl.syntax import Group
from thts.ppddl.vocabulary import Scope, Vocabulary

COST_OF_INCREASE = {"total-cost": 1, "reward": -1}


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
    if head == "probabilistic":
        return _choice(group, vocabulary, scope)
    if head in ("increase", "decrease") and head not in vocabulary.domain.predicates:
        return _cost(group, vocabulary, scope)
    return Literal(vocabulary.atom(parent, index, scope, added=True))


def account(item: Group | str) -> str | None:
    """Which of `reward` and `total-cost` the item names, with or without brackets."""
    name = item if isinstance(item, str) else item.head if len(item) == 1 else ""
    return name if name in COST_OF_INCREASE else None


def _choice(group: Group, vocabulary: Vocabulary, scope: Scope) -> Choice:
    branches = []
    for index in range(1, max(len(group), 2), 2):
        probability = _probability(group, index, vocabulary)
        if index + 1 == len(group):
            raise group.expected("the effect that has this probability", index + 1)
        branches.append((probability, read_effect(group, index + 1, vocabulary, scope)))
    total = sum(probability for probability, _ in branches)
    if total > 1:
        raise group.error(f"The probabilities add up to {float(total)}, which is more than 1.", 0)
    return Choice(tuple(branches))


def _probability(group: Group, index: int, vocabulary: Vocabulary) -> Fraction:
    if index < len(group) and _names_function(group[index], vocabulary):
        message = "Probabilities from functions are not supported. Write a number."
        raise group.error(message, index)
    probability = group.number(index, "a probability such as 0.25 or 1/4")
    if probability < 0:
        raise group.error("A probability cannot be below 0.", index)
    return probability


def _cost(group: Group, vocabulary: Vocabulary, scope: Scope) -> Cost:
    group.require_length(3, f"({group.head} (reward) AMOUNT)")
    target, amount = account(group[1]), group[2]
    if target is None:
        raise group.error(
            f'Numeric state variables are not supported: "{group.head}" can change only '
            "(reward) or (total-cost).",
            1,
        )
    if account(amount):
        raise group.error("Numeric state variables are not supported as amounts.", 2)
    sign = COST_OF_INCREASE[target] * (1 if group.head == "increase" else -1)
    if isinstance(amount, Group) or _names_function(amount, vocabulary):
        return Cost(Fraction(sign), vocabulary.function(group, 2, scope))
    return Cost(sign * group.number(2, "a number or a static function"))


def _names_function(item: Group | str, vocabulary: Vocabulary) -> bool:
    return (item if isinstance(item, str) else item.head) in vocabulary.domain.functions
