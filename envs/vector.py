"""Many episodes of one task, stepped by one compiled call."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

import thts
from envs import rendering
from envs.episodes import Episodes, Vector
from envs.rules import checked_count, make_rules
from envs.shared_task import Problem
from envs.stepping import DEAD_END, GOAL, INAPPLICABLE, RESTART, TERMINATED, TRUNCATED
from thts.errors import InputError, checked_seed

Array = NDArray[Any]


class PPDDLVectorEnv(VectorEnv[Vector, Any, Array]):
    """Takes the keywords of `PPDDLEnv`. The step after an episode ends starts the next."""

    metadata = rendering.METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        problem: Problem | None = None,
        *,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **keywords: Any,
    ) -> None:
        self.num_envs = checked_count("num_envs", num_envs)
        self.render_mode = rendering.checked_mode(render_mode)
        rules = make_rules(problem, **keywords)
        if max_episode_steps not in (None, -1):  # as the wrapper does for a single environment
            limit = checked_count("max_episode_steps", max_episode_steps)
            rules = rules._replace(step_limit=min(limit, rules.step_limit))
        self._episodes = Episodes(rules, self.num_envs)
        self.single_observation_space, self.single_action_space = self._episodes.spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def task(self) -> thts.Task:
        return self._episodes.task

    @property
    def states(self) -> list[thts.State]:
        return [self._episodes.state(episode) for episode in range(self.num_envs)]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=checked_seed(seed))
        self._episodes.restart(options, self.np_random, seed is not None)
        observations, _, _, _, info = self._result()
        return observations, info

    def step(self, actions: Any) -> tuple[Vector, Array, Array, Array, dict[str, Any]]:
        episodes = self._episodes
        episodes.actions[:] = self._numbers(actions)
        episodes.actions[episodes.flags[:, TERMINATED] | episodes.flags[:, TRUNCATED]] = RESTART
        episodes.advance(self.np_random)
        return self._result()

    def action_masks(self) -> NDArray[np.bool_]:
        self._episodes.check_started()
        return self._episodes.masks.astype(bool)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(rendering.render(state, self.render_mode) for state in self.states)

    def _numbers(self, actions: Any) -> Array:
        numbers, count = np.asarray(actions), self._episodes.action_count
        if numbers.shape != (self.num_envs,) or numbers.dtype.kind not in "iu":
            raise InputError(
                f"Give {self.num_envs} whole numbers, one for each environment, "
                f"not {numbers.dtype} in the shape {numbers.shape}."
            )
        for extreme in (numbers.min(), numbers.max()):
            if not 0 <= extreme < count:
                raise InputError(
                    f"An action is a whole number from 0 to {count - 1}, not {extreme}."
                )
        return numbers

    def _result(self) -> tuple[Vector, Array, Array, Array, dict[str, Any]]:
        episodes = self._episodes
        flags = episodes.flags.T.copy()
        info = {
            "action_mask": episodes.masks.copy(),
            "is_success": flags[GOAL],
            "dead_end": flags[DEAD_END],
            "inapplicable": flags[INAPPLICABLE],
        }
        # Gymnasium's wrappers read "_key" to learn which environments have the key.
        present = np.ones((len(info), self.num_envs), bool)
        info |= {f"_{key}": row for key, row in zip(info, present, strict=True)}
        observations = episodes.observe(episodes.states.view(np.uint8))
        return observations, episodes.rewards.copy(), flags[TERMINATED], flags[TRUNCATED], info
