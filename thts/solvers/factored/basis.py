"""Basis functions: conjunctions of literals, each 1 where it holds and 0 elsewhere."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.linalg import solve_triangular

from thts.errors import InputError, unknown_name
from thts.model.grounding.atoms import ALWAYS
from thts.model.task import Task
from thts.ppddl import make_problem
from thts.ppddl.lifted import And, Literal
from thts.solvers.factored.effect_trees import ActionRule
from thts.solvers.factored.endings import GOAL, GOES_ON, Endings, regions
from thts.solvers.factored.factors import TooLarge
from thts.solvers.factored.projection import Conjunction
from thts.solvers.factored.time_limit import check_time

LENGTHS = {"atoms": 1, "pairs": 2, "triples": 3}
KINDS = ("auto", *LENGTHS)
MOST_FOR_ENDINGS = 200  # functions added so that the sum can be exact where the run ends
_INDEPENDENT = 2.0**-32  # below the share of all states in which any conjunction of a table holds


def read_basis(task: Task, items: Sequence[str]) -> tuple[str, list[Conjunction]]:
    """One of KINDS, and the user's own conjunctions."""
    kinds = list(dict.fromkeys(item.strip() for item in items if "(" not in item))
    for kind in kinds:
        if kind not in KINDS:
            raise unknown_name("basis", kind, [*KINDS, "a conjunction such as (and (p) (not (q)))"])
    if len(kinds) > 1:
        raise InputError(f'The basis cannot be both "{kinds[0]}" and "{kinds[1]}".')
    return kinds[0] if kinds else "auto", [_read(task, item) for item in items if "(" in item]


def _read(task: Task, text: str) -> Conjunction:
    try:
        condition = make_problem(task.problem.domain, goal=text, base=task.problem).goal
    except InputError as error:
        raise InputError(str(error).replace("<goal>", "<basis>")) from None
    literals = set()
    for part in condition.parts if isinstance(condition, And) else [condition]:
        if not isinstance(part, Literal):
            raise InputError(f"A basis function is a conjunction of literals, and {text} is not.")
        number = task.grounding.atoms.number.get(part.atom, ALWAYS)
        if number == ALWAYS:
            raise InputError(f"{part.atom} never changes, so it has no place in a basis function.")
        literals.add(2 * number + (not part.positive))
    if any(literal ^ 1 in literals for literal in literals):
        raise InputError(f"The basis function {text} can never hold.")
    return tuple(sorted(literals))


def single_atoms(task: Task) -> list[Conjunction]:
    """With the constant, which always comes first."""
    return [(), *((2 * atom,) for atom in range(task.operators.atom_count))]


def families(rules: Iterable[ActionRule], length: int) -> Iterator[Conjunction]:
    """Pairs of an atom and a parent. At length 3, also a grandparent with the atom, and with both.

    There may be repeats, and far too many to list.
    """
    parents: dict[int, list[int]] = defaultdict(list)
    parts = {part for rule in rules for part in rule.effect.parts} if length > 1 else ()
    pairs: set[tuple[int, int]] = set()
    for part in parts:
        check_time()
        pairs |= part.influences
    for atom, parent in sorted(pairs):
        parents[atom].append(parent)
        yield _all_of(atom, parent)
    for atom in parents if length > 2 else ():
        for parent in parents[atom]:
            for grandparent in parents.get(parent, ()):
                yield from (_all_of(atom, grandparent), _all_of(atom, parent, grandparent))


def _all_of(*atoms: int) -> Conjunction:
    return tuple(sorted({2 * atom for atom in atoms}))


def split_at_endings(basis: list[Conjunction], endings: Endings) -> list[Conjunction]:
    """Adds functions with which the sum can be exact in all goals and dead ends.

    They are copies of the basis, confined either to where the run ends or to where it goes on.
    """
    found = list(islice(regions(endings), 2 * MOST_FOR_ENDINGS + 1))
    if len(found) <= 2 * MOST_FOR_ENDINGS:
        ended = _confined(basis, [region for region, kind in found if kind != GOES_ON])
        going_on = _confined(basis, [region for region, kind in found if kind == GOES_ON])
        going_on += [region for region, kind in found if kind == GOAL]
        known = set(basis)
        added = min(([f for f in copy if f not in known] for copy in (ended, going_on)), key=len)
        if len(added) <= MOST_FOR_ENDINGS:
            return [*basis, *(f for f in _independent([*basis, *added]) if f not in known)]
    raise TooLarge("the run can end in too many ways")


def _confined(basis: list[Conjunction], places: list[Conjunction]) -> list[Conjunction]:
    copies: dict[Conjunction, None] = {}
    for region in places:
        check_time()
        ruled_out = {literal ^ 1 for literal in region}
        for function in filter(ruled_out.isdisjoint, basis):
            copies[tuple(sorted({*region, *function}))] = None
    return list(copies)


def _independent(functions: list[Conjunction]) -> Iterator[Conjunction]:
    """Those that are no weighted sum of earlier ones, whose weights could grow without limit.

    It is Cholesky's factorisation of the cosines between them, as vectors over all states.
    """
    kept: list[set[int]] = []
    lower = np.zeros((len(functions), len(functions)))
    for function in functions:
        check_time()
        count, ruled_out = len(kept), {literal ^ 1 for literal in function}
        cosines = [
            ruled_out.isdisjoint(other) * 0.5 ** (len(other.symmetric_difference(function)) / 2)
            for other in kept
        ]
        row = solve_triangular(lower[:count, :count], np.array(cosines), lower=True)
        if (rest := 1 - row @ row) > _INDEPENDENT:
            lower[count, :count], lower[count, count] = row, rest**0.5
            kept.append(set(function))
            yield function


def spelled(task: Task, conjunction: Conjunction) -> str:
    fluent = task.grounding.atoms.fluent
    texts = [f"(not {fluent[x >> 1]})" if x & 1 else str(fluent[x >> 1]) for x in conjunction]
    return texts[0] if len(texts) == 1 else f"({' '.join(['and', *texts])})"
