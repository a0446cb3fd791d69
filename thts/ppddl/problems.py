"""A `(define (problem ...) ...)` to a Problem."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction

from thts.ppddl.conditions import read_condition
from thts.ppddl.declarations import check_requirements, read_objects
from thts.ppddl.effects import account
from thts.ppddl.lifted import EQUALITY, Atom, Domain, Problem
from thts.ppddl.syntax import Group, Slip, read_sections
from thts.ppddl.vocabulary import Vocabulary

_SECTIONS = (":domain", ":requirements", ":objects", ":init", ":goal", ":goal-reward", ":metric")
_METRICS = (("maximize", "reward"), ("minimize", "total-cost"))


def domain_section(definition: Group) -> Group | None:
    """The problem's `(:domain NAME)`, if it has one."""
    for section in read_sections(definition, _SECTIONS)[":domain"]:
        section.require_length(2, "(:domain NAME)")
        return section
    return None


def read_problem(name: str, definition: Group, domain: Domain, slips: list[Slip]) -> Problem:
    sections = read_sections(definition, _SECTIONS)
    check_requirements(sections[":requirements"], slips)
    objects = read_objects(sections[":objects"], domain.supertypes, domain.constants, slips)
    vocabulary = Vocabulary(domain, objects, slips)
    init, function_values = read_init(sections[":init"], 1, vocabulary)
    goal = None
    for section in sections[":goal"]:
        section.require_length(2, "(:goal CONDITION), with (and ...) round several")
        goal = read_condition(section, 1, vocabulary, {})
    for section in sections[":goal-reward"]:
        section.require_length(2, "(:goal-reward NUMBER)")
        section.number(1)
    for section in sections[":metric"]:
        if len(section) != 3 or (section[1], account(section[2])) not in _METRICS:
            message = 'Only "maximize (reward)" and "minimize (total-cost)" are supported'
            raise section.error(f"{message} as a :metric.", 1)
    return Problem(name, domain, objects, init, function_values, goal)


def read_init(
    groups: Iterable[Group], start: int, vocabulary: Vocabulary
) -> tuple[tuple[Atom, ...], Mapping[Atom, Fraction]]:
    """The true atoms and the function values listed in the groups, from item `start` of each."""
    facts = _Facts(vocabulary)
    for group in groups:
        facts.read(group, start)
    for atom, denial in facts.denied.items():
        if atom in facts.atoms:
            raise denial.error(f"{atom} is said to be both true and false. Remove one.")
    return tuple(facts.atoms), facts.values


class _Facts:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.atoms: dict[Atom, None] = {}
        self.denied: dict[Atom, Group] = {}
        self.values: dict[Atom, Fraction] = {}

    def read(self, group: Group, start: int) -> None:
        for index in range(start, len(group)):
            item = group[index]
            if isinstance(item, str) or not self._read_compound(item):
                self.atoms[self.vocabulary.atom(group, index, {})] = None

    def _read_compound(self, item: Group) -> bool:
        """Reads the item unless it is a plain atom, and says whether it did."""
        head = item.head
        if head == EQUALITY:
            self._read_value(item)
        elif head == "and":
            self.read(item, 1)
        elif head == "not":
            item.require_length(2, "(not ATOM)")
            self.denied[self.vocabulary.atom(item, 1, {})] = item
        elif head == "probabilistic":
            raise item.error("Probabilistic initial states are not supported.", 0)
        elif head == "at" and len(item) == 3 and isinstance(item[2], Group):
            raise item.error("Timed initial literals are not supported.", 0)
        else:
            return False
        return True

    def _read_value(self, item: Group) -> None:
        item.require_length(3, "(= (FUNCTION ARGUMENTS) NUMBER)")
        value = item.number(2)
        if name := account(item[1]):
            if value != 0:
                raise item.error(f"({name}) must start at 0.", 2)
            return
        term = self.vocabulary.function(item, 1, {})
        if self.values.setdefault(term, value) != value:
            raise item.error(f"{term} already has the value {self.values[term]}.", 2)
