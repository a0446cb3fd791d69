"""What the single and the vector environment share: the episodes' arrays, and their step."""

from __future__ import annotations

import math
import random
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

import thts
from envs.rules import Rules
from envs.stepping import DEAD_END, FLAG_COUNT, RESTART, RESTART_HERE, EpisodeBatch, advance
from thts.adversary import Adversary
from thts.compiled.machine import Random
from thts.errors import InputError, unknown_name
from thts.heuristics.options import HeuristicOptions
from thts.heuristics.relaxed_reachability import make_detector
from thts.model.applicability import pack
from thts.model.state_queries import draw_seed
from thts.model.successors import make_step

Vector = NDArray[np.int8]

_MUTABLE = ("states", "steps", "flags", "masks", "nature_seeds")


class Episodes:
    """Its arrays have a row for each episode, and every step overwrites them."""

    def __init__(self, rules: Rules, count: int) -> None:
        self.rules, self.task = rules, rules.task
        operators, grounding = self.task.operators, self.task.grounding
        # Gymnasium has no empty spaces. The spare atom is false, and the spare action inapplicable.
        self.atom_count = max(operators.atom_count, 1)
        self.action_count = max(operators.action_count, 1)
        self.started = False
        self.actions = np.zeros(count, np.int64)
        self.states = np.zeros((count, operators.word_count), np.int64)
        self.steps = np.zeros(count, np.int64)
        self.rewards = np.zeros(count)
        self.flags = np.zeros((count, FLAG_COUNT), bool)
        self.masks = np.zeros((count, self.action_count), np.int8)
        self.nature_seeds = np.zeros(count, np.int64)
        self._adversary: Adversary | None = None
        generator = Random()
        self._batch = batch = EpisodeBatch(
            operators=operators,
            step=make_step(operators, generator),
            certain=pack(grounding.atoms.initial, operators.word_count),
            listed=np.zeros(self.action_count, np.int32),
            step_limit=rules.step_limit,
            goal_reward=self.task.goal_reward,
            dead_end_penalty=rules.dead_end_penalty,
            inapplicable_cost=rules.inapplicable_cost,
            has_random_nature=rules.nature == "random",
            is_supplied=rules.nature == "adversarial",
            nature_seeds=self.nature_seeds,
            successors=np.zeros_like(self.states),
            costs=np.zeros(count),
            actions=self.actions,
            states=self.states,
            steps=self.steps,
            rewards=self.rewards,
            flags=self.flags.view(np.uint8),
            masks=self.masks.view(np.uint8),
        )
        if grounding.opening is not None:
            batch.uncertain, batch.opening = True, grounding.opening
            batch.opening_step = make_step(grounding.opening, generator)
        if not self.task.discounted:  # rewards can go on where the goal is lost
            batch.proves, batch.detector = True, make_detector(HeuristicOptions(self.task).tables)

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = [getattr(self, name) for name in _MUTABLE]
        return Episodes, (self.rules, len(self.steps)), (self.started, arrays)

    def __setstate__(self, saved: tuple[bool, list[NDArray[Any]]]) -> None:
        self.started, arrays = saved
        for name, array in zip(_MUTABLE, arrays, strict=True):
            getattr(self, name)[:] = array  # in place, since the kernel holds their addresses

    def spaces(self) -> tuple[spaces.MultiBinary, spaces.Discrete[np.int64]]:
        """Of one episode's observations and actions."""
        return spaces.MultiBinary(self.atom_count), spaces.Discrete(self.action_count)

    def restart(self, options: dict[str, Any] | None, generator: Any, afresh: bool) -> None:
        """`afresh` forgets what the adversary has searched, so that a seeded run repeats."""
        if unknown := set(options or ()) - {"state"}:
            raise unknown_name("option", str(unknown.pop()), ["state"])
        if options:
            self.states[:] = np.frombuffer(self.task.bits_of(options["state"]), np.int64)
        self.actions[:] = RESTART_HERE if options else RESTART
        self.started, self._adversary = True, None if afresh else self._adversary
        self.advance(generator)

    def advance(self, generator: Any) -> None:
        """Takes `actions`, with one draw. No randomness is kept from one step to the next."""
        self.check_started()
        seed = draw_seed(generator)
        if self.rules.nature == "adversarial":
            self._ask_adversary(random.Random(seed))
        advance(self._batch, seed)

    def _ask_adversary(self, rng: random.Random) -> None:
        penalty = None if self.task.discounted else self.rules.dead_end_penalty or math.inf
        adversary = self._adversary or Adversary(self.task, dead_end_penalty=penalty)
        self._adversary = adversary
        for episode, action in enumerate(self.actions.tolist()):
            if action == RESTART:
                self.states[episode] = np.frombuffer(adversary.sample_initial(rng).bits, np.int64)
                self.actions[episode] = RESTART_HERE
            elif action >= 0 and self.masks[episode, action] and not self.flags[episode, DEAD_END]:
                state, cost = adversary.sample(
                    self.state(episode), self.task.action_at(action), rng
                )
                self._batch.successors[episode] = np.frombuffer(state.bits, np.int64)
                self._batch.costs[episode] = cost

    def check_started(self) -> None:
        if not self.started:
            raise InputError("The environment has no state yet. Call reset() first.")

    def state(self, episode: int) -> thts.State:
        self.check_started()
        return thts.State(self.task, self.states[episode].tobytes())

    def observe(self, packed: NDArray[np.uint8]) -> Vector:
        """From the bytes of states, along the last axis."""
        return np.unpackbits(packed, -1, self.atom_count, "little").view(np.int8)
