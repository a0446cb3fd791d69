"""Problems and states given in Python, as names and short strings of PPDDL."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from itertools import chain

from thts.errors import InputError
from thts.ppddl.declarations import Types, describe_types, unknown_type
from thts.ppddl.grammar.conditions import join, read_condition
from thts.ppddl.grammar.initial import read_init
from thts.ppddl.lifted import EQUALITY, ROOT_TYPE, And, Atom, Domain, Problem
from thts.ppddl.linear_constraints import names_in
from thts.ppddl.source import Source
from thts.ppddl.syntax import Group, is_name, parse
from thts.ppddl.vocabulary import EQUALITY_PARAMETERS, Signatures, Vocabulary
from thts.ppddl.walk import literals, uncertain_atoms


def make_problem(
    domain: Domain,
    *,
    objects: Mapping[str, str] | Iterable[str] | None = None,
    init: Iterable[str] | None = None,
    goal: Iterable[str] | None = None,
    base: Problem | None = None,
) -> Problem:
    """A problem from its parts. One that is given replaces the whole of that part of `base`.

    `objects` maps names to types, or lists untyped names. `init` lists what `:init` may, and
    `goal` conditions that must all hold; either may be one string. A function that `init` does
    not mention keeps its values and constraints.
    """
    if base is None:
        base = Problem("unnamed", domain, {}, (), {}, None)
    elif base.domain != domain:
        raise InputError(f'The problem "{base.name}" belongs to another domain.')
    declared = base.objects if objects is None else _objects(objects, domain)
    vocabulary = Vocabulary(domain, declared, [])

    if init is None:
        atoms, choices, values = base.init, base.init_choices, base.function_values
        constraints = base.constraints
    else:
        atoms, choices, values, constraints = read_init(parse_each(init, "init"), 0, vocabulary)
        given = {term.name for term in chain(values, *map(names_in, constraints))}
        known = {*declared, *domain.constants}

        def is_kept(term: Atom) -> bool:
            return term.name not in given and known.issuperset(term.arguments)

        old_values = base.function_values.items()
        values = dict(values) | {term: value for term, value in old_values if is_kept(term)}
        constraints += tuple(old for old in base.constraints if all(map(is_kept, names_in(old))))
    if init is None and objects is not None:
        _check_kept("init", (*atoms, *uncertain_atoms(base)), domain.predicates, vocabulary)
        _check_kept(
            "init", chain(values, *map(names_in, constraints)), domain.functions, vocabulary
        )

    condition = base.goal
    if goal is not None:
        parts = [
            read_condition(group, index, vocabulary, {})
            for group in parse_each(goal, "goal")
            for index in range(len(group))
        ]
        condition = join(And, parts)
    elif condition is not None and objects is not None:
        tested = [literal.atom for literal in literals(condition)]
        signatures = {**domain.predicates, EQUALITY: EQUALITY_PARAMETERS}
        _check_kept("goal", tested, signatures, vocabulary)
    return replace(
        base,
        objects=declared,
        init=atoms,
        init_choices=choices,
        function_values=values,
        constraints=constraints,
        goal=condition,
    )


def read_atoms(problem: Problem, texts: Iterable[str]) -> list[Atom]:
    """Checked ground atoms, from strings such as "(on b1 b2)"."""
    vocabulary = Vocabulary(problem.domain, problem.objects, [])
    return [
        vocabulary.atom(group, index, {})
        for group in parse_each(texts, "atoms")
        for index in range(len(group))
    ]


def strings_of(texts: Iterable[str], part: str) -> list[str]:
    return [texts] if isinstance(texts, str) else _strings(texts, part, '["(on b1 b2)"]')


def parse_each(texts: Iterable[str], part: str) -> list[Group]:
    groups = [parse(Source(f"<{part}>", text)) for text in strings_of(texts, part)]
    if not all(groups):
        raise InputError(f"A string in {part} is empty.")
    return groups


def _strings(given: object, part: str, example: str) -> list[str]:
    # Iterating a mapping from atoms to truth values would make the false ones true.
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"Give {part} in the form {example}, not as {type(given).__name__}.")
    items = list(given)
    for item in items:
        if not isinstance(item, str):
            raise InputError(f"Give {part} in the form {example}: {item!r} is not a string.")
    # The order of a set differs from one process to the next, and runs must repeat.
    return sorted(items) if isinstance(given, Set) else items


def _objects(given: Mapping[str, str] | Iterable[str], domain: Domain) -> dict[str, Types]:
    example = '{"b1": "block"} or ["b1"]'
    if isinstance(given, Mapping):
        names = _strings(list(given), "objects", example)
        types = _strings(list(given.values()), "objects", example)
    else:
        names = _strings(given, "objects", example)
        types = [ROOT_TYPE] * len(names)
    objects: dict[str, Types] = {}
    for name, type_name in zip(map(str.lower, names), map(str.lower, types), strict=True):
        if not is_name(name):
            raise InputError(f'"{name}" cannot name an object. Use letters, digits, "-" and "_".')
        if type_name not in domain.supertypes:
            raise InputError(f'Object "{name}": {unknown_type(type_name, domain.supertypes)}')
        if name in objects:
            raise InputError(f'"{name}" is in objects twice. Letter case does not count.')
        if name not in domain.constants:
            objects[name] = (type_name,)
        elif type_name not in domain.constants[name]:
            declared = describe_types(domain.constants[name])
            raise InputError(f'"{name}" is already a constant of the domain, with type {declared}.')
    return objects


def _check_kept(
    part: str, atoms: Iterable[Atom], signatures: Signatures, vocabulary: Vocabulary
) -> None:
    for atom in atoms:
        for term, parameter in zip(atom.arguments, signatures[atom.name], strict=True):
            if term[0] != "?" and (complaint := vocabulary.misfit(term, parameter, atom.name)):
                raise InputError(
                    f"The old {part} has {atom}, which does not fit the new objects; "
                    f"give a new {part}= too. {complaint}"
                )
