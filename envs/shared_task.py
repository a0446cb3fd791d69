"""The task of an environment, from the ways to name one. Copies of the environment share it."""

import os
import pickle
from collections.abc import Sequence
from typing import Any

import thts
from envs import bundled
from thts.errors import InputError

File = str | os.PathLike[str]
Problem = File | Sequence[File] | thts.Task


def task_of(
    problem: Problem | None,
    name: str | None,
    problem_seed: int,
    unit_costs: bool,
    size_limit: int | None,
    widen: float,
) -> thts.Task:
    loading: dict[str, Any] = {"problem": name, "unit_costs": unit_costs, "widen": widen}
    if size_limit is not None:
        loading["size_limit"] = size_limit
    if isinstance(problem, thts.Task):
        if problem_seed or any(loading.values()):
            raise InputError(
                "A task is already loaded, so name, problem_seed, unit_costs, size_limit and widen "
                "cannot apply to it. Give them where you load it."
            )
        return problem
    if isinstance(problem, str) and bundled.is_bundled(problem) and not os.path.isfile(problem):
        family, (size, *others) = bundled.sizes(problem)
        if others:
            raise InputError(f'"{problem}" is a range, and an environment has one problem.')
        texts = bundled.domain_text(family), bundled.problem_text(family, size, problem_seed)
        return thts.loads(*texts, **loading)
    files = [problem] if isinstance(problem, str | os.PathLike) else problem
    if not isinstance(files, Sequence) or not files:
        raise InputError(
            'Give problem= a bundled problem such as "cosanostra:5", a PPDDL file or a list of '
            f"them, or a thts.Task, not {problem!r}."
        )
    if problem_seed:
        raise InputError("problem_seed picks among bundled problems, and these are files.")
    return thts.load(*files, **loading)


def _found_or_ground(_: object, pickled: bytes) -> thts.Task:
    """Environments that version 0.1.0 pickled name this function."""
    return pickle.loads(pickled)
