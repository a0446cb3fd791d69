"""Checks that exactly one of an operator's contexts holds wherever its precondition does.

The check is on the formulas alone, so it stands for every start and every set of objects.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from thts.errors import InputError
from thts.ppddl.lifted import EQUALITY, And, Atom, Condition, Literal, Or
from thts.ppddl.walk import literals

_Known = Mapping[Atom, bool]
_Rest = Condition | bool  # what is left of a condition once some atoms are known


def check_partition(name: str, precondition: Condition, contexts: Sequence[Condition]) -> None:
    """Splits on one atom at a time, until every context is decided."""
    cases: list[tuple[_Known, _Rest, dict[int, _Rest]]]
    cases = [({}, precondition, dict(enumerate(contexts, 1)))]
    while cases:
        known, applies, candidates = cases.pop()
        applies = _given(applies, known)
        if applies is False or not _possible(known):
            continue
        rests = {number: _given(context, known) for number, context in candidates.items()}
        rests = {number: rest for number, rest in rests.items() if rest is not False}
        if list(rests.values()) == [True]:
            continue
        holding = [number for number, rest in rests.items() if rest is True]
        faulty = not rests or len(holding) > 1
        if faulty and applies is True:
            raise _refusal(name, holding, known)
        # Contexts go first: where they are sound, the precondition need not be looked into.
        undecided = [applies] if faulty else rests.values()
        atom = next(literals(next(r for r in undecided if not isinstance(r, bool)))).atom
        cases += [({**known, atom: value}, applies, rests) for value in (False, True)]


def _given(condition: _Rest, known: _Known) -> _Rest:
    if isinstance(condition, bool):
        return condition
    if isinstance(condition, Literal):
        return known[condition.atom] == condition.positive if condition.atom in known else condition
    assert isinstance(condition, And | Or)
    decisive = isinstance(condition, Or)
    parts = [_given(part, known) for part in condition.parts]
    if decisive in parts:
        return decisive
    rest = tuple(part for part in parts if not isinstance(part, bool))
    return type(condition)(rest) if rest else not decisive


def _possible(known: _Known) -> bool:
    """Whether the atoms still agree once equal terms are taken as one."""
    same: dict[str, frozenset[str]] = {}

    def group(term: str) -> frozenset[str]:
        return same.get(term) or frozenset({term})

    equalities = [(atom.arguments, true) for atom, true in known.items() if atom.name == EQUALITY]
    for (left, right), true in equalities:
        if true:
            merged = group(left) | group(right)
            same.update(dict.fromkeys(merged, merged))
    if any(sum(term[0] != "?" for term in terms) > 1 for terms in same.values()):
        return False
    if any(group(left) == group(right) for (left, right), true in equalities if not true):
        return False
    values: dict[object, bool] = {}
    return not same or all(
        values.setdefault((atom.name, *map(group, atom.arguments)), true) == true
        for atom, true in known.items()
    )


def _refusal(name: str, holding: list[int], known: _Known) -> InputError:
    tests = [str(atom) if true else f"(not {atom})" for atom, true in known.items()]
    state = f"a state with {' '.join(tests)}" if tests else "every state"
    if holding:
        return InputError(
            f'Contexts {holding[0]} and {holding[1]} of operator "{name}" overlap: both hold in '
            f"{state}. Narrow one of them, or the precondition."
        )
    return InputError(
        f'The contexts of operator "{name}" leave a gap: none holds in {state}. '
        "Add a context for it, or narrow the precondition."
    )
