"""Discounted reward, as the goal problem that the search knows how to solve.

Each step ends the run with probability 1 - discount, which counts as arriving. So every policy
arrives, and its reward is minus its cost.

A tip is taken to earn the goal reward after as many steps as the heuristic says or, with no goal,
to earn what random play does. That is no bound, so `convergence` raises the optimism in stages to
1, where a tip earns the most that any state can.
"""

import math
import random
from statistics import fmean

from thts.compiled.kernels import inline
from thts.compiled.records import Record, record
from thts.model.task import Task
from thts.search.values import Value

NO_GOAL_IN_SIGHT = 1e30  # in place of an infinite heuristic: rewards go on in a dead end

_STEPS_OF_RANDOM_PLAY = 100


@record
class Discounting(Record):
    """All 0 for a goal problem."""

    is_on: bool
    has_critic: bool  # a state's estimate is a reward, and not a number of steps
    goal_gain: float  # the goal reward, seen from the step after the one that pays it
    steady_gain: float  # of random play for ever, where there is no goal
    lowest_cost: float  # of any state
    highest_cost: float
    has_widened: bool  # a model has shown a higher reward since the tips were valued
    log_discount: float
    optimism: float


def make_discounting(least: float, most: float, goal_reward: float, discount: float) -> Discounting:
    """`least` and `most` bound the cost of a step."""
    horizon, goal_gain = 1 / (1 - discount), goal_reward / discount
    return Discounting(
        is_on=True,
        goal_gain=goal_gain,
        lowest_cost=min(0.0, least * horizon, -goal_gain),
        highest_cost=max(0.0, most * horizon, -goal_gain),
        log_discount=math.log(discount),
    )


def admit_reward(discounting: Discounting, discount: float, reward: float) -> None:
    discounting.lowest_cost = min(discounting.lowest_cost, -reward / (1 - discount))
    discounting.has_widened |= discounting.optimism > 0


def random_reward(task: Task, rng: random.Random) -> float:
    """For each step."""
    state, rewards = task.sample_initial(rng), list[float]()
    while len(rewards) < _STEPS_OF_RANDOM_PLAY and (actions := task.applicable(state)):
        state, cost = task.sample(state, rng.choice(actions), rng)
        rewards.append(-cost)
    return fmean(rewards) if len(rewards) == _STEPS_OF_RANDOM_PLAY else 0.0


@inline
def terminal_value(discounting: Discounting, is_goal: bool) -> Value:
    return Value(1.0, 0.0, 0.0 - discounting.goal_gain * is_goal, 0.0)


@inline
def tip_value(discounting: Discounting, estimate: float) -> Value:
    """`estimate` is the heuristic's distance to the goal at unit costs, or a critic's value."""
    lowest, optimism = discounting.lowest_cost, discounting.optimism
    if optimism == 1:
        return Value(1.0, 0.0, lowest, 0.0)
    cost, steps = -estimate, 0.0
    if not discounting.has_critic:
        gain = discounting.goal_gain * math.exp(discounting.log_discount * estimate)
        # Where there is no goal reward, the steps still draw the search towards the goal.
        cost, steps = -discounting.steady_gain - max(0.0, gain), min(estimate, 1e6)
    cost = min(max(lowest, cost), discounting.highest_cost)
    return Value(1.0, 0.0, cost + optimism * (lowest - cost), steps)
