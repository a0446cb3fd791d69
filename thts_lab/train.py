"""`thts train`: gather settings from a file and from flags, train, and write the checkpoint."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field

import asnets
from asnets.settings import TrainingSettings
from thts.errors import InputError
from thts.search.settings import given_values, validated
from thts_lab.inputs import Source, check_output, uninterrupted


class _Job(TrainingSettings):
    problems: list[str] = []  # noqa: RUF012 - pydantic copies defaults
    names: list[str] = []  # noqa: RUF012
    instances: int = Field(1, ge=1, le=1000)
    unit_costs: bool = False
    seed: int = Field(0, ge=0)


def run_train(config: Path | None, flags: dict[str, Any], out: Path) -> None:
    job = validated(_Job, (_read_config(config) if config else {}) | flags)
    if not job.problems:
        raise InputError("Name the problems to train on, such as: thts train cosanostra:1-5.")
    if config and "problems" not in flags:  # files are found from where the config lies
        beside = (config.parent / spec for spec in job.problems)
        specs = [str(p) if p.exists() else s for p, s in zip(beside, job.problems, strict=True)]
    else:
        specs = job.problems
    check_output(out, [*specs, *filter(None, [config])])
    source = Source(specs, job.names, unit_costs=job.unit_costs, instances=job.instances)
    settings = job.model_dump(include=set(TrainingSettings.model_fields))
    prior = asnets.train(source.tasks(take_all=True), seed=job.seed, **settings)
    with uninterrupted():
        prior.save(out)
    print(f"Wrote {out}")


def _read_config(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from None
    return given_values(values)
