"""The compiled model, one state at a time, for Python."""

import random
import threading

import numpy as np

from thts.compiled.entries import Entry
from thts.compiled.machine import Random
from thts.compiled.memory import zeros
from thts.compiled.records import Ints, Record, Words, record
from thts.model.applicability import holds, list_applicable
from thts.model.operators import Operators
from thts.model.successors import OUTCOME_LIMIT, SAMPLE, Step, apply, make_step

_HOLDS, _APPLICABLE, _APPLY = range(3)


@record
class _Query(Record):
    operators: Operators
    step: Step
    state: Words
    actions: Ints


@Entry
def _answer(query: _Query, question: int, node: int) -> int:
    if question == _HOLDS:
        return holds(query.operators, node, query.state)
    if question == _APPLICABLE:
        return list_applicable(query.operators, query.state, query.actions)
    return apply(query.operators, node, query.state, query.step)


def draw_seed(rng: random.Random) -> int:
    """For `StateQueries.sample`: one draw, however many choices there are to make."""
    return int(rng.random() * 2**53)


class StateQueries:
    """States are the bytes of their words."""

    def __init__(self, operators: Operators) -> None:
        self._step = make_step(operators, Random())
        self._query = _Query(
            operators=operators,
            step=self._step,
            state=zeros(operators.word_count, np.int64),
            actions=zeros(operators.action_count, np.int32),
        )
        self._state = self._query.state.data.cast("B")
        self._lock = threading.Lock()  # the kernel releases the GIL, and the scratch is shared

    def holds(self, node: int, state: bytes) -> bool:
        with self._lock:
            self._state[:] = state
            return bool(_answer(self._query, _HOLDS, node))

    def applicable(self, state: bytes) -> list[int]:
        with self._lock:
            self._state[:] = state
            return sorted(self._query.actions[: _answer(self._query, _APPLICABLE, 0)].tolist())

    def outcomes(self, action: int, state: bytes) -> dict[tuple[bytes, float], float] | None:
        """The probability of each successor and cost, or None if there are too many."""
        step = self._step
        merged: dict[tuple[bytes, float], float] = {}
        with self._lock:
            self._state[:] = state
            step.scripted = 0
            for _ in range(OUTCOME_LIMIT):
                more = _answer(self._query, _APPLY, action)
                key = step.successor.tobytes(), step.cost
                merged[key] = merged.get(key, 0.0) + step.probability
                if not more:
                    return merged
        return None

    def ways(self, action: int, state: bytes) -> list[list[int]]:
        """For each script in turn, the nodes that it passes. There must be few."""
        found = []
        with self._lock:
            self._state[:] = state
            self._step.scripted, more = 0, 1
            while more:
                more = _answer(self._query, _APPLY, action)
                found.append(self.fired())
        return found

    def sample(
        self, action: int, state: bytes, seed: int, nature_seed: int = 0
    ) -> tuple[bytes, float]:
        step = self._step
        with self._lock:
            self._state[:] = state
            step.scripted = SAMPLE
            step.random.counter, step.nature_seed = seed, nature_seed
            _answer(self._query, _APPLY, action)
            return step.successor.tobytes(), step.cost

    def fired(self) -> list[int]:
        """The nodes that the last sample passed."""
        return self._step.fired[: self._step.fired_count].tolist()
