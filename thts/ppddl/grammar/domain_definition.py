"""A `(define (domain ...) ...)` to a Domain."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from thts.ppddl.declarations import check_requirements, read_objects, read_types, read_variables
from thts.ppddl.expressions import COST_OF_INCREASE
from thts.ppddl.grammar.conditions import read_condition
from thts.ppddl.grammar.effects import read_effect
from thts.ppddl.lifted import And, Condition, Domain, Effect, Schema, Together, Variable
from thts.ppddl.syntax import Group, Slip, read_sections
from thts.ppddl.vocabulary import CONNECTIVES, Scope, Signatures, Vocabulary

_SECTIONS = (":requirements", ":types", ":constants", ":predicates", ":functions", ":action")
_ACTION_KEYS = (":parameters", ":precondition", ":effect")


def read_domain(name: str, definition: Group, slips: list[Slip]) -> Domain:
    sections = read_sections(definition, _SECTIONS, repeatable=":action")
    check_requirements(sections[":requirements"], slips)
    supertypes = read_types(sections[":types"])
    declarations = Domain(
        name=name,
        supertypes=supertypes,
        constants=read_objects(sections[":constants"], supertypes, {}, slips),
        predicates=_predicates(sections[":predicates"], supertypes, slips),
        functions=_functions(sections[":functions"], supertypes, slips),
        schemas=(),
    )
    vocabulary = Vocabulary(declarations, {}, slips)
    schemas: dict[tuple[str, str], Schema] = {}
    for action in sections[":action"]:
        schema = _schema(action, vocabulary)
        if schemas.setdefault((schema.name, _types(schema)), schema) is not schema:
            message = f'There is already an action "{schema.name}" with such parameters.'
            raise action.error(f"{message} Rename one.", 1)
    return replace(declarations, schemas=tuple(_told_apart(schemas.values())))


def _types(schema: Schema) -> str:
    return ",".join("|".join(sorted(types)) for _, types in schema.parameters)


def _told_apart(schemas: Collection[Schema]) -> Iterator[Schema]:
    names = Counter(schema.name for schema in schemas)
    arities = Counter((schema.name, len(schema.parameters)) for schema in schemas)
    for schema in schemas:
        arity = len(schema.parameters)
        variant = str(arity) if arities[schema.name, arity] == 1 else _types(schema)
        yield replace(schema, variant=variant) if names[schema.name] > 1 else schema


def _predicates(sections: list[Group], types: Collection[str], slips: list[Slip]) -> Signatures:
    predicates: dict[str, tuple[Variable, ...]] = {}
    for section in sections:
        for index in range(1, len(section)):
            declaration = section.group(index, "a predicate in brackets, such as (on ?x ?y)")
            _declare(declaration, predicates, types, slips)
    return predicates


def _functions(sections: list[Group], types: Collection[str], slips: list[Slip]) -> Signatures:
    functions: dict[str, tuple[Variable, ...]] = {}
    for section in sections:
        for index, item in enumerate(section[1:], 1):
            if isinstance(item, Group):
                _declare(item, functions, types, slips)
            elif item not in ("-", "number", "-number"):
                message = f'Expected a function in brackets or "- number", not "{item}".'
                raise section.error(f"{message} Object fluents are not supported.", index)
    return {name: functions[name] for name in functions if name not in COST_OF_INCREASE}


def _declare(
    declaration: Group,
    declared: dict[str, tuple[Variable, ...]],
    types: Collection[str],
    slips: list[Slip],
) -> None:
    name = declaration.name(0, "a name")
    if name in CONNECTIVES:
        raise declaration.error(f'"{name}" is a keyword. Choose another name.', 0)
    # These names bind nothing, and Logistics declares (in ?obj ?obj).
    parameters = read_variables(declaration, 1, types, distinct=False)
    if name not in declared:
        declared[name] = parameters
    elif [old.types for old in declared[name]] == [new.types for new in parameters]:
        slips.append(Slip(f'"{name}" is declared twice.', declaration, 0))
    else:
        raise declaration.error(f'"{name}" is already declared, with other parameters.', 0)


def _schema(action: Group, vocabulary: Vocabulary) -> Schema:
    name = action.name(1, "the action's name")
    value_at = _action_values(action)
    parameters: tuple[Variable, ...] = ()
    scope: Scope = {}
    precondition: Condition = And()
    effect: Effect = Together()
    if ":parameters" in value_at:
        parameters, scope = vocabulary.bind(action, value_at[":parameters"], scope)
    if ":precondition" in value_at:
        precondition = read_condition(action, value_at[":precondition"], vocabulary, scope)
    if ":effect" in value_at:
        effect = read_effect(action, value_at[":effect"], vocabulary, scope)
    return Schema(name, parameters, precondition, effect)


def _action_values(action: Group) -> dict[str, int]:
    """For each key of the action, the index of its value."""
    value_at: dict[str, int] = {}
    for index in range(2, len(action), 2):
        key = action[index]
        if isinstance(key, Group):
            message = "Expected :parameters, :precondition or :effect here."
            raise action.error(f"{message} To give a key several parts, use (and ...).", index)
        if key not in _ACTION_KEYS:
            raise action.unknown("key", index, _ACTION_KEYS)
        if key in value_at:
            raise action.error(f'This action already has "{key}". Merge the two.', index)
        if index + 1 == len(action) or action[index + 1] in _ACTION_KEYS:
            raise action.error(f'"{key}" has no value. For an empty one, write ().', index)
        value_at[key] = index + 1
    return value_at
