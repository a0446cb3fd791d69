"""A state as a drawing reads it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

import thts
from thts.ppddl.lifted import And, Literal

Facts = defaultdict[str, list[tuple[str, ...]]]  # predicate -> the arguments of its atoms


class Scene:
    def __init__(self, state: thts.State) -> None:
        task, goal = state.task, state.task.problem.goal
        parts = goal.parts if isinstance(goal, And) else (goal,)
        self.predicates = set(task.problem.domain.predicates)
        self.objects = sorted(task.grounding.objects.names, key=_numbers_by_value)
        self.true = _by_predicate(task.atoms(state))
        self.wanted = _by_predicate(
            str(part.atom) for part in parts if isinstance(part, Literal) and part.positive
        )


def those(facts: Facts, *predicates: str) -> set[str]:
    """The objects of which any of these predicates of one argument holds."""
    return {name for predicate in predicates for (name,) in facts[predicate]}


def stretch(places: list[str], centre: str, length: int) -> list[str]:
    """So many places in a row, with one as near to their middle as the ends allow."""
    first = max(0, min(places.index(centre) - length // 2, len(places) - length))
    return places[first : first + length]


def _by_predicate(atoms: Iterable[str]) -> Facts:
    facts: Facts = defaultdict(list)
    for atom in atoms:
        name, *arguments = atom.strip("()").split()
        facts[name].append(tuple(arguments))
    return facts


def _numbers_by_value(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)
