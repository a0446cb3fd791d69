"""Checking the outcomes that a user's model lists, with probabilities or with intervals."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any

from thts.errors import InputError
from thts.model.imprecise.credal import CredalSet
from thts.model.successors import OUTCOME_LIMIT
from thts.ppddl.expressions import AmountError
from thts.ppddl.from_python.probabilities import bounds_of
from thts.ppddl.intervals import Bounds, tightened

MOST_INTERVALS = 1024
_SUM_TOLERANCE = 1e-6

Outcome = tuple[float, Any, float]  # probability, state, reward


def checked_outcomes(given: Any, state: Any, action: Any) -> tuple[list[Outcome], CredalSet | None]:
    """Those that can happen. With intervals the probabilities are nominal, and there are bounds."""
    try:
        rows = list(given) if isinstance(given, Iterable) else [given]
        try:
            if not any(isinstance(p, tuple | list) for p, _, _ in rows):
                return _normalised([(float(p), after, r) for p, after, r in rows if p != 0]), None
        except (TypeError, ValueError):
            raise AmountError("It must give (probability, state, reward) triples.") from None
        return _with_intervals(rows)
    except AmountError as error:
        raise InputError(f"outcomes({state!r}, {action!r}): {error}") from None


def _normalised(listed: list[Outcome]) -> list[Outcome]:
    total = math.fsum(p for p, _, _ in listed)
    if any(p < 0 for p, _, _ in listed):
        raise AmountError("It has a probability below 0.")
    if not abs(total - 1) <= _SUM_TOLERANCE:
        raise AmountError(f"The probabilities add up to {total:.7g}, not 1.")
    if len(listed) > OUTCOME_LIMIT:
        raise AmountError(f"It gives over {OUTCOME_LIMIT:,}. Provide only step.")
    return [(p / total, after, reward) for p, after, reward in listed]


def _with_intervals(rows: list[Any]) -> tuple[list[Outcome], CredalSet | None]:
    if len(rows) > MOST_INTERVALS:
        raise AmountError(f"With intervals, it may give {MOST_INTERVALS:,} at most.")
    try:
        found = _credal_set(tuple(bounds_of(p, "A probability") for p, _, _ in rows))
    except InputError as error:
        raise AmountError(str(error)) from None
    possible = [at for at, high in enumerate(found.upper) if high > 0]
    nominal, lower, upper = (tuple(shares[at] for at in possible) for shares in found[:3])
    listed = [(p, rows[at][1], rows[at][2]) for p, at in zip(nominal, possible, strict=True)]
    return listed, None if found.is_precise else CredalSet(nominal, lower, upper)


@lru_cache(maxsize=1024)
def _credal_set(bounds: tuple[Bounds, ...]) -> CredalSet:
    box = tightened(bounds, Fraction(_SUM_TOLERANCE))
    nominal, least, most = (tuple(map(float, shares)) for shares in (box.centre, *box))
    return CredalSet(nominal, least, most)
