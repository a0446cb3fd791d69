"""Named probabilities: functions that `:init` gives linear constraints in place of values."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from thts.ppddl.expressions import AmountError, evaluate, read_amount, terms
from thts.ppddl.lifted import Amount, Atom, Constraint
from thts.ppddl.syntax import Group
from thts.ppddl.vocabulary import Vocabulary

COMPARISONS = ("<=", ">=", "=", "<", ">")


class Linear(NamedTuple):
    constant: Fraction
    weights: Mapping[Atom, Fraction]  # none is 0


def read_constraints(group: Group, vocabulary: Vocabulary) -> Iterator[Constraint]:
    """A comparison may be a chain, as in (<= 0.1 (slip) 0.3)."""
    if group.head in ("<", ">"):
        raise group.error(f'Write "{group.head}=": a worst case must be one that can occur.', 0)
    sides = [
        read_amount(group, index, vocabulary, {}, "a number or a named probability")
        for index in range(1, max(len(group), 3))
    ]
    for left, right in pairwise(sides):
        if group.head != ">=":
            yield Constraint(left, right, group.place)
        if group.head != "<=":
            yield Constraint(right, left, group.place)


def names_in(constraint: Constraint) -> list[Atom]:
    return [*terms(constraint.smaller), *terms(constraint.larger)]


def linear(amount: Amount, values: Mapping[Atom, Fraction]) -> Linear:
    """A ground amount, in the functions that have no value."""
    if isinstance(amount, Fraction) or all(term in values for term in terms(amount)):
        return Linear(evaluate(amount, values), {})
    if isinstance(amount, Atom):
        return Linear(Fraction(0), {amount: Fraction(1)})
    first, *others = (linear(operand, values) for operand in amount.operands)
    for other in others:
        if amount.symbol in "+-":
            first = combination((1, first), (1 if amount.symbol == "+" else -1, other))
        elif other.weights and (first.weights or amount.symbol == "/"):
            raise AmountError(
                "This is not linear in the named probabilities. For a product, nest one choice "
                "inside the other."
            )
        elif amount.symbol == "/":
            if other.constant == 0:
                raise AmountError("This divides by zero.")
            first = combination((1 / other.constant, first))
        else:
            factor, form = (first, other) if other.weights else (other, first)
            first = combination((factor.constant, form))
    return first


def combination(*parts: tuple[Fraction | int, Linear]) -> Linear:
    weights: dict[Atom, Fraction] = defaultdict(Fraction)
    for factor, form in parts:
        for name, weight in form.weights.items():
            weights[name] += factor * weight
    constant = sum((factor * form.constant for factor, form in parts), Fraction(0))
    return Linear(constant, {name: weight for name, weight in weights.items() if weight})
