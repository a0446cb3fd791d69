"""What the planner asks of a prior."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from thts.compiled.entries import PlugIn
from thts.compiled.records import Ints, Record, Singles, Words, record
from thts.model.task import Task


@record
class PriorRequest(Record):
    """What a compiled prior is asked: to fill in `probabilities`, one for each action."""

    state: Words
    actions: Ints
    probabilities: Singles
    risk: float  # minus the log of the state's goal probability; left at 0 if it has no view


@dataclass(frozen=True)
class CompiledPrior:
    """Runs inside the kernel, on one `PriorRequest` at a time."""

    plug_in: PlugIn
    work: int  # what one state costs, in the search's units


@dataclass(frozen=True)
class BatchPrior:
    """Runs in Python: from packed states `[state, word]` to probabilities `[state, action]` and
    risks `[state]`. A risk is minus the log of the goal probability, or 0 for no view.
    """

    evaluate: Callable[[NDArray[np.int64]], tuple[NDArray[np.float32], NDArray[np.float32]]]
    batch_size: int  # the most states in one call
    work: int
    overlaps: bool = False  # it may be called on another thread, while the search goes on


@runtime_checkable
class Prior(Protocol):
    def bind(self, task: Task, device: str | None, usual_batch: int) -> CompiledPrior | BatchPrior:
        """An evaluator for one planner's own use.

        `device` is the planner's setting, and `usual_batch` how many states it can ask at once.
        """
