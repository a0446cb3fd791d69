"""The atoms of a ground task. Those that can differ are numbered: they are a state's bits."""

from functools import cached_property

import numpy as np

from thts.model.arrays import Indices
from thts.model.grounding.objects import Objects
from thts.model.grounding.reachability import Reachable
from thts.model.grounding.relations import Relation
from thts.ppddl.lifted import EQUALITY, Atom, Problem
from thts.ppddl.walk import fluent_predicates

NEVER = -1  # in place of a number: false in every state
ALWAYS = -2  # true in every state


class Atoms:
    def __init__(self, problem: Problem, objects: Objects, reachable: Reachable) -> None:
        self._objects = objects
        arities = {name: len(parameters) for name, parameters in problem.domain.predicates.items()}
        arities[EQUALITY] = 2
        self.relations = {
            name: Relation(rows, arities[name], len(objects.names))
            for name, rows in reachable.atoms.items()
        }
        self.first: dict[str, int] = {}  # fluent predicate -> the number of its first atom
        self.count = 0
        for name in sorted(fluent_predicates(problem)):
            self.first[name] = self.count
            self.count += len(self.relations[name])
        self.initial = np.array(  # [atom] true in every initial state
            [depth == 0 for name in self.first for depth in self.relations[name].values.tolist()],
            dtype=bool,
        )

    def numbers(self, predicate: str, arguments: Indices) -> Indices:
        """Each atom's number, or NEVER, or ALWAYS."""
        positions = self.relations[predicate].find(arguments)
        found = positions + self.first[predicate] if predicate in self.first else ALWAYS
        return np.where(positions < 0, NEVER, found)

    @cached_property
    def fluent(self) -> list[Atom]:
        """By number."""
        return [atom for predicate in self.first for atom in self._of(predicate)]

    @cached_property
    def number(self) -> dict[Atom, int]:
        """Every atom that can be true, with its number or ALWAYS."""
        static = [name for name in self.relations if name not in self.first and name != EQUALITY]
        numbers = {atom: ALWAYS for predicate in static for atom in self._of(predicate)}
        return numbers | {atom: number for number, atom in enumerate(self.fluent)}

    def _of(self, predicate: str) -> list[Atom]:
        rows = self.relations[predicate].rows.tolist()
        return [Atom(predicate, self._objects.named(row)) for row in rows]
