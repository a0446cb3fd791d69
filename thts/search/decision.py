"""What the planner answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from thts.model.task import Action
from thts.search.context import Option
from thts.search.values import score


class ActionValue(NamedTuple):
    action: Action
    q: float  # expected cost, with the dead-end penalty if one is stated; or discounted reward
    steps: float  # expected, as far as explored
    goal_probability: float  # hoped for: unexplored states count as won, or as the prior expects
    guaranteed_goal_probability: float  # unexplored states count as lost
    visits: int
    prior: float  # 0 if the prior was not asked


@dataclass(frozen=True)
class Decision:
    action: Action | None  # None only in a goal, or with nothing applicable
    held_action: Action | None  # of the best policy that the planner holds, if it has one
    guaranteed_goal_probability: float  # of that policy
    has_policy: bool  # it covers every state that it can reach, though it may yet improve
    converged: bool  # more search would change nothing
    optimal: bool  # proved, which takes an admissible heuristic
    dead_end: bool  # proved: there is no way to the goal
    stop_is_best: bool  # proved: the goal is not worth its cost, under the dead-end penalty
    trials: int
    seconds: float
    _namer: Callable[[int], Any] = field(repr=False)
    _penalty: float = field(repr=False)
    _is_discounted: bool = field(repr=False)
    _is_held: bool = field(repr=False)  # the pessimistic goal probabilities are guarantees
    _options: bytes = field(repr=False)

    @cached_property
    def options(self) -> list[ActionValue]:
        """The applicable actions, in order of name, or in a model's own order."""
        rows = Option * (len(self._options) // Option.numba_type.size)
        return [
            ActionValue(
                self._namer(row.action),
                0.0 - row.optimistic.cost
                if self._is_discounted
                else score(row.optimistic, self._penalty),
                row.optimistic.steps,
                0.0 if self._is_discounted else row.optimistic.goal_probability,
                row.guarantee * self._is_held,
                row.visits,
                row.prior,
            )
            for row in sorted(rows.from_buffer_copy(self._options), key=lambda row: row.action)
        ]

    @property
    def q_values(self) -> dict[Action, float]:
        return {option.action: option.q for option in self.options}

    @property
    def visits(self) -> dict[Action, int]:
        return {option.action: option.visits for option in self.options}
