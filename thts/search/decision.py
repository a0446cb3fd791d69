"""What the planner answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from thts.model.task import Action
from thts.search.common.values import score
from thts.search.ingredients.recommendation import Option


class ActionValue(NamedTuple):
    action: Action
    q: float  # expected cost, with the dead-end penalty if one is stated; or discounted reward
    steps: float  # expected, as far as explored
    goal_probability: float  # optimistic: unexplored states count as won, or as the prior expects
    guaranteed_goal_probability: float  # unexplored states count as lost
    visits: int
    prior: float  # 0 if the prior was not asked


PackedOptions = tuple[bytes, Callable[[int], Any], float | None]


def unpacked(rows: bytes, namer: Callable[[int], Any], penalty: float | None) -> list[ActionValue]:
    """From the kernel's rows. The penalty is None in a reward problem."""
    options = (Option * (len(rows) // Option.numba_type.size)).from_buffer_copy(rows)
    return [
        ActionValue(
            namer(row.action),
            0.0 - row.optimistic.cost if penalty is None else score(row.optimistic, penalty),
            row.optimistic.steps,
            0.0 if penalty is None else row.optimistic.goal_probability,
            row.guarantee,
            row.visits,
            row.prior,
        )
        for row in sorted(options, key=lambda row: row.action)
    ]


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
    _gives_up: bool = field(repr=False)  # as `stop_is_best`, but perhaps unproved
    _options: PackedOptions = field(repr=False)

    @cached_property
    def options(self) -> list[ActionValue]:
        """The applicable actions, in order of name, or in a model's own order."""
        return unpacked(*self._options)

    @property
    def q_values(self) -> dict[Action, float]:
        return {option.action: option.q for option in self.options}

    @property
    def visits(self) -> dict[Action, int]:
        return {option.action: option.visits for option in self.options}
