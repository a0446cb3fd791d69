"""The exact solver: the default search with an admissible heuristic, run until it has a proof."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from thts.compiled.machine import clock
from thts.errors import InputError
from thts.heuristics import HEURISTICS
from thts.model.operators import Operators
from thts.model.successors import OUTCOME_LIMIT
from thts.model.task import Action, State, Task
from thts.search.common.values import ARRIVED, GIVE_UP, UNBOUNDED, Value
from thts.search.model_interface import MOST_SAMPLES
from thts.search.policy_graph import PolicyGraph
from thts.search.robust.responses import Responses
from thts.search.settings import LARGEST_COUNT
from thts.solvers.bounds import Known, known_of, known_unsearched
from thts.solvers.export import PolicyNode, Start, as_dot, as_json, as_nodes
from thts.solvers.policy_table import (
    in_goal,
    joined,
    unsearched,
    with_goal_probabilities,
)
from thts.solvers.prover import Prover


class Solution:
    """The best policy found. `value` and `goal_probability` are what following it gives.

    Where the start is uncertain, every figure is an expectation over the starts.
    """

    def __init__(self, task: Task, keywords: dict[str, Any]) -> None:
        self.task, self._keywords = task, keywords
        self.settings = self._prover.settings
        self.stopped_by: str | None = None
        self._gives_up = False

        started = clock()
        seconds = math.inf if self.settings.seconds is None else self.settings.seconds
        deadline = started + seconds - self._prover.seconds_to_make
        starts = task._listed_starts()
        self._shares = np.array([share for share, _ in starts])
        known, held = self._solve_from(starts, deadline)
        rest = np.frombuffer(b"".join([bits for _, bits in starts[len(known) :]]), np.int64)
        self._unsearched = rest.reshape(-1, task.operators.word_count)
        is_goal = self._is_unsearched_goal = in_goal(task.operators, self._unsearched)
        if not is_goal.all():
            self.stopped_by = self.stopped_by or "budget"
        queries = self._prover.runner.queries
        either = [known_unsearched(queries, self.settings, won) for won in (False, True)]
        rows = np.vstack([known, np.array(either)[is_goal.astype(int)]])
        self.seconds = clock() - started

        opening = task.grounding.opening
        if opening is not None and opening.is_imprecise and self.settings.nature != "nominal":
            self._let_nature_start(opening, held + [ARRIVED if won else GIVE_UP for won in is_goal])
            if self.stopped_by:  # nature's true choice is not known, so any start may be the one
                rows[:, 3:] = rows[:, 3].min(), *rows[:, 4:].max(axis=0)
        self.optimal = self.stopped_by is None
        self.counts = queries.counts
        possible = self._shares > 0
        self._known = Known(*np.average(rows[possible], 0, self._shares[possible]).tolist())
        self.value, self.steps = self._known.value, self._known.steps
        self.value_bounds = self._known.lowest_value, self._known.highest_value
        self.stop_is_best = self.optimal and self._gives_up and self.goal_probability == 0

    @cached_property
    def _prover(self) -> Prover:
        return Prover(self.task, self._keywords)

    def _solve_from(
        self, starts: list[tuple[float, bytes]], deadline: float
    ) -> tuple[list[Known], list[Value]]:
        """They share one budget, and the likelier ones come first."""
        prover, (trials, _) = self._prover, self.settings.limits(0)
        known, held = [], []
        for _, bits in starts:
            state = State(self.task, bits)
            decision = prover.solve_start(state, deadline, trials)
            trials, bounds = max(0, trials - decision.trials), prover.runner.queries.bounds(state)
            held.append(bounds.pessimistic)
            known.append(known_of(prover.runner.queries, self.settings, bounds, decision))
            self._gives_up |= decision.stop_is_best
            limit = None if decision.optimal else prover.what_stopped(state, decision)
            self.stopped_by = self.stopped_by or limit
            if limit == "budget" or clock() >= deadline:
                break
        return known, held

    def _let_nature_start(self, opening: Operators, held: list[Value]) -> None:
        responses, starts = Responses(opening, self.settings.nature == "worst"), self.task.starts
        positions = {bits: position for position, (_, bits) in enumerate(starts.listed or ())}
        outcomes = responses.outcomes(0, starts.certain, OUTCOME_LIMIT) or ()
        ways = [positions[bits] for bits, _ in outcomes]
        penalty = self.settings.dead_end_penalty or UNBOUNDED
        penalty = self._prover.runner.queries.penalty if self.task.discounted else penalty
        chances = responses.chances([held[way] for way in ways], penalty)
        self._shares = np.bincount(ways, chances, len(held))
        if responses.has_given_bound:
            self.stopped_by = self.stopped_by or "bound"

    @cached_property
    def _table(self) -> PolicyGraph:
        """It is read out only when asked for, or when a later question could spoil the graph."""
        cost = self._prover.runner.queries.penalty * self.task.discounted
        rest = unsearched(self._unsearched, self._is_unsearched_goal, cost)
        table = joined([*self._prover.policy(), rest])
        return with_goal_probabilities(table) if self.task.discounted else table

    @cached_property
    def _actions(self) -> dict[bytes, int]:
        acts = self._table.actions >= 0
        keys = map(np.ndarray.tobytes, self._table.keys[acts])
        return dict(zip(keys, self._table.actions[acts].tolist(), strict=True))

    @property
    def goal_probability(self) -> float:
        if not self.task.discounted:
            return self._known.goal_probability
        if not self.task.has_goal:
            return 0.0
        return float(np.average(self._table.goal_probabilities[self._table.roots], 0, self._shares))

    @property
    def goal_probability_bounds(self) -> tuple[float, float]:
        if self.task.discounted:
            return self.goal_probability, 1.0 * self.task.has_goal
        is_promise = self.settings.nature != "best" or self.stopped_by != "bound"
        return self.goal_probability * is_promise, self._known.highest_goal_probability

    @property
    def expected_reward(self) -> float | None:
        """R P(goal) - cost, in a goal problem whose metric asks for it."""
        reward, chance = self.task.dead_end_penalty, self.goal_probability
        if reward is None:
            return None
        cost = self.value - (self.settings.dead_end_penalty or 0.0) * (1 - chance)
        return reward * chance - cost

    def __repr__(self) -> str:
        return (
            f"Solution(value={self.value:.10g}, goal_probability={self.goal_probability:.10g}, "
            f"optimal={self.optimal})"
        )

    def __getstate__(self) -> dict[str, Any]:
        """The search stays behind. Another is made if a state off the policy is asked about."""
        kept = vars(self) | {"_table": self._table, "_keywords": self._keywords | {"prior": None}}
        return {name: kept[name] for name in kept.keys() - {"_prover", "_actions"}}

    def action(self, state: State) -> Action | None:
        """The policy's action. A state that it does not cover is solved, under the same limits."""
        action = self._actions.get(self.task.bits_of(state))
        if action is None:
            return self._prover.action(state, self._actions, not self.optimal)
        return self.task.action_at(action)

    def policy(self) -> list[PolicyNode]:
        """The states that the policy can reach, `task.initial_state` first."""
        return as_nodes(self.task, self._table)

    def starts(self) -> list[Start]:
        """Where in `policy()` each of `task.initial_states()` is."""
        return list(map(Start, self._shares.tolist(), self._table.roots.tolist()))

    def summary(self) -> dict[str, Any]:
        return {
            "problem": self.task.name,
            "objective": self.settings.objective,
            "nature": self.settings.nature if self.task.imprecise else None,
            "value": self.value,
            "goal_probability": self.goal_probability,
            "expected_reward": self.expected_reward,
            "stop_is_best": self.stop_is_best,
            "optimal": self.optimal,
            "stopped_by": self.stopped_by,
            "steps": self.steps,
            "value_bounds": [bound if bound < math.inf else None for bound in self.value_bounds],
            "goal_probability_bounds": list(self.goal_probability_bounds),
        }

    def to_json(self) -> str:
        return as_json(self.summary(), self.starts(), self.policy())

    def to_dot(self) -> str:
        """A Graphviz graph."""
        return as_dot(self.starts(), self.policy())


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
    if not isinstance(task, Task):
        raise InputError(f"Expected a task, not {type(task).__name__}. Get one from thts.load.")
    if not isinstance(heuristic, str):
        raise InputError("A proof needs a built-in heuristic, which is known to be admissible.")
    if heuristic in HEURISTICS and not HEURISTICS[heuristic].admissible:
        admissible = ", ".join(name for name, kind in HEURISTICS.items() if kind.admissible)
        raise InputError(f'"{heuristic}" can overestimate, so it proves nothing. Use {admissible}.')
    if (algorithm := overrides.get("algorithm", "auto")) != "auto":
        raise InputError(
            f'Solving takes no algorithm such as "{algorithm}": it needs backup=bellman.'
        )
    settings: dict[str, Any] = {"trials": LARGEST_COUNT, "dive_share": 0.02} | overrides
    # The bounds hold only if no outcome is sampled and no leaf is inflated.
    settings |= {"samples": MOST_SAMPLES, "prior_values": False, "pruning": 0}
    settings |= {"dead_end_penalty": dead_end_penalty, "seconds": seconds, "heuristic": heuristic}
    return Solution(task, settings | {"seed": seed})
