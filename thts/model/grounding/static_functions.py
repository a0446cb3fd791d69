"""The costs and probabilities of many ground actions at once, from the static functions."""

import warnings
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from thts.errors import InputError
from thts.model.arrays import Indices, distinct_rows
from thts.model.grounding.relations import Bindings
from thts.model.imprecise.credal import CredalSet, boxed, precise
from thts.model.imprecise.named import NamedProbabilities
from thts.ppddl import PPDDLWarning
from thts.ppddl.expressions import ROUNDING, AmountError, distribution, evaluate, renamed, terms
from thts.ppddl.intervals import spelled, widened, with_leftover
from thts.ppddl.lifted import Amount, Arithmetic, Atom, Choice, Cost, Interval, Problem, Together
from thts.ppddl.linear_constraints import linear
from thts.ppddl.source import Place

Result = TypeVar("Result")


class Amounts:
    """`origin` is always what is being ground, for messages."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._warnings: dict[object, str] = {}  # one for each place
        self.named = NamedProbabilities(problem, lambda text: self._warnings.update({text: text}))

    def costs(self, cost: Cost, bindings: Bindings, origin: str) -> NDArray[np.float64]:
        """By binding."""
        results, case_of = self._by_case([cost.amount], self._numbers, cost.place, bindings, origin)
        return np.array(results, float)[:, 0][case_of]

    def credal_sets(
        self, choice: Choice, bindings: Bindings, origin: str
    ) -> tuple[list[CredalSet], Indices]:
        """The distinct cases, and each binding's. A last branch takes what is left over."""
        shares = [share for share, _ in choice.branches]
        amounts = [
            x for share in shares for x in (share if isinstance(share, Interval) else [share])
        ]
        read = self._intervals if isinstance(shares[0], Interval) else self._probabilities
        return self._by_case(
            amounts, lambda ground: read(choice, ground, origin), choice.place, bindings, origin
        )

    def warn(self) -> None:
        """Once, however many there were."""
        if self._warnings:
            first, *others = self._warnings.values()
            more = f"\nOther warnings about bounds: {len(others)}." if others else ""
            warnings.warn(first + more, PPDDLWarning, stacklevel=1)

    def _numbers(self, amounts: list[Amount]) -> list[Fraction]:
        for amount in amounts if self.named.bounds else ():
            for name in filter(self.named.bounds.__contains__, terms(amount)):
                raise AmountError(
                    f'{name} has constraints and no value, so only "probabilistic" can use it.'
                )
        return [evaluate(amount, self._problem.function_values) for amount in amounts]

    def _probabilities(self, choice: Choice, amounts: list[Amount], origin: str) -> CredalSet:
        values, margin = self._problem.function_values, self._problem.widen
        for name in (term for amount in amounts for term in terms(amount)):
            if name not in self.named.bounds:
                evaluate(name, values)
        forms = [linear(amount, values) for amount in amounts]
        if any(form.weights for form in forms):
            return self.named.credal_set(forms)
        shares = distribution(map(_without_residue, amounts, (form.constant for form in forms)))
        if not margin:
            return precise(shares)
        if rare := [share for share in shares if 0 < share <= margin and share < 1]:
            message = (
                f"Widening by {float(margin):g} takes the lower bound of {float(rare[0]):g} to 0, "
                "so nature can rule that branch out."
            )
            self._add_warning(choice, origin, message)
        return boxed(widened(shares, margin), tuple(shares))

    def _intervals(self, choice: Choice, amounts: list[Amount], origin: str) -> CredalSet:
        numbers = self._numbers(amounts)
        bounds = list(zip(numbers[::2], numbers[1::2], strict=True))
        box = with_leftover(bounds)
        for stated, *reached in zip(bounds, *box, strict=False):
            if max(reached[0] - stated[0], stated[1] - reached[1]) > ROUNDING:
                message = (
                    f"A bound of {spelled(stated)} can never be reached: exactly one of these "
                    f"branches happens, which keeps it within {spelled(reached)}."
                )
                self._add_warning(choice, origin, message)
        if box.upper[-1] and Together() in (branch for _, branch in choice.branches):
            message = (
                "The upper bounds add up to less than 1, so no change is likelier than stated."
            )
            self._add_warning(choice, origin, message)
        return boxed(box)

    def _add_warning(self, choice: Choice, origin: str, message: str) -> None:
        if id(choice) not in self._warnings:  # only the first is given a line, which is slow
            text = message if self._warnings else _error(choice.place, f'In "{origin}": {message}')
            self._warnings[id(choice)] = str(text)

    def _by_case(
        self,
        amounts: Sequence[Amount],
        compute: Callable[[list[Amount]], Result],
        place: Place | None,
        bindings: Bindings,
        origin: str,
    ) -> tuple[list[Result], Indices]:
        """Exact arithmetic is slow, so it is done once for each set of objects that it reads."""
        read = list(dict.fromkeys(term for amount in amounts for term in terms(amount)))
        if not read:
            return [compute(list(amounts))], np.broadcast_to(0, len(bindings))
        objects, known = bindings.objects, self._problem.function_values
        names = tuple(dict.fromkeys(name for term in read for name in term.arguments))
        cases, case_of = distinct_rows(bindings.arguments(Atom("", names)), len(objects.names))
        results = []
        for case, row in enumerate(cases.tolist()):
            bound = dict(zip(names, objects.named(row), strict=True))
            ground = {
                term: Atom(term.name, tuple(bound[x] for x in term.arguments)) for term in read
            }
            try:
                results.append(compute([renamed(amount, ground) for amount in amounts]))
            except AmountError as error:
                where = _describe(origin, bindings, int(np.argmax(case_of == case)))
                given = [f"{x} is {float(known[x])}" for x in ground.values() if x in known]
                values_read = f" Here {', '.join(given)}." if given else ""
                raise _error(place, f"In {where}: {error}{values_read}") from None
        return results, case_of


def _without_residue(amount: Amount, value: Fraction) -> Fraction:
    """A branch such as (- 1 (+ (p) (q))) states the leftover, and is as prone to rounding."""
    is_leftover = isinstance(amount, Arithmetic) and amount.symbol == "-"
    return Fraction(0) if is_leftover and abs(value) < ROUNDING else value


def _error(place: Place | None, message: str) -> InputError:
    return place.error(message) if place else InputError(message)


def _describe(origin: str, bindings: Bindings, index: int) -> str:
    objects = bindings.objects.named(bindings.rows[index].tolist())
    written = (variable.rstrip("'") for variable in bindings.variables)
    pairs = ", ".join(map(" = ".join, zip(written, objects, strict=True)))
    return f'"{origin}" with {pairs}' if pairs else f'"{origin}"'
