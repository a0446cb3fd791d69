"""An environment as a model for the planner: by its `P` table, or by stepping copies of it."""

import copy
import random
import weakref
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from envs.snapshots import Copier, Env, Snapshot


class Square(NamedTuple):
    observation: int
    terminated: bool


class TableModel:
    """`table[state][action]` lists (probability, state, reward, terminated)."""

    def __init__(self, table: Mapping[int, Mapping[int, Sequence[Any]]]) -> None:
        self.table = table
        rewards = [row[2] for moves in table.values() for rows in moves.values() for row in rows]
        self.reward_bounds = min(rewards), max(rewards)

    def actions(self, state: Square) -> Sequence[int]:
        return () if state.terminated else tuple(self.table[state.observation])

    def outcomes(self, state: Square, action: int) -> list[tuple[float, Square, float]]:
        rows = self.table[state.observation][action]
        return [(p, Square(int(after), bool(ends)), reward) for p, after, reward, ends in rows]


def is_table(table: object) -> bool:
    return (
        isinstance(table, dict)
        and bool(table)
        and all(
            isinstance(moves, dict)
            and moves
            and all(len(row) == 4 for rows in moves.values() for row in rows)
            for moves in table.values()
        )
    )


class Situation:
    """A state of the model. Unmerged, it stands for all that has been seen since the root.

    Equal observations do not prove equal states, so each trial then steps a copy of its own all the
    way down, and leaves it in `arrivals` between steps.
    """

    __slots__ = ("__weakref__", "actions", "arrivals", "following", "observation", "snapshot")

    def __init__(self, observation: Any, actions: Sequence[int], snapshot: Snapshot | None) -> None:
        self.observation, self.actions, self.snapshot = observation, actions, snapshot
        self.arrivals: list[Env] = []
        self.following: dict[Hashable, Situation] = {}

    def __repr__(self) -> str:
        return f"the observation {self.observation!r}"


class _Playing:
    """A simulation's state, which it changes in place."""

    __slots__ = ("actions", "env", "observation")
    actions: Sequence[int]
    env: Env
    observation: Any


class CopiesModel:
    def __init__(self, env: Env, copier: Copier, actions: range, merge: bool) -> None:
        self._env, self._copier, self._actions, self._merge = env, copier, actions, merge
        self._has_masks = env.has_wrapper_attr("action_masks")
        self._seen: weakref.WeakValueDictionary[Hashable, Situation] = weakref.WeakValueDictionary()

    def root(self, observation: Any, info: Mapping[str, Any]) -> Situation:
        actions = self._allowed(self._env, info)
        if self._merge:
            return self._merged(self._env, observation, actions)
        return Situation(observation, actions, self._copier.snapshot(self._env))

    def actions(self, state: Situation | _Playing) -> Sequence[int]:
        return state.actions

    def step(self, state: Situation, action: int, _: random.Random) -> tuple[Situation, Any]:
        env = self._leave(state)
        observation, reward, terminated, _truncated, info = env.step(action)
        actions = () if terminated else self._allowed(env, info)
        if self._merge:
            return self._merged(env, observation, actions), reward
        key = action, _key(observation), actions
        if key not in state.following:
            state.following[key] = Situation(_kept(observation), actions, None)
        if actions:
            state.following[key].arrivals.append(env)
        return state.following[key], reward

    def play(self, state: Any, action: int, _: random.Random) -> tuple[_Playing, Any]:
        if type(state) is not _Playing:
            env, state = self._leave(state), _Playing()
            state.env = env
        state.observation, reward, terminated, _truncated, info = state.env.step(action)
        state.actions = () if terminated else self._allowed(state.env, info)
        return state, reward

    def _leave(self, state: Situation) -> Env:
        return self._copier.copy(state.snapshot) if state.snapshot else state.arrivals.pop()

    def _merged(self, env: Env, observation: Any, actions: Sequence[int]) -> Situation:
        key = _key(observation), actions
        if (situation := self._seen.get(key)) is None:
            snapshot = self._copier.snapshot(env) if actions else None
            situation = self._seen[key] = Situation(_kept(observation), actions, snapshot)
        return situation

    def _allowed(self, env: Env, info: Mapping[str, Any]) -> Sequence[int]:
        mask = (
            env.get_wrapper_attr("action_masks")() if self._has_masks else info.get("action_mask")
        )
        if mask is None:
            return self._actions
        return tuple((np.flatnonzero(mask) + self._actions.start).tolist())


def _key(observation: Any) -> Hashable:
    if isinstance(observation, np.ndarray):
        return observation.tobytes()
    if isinstance(observation, dict):
        return tuple((name, _key(part)) for name, part in observation.items())
    if isinstance(observation, tuple | list):
        return tuple(map(_key, observation))
    return observation


def _kept(observation: Any) -> Any:
    """Some environments write each observation into the same array."""
    return observation.copy() if isinstance(observation, np.ndarray) else copy.deepcopy(observation)
