"""Which atoms and actions can ever occur, ignoring deletes.

Negated fluents and universal conditions count as true, so the answer is a superset.
"""

from collections.abc import Iterable
from typing import NamedTuple

from thts.model.grounding.datalog import Database, Row, Rule
from thts.model.grounding.limits import SizeLimit
from thts.model.grounding.objects import Objects
from thts.ppddl.lifted import (
    EQUALITY,
    And,
    Atom,
    Choice,
    Condition,
    Effect,
    Exists,
    ForEach,
    Literal,
    Or,
    Problem,
    Schema,
    Together,
    Variable,
    When,
)
from thts.ppddl.walk import changes, fluent_predicates, literals, uncertain_atoms


class BindingFactor(NamedTuple):
    """Parameters that the precondition ties together. A schema's actions are the product of its
    factors, which can be counted without being listed.
    """

    parameters: tuple[str, ...]
    rows: dict[Row, int]  # their objects -> depth


class Reachable(NamedTuple):
    atoms: dict[str, dict[Row, int]]  # predicate -> arguments -> depth, 0 if in every start
    actions: dict[str, list[BindingFactor]]  # by a schema's label


class _Body(NamedTuple):
    """A rule's body under construction."""

    present: tuple[Atom, ...] = ()
    absent: tuple[Atom, ...] = ()
    scope: tuple[Variable, ...] = ()
    typed: frozenset[str] = frozenset()  # variables whose type `present` already ensures


def _variables(atoms: Iterable[Atom]) -> set[str]:
    return {term for atom in atoms for term in atom.arguments if term[0] == "?"}


def _split(body: _Body, variables: set[str]) -> tuple[_Body, _Body]:
    """The atoms that are linked to the variables, directly or not, and the others."""
    atoms = (*body.present, *body.absent)
    linked: set[Atom] = set()
    while more := [a for a in atoms if a not in linked and not variables.isdisjoint(a.arguments)]:
        linked.update(more)
        variables = variables | _variables(more)
    inside, outside = (
        body._replace(
            present=tuple(atom for atom in body.present if (atom in linked) == side),
            absent=tuple(atom for atom in body.absent if (atom in linked) == side),
        )
        for side in (True, False)
    )
    return inside, outside


def explore(problem: Problem, objects: Objects, limit: SizeLimit) -> Reachable:
    database = Database(limit)
    database.add(EQUALITY, {(index, index): 0 for index in range(len(objects.names))})
    for depth, atoms in enumerate((problem.init, uncertain_atoms(problem))):
        for atom in atoms:
            database.relations[atom.name].setdefault(objects.indices(atom.arguments), depth)
    writer = _RuleWriter(database, objects, fluent_predicates(problem))
    actions = {schema.label: writer.write_schema(schema) for schema in problem.domain.schemas}
    database.saturate(writer.rules)
    predicates = (*problem.domain.predicates, EQUALITY)
    return Reachable({name: database.relations[name] for name in predicates}, actions)


class _RuleWriter:
    """Relations of our own have brackets in their names, which no predicate can."""

    def __init__(self, database: Database, objects: Objects, fluents: set[str]) -> None:
        self.rules: list[Rule] = []
        self._database = database
        self._objects = objects
        self._fluents = fluents
        self._origin = ""

    def write_schema(self, schema: Schema) -> list[BindingFactor]:
        """Writes the rules of a schema. The factors fill up as those are evaluated."""
        self._origin = schema.label
        names = [name for name, _ in schema.parameters]
        rest = self._require(schema.precondition, _Body(scope=schema.parameters))
        heads, left = [], names
        while left:
            part, rest = _split(rest, {left[0]})
            tied = {left[0]} | _variables((*part.present, *part.absent))
            heads.append(self._derive([name for name in left if name in tied], [part]))
            left = [name for name in left if name not in tied]
        if rest.present or rest.absent or not heads:
            heads.append(self._derive([], [rest]))
        body = _Body(tuple(heads), scope=schema.parameters, typed=frozenset(names))
        self._write_effect(schema.effect, body)
        return [
            BindingFactor(head.arguments, self._database.relations[head.name]) for head in heads
        ]

    def _write_effect(self, effect: Effect, body: _Body) -> None:
        if not any(change.positive for change in changes(effect)):
            return
        match effect:
            case Literal(atom):
                self._write(atom, body)
            case Together(parts):
                for part in parts:
                    self._write_effect(part, body)
            case When(condition, inner):
                self._write_effect(inner, self._require(condition, body))
            case ForEach(variables, inner):
                self._write_effect(inner, body._replace(scope=body.scope + variables))
            case Choice(branches):
                for probability, branch in branches:
                    if probability not in (0, (0, 0)):
                        self._write_effect(branch, body)

    def _require(self, condition: Condition, body: _Body) -> _Body:
        match condition:
            case Literal(atom, True):
                return body._replace(present=(*body.present, atom))
            case Literal(atom, False) if atom.name not in self._fluents:
                return body._replace(absent=(*body.absent, atom))
            case And(parts):
                # Literals go first, so that they narrow the joins of what is nested.
                for part in sorted(parts, key=lambda part: not isinstance(part, Literal)):
                    body = self._require(part, body)
            case Or(parts):
                return self._require_one(parts, (), body)
            case Exists(variables, inner):
                return self._require_one((inner,), variables, body)
        return body

    def _require_one(
        self, options: Iterable[Condition], variables: tuple[Variable, ...], body: _Body
    ) -> _Body:
        """Puts a new relation in place of the options and of the atoms linked to them."""
        options = tuple(options)
        used = _variables(part.atom for part in literals(Or(options)))
        linked, rest = _split(body, used)
        used |= _variables((*linked.present, *linked.absent))
        linked = linked._replace(scope=body.scope + variables)
        head = self._derive(
            [name for name, _ in body.scope if name in used],
            [self._require(option, linked) for option in options],
        )
        return rest._replace(present=(*rest.present, head), typed=body.typed.union(head.arguments))

    def _derive(self, variables: list[str], bodies: list[_Body]) -> Atom:
        """A new relation, which holds where any of the bodies does."""
        head = Atom(f"(derived {len(self._database.relations)})", tuple(variables))
        self._database.relations[head.name] = {}
        for body in bodies:
            self._write(head, body)
        return head

    def _write(self, head: Atom, body: _Body) -> None:
        """Adds a rule, with constants, repeated variables and types turned into atoms."""
        present: list[Atom] = []
        for atom in dict.fromkeys(body.present):
            arguments: list[str] = []
            for term in atom.arguments:
                if term in arguments:
                    present.append(Atom(EQUALITY, (term, f"?{len(present)} copy")))
                    term = present[-1].arguments[1]
                arguments.append(term)
            present.append(Atom(atom.name, tuple(arguments)))
        types = dict(body.scope)
        atoms = (head, *body.present, *body.absent)
        for term in dict.fromkeys(term for atom in atoms for term in atom.arguments):
            if term in body.typed:
                continue
            if term in types:
                name, members = f"(type {types[term]})", self._objects.of_type(types[term]).tolist()
            else:
                name, members = f"(constant {term})", [self._objects.index[term]]
            if name not in self._database.relations:
                self._database.add(name, {(member,): 0 for member in members})
            present.append(Atom(name, (term,)))
        self.rules.append(Rule(head, tuple(present), body.absent, self._origin))
