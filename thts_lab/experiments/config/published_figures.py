"""The published figures that a config gives, to be shown beside ours."""

import math
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from thts.errors import InputError, unknown_name
from thts.validation import STRICT, validated
from thts_lab.experiments.config.parsing import table, within
from thts_lab.experiments.config.problems import ListedProblem
from thts_lab.results import PublishedEntry


class _Published(BaseModel):
    model_config = STRICT

    source: str
    rounds: int = Field(ge=1)
    family: str | None = None
    sizes: list[float]
    planners: dict[str, Any]


class _Figures(BaseModel):
    """One for each size. TOML has no null, so nan stands for a figure that is not given."""

    model_config = ConfigDict(extra="forbid")

    goals: list[Annotated[float, Field(strict=True)]] | None = None
    cost: list[float] | None = None
    seconds: list[float] | None = None


def read_published(
    values: dict[str, Any], problems: list[ListedProblem]
) -> tuple[str, list[PublishedEntry]]:
    """The source, and the figures for those sizes that the experiment has."""
    published = validated(_Published, table(values))
    names = _names_by_size(published, problems)
    entries = []
    for planner, entry in published.planners.items():
        with within(f'"{planner}"'):
            columns = validated(_Figures, table(entry)).model_dump(exclude_none=True)
            for key, column in columns.items():
                if len(column) != len(published.sizes):
                    raise InputError(
                        f"{key} has {len(column)} figures, for {len(published.sizes)} sizes."
                    )
            for index, size in enumerate(published.sizes):
                row = {key: c[index] for key, c in columns.items() if math.isfinite(c[index])}
                goals = row.get("goals", 0)
                if goals % 1 or not 0 <= goals <= published.rounds:
                    raise InputError(f"{goals:g} is no count of {published.rounds} rounds.")
                if row and size in names:
                    row |= {"problem": names[size], "planner": planner, "rounds": published.rounds}
                    entries.append(PublishedEntry(**row))
    return published.source, entries


def _names_by_size(published: _Published, problems: list[ListedProblem]) -> dict[float, str]:
    families = dict.fromkeys(problem.family for problem in problems)
    if published.family is not None and published.family not in families:
        raise unknown_name("family", published.family, families)
    if len(set(published.sizes)) < len(published.sizes):
        raise InputError("sizes has a number twice.")
    names: dict[float, str] = {}
    for problem in problems:
        meant = published.family in (None, problem.family) and problem.size in published.sizes
        if meant and (first := names.setdefault(problem.size, problem.name)) != problem.name:
            raise InputError(
                f'"{first}" and "{problem.name}" both have size {problem.size:g}. Give family.'
            )
    return names
