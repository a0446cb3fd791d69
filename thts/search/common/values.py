"""Values, and the one function that orders them.

A value is better when `cost + penalty * failure_probability` is lower, and on a tie when it takes
fewer steps. Giving up is worth exactly the penalty, which therefore caps every value. With the
penalty at UNBOUNDED the order is lexicographic: goal probability, cost, steps.
"""

from typing import NamedTuple

from thts.compiled.kernels import inline

UNBOUNDED = 1e300
TOLERANCE = 1e-12  # values this close, relatively, may differ by rounding alone
_ROUNDING = 1e-14  # of one backup

# A walk against a drift arrives with a chance below any double. So no chance falls under LEAST, and
# no amount rises over its inverse. What is possible then stays possible; see `is_out_of_range`.
LEAST = 1e-250
_LEAST_TRUSTED = 1e-200


class Value(NamedTuple):
    """The two probabilities add up to 1. Both are kept, as either can be too small to subtract."""

    goal_probability: float
    failure_probability: float
    cost: float  # expected, until the goal or giving up; a reward is a cost below 0
    steps: float


NOTHING = Value(0.0, 0.0, 0.0, 0.0)  # an empty sum
GIVE_UP = Value(0.0, 1.0, 0.0, 0.0)
ARRIVED = Value(1.0, 0.0, 0.0, 0.0)


@inline
def _odds(value: Value, other: Value) -> tuple[float, float]:
    """Their difference is that of the goal probabilities, to full precision near both 0 and 1."""
    return (
        value.goal_probability * other.failure_probability,
        other.goal_probability * value.failure_probability,
    )


@inline
def is_close(first: float, second: float) -> bool:
    return abs(first - second) <= TOLERANCE * max(abs(first), abs(second))


@inline
def is_level(value: Value, other: Value) -> bool:
    """In goal probability."""
    odds, other_odds = _odds(value, other)
    return abs(odds - other_odds) <= TOLERANCE * max(odds, other_odds)


@inline
def is_less_likely(value: Value, other: Value) -> bool:
    """To reach the goal, even if only by less than the tolerance."""
    odds, other_odds = _odds(value, other)
    return odds < other_odds * (1 - _ROUNDING)


@inline
def is_certain(value: Value) -> bool:
    return value.failure_probability == 0 and value.goal_probability > 0


@inline
def is_out_of_range(value: Value) -> bool:
    """LEAST may then have changed it. But a sure way that is free stays so."""
    is_slow = value.steps * _LEAST_TRUSTED > 1 and not (is_certain(value) and value.cost == 0)
    return is_slow or 0 < value.goal_probability < _LEAST_TRUSTED


@inline
def kept_possible(value: Value, is_possible: bool) -> Value:
    if is_possible and value.goal_probability < LEAST:
        return Value(LEAST, value.failure_probability, value.cost, value.steps)
    return value


@inline
def is_better(value: Value, other: Value, penalty: float) -> bool:
    saving = other.cost - value.cost
    if not is_level(value, other):
        odds, other_odds = _odds(value, other)
        saving += penalty * (odds - other_odds)
    if abs(saving) > TOLERANCE * max(abs(value.cost), abs(other.cost)):
        return saving > 0
    return value.steps < other.steps - TOLERANCE * abs(other.steps)


@inline
def is_tied(value: Value, other: Value, penalty: float) -> bool:
    """In what counts first: the goal probability or, under a penalty, the score."""
    if penalty == UNBOUNDED:
        return is_level(value, other)
    return is_close(score(value, penalty), score(other, penalty))


@inline
def has_moved(value: Value, old: Value) -> bool:
    return (
        (abs(value.goal_probability - old.goal_probability) > _ROUNDING * old.goal_probability)
        | (
            abs(value.failure_probability - old.failure_probability)
            > _ROUNDING * old.failure_probability
        )
        | (abs(value.cost - old.cost) > _ROUNDING * abs(old.cost))
        | (abs(value.steps - old.steps) > _ROUNDING * old.steps)
    )


@inline
def score(value: Value, penalty: float) -> float:
    """The value as the papers' single cost."""
    return value.cost + penalty * value.failure_probability


@inline
def capped(value: Value, penalty: float) -> Value:
    return value if value.cost < penalty * value.goal_probability else GIVE_UP


@inline
def after_step(value: Value, cost: float, discount: float) -> Value:
    """The value seen from one step earlier. A discount is a chance to arrive; see `objective`."""
    return plus(Value(1 - discount, 0.0, cost, 1.0), discount, value)


@inline
def plus(total: Value, weight: float, value: Value) -> Value:
    return Value(
        total.goal_probability + weight * value.goal_probability,
        total.failure_probability + weight * value.failure_probability,
        total.cost + weight * value.cost,
        total.steps + weight * value.steps,
    )


@inline
def mean(total: Value, weight: float) -> Value:
    return plus(NOTHING, 1 / weight, total)
