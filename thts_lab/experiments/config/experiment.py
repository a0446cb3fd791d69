"""An experiment's file, read into all that it names. docs/experiments.md explains each key."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from thts.errors import InputError, suggestion, unknown_name
from thts.validation import STRICT, validated
from thts_lab.experiments.config.networks import Policy, read_policies
from thts_lab.experiments.config.parsing import listed, within
from thts_lab.experiments.config.planners import ListedPlanner, read_planners
from thts_lab.experiments.config.problems import ListedProblem, read_problems
from thts_lab.experiments.config.published_figures import read_published
from thts_lab.inputs import read_toml
from thts_lab.results import PublishedEntry

_MOST_PAIRS, _MOST_ROUNDS = 100_000, 10_000_000


class _Play(BaseModel):
    """The keys that are passed on to `thts.play`. Those that differ from None are fingerprinted."""

    model_config = STRICT

    step_limit: int | None = Field(None, ge=0, strict=True)
    nature: Literal["adversarial", "fixed", "random"] | None = None


class _File(_Play):
    title: str | None = None
    rounds: int = Field(30, ge=1, strict=True)
    seeds: list[Annotated[int, Field(ge=0, strict=True)]] = Field([0], min_length=1)
    baseline: str | None = None
    problems: list[Any] = []
    policies: dict[str, Any] = {}
    defaults: dict[str, Any] = {}
    planners: dict[str, Any] = {}
    published: dict[str, Any] | None = None


@dataclass(frozen=True)
class Experiment:
    title: str
    folder: Path  # where the config lies
    rounds: int
    seeds: list[int]
    play: dict[str, Any]
    baseline: str | None
    problems: list[ListedProblem]
    planners: list[ListedPlanner]
    policies: dict[str, Policy]  # those that some planner uses
    source: str | None
    published: list[PublishedEntry]

    @property
    def pairs(self) -> list[tuple[ListedProblem, ListedPlanner]]:
        """Elsewhere, a pair is known by its position here."""
        return [(problem, planner) for problem in self.problems for planner in self.planners]


def read_experiment(config: Path, out: Path, ready_policies: list[str]) -> Experiment:
    values, folder = read_toml(config), config.parent.resolve()
    with within(str(config)):
        for key in values.keys() & {"problems", "seeds"}:
            values[key] = listed(values[key])
        file = validated(_File, values)
        if not file.problems:
            raise InputError('Name the problems above any table, as in problems = ["tireworld:3"].')
        if not file.planners:
            raise InputError("Name a planner, with a table such as [planners.auto].")
        if len(set(file.seeds)) < len(file.seeds):
            raise InputError("seeds has a number twice.")
        planners = read_planners(file.planners, file.defaults, file.policies, folder)
        names = [planner.name for planner in planners]
        if file.baseline is not None and file.baseline not in names:
            raise unknown_name("baseline", file.baseline, names)
        problems = read_problems(file.problems, folder)
        pairs = len(problems) * len(planners)
        if pairs > _MOST_PAIRS or pairs * len(file.seeds) * file.rounds > _MOST_ROUNDS:
            raise InputError(
                f"The limits are {_MOST_PAIRS:,} pairs of a problem and a planner, and "
                f"{_MOST_ROUNDS:,} rounds in all."
            )
        with within("published"):
            source, figures = (
                read_published(file.published, problems) if file.published else (None, [])
            )
        for name in dict.fromkeys(each.planner for each in figures if each.planner not in names):
            if hint := suggestion(name, names) or suggestion(name.swapcase(), names):
                warnings.warn(
                    f'The published "{name}" is none of the planners.{hint}', stacklevel=1
                )
        policies = read_policies(file.policies, ready_policies, folder, out)
    return Experiment(
        title=file.title or config.stem,
        folder=folder,
        rounds=file.rounds,
        seeds=file.seeds,
        play=file.model_dump(include=set(_Play.model_fields), exclude_none=True),
        baseline=file.baseline,
        problems=problems,
        planners=planners,
        policies={each.policy: policies[each.policy] for each in planners if each.policy},
        source=source,
        published=figures,
    )
