"""The task of an environment: how it is named, and how copies come to share it."""

from __future__ import annotations

import os
import pickle
import uuid
from collections.abc import Sequence
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import thts
from envs import bundled
from thts.errors import InputError
from thts.heuristics.options import HeuristicOptions
from thts.heuristics.relaxation import Relaxation
from thts.model.costs import dearest_action

_alive: WeakValueDictionary[uuid.UUID, SharedTask] = WeakValueDictionary()


class SharedTask:
    """A task with what environments work out from it. Copies in one process share all that."""

    def __init__(self, task: thts.Task, token: uuid.UUID | None = None) -> None:
        self.task = task
        self._token = token or uuid.uuid4()
        _alive[self._token] = self

    def __repr__(self) -> str:
        return repr(self.task)

    def __deepcopy__(self, _: object) -> SharedTask:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _found_or_ground, (self._token, self._pickled)

    @cached_property
    def relaxation(self) -> Relaxation:
        return HeuristicOptions(self.task).tables

    @cached_property
    def dearest_step(self) -> float:
        return dearest_action(self.task.operators)

    @cached_property
    def distance(self) -> float:
        """From the likeliest start to the goal, by h-add."""
        return thts.estimate(self.task, [self.task.initial_state], "h-add")[0]

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps(self.task)


def _found_or_ground(token: uuid.UUID, pickled: bytes) -> SharedTask:
    return _alive.get(token) or SharedTask(pickle.loads(pickled), token)


File = str | os.PathLike[str]
Problem = File | Sequence[File] | thts.Task | SharedTask


def share(
    problem: Problem | None,
    name: str | None,
    problem_seed: int,
    unit_costs: bool,
    size_limit: int | None,
    widen: float,
) -> SharedTask:
    loading: dict[str, Any] = {"problem": name, "unit_costs": unit_costs, "widen": widen}
    if size_limit is not None:
        loading["size_limit"] = size_limit
    if isinstance(problem, thts.Task | SharedTask):
        if problem_seed or any(loading.values()):
            raise InputError(
                "A task is already loaded, so name, problem_seed, unit_costs, size_limit and widen "
                "cannot apply to it. Give them where you load it."
            )
        return problem if isinstance(problem, SharedTask) else SharedTask(problem)
    if isinstance(problem, str) and bundled.is_bundled(problem) and not os.path.isfile(problem):
        family, (size, *others) = bundled.sizes(problem)
        if others:
            raise InputError(f'"{problem}" is a range, and an environment has one problem.')
        texts = bundled.domain_text(family), bundled.problem_text(family, size, problem_seed)
        return SharedTask(thts.loads(*texts, **loading))
    files = [problem] if isinstance(problem, str | os.PathLike) else problem
    if not isinstance(files, Sequence) or not files:
        raise InputError(
            'Give problem= a bundled problem such as "cosanostra:5", a PPDDL file or a list of '
            f"them, or a thts.Task, not {problem!r}."
        )
    if problem_seed:
        raise InputError("problem_seed picks among bundled problems, and these are files.")
    return SharedTask(thts.load(*files, **loading))
