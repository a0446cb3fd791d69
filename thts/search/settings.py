"""The planner's settings: one definition for keywords, flags and files."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from thts.errors import InputError, unknown_name
from thts.heuristics import HEURISTICS
from thts.search.common import choices
from thts.search.ingredients import SELECTION_RULES
from thts.search.presets import PRESETS
from thts.validation import STRICT, given_values, refuse, validated

if TYPE_CHECKING:
    from thts.model.task import Task

LARGEST_COUNT = 2**62
DISCOUNT = 0.99
PLUGGABLE = ("heuristic", "simulation", "action_selection", "backup")  # each can be a function


class Budget(BaseModel):
    """Of one decision."""

    model_config = STRICT

    seconds: float | None = Field(None, ge=0)
    trials: int | None = Field(None, ge=0, le=LARGEST_COUNT)

    def limits(self, started: float) -> tuple[int, float]:
        """The trials and the deadline."""
        deadline = math.inf if self.seconds is None else started + self.seconds
        return LARGEST_COUNT if self.trials is None else self.trials, deadline


class Settings(Budget):
    """docs/planning.md explains each one."""

    algorithm: str
    dead_end_penalty: float | None = Field(None, gt=0, le=1e100)
    discount: float | None = Field(None, gt=0, lt=1)  # in force if, and only if, it is set
    nature: choices.Attitude = "worst"
    memory: float = Field(2000, ge=1, le=32_000)  # megabytes
    device: str | None = None

    action_selection: str = "ucb1"
    outcome_selection: choices.OutcomeSelection = "probability"
    nominal_share: float = Field(0.25, ge=0.001, le=1)
    initialise: bool = False
    simulation: choices.Simulation = "none"
    other_simulation: choices.Simulation = "random"
    other_share: float = Field(0, ge=0, le=1)
    backup: choices.Backup = "partial-bellman"
    heuristic: str = "h-add"
    retries: bool = False
    recommendation: choices.Recommendation = "lowest-q"
    merge: bool = False
    grow: bool = False
    prove: bool = False
    forgetting: choices.Forgetting = "never"
    samples: int | None = Field(None, ge=1, le=2048)
    trial_length: int = Field(0, ge=0, le=10**9)
    exploration: float = Field(2**0.5, ge=0)
    scale_exploration: bool = False
    influence: float = Field(0, ge=0)
    dive_share: float = Field(0, ge=0, lt=1)
    prior_values: bool = False
    pruning: float = Field(0, ge=0, le=1000)
    trust: choices.Trust = "full"

    @field_validator("dead_end_penalty", mode="before")
    @classmethod
    def _infinite_is_none(cls, penalty: Any) -> Any:
        with suppress(TypeError, ValueError, OverflowError):  # the field's own check reports those
            if float(penalty) == math.inf:
                return None
        return penalty

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.heuristic not in (*HEURISTICS, "custom"):
            raise unknown_name("heuristic", self.heuristic, HEURISTICS)
        if self.action_selection not in SELECTION_RULES:
            raise unknown_name("action_selection", self.action_selection, SELECTION_RULES)
        bellman, simulates = self.backup == "bellman", self.simulation != "none"
        refuse(
            (self.seconds is None and self.trials is None, "Give seconds or trials as a budget."),
            (
                bellman and not (self.merge and self.initialise and not simulates),
                "backup=bellman needs merge=true, initialise=true and simulation=none. To "
                "simulate, start from a tree algorithm such as uct.",
            ),
            (
                self.dead_end_penalty is None
                and self.discount is None
                and (not bellman or self.action_selection != "greedy"),
                "Set a finite dead_end_penalty: only backup=bellman with action_selection=greedy "
                "can do without one.",
            ),
            (
                not bellman
                and (self.recommendation == "safest" or self.dive_share > 0 or self.prove),
                "recommendation=safest, prove=true and dive_share above 0 need backup=bellman.",
            ),
            (
                not bellman and (self.prior_values or self.pruning > 0 or self.trust == "earned"),
                "prior_values=true, pruning above 0 and trust=earned need backup=bellman.",
            ),
            (
                self.outcome_selection == "unsolved" and "bellman" not in self.backup,
                "outcome_selection=unsolved needs backup=partial-bellman or backup=bellman.",
            ),
            (
                simulates and (self.grow or not self.trial_length),
                "A simulation needs grow=false and a trial_length above 0.",
            ),
            (
                self.other_share > 0 and (not simulates or self.other_simulation == "none"),
                "other_share mixes two simulations: set simulation and other_simulation.",
            ),
        )
        return self

    @property
    def needs_prior(self) -> bool:
        other = self.other_simulation if self.other_share else ""
        selects = SELECTION_RULES[self.action_selection].prior == "needed"
        return selects or self.recommendation == "prior" or "asnet" in self.simulation + other

    @property
    def usual_batch(self) -> int:
        """Roughly how many trials in flight wait for a prior together. Greedy ones take one way."""
        if self.action_selection == "greedy" or self.recommendation == "prior":
            return 1
        return 8 if "asnet" in self.simulation else 32

    @property
    def is_admissible(self) -> bool:
        return self.heuristic in HEURISTICS and HEURISTICS[self.heuristic].admissible

    @property
    def objective_keywords(self) -> dict[str, float]:
        """They give another planner this objective. A penalty of None would mean its default."""
        if self.discount is not None:
            return {"discount": self.discount}
        return {"dead_end_penalty": self.dead_end_penalty or math.inf}

    @property
    def objective(self) -> str:
        if self.discount is not None:
            return f"highest discounted reward, with discount {self.discount:g}"
        if self.dead_end_penalty is None:
            return "highest goal probability, then lowest cost, then fewest steps"
        return f"lowest expected cost, with dead-end penalty {self.dead_end_penalty:g}"


def resolve(
    algorithm: str,
    overrides: Mapping[str, Any],
    discounted: bool | None = None,
    imprecise: bool = False,
    defaults: Mapping[str, Any] | None = None,
) -> Settings:
    """A preset with some values replaced. Either budget replaces the preset's whole budget.

    `discounted` is the task's, or None if there is none yet. `defaults` come before the preset's.
    """
    if algorithm not in PRESETS:
        raise unknown_name("algorithm", str(algorithm), PRESETS)
    given = given_values(overrides)
    values = {**PRESETS[algorithm], **(defaults or {}), "algorithm": algorithm}
    if given.keys() & {"seconds", "trials"}:
        values |= {"seconds": None, "trials": None}
    if discounted is False and "discount" in given:
        raise InputError("This is a goal problem, with no reward to discount. Leave discount out.")
    if discounted and "dead_end_penalty" in given:
        raise InputError(
            "This is a reward problem, which has no dead-end penalty. Leave that out, or load the "
            "problem with unit costs."
        )
    if discounted or "discount" in given:
        values |= {"dead_end_penalty": None, "discount": DISCOUNT}
    if imprecise and (values | given).get("nature") != "nominal":
        values["outcome_selection"] = "adversarial"
    return validated(Settings, values | given)


def resolve_for(task: "Task", algorithm: str, overrides: Mapping[str, Any]) -> Settings:
    """With the defaults that the task's own text implies."""
    defaults = {
        "dead_end_penalty": task.dead_end_penalty,
        "nature": "nominal" if task.fair else None,
    }
    imprecise = task.operators.is_imprecise
    return resolve(algorithm, overrides, task.discounted, imprecise, given_values(defaults))


def check_overrides(algorithm: str, overrides: Mapping[str, Any]) -> None:
    """Refuses what no task could make right. A task may yet supply the penalty."""
    resolve(algorithm, overrides, defaults={"dead_end_penalty": 1})
