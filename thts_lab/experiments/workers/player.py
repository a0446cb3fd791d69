"""The work of a worker process: it builds planners and plays rounds."""

import importlib
import os
import random
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from functools import cache, lru_cache, reduce
from pathlib import Path
from typing import Any

import numba
import numpy as np

import asnets
import thts
from thts.errors import InputError, printable, suggestion
from thts.ppddl import PPDDLWarning
from thts.search.settings import resolve_for
from thts_lab.experiments.config.plug_ins import is_library
from thts_lab.experiments.config.problems import ListedProblem
from thts_lab.experiments.fingerprints import seeds_of
from thts_lab.experiments.workers.messages import (
    Check,
    Checked,
    Failed,
    Job,
    Pair,
    Payload,
    Played,
    in_copy,
)
from thts_lab.experiments.workers.out_of_memory import is_out_of_memory
from thts_lab.factored_solving import critic_for
from thts_lab.plan import warn_of_a_low_penalty

_KEPT_TASKS = 64
_LONGEST_MESSAGE = 1000


class Player:
    def __init__(self, payload: Payload, copy: Path) -> None:
        self._payload, self._copy = payload, copy
        self._task = lru_cache(_KEPT_TASKS)(ListedProblem.task)
        self._critic = lru_cache(_KEPT_TASKS)(critic_for)
        self._network = cache(lambda path: asnets.load(in_copy(copy, path)))
        sys.path[:0] = [str(in_copy(copy, folder)) for folder in payload.import_folders]
        self._import_path, self._started = set(sys.path), time.time()
        os.chdir(in_copy(copy, payload.working_folder))
        warnings.simplefilter("ignore", PPDDLWarning)  # the command has shown them

    def answer(self, request: Check | Job) -> Checked | Played | Failed:
        started, pair = time.perf_counter(), self._payload.pairs[request.pair]
        try:
            answer = (
                self._check(pair)
                if isinstance(request, Check)
                else self._play(pair, request, started)
            )
            if pair.functions:
                self._refuse_unwatched_code()
            return answer
        except BaseException as error:  # a plug-in may even call sys.exit
            ending = "out of memory" if is_out_of_memory(error) else "error"
            return Failed(ending, self._describe(error), time.perf_counter() - started)

    def _refuse_unwatched_code(self) -> None:
        """Code that a plug-in finds by extending `sys.path` could change with no row the wiser."""
        added = [Path(entry).resolve() for entry in set(sys.path) - self._import_path]
        for module in list(sys.modules.values()) if added else ():
            path = Path(str(getattr(module, "__dict__", {}).get("__file__"))).resolve()
            is_added = any(folder in (path.parent, path.parent.parent) for folder in added)
            is_watched = path.is_relative_to(self._copy.resolve()) or is_library(path)
            # Some libraries write modules as they start.
            if (
                is_added
                and not is_watched
                and path.is_file()
                and path.stat().st_mtime < self._started
            ):
                raise InputError(
                    f"{path} is imported by changing sys.path, so its changes would go unnoticed. "
                    "Put it beside the config, or its folder in PYTHONPATH."
                )

    def _check(self, pair: Pair) -> Checked:
        task = self._task(pair.problem)
        task.applicable(task.initial_state)  # which compiles the rest of what a round needs
        if not (pair.checkpoint or pair.functions):
            overrides = dict(pair.settings)
            if resolve_for(task, str(overrides.pop("algorithm")), overrides).needs_prior:
                raise InputError("These settings need a policy or a prior.")
        settings = self._planner(pair, 0).settings
        with warnings.catch_warnings(record=True) as caught:
            if "heuristic" not in pair.functions:
                warn_of_a_low_penalty(task, settings, "dead_end_penalty")
        resolved = settings.model_dump(exclude_defaults=True)
        return Checked(task.discounted, resolved, [str(warning.message) for warning in caught])

    def _play(self, pair: Pair, job: Job, started: float) -> Played:
        own_seed, outcomes = seeds_of(job.seed, pair.problem.name, job.round)
        planner = self._planner(pair, own_seed)
        result = thts.play(planner, seed=outcomes, **self._payload.play)
        return Played(
            result.ending, result._asdict() | planner.counts, time.perf_counter() - started
        )

    def _planner(self, pair: Pair, seed: int) -> thts.Planner:
        guides = {key: _function(*reference) for key, reference in pair.functions.items()}
        if guides:
            _seed_shared_generators(
                seed % 2**32, bool(guides.keys() & {"action_selection", "backup"})
            )
        if pair.checkpoint:
            guides["prior"] = self._network(pair.checkpoint)
        task, settings = self._task(pair.problem), pair.settings
        if pair.critic is not None:
            discount, nature = settings.get("discount"), settings.get("nature")
            guides["value"] = self._critic(task, pair.critic, discount, nature)
        return thts.Planner(task, seed=seed, **settings, **guides)

    def _describe(self, error: BaseException) -> str:
        """The same on every worker, and with the last place in the user's own code."""
        text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        frames = traceback.extract_tb(error.__traceback__)
        if own := [frame for frame in frames if frame.filename.startswith(str(self._copy))]:
            text += f" ({Path(own[-1].filename).name}, line {own[-1].lineno})"
            if isinstance(error, FileNotFoundError | ImportError):
                text += '. If it is a file of your own, list it in the planner\'s "needs".'
        line = " ".join(text.replace(str(self._copy), "").split())
        return printable(line)[:_LONGEST_MESSAGE]


def _function(module: str, name: str) -> Any:
    def attribute(owner: Any, part: str) -> Any:
        if not hasattr(owner, part):
            raise InputError(f'{module} has no "{name}".{suggestion(part, dir(owner))}')
        return getattr(owner, part)

    function = reduce(attribute, name.split("."), importlib.import_module(module))
    if not (callable(function) or hasattr(function, "bind")):
        raise InputError(f"{module}:{name} is not a function.")
    return function


def _seed_shared_generators(seed: int, has_rules: bool) -> None:
    """A plug-in that draws from these would otherwise depend on its worker's earlier rounds."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    if has_rules:
        _numba_seeder()(seed)


@cache
def _numba_seeder() -> Callable[[int], None]:
    return numba.njit(lambda seed: np.random.seed(seed))
