"""A ground PPDDL task, as a model."""

import random
from collections.abc import Callable
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thts.compiled.entries import PlugIn
from thts.errors import InputError
from thts.heuristics import HEURISTICS
from thts.heuristics.estimator import distance_from_start, make_heuristic
from thts.heuristics.forgetting import make_forgetter
from thts.heuristics.options import HeuristicOptions
from thts.model.applicability import unpack
from thts.model.costs import dearest_action, log_of_most_outcomes, step_cost_bounds
from thts.model.task import State, Task
from thts.search.adapters.adapter import ModelParts
from thts.search.adapters.state_space import StateSpace
from thts.search.adapters.user_functions import UserFunctions
from thts.search.common.configuration import ADMISSIBLE_HEURISTIC, FIRST_HEURISTIC, SECOND_HEURISTIC
from thts.search.common.constants import TUNING
from thts.search.common.meter import Meter
from thts.search.common.objective import Objective, reward_objective
from thts.search.common.values import UNBOUNDED
from thts.search.model_interface import LISTED_PER_SAMPLE, CompiledModel
from thts.search.settings import Settings, resolve_for

_STEPS_OF_RANDOM_PLAY = 100


class TaskStates(StateSpace):
    def __init__(self, task: Task) -> None:
        self._task, self.operators, self.discounted = task, task.operators, task.discounted
        self.imprecise, self.shared_actions = (
            task.operators.is_imprecise,
            task.operators.action_count,
        )

    def bits_of(self, state: State) -> bytes:
        return self._task.bits_of(state)

    def state_at(self, words: NDArray[np.int64]) -> State:
        return State(self._task, words.tobytes())

    def choices(self, state: State) -> dict[int, Any]:
        return {action.index: action for action in self._task.applicable(state)}

    def namer(self, state: State) -> Callable[[int], Any]:
        return self._task.action_at

    def features(self, state: State) -> NDArray[Any]:
        return unpack(np.frombuffer(state.bits, np.int64))[: self.operators.atom_count]


class TaskAdapter:
    def __init__(self, task: Task, seed: int | None) -> None:
        self._task = task
        self.states: StateSpace = TaskStates(task)

    def settings(self, algorithm: str, given: dict[str, Any], users: UserFunctions) -> Settings:
        task, settings = self._task, resolve_for(self._task, algorithm, given)
        if not task.has_goal and not task.operators.cost.any():
            raise InputError(
                f'"{task.name}" has no goal, no rewards and no costs, so there is nothing to '
                "plan for."
            )
        return settings

    def parts(
        self, settings: Settings, users: UserFunctions, meter: Meter, samples: int, seed: int
    ) -> ModelParts:
        task = self._task
        # A user's heuristic takes this one's place, which still sets the scale.
        name = settings.heuristic if settings.heuristic in HEURISTICS else "h-add"
        options = HeuristicOptions(
            task, task.discounted, settings.retries, self._least_cost(settings)
        )
        heuristics = {FIRST_HEURISTIC: make_heuristic(name, options)}
        if settings.discount:
            objective = self._reward_objective(settings.discount, seed)
        else:
            objective = self._goal_objective(settings, name)
            if settings.prove and not settings.is_admissible:
                exact = (
                    HeuristicOptions(task, retries=settings.retries)
                    if options.least_cost
                    else options
                )
                heuristics[ADMISSIBLE_HEURISTIC] = make_heuristic("h-max", exact)
            if objective.may_stall and settings.heuristic == "h-add" and TUNING.second_heuristic:
                heuristics[SECOND_HEURISTIC] = make_heuristic("h-ff", options)
        may_sample = log_of_most_outcomes(task.operators) > np.log(LISTED_PER_SAMPLE * samples)
        forgetter = PlugIn() if settings.forgetting == "never" else make_forgetter(options)
        model = CompiledModel(is_ground=True, may_sample=may_sample, roll_out=PlugIn())
        return ModelParts(model, objective, heuristics, forgetter)

    def _least_cost(self, settings: Settings) -> float:
        """Without one, the heuristic sees no progress in free actions. It is not admissible."""
        if not settings.retries or settings.discount or settings.is_admissible:
            return 0.0
        least, most = step_cost_bounds(self._task.operators)
        return 0.0 if least else TUNING.free_action_cost * (most or 1.0)

    def _goal_objective(self, settings: Settings, heuristic: str) -> Objective:
        task, dearest = self._task, dearest_action(self._task.operators)
        is_graph = settings.backup == "bellman"
        distance = distance_from_start(task, heuristic) if is_graph else 0.0
        is_stated = settings.dead_end_penalty not in (None, task.dead_end_penalty)
        return Objective(
            final_penalty=settings.dead_end_penalty or UNBOUNDED,
            leaves_are_bounds=settings.is_admissible,
            may_stall=is_graph and not (is_stated or settings.is_admissible),
            start_distance=distance if distance < np.inf else 0.0,
            dearest_action=dearest,
            steps_per_cost=1 / (dearest or np.inf),
        )

    def _reward_objective(self, discount: float, seed: int) -> Objective:
        task = self._task
        objective = reward_objective(*step_cost_bounds(task.operators), task.goal_reward, discount)
        if not task.has_goal:
            objective.steady_gain = _random_reward(task, random.Random(seed)) / (1 - discount)
        return objective


def _random_reward(task: Task, rng: random.Random) -> float:
    """For each step."""
    state, rewards = task.sample_initial(rng), list[float]()
    while len(rewards) < _STEPS_OF_RANDOM_PLAY and (actions := task.applicable(state)):
        state, cost = task.sample(state, rng.choice(actions), rng)
        rewards.append(-cost)
    return fmean(rewards) if len(rewards) == _STEPS_OF_RANDOM_PLAY else 0.0
