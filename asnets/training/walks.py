"""Steps that skip the outcomes which are plain dead ends, since those teach and test nothing."""

import math
import random
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from asnets.features import NEEDED, encode_all, make_coder
from thts.adversary import Adversary
from thts.model.task import Action, State, Task

Policy = Callable[[State], dict[Action, float]]

_TRIALS, _MEMORY = 100, 100  # of the adversary


def favourite(probabilities: dict[Action, float]) -> Action:
    return max(probabilities, key=probabilities.__getitem__)


def packed(states: Sequence[State]) -> NDArray[np.int64]:
    """[state, word]"""
    words = np.frombuffer(bytearray().join(state.bits for state in states), np.int64)
    return words.reshape(len(states), -1)


class Walker:
    """Where the task is imprecise and not fair, an adversary has all but a `nominal_share` say."""

    def __init__(self, task: Task, features: str, nominal_share: float = 0.0) -> None:
        self.task, self._nominal_share = task, nominal_share
        self.nature: Task | Adversary = task
        if task.imprecise and not task.fair:
            penalty = None if task.discounted else math.inf  # a network learns to reach the goal
            self.nature = Adversary(task, trials=_TRIALS, memory=_MEMORY, dead_end_penalty=penalty)
        self.coder = make_coder(task, features)

    def step(self, state: State, action: Action, rng: random.Random) -> tuple[State, float, float]:
        """A successor and its cost, with the chance that the action meets no dead end."""
        is_nominal = self.nature is not self.task and rng.random() < self._nominal_share
        successors = (self.task if is_nominal else self.nature).successors(state, action)
        codes = encode_all(self.coder, packed([successor.state for successor in successors]))
        weights = [
            successor.probability * bool(has_plan or self.task.is_goal(successor.state))
            for successor, has_plan in zip(
                successors, np.count_nonzero(codes & NEEDED, axis=1), strict=True
            )
        ]
        (drawn,) = rng.choices(successors, weights if any(weights) else None)
        return drawn.state, drawn.cost, sum(weights)
