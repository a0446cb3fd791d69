"""The exact solver: the default search with an admissible heuristic, run until it has a proof."""

import math
from statistics import fmean
from typing import Any, NamedTuple

from thts.compiled.machine import clock
from thts.errors import InputError
from thts.heuristics import HEURISTICS
from thts.heuristics.estimator import heuristic_entry
from thts.model.operators import Operators
from thts.model.successors import OUTCOME_LIMIT
from thts.model.task import Action, State, Task
from thts.search.context import OUT_OF_MEMORY
from thts.search.decision import Decision
from thts.search.dp.sweep import RESTING
from thts.search.outcomes import MOST_SAMPLES
from thts.search.replies import Replies
from thts.search.settings import LARGEST_COUNT
from thts.search.values import GIVE_UP, UNBOUNDED, Value, is_certain, score
from thts.search.verdict import is_bounding
from thts.solvers.export import PolicyNode, Start, as_dot, as_json, reward_of
from thts.solvers.prover import Prover


class _Answer(NamedTuple):
    """What is known of one start."""

    value: float
    goal_probability: float
    steps: float
    lowest_value: float
    highest_value: float
    highest_goal_probability: float


def _answer(prover: Prover, decision: Decision) -> _Answer:
    search, penalty = prover.search, prover.settings.dead_end_penalty
    held = search.graph.pessimistic[search.root].value
    if prover.task.discounted:
        return _reward_answer(prover, decision)
    value, goal_probability = score(held, penalty or 0.0), min(1.0, held.goal_probability)
    resting = search.sweep.phase == RESTING or not search.sweep.whole
    hoped = search.graph.optimistic[search.root].value if resting else search.sweep.root_before
    steering = search.recipe.penalty if resting else search.sweep.penalty_before
    certain, is_worst = is_certain(held), prover.settings.nature == "worst"
    if is_bounding(search) and not decision.optimal:
        return _Answer(
            value,
            goal_probability,
            held.steps,
            0.0,
            value if penalty and is_worst else math.inf,
            1.0,
        )
    if decision.optimal:
        bounds = value, value
    elif penalty or (certain and steering < UNBOUNDED):
        bounds = min(score(hoped, steering), value), value
    else:  # nothing is known of the cost until the goal probability is
        bounds = 0.0, value if certain else math.inf
    # Only the unbounded penalty makes the search look for the highest goal probability.
    highest = hoped.goal_probability if steering == UNBOUNDED else 1.0
    proved = decision.optimal and not penalty
    highest = goal_probability if proved else max(highest, goal_probability)
    return _Answer(value, goal_probability, held.steps, *bounds, highest)


