"""From weights to the values of states, of actions and of the start.

The weighted sum stands for a state's value only while the run goes on. A dead end is worth 0, and
a goal pays its reward on arrival.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cache, cached_property
from typing import Any

import numpy as np

from thts.model.applicability import unpack
from thts.model.task import Action, State, Task
from thts.solvers.factored.constraints import Batch
from thts.solvers.factored.effect_trees import Reader
from thts.solvers.factored.endings import GOES_ON, Endings, read_endings
from thts.solvers.factored.factors import Array, TooLarge
from thts.solvers.factored.lookahead import Lookahead
from thts.solvers.factored.model import build_opening
from thts.solvers.factored.projection import Conjunction


def _sign(nature: str) -> float:
    return 1.0 if nature == "best" else -1.0


def _endings_of(task: Task) -> Endings:
    return read_endings(task, Reader(task.operators, "nominal"))


def _literal_table(basis: list[Conjunction]) -> Array:
    """[position, function], with -1 after a function's last."""
    literals = np.full((max(map(len, basis)), len(basis)), -1)
    for position, function in enumerate(basis):
        literals[: len(function), position] = function
    return literals


def _features(literals: Array, bits: Array) -> Array:
    """[state, function] whether it holds."""
    holds = np.ones((len(bits), 2 * bits.shape[1] + 1), bool)  # the last pads short ones
    holds[:, :-1:2], holds[:, 1::2] = bits, bits ^ 1
    return np.asarray(holds.take(literals, 1).all(1))


@dataclass(eq=False)
class ValueFunction:
    task: Task
    basis: list[Conjunction]
    weights: Array
    batches: list[Batch]  # none if time ran out first, and the basis is then the constant
    discount: float
    nature: str

    def __reduce__(self) -> tuple[type[ValueFunction], tuple[Any, ...]]:
        # What is cached reads the task's tables, which a copy has elsewhere.
        return ValueFunction, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def _literals(self) -> Array:
        return _literal_table(self.basis)

    @cached_property
    def _endings(self) -> Endings:
        return _endings_of(self.task)

    @cached_property
    def _lookahead(self) -> Lookahead:
        return Lookahead(self.task.operators, self.basis, self.nature)

    def of_states(self, states: list[State]) -> Array:
        values = _features(self._literals, self._bits(states)) @ self.weights
        if self._endings != GOES_ON:
            values[[not self.task.applicable(state) for state in states]] = 0.0
        return values

    def of_actions(self, state: State) -> dict[Action, float]:
        known = self._known(state)
        return {a: self._with_endings(a, known, q) for a, q in self._upper_bounds(state).items()}

    def best_action(self, state: State, resolution: float) -> Action | None:
        """The first within `resolution` of the best. Endings are followed only where they count."""
        known, bounds = self._known(state), self._upper_bounds(state)
        q = cache(lambda action: self._with_endings(action, known, bounds[action]))
        best = -math.inf
        for action in sorted(bounds, key=bounds.__getitem__, reverse=True):
            if bounds[action] <= best + resolution:
                break
            best = max(best, q(action))
        least = best - resolution
        return next((a for a, bound in bounds.items() if bound >= least and q(a) >= least), None)

    def _upper_bounds(self, state: State) -> dict[Action, float]:
        """Q with the weighted sum in every next state, which is never below an ending's worth."""
        actions, known = self.task.applicable(state), self._known(state)
        if not self.batches:
            later = self.discount * float(self.weights[0])
            return {a: self._lookahead.reward(a.index, known) + later for a in actions}
        truths, now = list(known.values()), _features(self._literals, self._bits([state]))
        gains = [batch.sums_in(truths, self.weights, _sign(self.nature)) for batch in self.batches]
        sums = (np.concatenate(gains) + now @ self.weights).tolist()
        return {action: sums[action.index] for action in actions}

    def _with_endings(self, action: Action, known: dict[int, int], bound: float) -> float:
        endings = self._endings
        if endings == GOES_ON or not self._lookahead.can_end(action.index, known, endings):
            return bound
        try:
            prospect = self._lookahead.prospect(action.index, known, endings)
        except TooLarge:
            return bound
        terms = self.weights, self.discount, self.task.goal_reward
        if prospect.is_exact:
            return min(bound, prospect.value(*terms, _sign(self.nature)))
        return bound + prospect.correction(*terms)

    def _known(self, state: State) -> dict[int, int]:
        """Each atom's truth value."""
        return dict(enumerate(self._bits([state])[0, : self.task.operators.atom_count].tolist()))

    def _bits(self, states: list[State]) -> Array:
        words = np.frombuffer(b"".join(map(self.task.bits_of, states)), np.int64)
        return unpack(words.reshape(-1, self.task.operators.word_count))


class StartValue:
    """Made before the weights are sought, so that little is left to do once time has run out."""

    def __init__(self, task: Task, basis: list[Conjunction], discount: float, nature: str) -> None:
        self._sign, bits = _sign(nature), task.grounding.atoms.initial.astype(int)
        self._truths, self._holds = bits.tolist(), _features(_literal_table(basis), bits[None])[0]
        # A start in the goal is worth 0, and the sum may be as low there as the goal reward.
        self._allowance = max(0.0, -task.goal_reward / discount)
        self._prospect, self._opening = None, None
        known, endings = dict(enumerate(self._truths)), _endings_of(task)
        if task.grounding.opening is None:
            self._holds &= endings.given(known) == GOES_ON
            return
        with suppress(TooLarge):
            lookahead = Lookahead(task.grounding.opening, basis, nature)
            self._prospect = lookahead.prospect(0, known, endings)
        if not (self._prospect and self._prospect.is_exact):
            self._opening = build_opening(task, basis, nature)

    def under(self, weights: Array) -> float:
        value = float(self._holds @ weights)
        if self._opening:
            (gain,) = self._opening.sums_in(self._truths, weights, self._sign)
            return value + float(gain) + self._allowance
        return self._prospect.value(weights, 1.0, 0.0, self._sign) if self._prospect else value
