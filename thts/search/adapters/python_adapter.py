"""A user's Python object, as a model. The kernel calls it back."""

import random
from typing import Any

import numpy as np

from thts.compiled.entries import PlugIn
from thts.compiled.memory import zeros
from thts.model.successors import OUTCOME_LIMIT
from thts.search.adapters.adapter import ModelParts
from thts.search.adapters.roll_outs import RollOuts
from thts.search.adapters.simulator import Simulator
from thts.search.adapters.state_space import StateSpace
from thts.search.adapters.user_functions import UserFunctions
from thts.search.common.configuration import FIRST_HEURISTIC
from thts.search.common.meter import Meter
from thts.search.common.objective import reward_objective
from thts.search.common.values import UNBOUNDED
from thts.search.model_interface import CompiledModel, ModelRequest
from thts.search.presets import auto_for_model
from thts.search.settings import Settings, resolve
from thts.validation import refuse


class PythonAdapter:
    def __init__(self, model: Any, seed: int | None) -> None:
        rng = random.Random(None if seed is None else f"planner {seed}")
        self._simulator = Simulator(model, rng)
        self.states: StateSpace = self._simulator

    def settings(self, algorithm: str, given: dict[str, Any], users: UserFunctions) -> Settings:
        lists_outcomes = self._simulator.lists_outcomes
        if algorithm == "auto":
            is_graph = given.get("backup", "bellman") == "bellman"
            is_graph &= bool(given.get("merge", lists_outcomes))
            if is_graph and users.simulation:
                del given["simulation"]  # it only values the leaves
            changes = auto_for_model(is_graph, users.has_prior, users.has_critic)
            if lists_outcomes:
                changes["outcome_selection"] = "adversarial"
            given = changes | given
        settings = resolve(algorithm, given, True, lists_outcomes)
        simulations = settings.simulation, settings.other_simulation
        refuse(
            (users.network is not None, "An ASNet needs a PPDDL task, not a model."),
            (
                "heuristic" in simulations or settings.forgetting != "never",
                "simulation=heuristic and forgetting need a PPDDL task.",
            ),
            (
                not (lists_outcomes or settings.initialise)
                and (settings.merge or settings.outcome_selection == "unsolved"),
                "With samples, merge=true and outcome_selection=unsolved need initialise=true.",
            ),
        )
        return settings

    def parts(
        self, settings: Settings, users: UserFunctions, meter: Meter, samples: int, seed: int
    ) -> ModelParts:
        simulator, plug_in = self._simulator, users.callbacks.plug_in
        roll_outs = RollOuts(simulator, settings, users, meter)
        columns = "probabilities", "rewards", "lower", "upper"
        request = ModelRequest(
            states=zeros(OUTCOME_LIMIT, np.int64),
            **{name: zeros(OUTCOME_LIMIT, np.float64) for name in columns},
        )

        def list_outcomes() -> None:
            rows, bounds = simulator.transitions(
                request.state, request.action, samples, meter.deadline
            )
            request.has_intervals = bounds is not None
            if bounds:
                request.lower[: len(rows)], request.upper[: len(rows)] = bounds.lower, bounds.upper
            for index, row in enumerate(rows):
                request.probabilities[index], request.states[index], request.rewards[index] = row
            request.count, request.is_sampled = len(rows), not simulator.lists_outcomes

        def sample() -> None:
            request.state, request.reward = simulator.draw(request.state, request.action)

        def roll_out() -> None:
            reward = roll_outs.play(simulator.known[request.state][0])
            request.reward, request.is_unfinished = reward or 0.0, reward is None

        model = CompiledModel(
            request=request,
            list_outcomes=plug_in(list_outcomes),
            sample=plug_in(sample),
            roll_out=plug_in(roll_out),
            is_slow=True,
            grows_outcomes=not (simulator.lists_outcomes or settings.initialise),
        )
        simulator.discount = settings.discount or 0.0
        least, most = -simulator.highest_reward, -simulator.lowest_reward
        objective = simulator.objective = reward_objective(least, most, 0.0, simulator.discount)
        objective.has_critic = True
        if not simulator.declares_bounds:  # then no bound on an unexplored state holds
            objective.leaves_are_bounds, objective.final_penalty = False, UNBOUNDED
        estimates = plug_in(roll_outs.estimate_batch) if settings.backup == "bellman" else PlugIn()
        return ModelParts(model, objective, {FIRST_HEURISTIC: estimates}, PlugIn())
