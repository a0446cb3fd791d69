"""A problem's `:init`: its atoms, its choices among atoms, and what it says of functions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

from thts.ppddl.expressions import COST_OF_INCREASE, OPERATIONS, bare_name
from thts.ppddl.grammar.branching import is_choice, read_choice
from thts.ppddl.lifted import EQUALITY, Atom, Choice, Constraint, Effect, Literal, Together
from thts.ppddl.linear_constraints import COMPARISONS, read_constraints
from thts.ppddl.syntax import Group
from thts.ppddl.vocabulary import Vocabulary


class Init(NamedTuple):
    atoms: tuple[Atom, ...]
    choices: tuple[Choice, ...]
    function_values: Mapping[Atom, Fraction]
    constraints: tuple[Constraint, ...]


def read_init(groups: Iterable[Group], start: int, vocabulary: Vocabulary) -> Init:
    """What the groups list, from item `start` of each."""
    values: dict[Atom, Fraction] = {}
    facts = _Facts(vocabulary, values)
    for group in groups:
        for index in range(start, len(group)):
            facts.read(group, index)
    return Init(tuple(facts.atoms), tuple(facts.choices), values, tuple(facts.constraints))


class _Facts:
    """What holds together: the whole of `:init`, or one branch, which has no `values`."""

    def __init__(self, vocabulary: Vocabulary, values: dict[Atom, Fraction] | None) -> None:
        self.vocabulary = vocabulary
        self.values = values
        self.atoms: dict[Atom, None] = {}
        self.choices: list[Choice] = []
        self.constraints: list[Constraint] = []
        # These two take in every branch of the choices.
        self.affirmed: dict[Atom, None] = {}
        self.denied: dict[Atom, Group] = {}

    def read(self, parent: Group, index: int) -> None:
        item = parent[index]
        if isinstance(item, str) or not self._read_compound(item):
            atom = self.vocabulary.atom(parent, index, {})
            self.atoms[atom] = None
            self._note([atom], {})

    def _read_compound(self, item: Group) -> bool:
        """Reads the item unless it is a plain atom, and says whether it did."""
        head = item.head if item else "and"
        if head in COMPARISONS:
            self._read_comparison(item)
        elif head == "and":
            for index in range(1, len(item)):
                self.read(item, index)
        elif head == "not":
            item.require_length(2, "(not ATOM)")
            self._note([], {self.vocabulary.atom(item, 1, {}): item})
        elif is_choice(item, self.vocabulary):
            self._read_choice(item)
        elif head == "at" and len(item) == 3 and isinstance(item[2], Group):
            raise item.error("Timed initial literals are not supported.", 0)
        else:
            return False
        return True

    def _read_choice(self, item: Group) -> None:
        affirmed: dict[Atom, None] = {}
        denied: dict[Atom, Group] = {}

        def read_branch(index: int) -> Effect:
            branch = _Facts(self.vocabulary, None)
            branch.read(item, index)
            affirmed.update(branch.affirmed)
            denied.update(branch.denied)
            return Together((*map(Literal, branch.atoms), *branch.choices))

        self.choices.append(read_choice(item, self.vocabulary, {}, read_branch))
        self._note(affirmed, denied)

    def _note(self, affirmed: Iterable[Atom], denied: Mapping[Atom, Group]) -> None:
        """Only branches of one choice may disagree, since they never hold together."""
        for atom, denial in denied.items():
            if atom in self.affirmed:
                raise _contradiction(atom, denial)
        for atom in affirmed:
            if atom in self.denied:
                raise _contradiction(atom, self.denied[atom])
            self.affirmed[atom] = None
        self.denied.update(denied)

    def _read_comparison(self, item: Group) -> None:
        if self.values is None:
            message = "Numeric state variables are not supported: a value cannot be left to chance."
            raise item.error(message, 0)
        if item.head != EQUALITY or self._relates_functions(item):
            self.constraints += read_constraints(item, self.vocabulary)
            return
        item.require_length(3, "(= (FUNCTION ARGUMENTS) NUMBER)")
        if isinstance(item[2], Group) and len(item[2]) == 2:
            raise item.error("For an interval, write (<= LOWEST (FUNCTION) HIGHEST).", 2)
        value = item.number(2)
        if (name := bare_name(item[1])) in COST_OF_INCREASE:
            if value != 0:
                raise item.error(f"({name}) must start at 0.", 2)
            return
        term = self.vocabulary.function(item, 1, {})
        if self.values.setdefault(term, value) != value:
            raise item.error(f"{term} already has the value {self.values[term]}.", 2)

    def _relates_functions(self, equality: Group) -> bool:
        """It is not a plain (= FUNCTION NUMBER)."""
        if len(equality) != 3:
            return False
        left, right = (side if isinstance(side, str) else side.head for side in equality[1:])
        return left in OPERATIONS or right in (*OPERATIONS, *self.vocabulary.domain.functions)


def _contradiction(atom: Atom, denial: Group) -> Exception:
    return denial.error(f"{atom} is said to be both true and false. Remove one.")
