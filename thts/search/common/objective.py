"""What is optimised, and so what a state is worth before it is searched.

Discounted reward is solved as a goal problem. Each step ends the run with probability
1 - discount, which counts as arriving. So every policy arrives, and its reward is minus its cost.

There, a leaf is taken to earn the goal reward after as many steps as the heuristic says or, with no
goal, to earn what random play does. That is no bound, so the schedule raises the optimism in stages
to 1, where a leaf earns the most that any state can.
"""

import math

from thts.compiled.kernels import inline
from thts.compiled.records import Record, record
from thts.search.common.configuration import Steering
from thts.search.common.values import GIVE_UP, Value, capped

NO_GOAL_IN_SIGHT = 1e30  # in place of an infinite heuristic: rewards go on in a dead end


@record
class Objective(Record):
    """Written by the model's adapter."""

    final_penalty: float
    leaves_are_bounds: bool  # their final estimates are never worse than the truth

    # Of a goal problem
    is_adversarial: bool  # nature is hostile, and backups are Bellman's; see `bellman`
    may_stall: bool  # the schedule may then change the heuristic, its weight and the penalty
    start_distance: float  # by the heuristic
    dearest_action: float
    steps_per_cost: float  # the fewest steps in which a unit of cost can be spent

    # Of a reward problem
    is_discounted: bool
    log_discount: float
    has_critic: bool  # a state's estimate is a reward, and not a number of steps
    goal_gain: float  # the goal reward, seen from the step after the one that pays it
    steady_gain: float  # of random play for ever, where there is no goal
    lowest_cost: float  # of any state; it falls if a model shows a higher reward
    highest_cost: float


def reward_objective(least: float, most: float, goal_reward: float, discount: float) -> Objective:
    """`least` and `most` bound the cost of a step. Giving up must be worse than any policy."""
    horizon, goal_gain = 1 / (1 - discount), goal_reward / discount
    highest_cost = max(0.0, most * horizon, -goal_gain)
    return Objective(
        final_penalty=1.001 * highest_cost or 1.0,
        leaves_are_bounds=True,
        is_discounted=True,
        log_discount=math.log(discount),
        goal_gain=goal_gain,
        lowest_cost=min(0.0, least * horizon, -goal_gain),
        highest_cost=highest_cost,
    )


@inline
def reward_value(objective: Objective, optimism: float, estimate: float) -> Value:
    """`estimate` is the heuristic's distance to the goal at unit costs, or a critic's value."""
    lowest = objective.lowest_cost
    if optimism == 1:
        return Value(1.0, 0.0, lowest, 0.0)
    cost, steps = -estimate, 0.0
    if not objective.has_critic:
        gain = objective.goal_gain * math.exp(objective.log_discount * estimate)
        # Where there is no goal reward, the steps still draw the search towards the goal.
        cost, steps = -objective.steady_gain - max(0.0, gain), min(estimate, 1e6)
    cost = min(max(lowest, cost), objective.highest_cost)
    return Value(1.0, 0.0, cost + optimism * (lowest - cost), steps)


@inline
def leaf_value(objective: Objective, steering: Steering, estimate: float, is_goal: bool) -> Value:
    if objective.is_discounted:
        if is_goal or estimate == math.inf:
            return Value(1.0, 0.0, 0.0 - objective.goal_gain * is_goal, 0.0)
        return reward_value(objective, steering.optimism, estimate)
    if estimate == math.inf:
        return GIVE_UP
    cost = estimate * steering.heuristic_weight
    return capped(Value(1.0, 0.0, cost, cost * objective.steps_per_cost), steering.penalty)
