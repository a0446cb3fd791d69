"""A problem's named probabilities, and the credal set of a choice that reads them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from thts.errors import InputError
from thts.model.imprecise.credal import CredalSet, boxed, precise
from thts.ppddl.expressions import ROUNDING, AmountError
from thts.ppddl.intervals import ONE, ZERO, spelled, tightened
from thts.ppddl.lifted import Arithmetic, Atom, Constraint, Problem
from thts.ppddl.linear_constraints import Linear, combination, linear, names_in

if TYPE_CHECKING:
    from thts.model.imprecise.polytopes import Forms, Polytope

MOST_LINKED = 256

_Groups = dict[Atom, list[Atom]]  # the members of a group share one list


class Region(NamedTuple):
    """Assignments of some names."""

    bounds: dict[Atom, tuple[Fraction, Fraction]]
    slacks: list[Linear]

    def polytope(self) -> Polytope:
        from thts.model.imprecise.polytopes import Polytope  # SciPy is slow to import

        bounds = tuple((float(low), float(high)) for low, high in self.bounds.values())
        return Polytope(bounds, tuple(dict.fromkeys(_forms(self.slacks, list(self.bounds)))))


class NamedProbabilities:
    """Each lies between 0 and 1. A *slack* is a linear form that may not be below 0."""

    def __init__(self, problem: Problem, warn: Callable[[str], None]) -> None:
        names = (name for constraint in problem.constraints for name in names_in(constraint))
        self.bounds = {name: (ZERO, ONE) for name in names if name not in problem.function_values}
        self._linked: _Groups = {name: [name] for name in self.bounds}  # by constraints
        joint: list[tuple[Linear, Constraint]] = []
        for constraint in problem.constraints:
            try:
                slack = _slack(constraint, problem)
                if len(slack.weights) > 1:
                    joint.append((slack, constraint))
                    _join(self._linked, slack.weights)
                elif not self._narrow(slack):
                    raise AmountError(
                        f"This constraint cannot be met. {_reason(constraint, problem)}"
                    )
            except AmountError as error:
                raise _error(constraint, str(error)) from None
        self._slacks: dict[Atom, list[Linear]] = defaultdict(list)  # by a group's first member
        last: dict[Atom, Constraint] = {}
        for slack, constraint in joint:
            leader = self._linked[next(iter(slack.weights))][0]
            self._slacks[leader].append(slack)
            last[leader] = constraint
        self._centre = {name: float(sum(bounds) / 2) for name, bounds in self.bounds.items()}
        for leader, constraint in last.items():
            try:
                self._survey(self._linked[leader], warn)
            except AmountError as error:
                raise _error(constraint, str(error)) from None
        # Also by choices that read several. Nature cannot choose freely in two choices of a family.
        self._families: _Groups = {name: [name] for name in self.bounds}
        for leader in last:
            _join(self._families, self._linked[leader])

    def family_of(self, name: Atom) -> Atom:
        """One member, which stands for all. It is final once every choice is ground."""
        return self._families[name][0]

    def credal_set(self, branches: Sequence[Linear]) -> CredalSet:
        """With a last branch for what is left over. Values that give no distribution are out."""
        shares = [*branches, combination((1, Linear(ONE, {})), *((-1, form) for form in branches))]
        read = [name for form in branches for name in form.weights]
        names = tuple(dict.fromkeys(read))
        _join(self._families, names)
        is_free = all(len(self._linked[name]) == 1 for name in names)
        is_plain = all(
            not form.weights or (form.constant, *form.weights.values()) == (ZERO, ONE)
            for form in branches
        )
        if is_free and len(names) == 1:
            found = self._segment(shares, names[0])
        elif is_free and is_plain and len(read) == len(names):
            bounds = [
                self.bounds[next(iter(form.weights))] if form.weights else (form.constant,) * 2
                for form in branches
            ]
            found = boxed(tightened([*bounds, (ZERO, ONE)]))
        else:
            from thts.model.imprecise.polytopes import image  # SciPy is slow to import

            members = list(dict.fromkeys(other for name in names for other in self._linked[name]))
            centre = tuple(self._centre[name] for name in members)
            found = image(self._polytope(members), _forms(shares, members), centre)
        return found._replace(names=names, forms=tuple(shares))

    def region(self, sets: Iterable[CredalSet]) -> Region | None:
        """The assignments that give all these sets a distribution. None if plainly none do."""
        forms = [form for found in sets for form in found.forms if form.weights]
        leaders = dict.fromkeys(self._linked[name][0] for form in forms for name in form.weights)
        bounds = {name: self.bounds[name] for leader in leaders for name in self._linked[leader]}
        for form in forms:
            if len(form.weights) == 1:
                (name,) = form.weights
                bounds[name] = _narrowed(bounds[name], form)
        if any(low > high for low, high in bounds.values()):
            return None
        slacks = [slack for leader in leaders for slack in self._slacks.get(leader, ())]
        slacks += [form for form in forms if _least(form, bounds) < 0]
        return Region(bounds, slacks)

    def _narrow(self, slack: Linear) -> bool:
        for name in slack.weights:
            low, high = _narrowed(self.bounds[name], slack)
            self.bounds[name] = min(low, high), high
            return low <= high + ROUNDING
        return slack.constant >= -ROUNDING

    def _survey(self, members: list[Atom], warn: Callable[[str], None]) -> None:
        from thts.model.imprecise.polytopes import centre_of, extremes

        if len(members) > MOST_LINKED:
            raise AmountError(
                f"Constraints link {len(members):,} named probabilities; {MOST_LINKED} is the most."
            )
        polytope = self._polytope(members)
        self._centre.update(zip(members, centre_of(polytope).tolist(), strict=True))
        for name, values in zip(members, extremes(polytope).T, strict=True):
            (low, high), reached = self.bounds[name], (values.min(), values.max())
            if 0 < low < reached[0] - 1e-9 or reached[1] + 1e-9 < high < 1:
                warn(
                    f"{name} never reaches a bound of {spelled((low, high))}: the other "
                    f"constraints keep it within {spelled(reached)}."
                )

    def _polytope(self, members: list[Atom]) -> Polytope:
        from thts.model.imprecise.polytopes import Polytope

        slacks = [slack for name in members for slack in self._slacks.get(name, ())]
        bounds = ((float(low), float(high)) for low, high in map(self.bounds.__getitem__, members))
        return Polytope(tuple(bounds), _forms(slacks, members))

    def _segment(self, shares: list[Linear], name: Atom) -> CredalSet:
        low, high = self.bounds[name]
        for form in shares:
            low, high = _narrowed((low, high), form) if form.weights else (low, high)
        if low > high or any(not form.weights and form.constant < 0 for form in shares):
            raise AmountError(f"No value of {name} within its bounds gives a distribution.")
        first, middle, last = (
            precise([form.constant + form.weights.get(name, 0) * at for form in shares]).nominal
            for at in (low, (low + high) / 2, high)
        )
        lower, upper = (tuple(map(end, first, last)) for end in (min, max))
        return CredalSet(middle, lower, upper, (first, last), is_box=False, is_segment=True)


def _slack(constraint: Constraint, problem: Problem) -> Linear:
    return linear(Arithmetic("-", (constraint.larger, constraint.smaller)), problem.function_values)


def _reason(constraint: Constraint, problem: Problem) -> str:
    values = problem.function_values
    given = [f"{name} is {float(values[name])}" for name in names_in(constraint) if name in values]
    return (
        f"Here {', '.join(given)}."
        if given
        else "A name lies between 0 and 1, and within its other bounds."
    )


def _narrowed(bounds: tuple[Fraction, Fraction], slack: Linear) -> tuple[Fraction, Fraction]:
    (weight,) = slack.weights.values()
    limit = -slack.constant / weight
    return (max(bounds[0], limit), bounds[1]) if weight > 0 else (bounds[0], min(bounds[1], limit))


def _least(form: Linear, bounds: dict[Atom, tuple[Fraction, Fraction]]) -> Fraction:
    return form.constant + sum(w * bounds[name][w < 0] for name, w in form.weights.items())


def _forms(forms: Iterable[Linear], names: list[Atom]) -> Forms:
    return tuple(
        (float(form.constant), *(float(form.weights.get(name, 0)) for name in names))
        for form in forms
    )


def _join(groups: _Groups, names: Iterable[Atom]) -> None:
    distinct = {groups[name][0]: groups[name] for name in names}
    largest = max(distinct.values(), key=len)
    for group in distinct.values():
        if group is not largest:
            largest += group
            groups.update(dict.fromkeys(group, largest))


def _error(constraint: Constraint, message: str) -> InputError:
    if constraint.place:
        return constraint.place.error(message)
    return InputError(f"For {names_in(constraint)[0]}: {message}")
