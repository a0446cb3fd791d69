"""Playing rounds: the planner decides, and nature says what happens."""

import random
from collections.abc import Callable
from numbers import Real
from typing import Literal, NamedTuple

from thts.adversary import Nature, make_nature
from thts.errors import InputError, checked_seed
from thts.model.task import State, Task
from thts.search.decision import Decision
from thts.search.planner import Planner

STEP_LIMIT, DISCOUNTED_STEP_LIMIT = 10_000, 1000

Ending = Literal["goal", "dead end", "step limit"]


class Round(NamedTuple):
    ending: Ending
    cost: float
    steps: int
    seconds: float  # spent deciding
    reward: float | None = None  # with the goal's, where the task's metric is reward

    @property
    def goal(self) -> bool:
        return self.ending == "goal"


def play(
    planner: Planner,
    *,
    seed: int | None = None,
    step_limit: int | None = None,
    nature: str | Nature | None = None,
    on_decision: Callable[[State, Decision], object] | None = None,
) -> Round:
    """One round from a start drawn by the task. `seed` is the environment's, not the planner's.

    `nature` counts for an imprecise task. It is a name, or something that samples as a task does.
    The default is the adversary, or for a fair task the fixed nature.
    """
    if not isinstance(planner, Planner):
        raise InputError(f"Expected a thts.Planner, not {type(planner).__name__}.")
    if not isinstance(planner.task, Task):
        raise InputError(
            "thts.play needs a task. With a model, call planner.decide in your own loop."
        )
    if step_limit is None:
        step_limit = DISCOUNTED_STEP_LIMIT if planner.task.discounted else STEP_LIMIT
    if not isinstance(step_limit, Real) or step_limit < 0:
        raise InputError(f"The step limit must be a number, 0 or more, not {step_limit!r}.")
    task, rng = planner.task, random.Random(checked_seed(seed))
    if not isinstance(nature, Nature):
        nature = make_nature(task, nature, planner.settings)
    state, cost, steps, seconds = nature.sample_initial(rng), 0.0, 0, 0.0
    discount, reward = planner.settings.discount or 1.0, 0.0
    ending: Ending = "goal"
    while not task.is_goal(state):
        if steps >= step_limit:
            ending = "step limit"
            break
        decision = planner.decide(state)
        seconds += decision.seconds
        if on_decision:
            on_decision(state, decision)
        if decision.dead_end or decision.action is None:
            ending = "dead end"
            break
        state, step_cost = nature.sample(state, decision.action, rng)
        reward += discount**steps * (task.goal_reward * task.is_goal(state) - step_cost)
        cost += step_cost
        steps += 1
    if task.discounted:
        return Round(ending, cost, steps, seconds, reward)
    if goal_reward := task.dead_end_penalty:
        return Round(ending, cost, steps, seconds, goal_reward * (ending == "goal") - cost)
    return Round(ending, cost, steps, seconds)
