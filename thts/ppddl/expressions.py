"""Probabilities and costs: numbers, static functions, and exact arithmetic on them."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction

from thts.ppddl.lifted import Amount, Arithmetic, Atom
from thts.ppddl.syntax import Group
from thts.ppddl.vocabulary import CONNECTIVES, Scope, Vocabulary

COST_OF_INCREASE = {"total-cost": 1, "reward": -1}

OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
# Results stay quick to compute with, and fit a float.
_LARGEST = 10**150
_LONGEST_DENOMINATOR = 10**1000

ROUNDING = Fraction(1, 10**12)  # by which numbers that were once floats may miss a sum
_PRINTED_DECIMALS = range(6, 13)  # C prints 6; shorter numbers are taken to be exact


class AmountError(Exception):
    """What is wrong with an amount. Whoever asked for its value knows where it is written."""


def bare_name(item: Group | str) -> str:
    """The word of an item such as `reward` or `(reward)`, or else nothing."""
    return item if isinstance(item, str) else item.head if len(item) == 1 else ""


def is_amount(item: Group | str, vocabulary: Vocabulary) -> bool:
    """By its form alone. A function without parameters may go unbracketed, as in (low high)."""
    if isinstance(item, str) or item.head in OPERATIONS:
        return True
    parameters = vocabulary.domain.functions.get(item.head)
    return parameters is not None and (bool(parameters) or len(item) == 1)


def read_amount(
    parent: Group, index: int, vocabulary: Vocabulary, scope: Scope, what: str
) -> Amount:
    """The amount at `parent[index]`. Arithmetic on plain numbers is done at once."""
    item = parent[index] if index < len(parent) else ""
    if bare_name(item) in COST_OF_INCREASE:
        raise parent.error("Numeric state variables are not supported as amounts.", index)
    name = item if isinstance(item, str) else item.head
    if name in vocabulary.domain.functions:
        return vocabulary.function(parent, index, scope)
    if isinstance(item, str) or name in CONNECTIVES or name in vocabulary.domain.predicates:
        return parent.number(index, what)
    if name not in OPERATIONS:
        raise item.unknown("function", 0, vocabulary.domain.functions)
    negation, series = name == "-" and len(item) == 2, name in ("+", "*") and len(item) > 3
    if not (negation or series):
        item.require_length(3, f"({name} AMOUNT AMOUNT)")
    operands = tuple(read_amount(item, at, vocabulary, scope, what) for at in range(1, len(item)))
    try:
        return combined(name, *((Fraction(0), *operands) if negation else operands))
    except AmountError as error:
        raise item.error(str(error), 0) from None


def combined(symbol: str, *operands: Amount) -> Amount:
    amount = Arithmetic(symbol, operands)
    return evaluate(amount, {}) if all(isinstance(x, Fraction) for x in operands) else amount


def terms(amount: Amount) -> Iterator[Atom]:
    """The functions that an amount reads."""
    if isinstance(amount, Atom):
        yield amount
    elif isinstance(amount, Arithmetic):
        for operand in amount.operands:
            yield from terms(operand)


def renamed(amount: Amount, new: Mapping[Atom, Atom]) -> Amount:
    if isinstance(amount, Arithmetic):
        return Arithmetic(amount.symbol, tuple(renamed(part, new) for part in amount.operands))
    return new[amount] if isinstance(amount, Atom) else amount


def evaluate(amount: Amount, values: Mapping[Atom, Fraction]) -> Fraction:
    if isinstance(amount, Fraction):
        return amount
    if isinstance(amount, Atom):
        if amount not in values:
            raise AmountError(f"{amount} has no value. Add (= {amount} NUMBER) to :init.")
        return values[amount]
    result, *others = (evaluate(operand, values) for operand in amount.operands)
    for other in others:
        if amount.symbol == "/" and other == 0:
            raise AmountError("This divides by zero.")
        result = OPERATIONS[amount.symbol](result, other)
        if abs(result) > _LARGEST or result.denominator > _LONGEST_DENOMINATOR:
            raise AmountError("This arithmetic gives a number with too many digits.")
    return result


def distribution(probabilities: Iterable[Fraction]) -> list[Fraction]:
    """The probabilities of a choice's branches, and after them what is left over.

    Those that add up to 1 but for rounding are scaled to do so exactly.
    """
    shares = [Fraction(0) if -ROUNDING <= share < 0 else share for share in probabilities]
    if any(share < 0 for share in shares):
        raise AmountError("A probability cannot be below 0.")
    total = evaluate(Arithmetic("+", (Fraction(0), *shares)), {})
    if total == 1 or 1 - total >= ROUNDING:
        return [*shares, 1 - total]
    # A shortfall can be meant, but an excess cannot, so coarser rounding may explain one.
    if total - 1 > ROUNDING + sum(map(_printing_error, shares)):
        raise AmountError(f"The probabilities add up to {float(total)}, which is more than 1.")
    return [*(share / total for share in shares), Fraction(0)]


def _printing_error(share: Fraction) -> Fraction:
    """Half a unit in the last place of a long decimal."""
    decimals = next((n for n in range(_PRINTED_DECIMALS.stop) if 10**n % share.denominator == 0), 0)
    return Fraction(decimals in _PRINTED_DECIMALS, 2 * 10**decimals)
