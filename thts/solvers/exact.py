"""The exact solver: the default search with an admissible heuristic, run until it has a proof."""

import math
from functools import cached_property
from typing import Any

from thts.errors import InputError
from thts.heuristics import HEURISTICS
from thts.model.task import Action, State, Task
from thts.search.context import OUT_OF_MEMORY
from thts.search.planner import Planner
from thts.search.settings import LARGEST_COUNT
from thts.search.states import NONE
from thts.search.sweep import RESTING
from thts.search.values import CERTAIN, UNBOUNDED, score
from thts.solvers.export import PolicyNode, as_dot, as_json, policy_graph


class _Prover(Planner):
    _searches_on_when_full = False  # a proof needs the whole graph
    root = NONE  # the initial state's node, once its search is over

    @cached_property
    def policy(self) -> list[PolicyNode]:
        return policy_graph(self.task, self.search.graph, self.root)

    def _reclaim(self, deadline: float) -> None:
        if self.root != NONE:
            _ = self.policy  # read out before a later question drops the graph
        super()._reclaim(deadline)


class Solution:
    """The best policy found. `value` and `goal_probability` are what following it gives."""

    def __init__(self, prover: _Prover) -> None:
        self.task = prover.task
        self.settings = prover.settings
        self._prover = prover
        decision = prover.decide(self.task.initial_state)
        search, penalty = prover.search, self.settings.dead_end_penalty
        prover.root = search.root
        held = search.graph.pessimistic[search.root].value
        self.optimal = decision.optimal
        self.stopped_by = (
            None if self.optimal else "memory" if prover.status == OUT_OF_MEMORY else "budget"
        )
        self.seconds = decision.seconds
        self.counts = prover.counts
        self.value = score(held, penalty or 0.0)
        self.goal_probability = min(1.0, held.goal_probability)
        self.steps = held.steps

        resting = search.sweep.phase == RESTING
        hoped = search.graph.optimistic[search.root].value if resting else search.sweep.root_before
        steering = search.recipe.penalty if resting else search.sweep.penalty_before
        certain = self.goal_probability >= CERTAIN
        if self.optimal:
            self.value_bounds = self.value, self.value
        elif penalty or (certain and steering < UNBOUNDED):
            self.value_bounds = min(score(hoped, steering), self.value), self.value
        else:  # nothing is known of the cost until the goal probability is
            self.value_bounds = 0.0, self.value if certain else math.inf
        # Only the unbounded penalty makes the search look for the highest goal probability.
        highest = hoped.goal_probability if steering == UNBOUNDED else 1.0
        proved = self.optimal and not penalty
        self.goal_probability_bounds = (
            self.goal_probability,
            self.goal_probability if proved else max(highest, self.goal_probability),
        )

    def __repr__(self) -> str:
        return (
            f"Solution(value={self.value:.10g}, goal_probability={self.goal_probability:.10g}, "
            f"optimal={self.optimal})"
        )

    def action(self, state: State) -> Action | None:
        """The policy's action. A state that it does not cover is solved, under the same limits."""
        known = self._prover.decide(state, trials=0)
        if known.converged or (not self.optimal and known.guaranteed_goal_probability > 0):
            return known.held_action or known.action
        return self._prover.decide(state).action

    def policy(self) -> list[PolicyNode]:
        """The states that the policy can reach, the initial one first."""
        return self._prover.policy

    def summary(self) -> dict[str, Any]:
        return {
            "problem": self.task.name,
            "objective": self.settings.objective,
            "value": self.value,
            "goal_probability": self.goal_probability,
            "optimal": self.optimal,
            "stopped_by": self.stopped_by,
            "steps": self.steps,
            "value_bounds": [bound if bound < math.inf else None for bound in self.value_bounds],
            "goal_probability_bounds": list(self.goal_probability_bounds),
        }

    def to_json(self) -> str:
        return as_json(self.summary(), self.policy())

    def to_dot(self) -> str:
        """A Graphviz graph."""
        return as_dot(self.policy())


def solve(
    task: Task,
    *,
    dead_end_penalty: float | None = None,
    seconds: float | None = None,
    heuristic: str = "h-max",
    seed: int = 0,
    **overrides: Any,
) -> Solution:
    """Solves a task. If `seconds` or `memory` runs out first, `optimal` is false."""
    if heuristic in HEURISTICS and not HEURISTICS[heuristic].admissible:
        admissible = ", ".join(name for name, kind in HEURISTICS.items() if kind.admissible)
        raise InputError(f'"{heuristic}" can overestimate, so it proves nothing. Use {admissible}.')
    if (algorithm := overrides.get("algorithm", "auto")) != "auto":
        raise InputError(
            f'Solving takes no algorithm such as "{algorithm}": it needs backup=bellman.'
        )
    settings: dict[str, Any] = {"trials": LARGEST_COUNT, "dive_share": 0.02} | overrides
    settings |= {"dead_end_penalty": dead_end_penalty, "seconds": seconds, "heuristic": heuristic}
    prover = _Prover(task, seed=seed, **settings)
    if prover.settings.backup != "bellman":
        raise InputError("Solving needs backup=bellman.")
    return Solution(prover)
