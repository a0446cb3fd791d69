"""Discounted reward, as the goal problem that the search knows how to solve.

Each step ends the run with probability 1 - discount, which counts as arriving. Its cost is
`shift - reward`, with the shift large enough that none is below 0. A goal or a state with no
action pays the shift for ever. So every policy arrives, and

    reward = shift / (1 - discount) - cost

A tip is taken to earn the goal reward after as many steps as the heuristic says or, with no goal,
to earn what random play does. That is no bound, so `convergence` raises the optimism in stages to
1, where a tip costs nothing.
"""

import math
import random
from statistics import fmean

from thts.compiled.kernels import inline
from thts.compiled.records import Record, record
from thts.model.task import Task
from thts.search.values import ARRIVED, Value

NO_GOAL_IN_SIGHT = 1e30  # in place of an infinite heuristic: rewards go on in a dead end

_STEPS_OF_RANDOM_PLAY = 100


@record
class Discounting(Record):
    """All 0 for a goal problem."""

    is_on: bool
    has_critic: bool  # a state's estimate is a reward, and not a number of steps
    shift: float
    idle_cost: float  # of earning nothing for ever
    goal_gain: float  # the goal reward, seen from the step after the one that pays it
    steady_gain: float  # of random play for ever, where there is no goal
    highest_cost: float
    log_discount: float
    optimism: float


def make_discounting(least: float, most: float, goal_reward: float, discount: float) -> Discounting:
    """`least` and `most` bound the cost of a step."""
    horizon, goal_gain = 1 / (1 - discount), goal_reward / discount
    shift = max(0.0, -least, goal_gain / horizon)
    return Discounting(
        is_on=True,
        shift=shift,
        idle_cost=shift * horizon,
        goal_gain=goal_gain,
        highest_cost=shift * horizon + max(0.0, most * horizon, -goal_gain),
        log_discount=math.log(discount),
    )


def random_reward(task: Task, rng: random.Random) -> float:
    """For each step."""
    state, rewards = task.sample_initial(rng), list[float]()
    while len(rewards) < _STEPS_OF_RANDOM_PLAY and (actions := task.applicable(state)):
        state, cost = task.sample(state, rng.choice(actions), rng)
        rewards.append(-cost)
    return fmean(rewards) if len(rewards) == _STEPS_OF_RANDOM_PLAY else 0.0


@inline
def terminal_value(discounting: Discounting, is_goal: bool) -> Value:
    cost = discounting.idle_cost - discounting.goal_gain * is_goal
    return Value(1.0, max(0.0, cost), 0.0)


@inline
def tip_value(discounting: Discounting, estimate: float) -> Value:
    """`estimate` is the heuristic's distance to the goal at unit costs, or a critic's value."""
    if discounting.optimism == 1:
        return ARRIVED
    if discounting.has_critic:
        cost = min(max(0.0, discounting.idle_cost - estimate), discounting.highest_cost)
        return Value(1.0, cost * (1 - discounting.optimism), 0.0)
    gain = discounting.goal_gain * math.exp(discounting.log_discount * estimate)
    cost = discounting.idle_cost - discounting.steady_gain - max(0.0, gain)
    # Where there is no goal reward, the steps still draw the search towards the goal.
    return Value(1.0, max(0.0, cost) * (1 - discounting.optimism), min(estimate, 1e6))
