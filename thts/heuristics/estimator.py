"""A heuristic by name, for compiled callers and for Python."""

from collections.abc import Iterable
from importlib import import_module

import numpy as np

from thts.compiled.entries import Entry
from thts.compiled.records import Words
from thts.errors import InputError, unknown_name
from thts.heuristics import HEURISTICS
from thts.heuristics.relaxation import (
    LANES,
    Batch,
    Relaxation,
    make_batch,
    priced_tables,
    relax,
    with_room,
)
from thts.memo import remembered
from thts.model.task import State, Task


def heuristic_entry(name: str) -> Entry[[Relaxation, Batch], None]:
    if name not in HEURISTICS:
        raise unknown_name("heuristic", name, HEURISTICS)
    return import_module(HEURISTICS[name].module).estimate


def estimate(task: Task, states: Iterable[State], heuristic: str = "h-add") -> list[float]:
    """The heuristic's value in each state: infinite where it proves a dead end."""
    if not isinstance(states, Iterable):
        raise InputError("Give a list of states, as in thts.estimate(task, [state]).")
    return _estimates(heuristic_entry(heuristic), relax(task.grounding), map(task.words_of, states))


@remembered
def distance_from_start(task: Task, heuristic: str) -> float:
    """One state does not repay factoring the rules."""
    relaxation = with_room(priced_tables(task.grounding, False, False, 0.0))
    return _estimates(heuristic_entry(heuristic), relaxation, [task.words_of(task.initial_state)])[
        0
    ]


def _estimates(
    entry: Entry[[Relaxation, Batch], None], relaxation: Relaxation, states: Iterable[Words]
) -> list[float]:
    rows, batch = list(states), make_batch(relaxation.word_count)
    values: list[float] = []
    for first in range(0, len(rows), LANES):
        chunk = rows[first : first + LANES]
        words = np.concatenate(chunk)
        batch.count, batch.states[: len(words)] = len(chunk), words
        entry(relaxation, batch)
        values += batch.values[: len(chunk)].tolist()
    return values
