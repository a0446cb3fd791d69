"""The three ways to branch: probabilistic, imprecise and oneof."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction

from thts.ppddl.expressions import ROUNDING, AmountError, distribution, is_amount, read_amount
from thts.ppddl.intervals import ONE, ZERO, with_leftover
from thts.ppddl.lifted import Amount, Choice, Effect, Interval
from thts.ppddl.syntax import Group
from thts.ppddl.vocabulary import IMPRECISE_CHOICES, Scope, Vocabulary


def is_choice(group: Group, vocabulary: Vocabulary) -> bool:
    is_keyword = group.head in ("probabilistic", *IMPRECISE_CHOICES)
    return is_keyword and group.head not in vocabulary.domain.predicates


def read_choice(
    group: Group, vocabulary: Vocabulary, scope: Scope, read_branch: Callable[[int], Effect]
) -> Choice:
    """Plain numbers are checked here, and what depends on functions once it is ground."""
    if group.head == "oneof":
        if len(group) == 1:
            raise group.expected("an effect", 1)
        anything = Interval(ZERO if len(group) > 2 else ONE, ONE)
        options = tuple((anything, read_branch(at)) for at in range(1, len(group)))
        return Choice(options, group.place, is_oneof=True)
    read_share = _read_interval if group.head == "imprecise" else _read_probability
    branches = []
    for index in range(1, max(len(group), 2), 2):
        share = read_share(group, index, vocabulary, scope)
        if group.head == "imprecise" and _starts_as_a_number(group[index + 1 : index + 2]):
            raise group.error("Put an interval in brackets, as in (0.6 0.9).", index)
        if index + 1 == len(group):
            raise group.expected("the effect that has this probability", index + 1)
        branches.append((share, read_branch(index + 1)))
    _check(group, [share for share, _ in branches])
    return Choice(tuple(branches), group.place)


def _read_probability(group: Group, index: int, vocabulary: Vocabulary, scope: Scope) -> Amount:
    if _is_pair(group, index, vocabulary) and _starts_as_a_number(group[index]):
        raise group.error('For intervals, write "imprecise" in place of "probabilistic".', index)
    return read_amount(group, index, vocabulary, scope, "a probability such as 0.25 or 1/4")


def _read_interval(group: Group, index: int, vocabulary: Vocabulary, scope: Scope) -> Interval:
    what = "an interval such as (0.6 0.9)"
    if _is_pair(group, index, vocabulary):
        pair = group.group(index, what)
        return Interval(*(read_amount(pair, at, vocabulary, scope, "a bound") for at in (0, 1)))
    if index < len(group) and not is_amount(group[index], vocabulary):
        raise group.expected(what, index)
    exact = read_amount(group, index, vocabulary, scope, what)
    return Interval(exact, exact)


def _starts_as_a_number(items: Sequence[Group | str]) -> bool:
    return bool(items) and str(items[0])[0] in "0123456789."


def _is_pair(group: Group, index: int, vocabulary: Vocabulary) -> bool:
    item = group[index] if index < len(group) else ""
    if isinstance(item, str) or len(item) != 2 or item.head in vocabulary.domain.predicates:
        return False
    return item.head != "not" and not is_amount(item, vocabulary)


def _check(group: Group, shares: list[Amount | Interval]) -> None:
    numbers = {2 * at + 1: p for at, p in enumerate(shares) if isinstance(p, Fraction)}
    bounds = {
        2 * at + 1: (p.lower, p.upper)
        for at, p in enumerate(shares)
        if isinstance(p, Interval)
        and isinstance(p.lower, Fraction)
        and isinstance(p.upper, Fraction)
    }
    try:
        distribution(numbers.values())
        with_leftover(list(bounds.values()))
    except AmountError as error:
        culprits = [index for index, number in numbers.items() if number < -ROUNDING]
        culprits += [index for index, (low, high) in bounds.items() if not 0 <= low <= high <= 1]
        raise group.error(str(error), min(culprits, default=0)) from None
