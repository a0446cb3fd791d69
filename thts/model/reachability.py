"""Which atoms and actions can ever occur, ignoring deletes.

Negated fluents and universal conditions count as true, so the answer is a superset.
"""

from collections.abc import Iterable
from typing import NamedTuple

from thts.errors import InputError
from thts.model.datalog import Database, Row, Rule, TooManyRows
from thts.model.objects import Objects
from thts.model.walk import changes, fluent_predicates, literals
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


class Reachable(NamedTuple):
    atoms: dict[str, dict[Row, int]]  # predicate -> arguments -> depth, which is 0 if initial
    actions: dict[str, dict[Row, int]]  # schema -> arguments -> depth


class _Body(NamedTuple):
    """A rule's body under construction."""

    present: tuple[Atom, ...] = ()
    absent: tuple[Atom, ...] = ()
    scope: tuple[Variable, ...] = ()


def explore(problem: Problem, objects: Objects, size_limit: int) -> Reachable:
    database = Database(size_limit)
    database.add(EQUALITY, ((index, index) for index in range(len(objects.names))))
    for atom in problem.init:
        database.relations[atom.name][objects.indices(atom.arguments)] = 0
    writer = _RuleWriter(database, objects, fluent_predicates(problem.domain))
    actions = {schema.name: writer.write_schema(schema) for schema in problem.domain.schemas}
    try:
        database.saturate(writer.rules)
    except TooManyRows as error:
        raise too_large(str(error), size_limit) from None
    return Reachable(
        {name: database.relations[name] for name in (*problem.domain.predicates, EQUALITY)},
        {name: database.relations[relation] for name, relation in actions.items()},
    )


def too_large(origin: str, size_limit: int) -> InputError:
    return InputError(
        f'Grounding "{origin}" needs more than {size_limit:,} instances. '
        "Raise the limit with size_limit= or --size-limit."
    )


class _RuleWriter:
    """Relations of our own have brackets in their names, which no predicate can."""

    def __init__(self, database: Database, objects: Objects, fluents: set[str]) -> None:
        self.rules: list[Rule] = []
        self._database = database
        self._objects = objects
        self._fluents = fluents
        self._origin = ""

    def write_schema(self, schema: Schema) -> str:
        """Writes the rules of a schema, and names the relation that will hold its actions."""
        self._origin = schema.name
        head = Atom(f"(action {schema.name})", tuple(name for name, _ in schema.parameters))
        self._write(head, self._require(schema.precondition, _Body(scope=schema.parameters)))
        self._write_effect(schema.effect, _Body((head,), scope=schema.parameters))
        return head.name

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
                    if probability:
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
        """Derives a new relation from the body and each option, and goes on from that."""
        options = tuple(options)
        atoms = (*body.present, *body.absent, *(part.atom for part in literals(Or(options))))
        used = {term for atom in atoms for term in atom.arguments}
        kept = tuple(name for name, _ in body.scope if name in used)
        head = Atom(f"(either {len(self._database.relations)})", kept)
        self._database.relations[head.name] = {}
        for option in options:
            self._write(head, self._require(option, body._replace(scope=body.scope + variables)))
        return _Body((head,), scope=body.scope)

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
            if term in types:
                name, members = f"(type {types[term]})", self._objects.of_type(types[term]).tolist()
            else:
                name, members = f"(constant {term})", [self._objects.index[term]]
            if name not in self._database.relations:
                self._database.add(name, ((member,) for member in members))
            present.append(Atom(name, (term,)))
        self.rules.append(Rule(head, tuple(present), body.absent, self._origin))
