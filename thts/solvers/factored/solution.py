"""What the factored solver gives: a value function, and the policy that is greedy on it."""

from __future__ import annotations

import json
import time
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from thts.deadline import OutOfTime
from thts.errors import InputError
from thts.model.costs import step_cost_bounds
from thts.model.task import Action, State, Task
from thts.search.guides import Batched
from thts.search.settings import DISCOUNT, resolve
from thts.solvers.factored.basis import read_basis, spelled
from thts.solvers.factored.factors import Array, TooLarge
from thts.solvers.factored.model import build_model
from thts.solvers.factored.program import constant_fit, find_weights
from thts.solvers.factored.time_limit import time_limit
from thts.solvers.factored.value_function import StartValue, ValueFunction
from thts.validation import STRICT, given_values, validated

_CRITIC_BATCH = 64
_OLD_RESOLUTION = 1e-9  # of the largest weight


class FactoredSettings(BaseModel):
    """docs/factored.md explains each one."""

    model_config = STRICT

    discount: float = Field(DISCOUNT, gt=0, lt=1)
    nature: Literal["worst", "best", "nominal"] = "worst"
    basis: tuple[str, ...] = ("auto",)
    seconds: float | None = Field(None, ge=0)

    @field_validator("basis", mode="before")
    @classmethod
    def _one_is_a_list(cls, basis: Any) -> Any:
        return [basis] if isinstance(basis, str) else basis

    @property
    def objective(self) -> str:
        return resolve("auto", {"discount": self.discount}).objective


def factored_settings(overrides: dict[str, Any]) -> FactoredSettings:
    return validated(FactoredSettings, given_values(overrides))


class FactoredSolution:
    """`value` and `value_of` are upper bounds on the optimum, not what the policy earns."""

    optimal = False
    goal_probability = None

    def __init__(self, task: Task, settings: FactoredSettings) -> None:
        started = time.monotonic()
        self.task, self.settings = task, settings
        discount, nature = settings.discount, settings.nature
        try:
            with time_limit(settings.seconds):
                kind, own = read_basis(task, settings.basis)
                best_reward = -step_cost_bounds(task.operators)[0]
                bound = max(0.0, best_reward / (1 - discount), task.goal_reward / discount)
                model = build_model(task, kind, own, discount, nature)  # the first to check time
                start = StartValue(task, model.basis, discount, nature)
                names = [spelled(task, function) for function in model.basis]
                against_nature = nature == "worst" and model.variable_count > model.atom_count
                result = find_weights(model, against_nature, bound, best_reward)
            basis, batches, self.value = model.basis, model.batches, start.under(result.weights)
        except OutOfTime:
            result, names = constant_fit(bound, 1), [spelled(task, ())]
            basis, batches, self.value = [()], [], bound
        weights, self.mean_value, self._resolution, self.programs, self.stopped_by = result
        self.weights = dict(zip(names, (weights + 0.0).tolist(), strict=True))
        self.width = max((batch.order.width for batch in batches), default=0)
        self._function = ValueFunction(task, basis, weights, batches, discount, nature)
        self.critic = Batched(self._values, _CRITIC_BATCH)
        self.seconds = time.monotonic() - started

    def __setstate__(self, fields: dict[str, Any]) -> None:
        """A pickle of version 0.1.0 has the model and the weights in place of the function."""
        vars(self).update(fields)
        if "_model" in fields:
            model, weights, settings = fields["_model"], fields["_weights"], self.settings
            self._resolution = _OLD_RESOLUTION * abs(weights).max()
            self._function = ValueFunction(
                self.task, model.basis, weights, model.batches, settings.discount, settings.nature
            )
            for name in "_model", "_weights", "_sign", "_literals":
                delattr(self, name)

    def __repr__(self) -> str:
        return f"FactoredSolution(value={self.value:.10g}, basis_functions={len(self.weights)})"

    def value_of(self, state: State) -> float:
        """It is 0 in a goal, and where no action applies."""
        return float(self._values([state])[0])

    def q_values(self, state: State) -> dict[Action, float]:
        """Each applicable action's reward and discounted next value, after nature's response."""
        return self._function.of_actions(state)

    def action(self, state: State) -> Action | None:
        """The first with the highest Q value."""
        return self._function.best_action(state, self._resolution)

    def summary(self) -> dict[str, Any]:
        return {
            "problem": self.task.name,
            "objective": self.settings.objective,
            "method": "factored",
            "nature": self.settings.nature,
            "discount": self.settings.discount,
            "value": self.value,
            "goal_probability": self.goal_probability,
            "optimal": self.optimal,
            "stopped_by": self.stopped_by,
            "mean_value": float(self.mean_value),
            "basis_functions": len(self.weights),
            "width": self.width,
        }

    def to_json(self) -> str:
        report = {"format_version": 1, **self.summary(), "weights": self.weights}
        return json.dumps(report, indent=1) + "\n"

    def _values(self, states: list[State]) -> Array:
        """Stored critics name this method."""
        return self._function.of_states(states)


def solve_factored(task: Task, **overrides: Any) -> FactoredSolution:
    if not isinstance(task, Task):
        raise InputError(f"Expected a task, not {type(task).__name__}. Get one from thts.load.")
    if not task.discounted:
        raise InputError(
            f'The factored method is for reward problems, and "{task.name}" is a goal problem. '
            "Solve it exactly, or plan."
        )
    if task.fair and overrides.get("nature") is None:
        overrides["nature"] = "nominal"
    try:
        return FactoredSolution(task, factored_settings(overrides))
    except TooLarge as reason:
        raise InputError(
            f'"{task.name}" is too large for the factored method: {reason}. '
            "Planning has no such limit: use thts plan or thts.Planner."
        ) from None
