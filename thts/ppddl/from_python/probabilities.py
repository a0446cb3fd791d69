"""Probabilities given in Python: numbers, intervals, a margin, and intervals from counts."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from numbers import Integral, Rational, Real
from typing import Any, TypeVar

from thts.errors import InputError, unknown_name
from thts.ppddl.intervals import Bounds
from thts.ppddl.lifted import Atom, Constraint, Problem
from thts.ppddl.linear_constraints import names_in
from thts.ppddl.source import Source
from thts.ppddl.syntax import parse
from thts.ppddl.vocabulary import Vocabulary

Probability = float | Fraction | tuple[float | Fraction, float | Fraction]
Key = TypeVar("Key", bound=Hashable)

_SIMPLE_DENOMINATOR, _FLOAT_ERROR = 10**5, 1e-15


def exact(number: Any, what: str) -> Fraction:
    """0.1 is one tenth, as it is in a file. 1 / 3 and 1 - 0.7 are what was meant, too."""
    if not (isinstance(number, Real) and math.isfinite(number)):
        raise InputError(f"{what} must be a finite number, not {number!r}.")
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    written = Fraction(repr(float(number)))
    simple = written.limit_denominator(_SIMPLE_DENOMINATOR)
    is_close = math.isclose(simple, written, rel_tol=1e-12) and abs(simple - written) < _FLOAT_ERROR
    return simple if is_close else written


def is_interval(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str)


def bounds_of(given: Any, what: str) -> Bounds:
    """Of a number, or of a pair."""
    pair = list(given) if is_interval(given) else [given, given]
    if len(pair) != 2:
        raise InputError(f"{what} must be a number or a pair (lowest, highest), not {given!r}.")
    low, high = exact(pair[0], what), exact(pair[1], what)
    if not 0 <= low <= high <= 1:
        raise InputError(f"{what} must lie between 0 and 1, the lower bound first, not {given!r}.")
    return low, high


def with_margin(problem: Problem, widen: object) -> Problem:
    margin = exact(widen, "widen")
    if not 0 <= margin <= 1:
        raise InputError(f"widen must lie between 0 and 1, not {widen!r}.")
    return replace(problem, widen=margin)


def with_probabilities(problem: Problem, given: Mapping[str, Probability]) -> Problem:
    """Each replaces a name's value and its own bounds. Constraints between names stay."""
    if not isinstance(given, Mapping):
        raise InputError(f'Give probabilities as {{"slip": (0.1, 0.3)}}, not as {given!r}.')
    bounds = {
        name: bounds_of(value, f"The probability {key}")
        for key, value in sorted(given.items(), key=lambda pair: "(" in str(pair[0]))  # terms win
        for name in _named(problem, key)
    }
    values = {name: value for name, value in problem.function_values.items() if name not in bounds}
    constraints = [
        constraint
        for constraint in problem.constraints
        if len(set(names_in(constraint)) - values.keys()) != 1
        or bounds.keys().isdisjoint(names_in(constraint))
    ]
    for name, (low, high) in bounds.items():
        if low == high:
            values[name] = low
        else:
            constraints += [Constraint(low, name), Constraint(name, high)]
    return replace(problem, function_values=values, constraints=tuple(constraints))


def _named(problem: Problem, key: object) -> list[Atom]:
    """A bare function stands for all of its terms that the problem mentions."""
    functions, text = problem.domain.functions, str(key).strip().lower()
    if not functions:
        raise InputError(f'The domain has no :functions, so no probability is named "{key}".')
    if functions.get(text):
        constrained = (name for each in problem.constraints for name in names_in(each))
        return [name for name in (*problem.function_values, *constrained) if name.name == text]
    group = parse(Source("<probabilities>", text))
    if len(group) != 1 or (isinstance(group[0], str) and text not in functions):
        raise unknown_name("probability", text, functions)
    return [Vocabulary(problem.domain, problem.objects, []).function(group, 0, {})]


def intervals_from_counts(
    counts: Mapping[Key, int], confidence: float = 0.95
) -> dict[Key, tuple[float, float]]:
    """For how often each outcome of one choice was seen: intervals that all hold together.

    They are Clopper and Pearson's, with Bonferroni's correction where there are over two outcomes.
    """
    from scipy.special import betaincinv  # slow to import

    seen = list(counts.values()) if isinstance(counts, Mapping) else []
    if len(seen) < 2 or not all(isinstance(n, Integral) and int(n) >= 0 for n in seen):
        raise InputError(
            'Give the counts of two or more outcomes, such as {"slip": 3, "hold": 47}, '
            f"as whole numbers from 0 up, not {counts!r}."
        )
    if not 0 < exact(confidence, "The confidence") < 1:
        raise InputError(f"The confidence must lie between 0 and 1, not {confidence!r}.")
    total, tail = sum(seen), (1 - confidence) / (2 * len(seen) if len(seen) > 2 else 2)

    def least(count: int) -> int:
        """In billionths, so that the bounds of two outcomes add up to exactly 1."""
        return math.floor(betaincinv(count, total - count + 1, tail) * 10**9) if count else 0

    return {key: (least(n) / 1e9, (10**9 - least(total - n)) / 1e9) for key, n in counts.items()}
