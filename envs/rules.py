"""An environment's keywords, checked and with their defaults filled in."""

import math
from numbers import Integral, Real
from typing import NamedTuple

import thts
from envs.shared_task import Problem, task_of
from thts.adversary import checked_nature
from thts.errors import InputError, unknown_name
from thts.memo import remembered
from thts.model.costs import dearest_action
from thts.rounds import DISCOUNTED_STEP_LIMIT, STEP_LIMIT

_HORIZON = 100  # 1 / (1 - 0.99), the usual discount
_DISTANCES = 10  # to the goal, that a dead end costs by default


class Rules(NamedTuple):
    task: thts.Task
    step_limit: int
    dead_end_penalty: float
    inapplicable_cost: float
    nature: str


def make_rules(
    problem: Problem | None = None,
    *,
    name: str | None = None,
    problem_seed: int = 0,
    unit_costs: bool = False,
    size_limit: int | None = None,
    widen: float = 0,
    nature: str = "fixed",
    step_limit: int | None = None,
    dead_end_penalty: float | None = None,
    **unknown: object,
) -> Rules:
    if unknown:
        known = ["problem", "render_mode", *(make_rules.__kwdefaults__ or ())]
        raise unknown_name("keyword", min(unknown), known)
    task = task_of(problem, name, problem_seed, unit_costs, size_limit, widen)
    if step_limit is None:
        step_limit = DISCOUNTED_STEP_LIMIT if task.discounted else STEP_LIMIT
    step_limit = checked_count("step_limit", step_limit)
    # Doing nothing must never be cheaper than acting, nor free on the way to a goal.
    dearest = dearest_action(task.operators) or (0.0 if task.discounted else 1.0)
    if dead_end_penalty is None:
        stated = task.dead_end_penalty
        dead_end_penalty = 0.0 if task.discounted else stated or _default_penalty(task, dearest)
    elif task.discounted:
        raise InputError("This is a reward problem, which has no dead_end_penalty.")
    elif not (isinstance(dead_end_penalty, Real) and 0 <= dead_end_penalty < math.inf):
        raise InputError(f"dead_end_penalty must be a number, 0 or more, not {dead_end_penalty!r}.")
    nature = checked_nature(nature)
    nature = nature if task.imprecise else "fixed"
    return Rules(task, step_limit, float(dead_end_penalty), dearest, nature)


@remembered
def _default_penalty(task: thts.Task, dearest: float) -> float:
    """No less than walking for ever costs a learner that discounts, and more if the goal is far.

    Much more than is needed slows learning, because stalling then beats every small risk.
    """
    (distance,) = thts.estimate(task, [task.initial_state], "h-add")
    far = min(_DISTANCES * distance, STEP_LIMIT * dearest) if distance < math.inf else 0.0
    return max(_HORIZON * dearest, far)


def checked_count(keyword: str, count: object) -> int:
    if not (isinstance(count, Integral) and 1 <= int(count) < 2**63):
        raise InputError(f"{keyword} must be a whole number, 1 or more, not {count!r}.")
    return int(count)
