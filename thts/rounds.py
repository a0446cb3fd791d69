"""Playing rounds: the planner decides, and the task's own probabilities say what happens."""

import random
from collections.abc import Callable
from numbers import Real
from typing import Literal, NamedTuple

from thts.errors import InputError, checked_seed
from thts.model.task import State
from thts.search.decision import Decision
from thts.search.planner import Planner

STEP_LIMIT = 10_000


class Round(NamedTuple):
    ending: Literal["goal", "dead end", "step limit"]
    cost: float
    steps: int
    seconds: float  # spent deciding

    @property
    def goal(self) -> bool:
        return self.ending == "goal"


def play(
    planner: Planner,
    *,
    seed: int | None = None,
    step_limit: int = STEP_LIMIT,
    on_decision: Callable[[State, Decision], object] | None = None,
) -> Round:
    """One round from a start drawn by the task. `seed` is the environment's, not the planner's."""
    if not isinstance(planner, Planner):
        raise InputError(f"Expected a thts.Planner, not {type(planner).__name__}.")
    if not isinstance(step_limit, Real) or step_limit < 0:
        raise InputError(f"The step limit must be a number, 0 or more, not {step_limit!r}.")
    task, rng = planner.task, random.Random(checked_seed(seed))
    state, cost, steps, seconds = task.sample_initial(rng), 0.0, 0, 0.0
    while not task.is_goal(state):
        if steps >= step_limit:
            return Round("step limit", cost, steps, seconds)
        decision = planner.decide(state)
        seconds += decision.seconds
        if on_decision:
            on_decision(state, decision)
        if decision.dead_end or decision.action is None:
            return Round("dead end", cost, steps, seconds)
        state, step_cost = task.sample(state, decision.action, rng)
        cost += step_cost
        steps += 1
    return Round("goal", cost, steps, seconds)
