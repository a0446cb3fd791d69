"""The costs and probabilities of many ground actions at once, from the static functions."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from thts.model.relations import Bindings, distinct_rows
from thts.ppddl.amounts import AmountError, distribution, evaluate, terms
from thts.ppddl.lifted import Amount, Atom, Choice, Cost, Problem
from thts.ppddl.source import Place

Table = NDArray[np.float64]


def costs(cost: Cost, bindings: Bindings, problem: Problem, origin: str) -> Table:
    """By binding."""
    return _tabulate([cost.amount], list, cost.place, bindings, problem, origin)[0]


def probabilities(choice: Choice, bindings: Bindings, problem: Problem, origin: str) -> Table:
    """By branch, with one more for what is left over, and then by binding."""
    amounts = [amount for amount, _ in choice.branches]
    return _tabulate(amounts, distribution, choice.place, bindings, problem, origin)


def _tabulate(
    amounts: Sequence[Amount],
    finish: Callable[[list[Fraction]], list[Fraction]],
    place: Place | None,
    bindings: Bindings,
    problem: Problem,
    origin: str,
) -> Table:
    """Exact arithmetic is slow, so it is done once for each set of objects that it reads."""
    read = list(dict.fromkeys(term for amount in amounts for term in terms(amount)))
    if not read:
        constants = np.array(finish([evaluate(amount, {}) for amount in amounts]), float)
        return np.broadcast_to(constants[:, None], (len(constants), len(bindings)))
    objects, known = bindings.objects, problem.function_values
    names = tuple(dict.fromkeys(name for term in read for name in term.arguments))
    cases, case_of = distinct_rows(bindings.arguments(Atom("", names)), len(objects.names))
    results = []
    for case, row in enumerate(cases.tolist()):
        bound = dict(zip(names, objects.named(row), strict=True))
        ground = [Atom(name, tuple(bound[x] for x in arguments)) for name, arguments in read]
        try:
            values = {term: evaluate(atom, known) for term, atom in zip(read, ground, strict=True)}
            results.append(finish([evaluate(amount, values) for amount in amounts]))
        except AmountError as error:
            assert place is not None
            where = _describe(origin, bindings, int(np.argmax(case_of == case)))
            given = [f"{atom} is {float(known[atom])}" for atom in ground if atom in known]
            values_read = f" Here {', '.join(given)}." if given else ""
            raise place.error(f"In {where}: {error}{values_read}") from None
    return np.array(results, float).T[:, case_of]


def _describe(origin: str, bindings: Bindings, index: int) -> str:
    objects = bindings.objects.named(bindings.rows[index].tolist())
    written = (variable.rstrip("'") for variable in bindings.variables)
    pairs = ", ".join(map(" = ".join, zip(written, objects, strict=True)))
    return f'"{origin}" with {pairs}' if pairs else f'"{origin}"'
