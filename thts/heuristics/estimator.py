"""A heuristic by name, for compiled callers and for Python."""

from collections.abc import Iterable
from importlib import import_module

import numpy as np

from thts.compiled.entries import Entry
from thts.errors import InputError, unknown_name
from thts.heuristics import HEURISTICS
from thts.heuristics.relaxation import LANES, Batch, Relaxation, make_batch, relax
from thts.model.task import State, Task


def heuristic_entry(name: str) -> Entry[[Relaxation, Batch], None]:
    if name not in HEURISTICS:
        raise unknown_name("heuristic", name, HEURISTICS)
    return import_module(HEURISTICS[name].module).estimate


def estimate(task: Task, states: Iterable[State], heuristic: str = "h-add") -> list[float]:
    """The heuristic's value in each state: infinite where it proves a dead end."""
    if not isinstance(states, Iterable):
        raise InputError("Give a list of states, as in thts.estimate(task, [state]).")
    entry, rows = heuristic_entry(heuristic), list(map(task.words_of, states))
    relaxation, batch = relax(task.grounding), make_batch(task.operators.word_count)
    values: list[float] = []
    for first in range(0, len(rows), LANES):
        chunk = rows[first : first + LANES]
        words = np.concatenate(chunk)
        batch.count, batch.states[: len(words)] = len(chunk), words
        entry(relaxation, batch)
        values += batch.values[: len(chunk)].tolist()
    return values