def _reward_answer(prover: Prover, decision: Decision) -> _Answer:
    """The goal probability is left for `Solution` to find from the policy."""
    search = prover.search
    if decision.action is None:  # a start in the goal is no arrival
        return _Answer(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    held, hoped = search.graph.pessimistic[search.root], search.graph.optimistic[search.root]
    value = reward_of(search, held.value)
    highest = value if decision.optimal else max(value, reward_of(search, hoped.value))
    lowest = value
    if is_bounding(search) and prover.settings.nature == "worst":
        highest = -search.discounting.lowest_cost
    elif is_bounding(search):
        lowest = reward_of(search, GIVE_UP)
    return _Answer(value, 0.0, held.value.steps, lowest, highest, 0.0)


class Solution:
    """The best policy found. `value` and `goal_probability` are what following it gives.

    Where the start is uncertain, every figure is an expectation over the starts.
    """

    def __init__(self, prover: Prover) -> None:
        self.task = prover.task
        self.settings = prover.settings
        self._prover = prover
        self._shares = [probability for probability, _ in self.task.initial_states()]
        self.seconds = 0.0
        self.stopped_by: str | None = None
        self._held: dict[bytes, Value] = {}  # by start
        answers = [self._solve_from(state) for _, state in self.task.initial_states()]
        opening = self.task.grounding.opening
        if opening is not None and opening.is_imprecise and self.settings.nature != "nominal":
            answers = self._let_nature_start(opening, answers)
        self.optimal = self.stopped_by is None
        self.counts = prover.counts
        mean = _Answer(*(fmean(column, self._shares) for column in zip(*answers, strict=True)))
        self.value, self.goal_probability, self.steps = mean[:3]
        self.value_bounds = mean.lowest_value, mean.highest_value
        is_promise = self.settings.nature != "best" or self.stopped_by != "bound"
        lowest = mean.goal_probability * is_promise
        self.goal_probability_bounds = lowest, mean.highest_goal_probability
        if self.task.discounted:
            nodes = self.policy()
            self.goal_probability = sum(
                share * nodes[to].goal_probability for share, to in self.starts()
            )
            self.goal_probability_bounds = self.goal_probability, 1.0 * self.task.has_goal

    def _solve_from(self, state: State) -> _Answer:
        """The starts share one budget, and the likelier ones come first."""
        prover, seconds, trials = self._prover, self.settings.seconds, self.settings.trials
        started = clock()
        decision = prover.solve_start(
            state,
            None if seconds is None else max(0.0, seconds - self.seconds),
            None if trials is None else max(0, trials - prover.search.counts.trials),
        )
        self.seconds += clock() - started
        if not decision.optimal and self.stopped_by is None:
            limit = "memory" if prover.status == OUT_OF_MEMORY else "budget"
            self.stopped_by = "bound" if decision.converged else limit
        self._held[state.bits] = prover.search.graph.pessimistic[prover.search.root].value
        return _answer(prover, decision)

    def _let_nature_start(self, opening: Operators, answers: list[_Answer]) -> list[_Answer]:
        is_hostile = self.settings.nature == "worst"
        replies = Replies(opening, is_hostile)
        ways = [
            bits for bits, _ in replies.outcomes(0, self.task.starts.certain, OUTCOME_LIMIT) or ()
        ]
        penalty = self._prover.search.recipe.final_penalty
        shares = dict.fromkeys(self._held, 0.0)
        for bits, chance in zip(
            ways, replies.chances([self._held[bits] for bits in ways], penalty), strict=True
        ):
            shares[bits] += chance
        self._shares = list(shares.values())
        if replies.has_given_bound:
            self.stopped_by = self.stopped_by or "bound"
        if self.stopped_by is None:
            return answers
        # Nature's true choice is not known, so any start may be the one.
        _, _, _, lowest, highest, likeliest = zip(*answers, strict=True)
        return [
            _Answer(*answer[:3], min(lowest), max(highest), max(likeliest)) for answer in answers
        ]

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
        """The states that the policy can reach, `task.initial_state` first."""
        return self._prover.policy().nodes

    def starts(self) -> list[Start]:
        """Where in `policy()` each of `task.initial_states()` is."""
        return list(map(Start, self._shares, self._prover.policy().roots))

    def summary(self) -> dict[str, Any]:
        return {
            "problem": self.task.name,
            "objective": self.settings.objective,
            "nature": self.settings.nature if self.task.imprecise else None,
            "value": self.value,
            "goal_probability": self.goal_probability,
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
    # The bounds hold only if no outcome is sampled and no tip is doubted.
    settings |= {"samples": MOST_SAMPLES, "prior_values": False, "pruning": 0}
    settings |= {"dead_end_penalty": dead_end_penalty, "seconds": seconds, "heuristic": heuristic}
    prover = Prover(task, seed=seed, **settings)
    if prover.settings.backup != "bellman":
        raise InputError("Solving needs backup=bellman.")
    prover.search.discounting.optimism = 1
    recipe = prover.search.recipe
    if recipe.is_contested:  # each new penalty would start the values afresh
        recipe.penalty = recipe.final_penalty
    if seconds is not None:  # the flood's heuristic must not compile on the user's time
        heuristic_entry("zero").compile()
    return Solution(prover)
