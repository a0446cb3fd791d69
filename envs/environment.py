"""Any task as a Gymnasium environment."""

from __future__ import annotations

import operator
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

import thts
from envs import rendering
from envs.episodes import Episodes, Vector
from envs.rules import make_rules
from envs.shared_task import Problem
from thts.errors import InputError, checked_seed


class PPDDLEnv(gymnasium.Env[Vector, Any]):
    """An observation has the truth value of each fluent atom, and an action is an `Action.index`.

    `problem` is a bundled problem, PPDDL files or a task. `make_rules` has the other keywords.
    """

    metadata = rendering.METADATA

    def __init__(
        self, problem: Problem | None = None, *, render_mode: str | None = None, **keywords: Any
    ) -> None:
        self.render_mode = rendering.checked_mode(render_mode)
        self._episode = Episodes(make_rules(problem, **keywords), 1)
        self.observation_space, self.action_space = self._episode.spaces()
        self._views = _Views(self._episode)

    @property
    def task(self) -> thts.Task:
        return self._episode.task

    @property
    def state(self) -> thts.State:
        return self._episode.state(0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        """`options={"state": state}` starts there."""
        super().reset(seed=checked_seed(seed))
        self._episode.restart(options, self.np_random, seed is not None)
        observation, _, _, _, info = self._result()
        return observation, info

    def step(self, action: Any) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        self._views.action[0] = self._number(action)
        self._episode.advance(self.np_random)
        return self._result()

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions apply, under the name that sb3-contrib looks for."""
        self._episode.check_started()
        return self._views.mask.astype(bool)

    def observation_of(self, state: thts.State) -> Vector:
        return self._episode.observe(np.frombuffer(self.task.bits_of(state), np.uint8))

    def render(self) -> Any:
        return rendering.render(self.state, self.render_mode)

    def _number(self, action: Any) -> int:
        try:
            number = operator.index(action)
        except TypeError:
            if isinstance(action, str | thts.Action):
                return self.task.action(str(action)).index
            number = -1
        if not 0 <= number < self._episode.action_count:
            last = self._episode.action_count - 1
            raise InputError(f"An action is a whole number from 0 to {last}, not {action!r}.")
        return number

    def _result(self) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        views = self._views
        terminated, truncated, goal, dead_end, inapplicable = views.flags
        info = {
            "action_mask": views.mask.copy(),
            "is_success": goal,
            "dead_end": dead_end,
            "inapplicable": inapplicable,
        }
        return self._episode.observe(views.state), views.reward[0], terminated, truncated, info


class _Views:
    """The only episode's rows. Memory views give Python's own numbers, and sooner than NumPy."""

    def __init__(self, episode: Episodes) -> None:
        self._episode = episode
        self.action: Any = episode.actions.data
        self.reward: Any = episode.rewards.data
        self.flags: Any = episode.flags[0].data
        self.state = episode.states[0].view(np.uint8)
        self.mask = episode.masks[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Views, (self._episode,)
