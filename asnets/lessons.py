"""The training data of one problem: the states met so far, each with the teacher's best actions."""

import random
from collections.abc import Callable

import numpy as np
import torch

from asnets.features import encode_all, make_coder
from asnets.module import ASNet, TorchWiring
from asnets.teacher import Teacher
from asnets.wiring import wire
from thts.model.task import Action, State

Policy = Callable[[State], dict[Action, float]]

_STEP_LIMIT = 300
_SLIP = 0.1  # how often exploration takes any action, to learn to recover


class Lessons:
    def __init__(self, teacher: Teacher, features: str, device: torch.device) -> None:
        self.task = teacher.task
        self._teacher = teacher
        self._coder = make_coder(self.task, features)
        self._wiring = TorchWiring(wire(self.task), device)
        self._examples: list[tuple[State, frozenset[Action]]] = []
        self._seen: set[State] = set()

    def __len__(self) -> int:
        return len(self._examples)

    def follow_teacher(self, state: State, rng: random.Random) -> None:
        """Records the teacher's way onward, until it joins one that is known."""
        while state not in self._seen:
            self._seen.add(state)
            best = self._teacher.best_actions(state)
            applicable = self.task.applicable(state)
            if not best:
                return
            if len(best) < len(applicable):
                self._examples.append((state, best))
            action = rng.choice([action for action in applicable if action in best])
            state, _ = self.task.sample(state, action, rng)

    def explore(self, policy: Policy, rng: random.Random) -> None:
        """Plays one round by sampling the policy, and has the teacher go on from every state."""
        state, visited = self.task.initial_state, set[State]()
        while state not in visited and len(visited) < _STEP_LIMIT:
            visited.add(state)
            self.follow_teacher(state, rng)
            if not self._teacher.best_actions(state):
                return
            probabilities = policy(state)
            weights = None if rng.random() < _SLIP else list(probabilities.values())
            state, _ = self.task.sample(state, rng.choices(list(probabilities), weights)[0], rng)

    def agreement(self, policy: Policy) -> tuple[int, int]:
        """How many of the examples the policy's favourite gets right, and how many there are."""
        right = 0
        for state, best in self._examples:
            probabilities = policy(state)
            right += max(probabilities, key=probabilities.__getitem__) in best
        return right, len(self._examples)

    def loss(self, module: ASNet, size: int, rng: random.Random) -> torch.Tensor:
        """Minus the log of the total probability of the best actions, over a random batch."""
        batch = rng.choices(self._examples, k=size)
        states = np.frombuffer(bytearray().join(state.bits for state, _ in batch), np.int64)
        states = states.reshape(size, -1)
        logits = module(self._wiring, *self._wiring.inputs(states, encode_all(self._coder, states)))
        worse = np.ones(logits.shape, bool)
        for row, (_, best) in enumerate(batch):
            worse[row, [action.index for action in best]] = False
        of_best = logits.masked_fill(torch.from_numpy(worse).to(logits.device), -torch.inf)
        return (logits.logsumexp(1) - of_best.logsumexp(1)).mean()
