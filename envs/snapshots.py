"""Snapshots of an environment, whose copies are quick to make and use the agent's generators.

They are pickles that never leave the process. `copy.deepcopy` is several times slower, takes the
real random generators along, and turns an `EzPickle` environment back into a new one.
"""

import io
import pickle
import types
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import EzPickle

from envs.generators import StandIns
from thts.errors import InputError

Env = gymnasium.Env[Any, Any]

# They only watch, count or truncate, so a copy goes without them.
_PASSIVE = {
    wrappers.TimeLimit,
    wrappers.Autoreset,
    wrappers.PassiveEnvChecker,
    wrappers.OrderEnforcing,
    wrappers.RecordEpisodeStatistics,
    wrappers.RenderCollection,
    wrappers.RecordVideo,
    wrappers.HumanRendering,
}
_MUTABLE = (list, dict, set, bytearray, deque, np.ndarray)


def is_passive(layer: object) -> bool:
    kind = type(layer)
    return kind in _PASSIVE or kind.__module__ == "stable_baselines3.common.monitor"


def layers_of(env: Env) -> list[Env]:
    """The wrappers from the outside in, and then the environment itself."""
    return [env, *layers_of(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


class Hooks(NamedTuple):
    save: Callable[[Env], Any]
    restore: Callable[[Env, Any], object]
    reseed: Callable[[Env, int], object]


class _Shared:
    """Something that every copy refers to, and none copies."""

    alive: ClassVar["weakref.WeakValueDictionary[int, _Shared]"] = weakref.WeakValueDictionary()

    def __init__(self, target: object) -> None:
        self.target = target
        _Shared.alive[id(self)] = self


class Snapshot(NamedTuple):
    pickled: bytes
    shared: list[_Shared]
    saved: Any  # by the hooks


class Copier:
    """With hooks, the one real environment stands for each copy in turn, inside copied wrappers."""

    def __init__(self, env: Env, hooks: Hooks | None, seed: int | None) -> None:
        self._core, self._hooks = env.unwrapped, hooks
        self._stand_ins = StandIns(seed)
        self._layers = [layer for layer in layers_of(env) if not is_passive(layer)]

    @contextmanager
    def planning(self) -> Iterator[None]:
        """Whatever copies do in here, the real episode goes on as if they had not."""
        with self._stand_ins.diverted(self._stand_ins.shared_by(self._layers)):
            if self._hooks is None:
                yield
                return
            core, saved = self._core, self._save(self._hooks)
            own = {name: getattr(core, name) for name in ["render_mode", *self._generator_names()]}
            core.render_mode = None
            try:
                yield
            finally:
                self._hooks.restore(core, saved)
                vars(core).update(own)

    def snapshot(self, env: Env) -> Snapshot:
        file = io.BytesIO()
        pickler = _Pickler(file, self._stand_ins, self._core if self._hooks else None)
        try:
            pickler.dump(env)
        except Exception as error:  # an object's own pickling can raise anything
            raise InputError(
                f"{type(env.unwrapped).__name__} cannot be copied: {error}. Give the agent save=, "
                "restore= and reseed=."
            ) from error
        saved = self._save(self._hooks) if self._hooks else None
        return Snapshot(file.getvalue(), pickler.shared, saved)

    def copy(self, snapshot: Snapshot) -> Env:
        env = pickle.loads(snapshot.pickled)
        if self._hooks:
            self._hooks.restore(self._core, snapshot.saved)
            for name in self._generator_names():
                vars(self._core)[name] = self._stand_ins.replacing(vars(self._core)[name])
            self._hooks.reseed(self._core, self._stand_ins.new_seed())
        else:
            vars(env.unwrapped)["render_mode"] = None
        return env

    def _save(self, hooks: Hooks) -> Any:
        saved = hooks.save(self._core)
        parts = saved.values() if isinstance(saved, dict) else saved if type(saved) is tuple else ()
        given = {id(part) for part in (saved, *parts)}
        for name, value in vars(self._core).items():
            if isinstance(value, _MUTABLE) and id(value) in given:
                raise InputError(f"save= gave the environment's own {name}. Give a copy of it.")
        return saved

    def _generator_names(self) -> list[str]:
        members = vars(self._core).items()
        return [name for name, value in members if self._stand_ins.replacing(value) is not None]


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, stand_ins: StandIns, real: object) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.shared: list[_Shared] = []
        self._stand_ins, self._real = stand_ins, real

    def reducer_override(self, obj: Any) -> Any:
        """Called for all but the built-in numbers, strings and containers."""
        if obj is _fetch:
            return NotImplemented
        if isinstance(obj, _Shared):
            self.shared.append(obj)
            return _fetch, (id(obj),)
        if isinstance(obj, types.FunctionType) and (obj.__closure__ or obj.__defaults__):
            return _function, (_Shared(obj), obj.__defaults__, obj.__closure__)
        if isinstance(obj, types.CellType):  # it may well hold the environment, or its generator
            return types.CellType, (), (obj.cell_contents,), None, None, _fill_cell
        is_fixed = isinstance(obj, type | types.FunctionType | types.ModuleType | EnvSpec)
        # A space that was never seeded or sampled has no random numbers to give away.
        is_fixed |= type(obj) in (spaces.Box, spaces.Discrete) and obj._np_random is None
        if is_fixed or obj is self._real:
            return self.reducer_override(_Shared(obj))
        if (stand_in := self._stand_ins.replacing(obj)) is not None:
            return self.reducer_override(_Shared(stand_in))
        if is_passive(obj):
            return _same, (obj.env,)
        if type(obj) is np.ndarray and type(obj.base) is np.ndarray and obj.base.flags.c_contiguous:
            offset = obj.ctypes.data - obj.base.ctypes.data  # so that a view stays a view
            if not obj.dtype.hasobject:
                return np.ndarray, (obj.shape, obj.dtype, obj.base, offset, obj.strides)
        if type(obj).__module__.startswith("pygame"):
            return _same, (None,)
        if isinstance(obj, EzPickle) or _is_plain_environment(obj):
            return object.__new__, (type(obj),), _members(obj), None, None, _fill_object
        return NotImplemented


def _is_plain_environment(obj: object) -> bool:
    """Its state is its attributes, and it has no pickling of its own."""
    kind = type(obj)
    hooks = ("__getstate__", "__reduce__", "__reduce_ex__")
    is_plain = all(getattr(kind, name) is getattr(object, name) for name in hooks)
    return isinstance(obj, gymnasium.Env) and is_plain and type(obj.__getstate__()) is not tuple


def _members(obj: object) -> dict[str, Any]:
    """With any container that it keeps in its class, which its step may change in place."""
    members = {
        name: value
        for kind in reversed(type(obj).__mro__)
        for name, value in vars(kind).items()
        if isinstance(value, _MUTABLE)
        and name != "metadata"
        and not name.startswith("__")
        and getattr(type(obj), name) is value
    } | vars(obj)
    if isinstance(members.get("P"), dict) and "s" in members:  # large, and never changed
        members["P"] = _Shared(members["P"])
    return members


def _fetch(key: int) -> object:
    return _Shared.alive[key].target


def _same(value: object) -> object:
    return value


def _function(model: types.FunctionType, defaults: Any, closure: Any) -> types.FunctionType:
    function = types.FunctionType(model.__code__, model.__globals__, None, defaults, closure)
    function.__kwdefaults__ = model.__kwdefaults__
    return function


def _fill_cell(cell: types.CellType, contents: tuple[object]) -> None:
    (cell.cell_contents,) = contents


def _fill_object(obj: object, members: dict[str, Any]) -> None:
    vars(obj).update(members)
