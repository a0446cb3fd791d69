"""A heuristic by name, for compiled callers and for Python."""

from collections.abc import Iterable
from importlib import import_module

import numpy as np

from thts.compiled.entries import PlugIn
from thts.errors import InputError, checked_name
from thts.heuristics import HEURISTICS
from thts.heuristics.interface import LANES, make_batch
from thts.heuristics.options import HeuristicOptions
from thts.memo import remembered
from thts.model.task import State, Task


def make_heuristic(name: str, options: HeuristicOptions) -> PlugIn:
    checked_name("heuristic", name, HEURISTICS)
    return import_module(HEURISTICS[name].module).make(options)


def estimate(task: Task, states: Iterable[State], heuristic: str = "h-add") -> list[float]:
    """The heuristic's value in each state: infinite where it proves a dead end."""
    if not isinstance(states, Iterable):
        raise InputError("Give a list of states, as in thts.estimate(task, [state]).")
    return _estimates(heuristic, HeuristicOptions(task), states)


@remembered
def distance_from_start(task: Task, name: str) -> float:
    return _estimates(name, HeuristicOptions(task, splits_rules=False), [task.initial_state])[0]


def _estimates(name: str, options: HeuristicOptions, states: Iterable[State]) -> list[float]:
    heuristic, task = make_heuristic(name, options), options.task
    rows, batch = list(map(task.words_of, states)), make_batch(task.operators.word_count)
    values: list[float] = []
    for first in range(0, len(rows), LANES):
        chunk = rows[first : first + LANES]
        words = np.concatenate(chunk)
        batch.count, batch.states[: len(words)] = len(chunk), words
        heuristic(batch)
        values += batch.values[: len(chunk)].tolist()
    return values
