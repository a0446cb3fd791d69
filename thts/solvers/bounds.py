"""What a search has proved of one start."""

import math
from typing import NamedTuple

from thts.search.common.values import GIVE_UP, UNBOUNDED, Value, is_certain, is_out_of_range, score
from thts.search.decision import Decision
from thts.search.queries import Queries, ValueBounds
from thts.search.settings import Settings


class Known(NamedTuple):
    value: float
    goal_probability: float
    steps: float
    lowest_value: float
    highest_value: float
    highest_goal_probability: float


def known_of(
    queries: Queries, settings: Settings, bounds: ValueBounds, decision: Decision
) -> Known:
    if settings.discount:
        return _known_reward(queries, settings, bounds, decision)
    held, penalty = bounds.pessimistic, settings.dead_end_penalty
    value, goal_probability = score(held, penalty or 0.0), min(1.0, held.goal_probability)
    if is_out_of_range(held):
        return Known(math.inf, 1.0 * is_certain(held), math.inf, 0.0, math.inf, 1.0)
    if bounds.is_loose and not decision.optimal:
        highest = value if penalty and settings.nature == "worst" else math.inf
        return Known(value, goal_probability, held.steps, 0.0, highest, 1.0)
    if decision.optimal:
        values = value, value
    elif penalty or (is_certain(held) and bounds.penalty < UNBOUNDED):
        values = min(score(bounds.optimistic, bounds.penalty), value), value
    else:  # nothing is known of the cost until the goal probability is
        values = 0.0, value if is_certain(held) else math.inf
    # Only the unbounded penalty makes the search look for the highest goal probability.
    highest = min(1.0, bounds.optimistic.goal_probability) if bounds.penalty == UNBOUNDED else 1.0
    proved = decision.optimal and not penalty
    highest = goal_probability if proved else max(highest, goal_probability)
    return Known(value, goal_probability, held.steps, *values, highest)


def known_unsearched(queries: Queries, settings: Settings, is_goal: bool) -> Known:
    if is_goal:
        return Known(0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
    if settings.discount:
        lowest = _reward_of(queries, GIVE_UP)
        return Known(lowest, 0.0, 0.0, lowest, queries.highest_reward, 1.0)
    penalty = settings.dead_end_penalty
    return Known(penalty or 0.0, 0.0, 0.0, 0.0, penalty or math.inf, 1.0)


def _known_reward(
    queries: Queries, settings: Settings, bounds: ValueBounds, decision: Decision
) -> Known:
    """The goal probability is left to be found from the policy."""
    if decision.action is None and decision.converged:  # a start in the goal is no arrival
        return Known(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    lowest = value = _reward_of(queries, bounds.pessimistic)
    highest = value if decision.optimal else max(value, _reward_of(queries, bounds.optimistic))
    if bounds.is_loose and settings.nature == "worst":
        highest = queries.highest_reward
    elif bounds.is_loose:
        lowest = _reward_of(queries, GIVE_UP)
    return Known(value, 0.0, bounds.pessimistic.steps, lowest, highest, 0.0)


def _reward_of(queries: Queries, value: Value) -> float:
    """What a policy leaves unexplored counts as the worst that can happen."""
    return 0.0 - score(value, queries.penalty)
