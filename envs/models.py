"""An environment as a model for the planner: by its `P` table, or by stepping copies of it."""

import copy
import pickle
import random
import weakref
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from envs.snapshots import Copier, Env, Snapshot
from thts.errors import InputError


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


def has_true_table(env: Env) -> bool:
    """A subclass that overrides `step`, or masks actions, says what its table does not."""
    core = env.unwrapped
    steps = sum("step" in vars(home) for home in (core, *type(core).__mro__))
    is_stock = steps <= 2 and not env.has_wrapper_attr("action_masks")  # one is gymnasium.Env's
    return is_stock and "s" in vars(core) and _is_table(vars(core).get("P"))


def _is_table(table: object) -> bool:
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


@dataclass(eq=False, slots=True, weakref_slot=True)
class Situation:
    """A state of the model. Unmerged, it stands for all that has been seen since the root.

    Equal observations do not prove equal states, so each trial then steps a copy of its own all the
    way down, and leaves it in `arrivals` between steps.
    """

    observation: Any
    actions: Sequence[int]
    snapshot: Snapshot | None
    is_late: bool = False  # the environment itself has truncated
    arrivals: list[Env] = field(default_factory=list)
    following: dict[Hashable, "Situation"] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"the observation {self.observation!r}"


@dataclass(eq=False, repr=False, slots=True)
class _Playing:
    """A simulation's state, which it changes in place."""

    env: Env
    is_late: bool
    observation: Any = None
    actions: Sequence[int] = ()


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
        observation, reward, terminated, truncated, info = _step(env, action, state)
        actions = () if terminated else self._allowed(env, info)
        if self._merge:
            following = self._merged(env, observation, actions)
            following.is_late |= bool(truncated) or state.is_late
            return following, reward
        key = action, _key(observation), actions
        if key not in state.following:
            state.following[key] = Situation(_kept(observation), actions, None)
        state.following[key].is_late |= bool(truncated) or state.is_late
        if actions:
            state.following[key].arrivals.append(env)
        return state.following[key], reward

    def play(self, state: Any, action: int, _: random.Random) -> tuple[_Playing, Any]:
        if type(state) is not _Playing:
            state = _Playing(self._leave(state), state.is_late)
        state.observation, reward, terminated, truncated, info = _step(state.env, action, state)
        state.is_late = state.is_late or truncated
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
        if len(mask) != len(self._actions):
            raise InputError(
                f"The action mask has {len(mask)} entries for {len(self._actions)} actions."
            )
        return tuple((np.flatnonzero(mask) + self._actions.start).tolist())


def _step(env: Env, action: int, state: Situation | _Playing) -> tuple[Any, Any, bool, bool, Any]:
    try:
        return env.step(action)
    except Exception:
        if not state.is_late:
            raise
        return state.observation, 0.0, True, True, {}  # as when its data have run out


def _key(observation: Any) -> Hashable:
    if isinstance(observation, np.ndarray):
        return observation.tobytes()
    if isinstance(observation, dict):
        return tuple((name, _key(part)) for name, part in observation.items())
    if isinstance(observation, tuple | list):
        return tuple(map(_key, observation))
    return observation if isinstance(observation, Hashable) else pickle.dumps(observation)


def _kept(observation: Any) -> Any:
    """Some environments write each observation into the same array."""
    return observation.copy() if isinstance(observation, np.ndarray) else copy.deepcopy(observation)
