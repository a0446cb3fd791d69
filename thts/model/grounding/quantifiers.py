"""Expanding a quantifier into just the instances that can matter.

A guard is an atom without which an instance does nothing, as (link ?a ?b) in
(exists (?b) (and (link ?a ?b) (up ?b))). Joining with it takes time in proportion to the links.
"""

import math
from typing import NamedTuple

import numpy as np

from thts.model.arrays import Indices, distinct_rows, keys_of, spans
from thts.model.grounding.atoms import Atoms
from thts.model.grounding.limits import SizeLimit
from thts.model.grounding.relations import Bindings
from thts.ppddl.lifted import (
    And,
    Atom,
    Condition,
    Effect,
    Exists,
    Forall,
    ForEach,
    Literal,
    Or,
    Variable,
    When,
)


class _Candidates(NamedTuple):
    """Binding `i` may take `counts[i]` objects, from `objects[first[i]]` on."""

    objects: Indices
    first: Indices
    counts: Indices


def guards_of(quantified: Exists | Forall | ForEach) -> list[Atom]:
    if isinstance(quantified, ForEach):
        return _effect_guards(quantified.effect)
    return _deciding_atoms(quantified.body, isinstance(quantified, Exists))


def _deciding_atoms(condition: Condition, wanted: bool) -> list[Atom]:
    """Atoms that must be true for the condition to come out as `wanted`."""
    if isinstance(condition, Literal):
        return [condition.atom] if condition.positive == wanted else []
    if isinstance(condition, And | Or) and isinstance(condition, And) == wanted:
        return [atom for part in condition.parts for atom in _deciding_atoms(part, wanted)]
    if isinstance(condition, Exists | Forall) and isinstance(condition, Exists) == wanted:
        return _deciding_atoms(condition.body, wanted)
    return []


def _effect_guards(effect: Effect) -> list[Atom]:
    match effect:
        case When(condition, inner):
            return _deciding_atoms(condition, True) + _effect_guards(inner)
        case ForEach(_, inner):
            return _effect_guards(inner)
    return []


def expand(
    bindings: Bindings,
    variables: tuple[Variable, ...],
    guards: list[Atom],
    atoms: Atoms,
    limit: SizeLimit,
    origin: str,
) -> tuple[Bindings, Indices]:
    """Each binding with each value of more variables, and the binding that it came from."""
    sources = np.arange(len(bindings))
    guarded = {term for guard in guards for term in guard.arguments}
    if guarded.isdisjoint(name for name, _ in variables):  # the size is known before any work
        sizes = (len(bindings.objects.of_type(types)) for _, types in variables)
        limit.check(origin, len(bindings) * math.prod(sizes))
    for variable in variables:
        members = bindings.objects.of_type(variable.types)
        zeros = np.zeros(len(bindings), np.int64)
        options = [_Candidates(members, zeros, zeros + len(members))] + [
            _allowed_by(guard, variable, bindings, atoms)
            for guard in guards
            if variable.name in guard.arguments
        ]
        fewest = min(options, key=lambda option: int(option.counts.sum()))
        limit.check(origin, int(fewest.counts.sum()))
        owners, positions = spans(fewest.first, fewest.counts)
        rows = np.column_stack([bindings.rows[owners], fewest.objects[positions]])
        bindings = Bindings(bindings.objects, (*bindings.variables, variable.name), rows)
        sources = sources[owners]
    return bindings, sources


def _allowed_by(guard: Atom, variable: Variable, bindings: Bindings, atoms: Atoms) -> _Candidates:
    """Variables that are not bound yet may have any value."""
    object_count = len(bindings.objects.names)
    bound = {
        column: term
        for column, term in enumerate(guard.arguments)
        if term[0] != "?" or term in bindings.variables
    }
    rows = atoms.relations[guard.name].rows[:, [*bound, guard.arguments.index(variable.name)]]
    typed = np.isin(rows[:, -1], bindings.objects.of_type(variable.types))
    rows, _ = distinct_rows(rows[typed], object_count)
    keys = keys_of(rows[:, :-1], object_count)
    wanted = keys_of(bindings.arguments(Atom("", tuple(bound.values()))), object_count)
    first = keys.searchsorted(wanted)
    return _Candidates(rows[:, -1], first, keys.searchsorted(wanted, "right") - first)
