"""What a search has proved of one start."""

import math
from typing import NamedTuple

from thts.search.context import Search
from thts.search.decision import Decision
from thts.search.dp.sweep import RESTING
from thts.search.settings import Settings
from thts.search.values import GIVE_UP, UNBOUNDED, Value, is_certain, is_out_of_range, score
from thts.search.verdict import is_bounding


class Known(NamedTuple):
    value: float
    goal_probability: float
    steps: float
    lowest_value: float
    highest_value: float
    highest_goal_probability: float


def known_of_root(search: Search, settings: Settings, decision: Decision) -> Known:
    if search.discounting.is_on:
        return _known_reward(search, settings, decision)
    held, penalty = search.graph.pessimistic[search.root].value, settings.dead_end_penalty
    value, goal_probability = score(held, penalty or 0.0), min(1.0, held.goal_probability)
    if is_out_of_range(held):
        return Known(math.inf, 1.0 * is_certain(held), math.inf, 0.0, math.inf, 1.0)
    hoped, steering = _hoped(search)
    if is_bounding(search) and not decision.optimal:
        highest = value if penalty and settings.nature == "worst" else math.inf
        return Known(value, goal_probability, held.steps, 0.0, highest, 1.0)
    if decision.optimal:
        bounds = value, value
    elif penalty or (is_certain(held) and steering < UNBOUNDED):
        bounds = min(score(hoped, steering), value), value
    else:  # nothing is known of the cost until the goal probability is
        bounds = 0.0, value if is_certain(held) else math.inf
    # Only the unbounded penalty makes the search look for the highest goal probability.
    highest = min(1.0, hoped.goal_probability) if steering == UNBOUNDED else 1.0
    proved = decision.optimal and not penalty
    highest = goal_probability if proved else max(highest, goal_probability)
    return Known(value, goal_probability, held.steps, *bounds, highest)


def known_unsearched(search: Search, settings: Settings, is_goal: bool) -> Known:
    if is_goal:
        return Known(0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
    if search.discounting.is_on:
        lowest = _reward_of(search, GIVE_UP)
        return Known(lowest, 0.0, 0.0, lowest, 0.0 - search.discounting.lowest_cost, 1.0)
    penalty = settings.dead_end_penalty
    return Known(penalty or 0.0, 0.0, 0.0, 0.0, penalty or math.inf, 1.0)


def _hoped(search: Search) -> tuple[Value, float]:
    """With the penalty under which it is a bound."""
    if search.sweep.phase != RESTING and search.sweep.whole:
        return search.sweep.root_before, search.sweep.penalty_before
    return search.graph.optimistic[search.root].value, search.recipe.penalty


def _known_reward(search: Search, settings: Settings, decision: Decision) -> Known:
    """The goal probability is left to be found from the policy."""
    if decision.action is None and decision.converged:  # a start in the goal is no arrival
        return Known(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    held = search.graph.pessimistic[search.root].value
    lowest = value = _reward_of(search, held)
    highest = value if decision.optimal else max(value, _reward_of(search, _hoped(search)[0]))
    if is_bounding(search) and settings.nature == "worst":
        highest = 0.0 - search.discounting.lowest_cost
    elif is_bounding(search):
        lowest = _reward_of(search, GIVE_UP)
    return Known(value, 0.0, held.steps, lowest, highest, 0.0)


def _reward_of(search: Search, value: Value) -> float:
    """What a policy leaves unexplored counts as the worst that can happen."""
    return 0.0 - score(value, search.recipe.penalty)
