"""Reads the formulas of operators given in Python, and declares each name where it first occurs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from thts.errors import InputError
from thts.ppddl.declarations import Types
from thts.ppddl.from_python.fragments import parse_each
from thts.ppddl.grammar.conditions import join, read_condition
from thts.ppddl.lifted import EQUALITY, ROOT_TYPE, And, Atom, Condition, Domain, Schema, Variable
from thts.ppddl.syntax import Group, is_name
from thts.ppddl.vocabulary import CONNECTIVES, Vocabulary

Texts = str | Iterable[str]


class Inference:
    def __init__(self, name: str, constants: Mapping[str, str]) -> None:
        self._types = {ROOT_TYPE: frozenset({ROOT_TYPE})}
        self._predicates: dict[str, tuple[Variable, ...]] = {}
        declared = Domain(_name(name, "a domain"), self._types, {}, self._predicates, {}, ())
        self._vocabulary = Vocabulary(declared, {}, [])
        for constant, types in self._typed(constants, "constants"):
            self._vocabulary.objects[_name(constant, "an object")] = types
        self._origin = ""
        self._scope: dict[str, Variable] = {}

    def begin(self, name: str, parameters: Iterable[str]) -> tuple[str, tuple[Variable, ...]]:
        """Starts on an operator, and gives its name and parameters in the lifted model's form."""
        name = _name(name, "an operator")
        self._origin, self._scope = f'operator "{name}"', {}
        for given, types in self._typed(parameters, f"the parameters of {self._origin}"):
            variable = "?" + _name(str(given).removeprefix("?"), f"a parameter of {self._origin}")
            if variable in self._scope:
                raise InputError(f'"{variable}" is a parameter of {self._origin} twice.')
            self._scope[variable] = Variable(variable, types)
        return name, tuple(self._scope.values())

    def condition(self, texts: Texts) -> Condition:
        parts = [read_condition(*item, self._vocabulary, self._scope) for item in self._read(texts)]
        return join(And, parts)

    def atoms(self, texts: Texts) -> list[Atom]:
        return [self._vocabulary.atom(*item, self._scope) for item in self._read(texts)]

    def domain(self, schemas: tuple[Schema, ...]) -> Domain:
        return replace(self._vocabulary.domain, constants=self._vocabulary.objects, schemas=schemas)

    def _read(self, texts: Texts) -> list[tuple[Group, int]]:
        items = [(g, index) for g in parse_each(texts, self._origin) for index in range(len(g))]
        for item in items:
            self._declare(*item)
        return items

    def _declare(self, parent: Group, index: int) -> None:
        item = parent[index]
        if isinstance(item, str):
            self._predicates.setdefault(parent.name(index, "an atom"), ())
        elif item.head in ("and", "or", "not", "imply"):
            for position in range(1, len(item)):
                self._declare(item, position)
        elif item.head in CONNECTIVES:
            raise item.error(f'An operator cannot use "{item.head}". Write it in PPDDL.', 0)
        elif item:
            if item.head != EQUALITY:
                slots = tuple(Variable(f"?x{n}", (ROOT_TYPE,)) for n in range(1, len(item)))
                self._predicates.setdefault(item.name(0, "a predicate"), slots)
            for position, term in enumerate(item[1:], 1):
                # A parameter without its "?" is a slip, which the vocabulary will point out.
                if isinstance(term, str) and term[0] != "?" and f"?{term}" not in self._scope:
                    constant = item.name(position, "an object")
                    self._vocabulary.objects.setdefault(constant, (ROOT_TYPE,))

    def _typed(self, given: Iterable[str], what: str) -> list[tuple[str, Types]]:
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise InputError(f"Give {what} as a list of names, or a dict from names to types.")
        pairs = given.items() if isinstance(given, Mapping) else [(x, ROOT_TYPE) for x in given]
        typed: list[tuple[str, Types]] = [(name, (_name(kind, "a type"),)) for name, kind in pairs]
        self._types.update({kind: frozenset({kind, ROOT_TYPE}) for _, (kind,) in typed})
        return typed


def _name(given: object, what: str) -> str:
    if not (isinstance(given, str) and is_name(given)):
        raise InputError(f'{given!r} cannot name {what}. Use letters, digits, "-" and "_".')
    return given.lower()
