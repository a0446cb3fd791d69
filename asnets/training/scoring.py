"""Choosing the checkpoint: the network plays alone, always against the same random numbers.

A round scores its chance of having met no dead end, if it gets to the goal. That has the mean of
winning or losing, and far less noise.
"""

import functools
import random
import statistics
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from asnets.prior import Prior
from asnets.training.walks import Policy, Walker, favourite
from thts.deadline import Deadline, OutOfTime
from thts.model.task import State, Task

_ROUNDS = 40  # in all, but at least one for each problem
_STEP_LIMIT = 1000
_VISITS = 30  # to one state, before a round counts as going in circles


class Score(NamedTuple):
    rounds: list[tuple[float, float]]  # each one's chance and cost; fewer if time ran out

    @property
    def coverage(self) -> float:
        return statistics.fmean([chance for chance, _ in self.rounds] or [0.0])

    @property
    def cost(self) -> float | None:
        """The mean over the rounds that reach the goal."""
        costs = [cost for chance, cost in self.rounds if chance]
        return statistics.fmean(costs) if costs else None

    def shared_with(self, other: "Score") -> "Score":
        """Over the rounds that both have played."""
        return Score(self.rounds[: len(other.rounds)])

    def is_below(self, other: "Score") -> bool:
        return self.shared_with(other).coverage < other.shared_with(self).coverage

    def is_clearly_below(self, other: "Score") -> bool:
        """By over two standard errors of the paired differences, or else by a tenth of the cost."""
        if not self.rounds:  # an untried network replaces none that was tried
            return bool(other.rounds)
        ours, theirs = self.shared_with(other), other.shared_with(self)
        gaps = [b - a for (a, _), (b, _) in zip(ours.rounds, theirs.rounds, strict=True)]
        if any(abs(gap) > 1e-9 for gap in gaps):
            spread = statistics.stdev(gaps) if len(gaps) > 1 else 0.0
            return statistics.fmean(gaps) > 2 * spread / len(gaps) ** 0.5
        return bool(ours.cost and theirs.cost and ours.cost > 1.1 * theirs.cost)


class Validation:
    """The smallest problems are played first, so a deadline leaves out only the largest."""

    def __init__(self, tasks: Sequence[Task], features: str) -> None:
        self._tasks = sorted(enumerate(tasks), key=lambda pair: pair[1].operators.action_count)
        self._walker = functools.cache(lambda task: Walker(task, features))

    def score(self, prior: Prior, deadline: Deadline) -> Score:
        rounds = []
        with suppress(OutOfTime):
            for number, task in self._tasks:
                deadline.check()
                walker, policy = self._walker(task), functools.cache(prior.policy(task))
                for repeat in range(-(-_ROUNDS // len(self._tasks))):
                    rng = random.Random(f"{number}/{repeat}")
                    rounds.append(_play(walker, policy, rng, deadline))
        return Score(rounds)


def _play(
    walker: Walker, policy: Policy, rng: random.Random, deadline: Deadline
) -> tuple[float, float]:
    state, survival, total = walker.nature.sample_initial(rng), 1.0, 0.0
    visits = Counter[State]()
    for _ in range(_STEP_LIMIT):
        if walker.task.is_goal(state):
            return survival, total
        deadline.check()
        visits[state] += 1
        if not survival or visits[state] > _VISITS or not policy(state):
            break
        state, cost, chance = walker.step(state, favourite(policy(state)), rng)
        survival, total = survival * chance, total + cost
    return 0.0, total
