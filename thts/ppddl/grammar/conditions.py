"""Preconditions, goals and the conditions of effects, read into negation normal form."""

from __future__ import annotations

from collections.abc import Iterable

from thts.ppddl.lifted import EQUALITY, And, Condition, Exists, Forall, Literal, Or
from thts.ppddl.syntax import Group
from thts.ppddl.vocabulary import Scope, Vocabulary


def read_condition(
    parent: Group, index: int, vocabulary: Vocabulary, scope: Scope, positive: bool = True
) -> Condition:
    """The condition at `parent[index]`, or if not `positive` its negation."""
    group = parent[index]
    if isinstance(group, str):
        return Literal(vocabulary.atom(parent, index, scope), positive)
    head = group.head if group else "and"
    if head in ("and", "or"):
        parts = [
            read_condition(group, position, vocabulary, scope, positive)
            for position in range(1, len(group))
        ]
        return join(And if (head == "and") == positive else Or, parts)
    if head == "not":
        group.require_length(2, "(not CONDITION)")
        return read_condition(group, 1, vocabulary, scope, not positive)
    if head == "imply":
        group.require_length(3, "(imply CONDITION CONDITION)")
        premise = read_condition(group, 1, vocabulary, scope, not positive)
        conclusion = read_condition(group, 2, vocabulary, scope, positive)
        return join(Or if positive else And, [premise, conclusion])
    if head in ("forall", "exists"):
        group.require_length(3, f"({head} (VARIABLES) CONDITION)")
        variables, inner = vocabulary.bind(group, 1, scope)
        body = read_condition(group, 2, vocabulary, inner, positive)
        return (Forall if (head == "forall") == positive else Exists)(variables, body)
    if head == EQUALITY:
        return Literal(vocabulary.equality(group, scope), positive)
    return Literal(vocabulary.atom(parent, index, scope), positive)


def join(kind: type[And] | type[Or], parts: Iterable[Condition]) -> Condition:
    """A conjunction or a disjunction, with the parts of its own kind spliced in."""
    flat: list[Condition] = []
    for part in parts:
        flat.extend(part.parts if isinstance(part, kind) else [part])
    return kind(tuple(flat))
