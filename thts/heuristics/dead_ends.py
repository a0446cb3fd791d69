"""Quick signs of whether a task has dead ends. Their absence proves nothing."""

import math
import random
from typing import NamedTuple

import numpy as np

from thts.heuristics.estimator import estimate
from thts.model.task import State, Task

WALKS = 16
WALK_LENGTH = 50


class Hints(NamedTuple):
    goal_unreachable: bool  # proved, from the likeliest start
    lost_walks: int  # random walks that ended in a proved dead end
    # Atoms, by predicate, that some condition needs as they were before the change.
    never_restored: dict[str, list[str]]  # deleted, and never added
    never_undone: dict[str, list[str]]  # added, and never deleted


def dead_end_hints(task: Task) -> Hints:
    rng = random.Random(0)
    ends = [_walk(task, rng) for _ in range(WALKS)]
    start, *distances = (
        estimate(task, [task.initial_state, *ends], "h-max")
        if task.has_goal
        else [0.0] * (WALKS + 1)
    )
    lost = [
        distance == math.inf or not (task.is_goal(state) or task.applicable(state))
        for state, distance in zip(ends, distances, strict=True)
    ]
    return Hints(start == math.inf, sum(lost), _one_way(task, True), _one_way(task, False))


def _walk(task: Task, rng: random.Random) -> State:
    """Only its last state needs testing, since there is no way out of a dead end."""
    state = task.sample_initial(rng)
    for _ in range(WALK_LENGTH):
        if not (actions := task.applicable(state)):
            break
        state, _ = task.sample(state, rng.choice(actions), rng)
    return state


def _one_way(task: Task, value: bool) -> dict[str, list[str]]:
    """The atoms that something needs at `value`, and that can only lose it."""
    operators = task.operators
    made, needed = np.zeros((2, operators.atom_count, 2), bool)
    made.flat[operators.changes] = True
    needed.flat[operators.tests[operators.tests >= 0]] = True
    side = int(not value)
    found: dict[str, list[str]] = {}
    for number in np.flatnonzero(needed[:, side] & ~made[:, side] & made[:, 1 - side]).tolist():
        atom = task.grounding.atoms.fluent[number]
        found.setdefault(atom.name, []).append(str(atom))
    return found
