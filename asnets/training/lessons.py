"""What one problem teaches: the states met in it, each with the teacher's answer."""

import random
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from asnets.features import encode_all
from asnets.module import ASNet, TorchWiring
from asnets.training.teacher import Answer, Teacher
from asnets.training.walks import Policy, Walker, favourite, packed
from asnets.wiring import wire
from thts.deadline import Deadline, OutOfTime
from thts.model.task import Action, State

_STEP_LIMIT = 300
_GUIDED_STEP_LIMIT = 100
_SLIP = 0.1  # how often exploration takes any action, to learn to recover
_NOMINAL_SHARE = 0.25  # so that outcomes which an adversary rules out are taught too
_HINDSIGHT = 0.8
_GRADES = 254
_REGRET_WEIGHT = 3.0
_WORK_PER_EXAMPLE = 100_000  # in the search's units
_LEAST_RISK = 1e-4  # keeps the log of a failure finite


class _Example(NamedTuple):
    words: NDArray[np.int64]
    codes: NDArray[np.uint8]  # [action]
    grades: NDArray[np.uint8]  # [action] 0 for the best, and otherwise 1 + _GRADES * regret
    goal_probability: float


class Lessons:
    """It outlives its teacher and its task, which take far more memory."""

    def __init__(self, wiring: TorchWiring) -> None:
        self._wiring = wiring
        self.examples: list[_Example] = []

    def losses(self, module: ASNet, size: int, rng: random.Random) -> torch.Tensor:
        """Of the policy and of the value head, over a random batch.

        The first is minus the log of the total probability of the best actions, plus the expected
        regret. The second is the cross-entropy of the goal probability.
        """
        columns = map(np.stack, zip(*rng.choices(self.examples, k=size), strict=True))
        words, codes, grades, chances = map(torch.from_numpy, columns)
        device = self._wiring.device
        logits, risks = module(self._wiring, words.to(device), codes.to(device))
        grades, chances = grades.to(device).float(), chances.float().to(device)
        logs = logits.log_softmax(1)
        missed = -logs.masked_fill(grades > 0, -torch.inf).logsumexp(1)
        regret = (logs.exp() * (grades - 1).clamp(min=0)).sum(1) / _GRADES
        value = chances * risks - (1 - chances) * torch.log(-torch.expm1(-risks - _LEAST_RISK))
        return torch.stack([(missed + _REGRET_WEIGHT * regret).mean(), value.mean()])


class Collector:
    """Gathers the lessons of one problem."""

    def __init__(
        self, teacher: Teacher, features: str, device: torch.device, work_per_round: float
    ) -> None:
        self._work_per_round = work_per_round
        self.task, self.teacher = teacher.task, teacher
        self.lessons = Lessons(TorchWiring(wire(self.task), device))
        self._walker = Walker(self.task, features, _NOMINAL_SHARE)
        self._seen: dict[State, Answer | None] = {}
        self._marks: dict[State, bool] = {}

    @property
    def work(self) -> int:
        return self.teacher.work + len(self.lessons.examples) * _WORK_PER_EXAMPLE

    def explore(self, policy: Policy, rng: random.Random, deadline: Deadline) -> None:
        """Plays one round. Out of time, it keeps the lessons so far."""
        self.teacher.deadline = deadline
        with suppress(OutOfTime):
            if self.teacher.is_guided:
                self._play_with_teacher(rng, deadline)
            else:
                self._play_with_network(policy, rng, deadline)

    def mark(self, policy: Policy, deadline: Deadline) -> None:
        """Out of time, the states that it has not reached keep an earlier network's marks."""
        for state, answer in reversed(self._seen.items()):
            if answer and len(answer.best) < len(answer.regrets):
                if deadline.has_passed():
                    return
                self._marks[state] = favourite(policy(state)) in answer.best

    @property
    def marks(self) -> list[bool]:
        """For each state with a choice, whether the policy's favourite was right."""
        return [self._marks[state] for state in self._seen if state in self._marks]

    def _play_with_network(self, policy: Policy, rng: random.Random, deadline: Deadline) -> None:
        """The teacher goes on from every state, until the round has used up its work."""
        state, visited = self.task.sample_initial(rng), set[State]()
        most_work = self.work + self._work_per_round
        while state not in visited and len(visited) < _STEP_LIMIT:
            deadline.check()
            visited.add(state)
            onward = state
            while onward not in self._seen and (answer := self.teacher.answer(onward)):
                self._record(onward, answer)
                if self.work > most_work:
                    return
                if answer.goal_probability:
                    onward, *_ = self._walker.step(onward, _any_best(answer, rng), rng)
            if not self.teacher.has_hope(state):
                return
            probabilities = policy(state)
            weights = None if rng.random() < _SLIP else list(probabilities.values())
            (action,) = rng.choices(list(probabilities), weights)
            state, *_ = self._walker.step(state, action, rng)

    def _play_with_teacher(self, rng: random.Random, deadline: Deadline) -> None:
        """Each answer is dear, so there is one walk.

        A search chooses among noisy estimates, so its own are too high. Going back along the walk,
        each is pulled towards what the teacher's action led to.
        """
        state, path = self.task.sample_initial(rng), list[tuple[State, float | None]]()
        with suppress(OutOfTime):
            while len(path) < _GUIDED_STEP_LIMIT and (answer := self.teacher.answer(state)):
                deadline.check()
                slips = rng.random() < _SLIP
                action = rng.choice(list(answer.regrets)) if slips else _any_best(answer, rng)
                following, _, survival = self._walker.step(state, action, rng)
                path.append((state, survival if action in answer.best else None))
                if answer.goal_probability == 0:
                    break
                state = following
        onward = None
        for state, chance in reversed(path):
            try:
                answer = self.teacher.second_thoughts(state)
            except OutOfTime:
                answer = self.teacher.answer(state)  # as it was given on the way out
            if answer and not answer.is_exact and onward is not None and chance is not None:
                mixed = _HINDSIGHT * chance * onward + (1 - _HINDSIGHT) * answer.goal_probability
                answer = answer._replace(goal_probability=mixed)
            onward = answer.goal_probability if answer else None
            if state not in self._seen:
                self._record(state, answer)

    def _record(self, state: State, answer: Answer | None) -> None:
        self._seen[state] = answer
        if answer:
            words = packed([state])
            (codes,) = encode_all(self._walker.coder, words)
            grades = np.ones_like(codes)
            for action, regret in answer.regrets.items():
                grades[action.index] = 0 if action in answer.best else 1 + _GRADES * regret
            self.lessons.examples.append(_Example(words[0], codes, grades, answer.goal_probability))


def _any_best(answer: Answer, rng: random.Random) -> Action:
    return rng.choice([action for action in answer.regrets if action in answer.best])
