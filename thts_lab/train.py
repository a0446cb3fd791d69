"""`thts train`: gather settings from a file and from flags, train, and keep the best checkpoint."""

import os
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import Field
from tqdm import tqdm

import asnets
import envs
import thts
from asnets.settings import VALIDATION_PROBLEMS, TrainingSettings
from envs.domains import FAMILIES
from thts.errors import InputError
from thts.ppddl import read_files
from thts.search.settings import validated
from thts_lab.curves import Curves, log_of
from thts_lab.inputs import Source, check_output, read_toml
from thts_lab.interrupts import uninterrupted

_VALIDATION_SEED = 2**31  # neither taught, nor likely to be tested on


class _Job(TrainingSettings):
    problems: list[str] = []  # noqa: RUF012 - pydantic copies defaults
    validation: list[str] = []  # noqa: RUF012
    names: list[str] = []  # noqa: RUF012
    unit_costs: bool = False
    widen: float = Field(0, ge=0, le=1)
    seed: int = Field(0, ge=0)


def read_job(config: Path | None, flags: dict[str, Any]) -> _Job:
    job = validated(_Job, (read_toml(config) if config else {}) | flags)
    if not job.problems:
        raise InputError("Name the problems to train on, such as: thts train cosanostra:1-5.")
    if config:
        from_config = {"problems", "validation"} - flags.keys()
        job = job.model_copy(
            update={key: _beside(config, getattr(job, key)) for key in from_config}
        )
    return job


def sample_task(job: _Job) -> thts.Task:
    """One of the job's problems, once all that it names have been read."""
    problems, sizes = _problems(job)
    _validation(job)
    return problems(min(sizes or ()), 0) if callable(problems) else problems[0]


def run_train(
    config: Path | None, flags: dict[str, Any], out: Path, resume: Path | None, plot: Path | None
) -> None:
    job = read_job(config, flags)
    inputs: list[str | Path] = [*job.problems, *job.validation, *filter(None, [config])]
    check_output(out, inputs)
    check_output(log_of(out), [*inputs, *filter(None, [resume])])
    if plot:
        check_output(plot, [*inputs, out, *filter(None, [resume])])
    _check_replaceable(out)
    start = asnets.load(resume) if resume else None
    curves = Curves(log_of(out), plot, log_of(resume) if resume else None)
    saved: asnets.Prior | None = None

    def keep(epoch: "asnets.Epoch", best: asnets.Prior) -> None:
        nonlocal saved
        with uninterrupted():
            if best is not saved:
                best.save(out)
            curves.add(epoch)
        if saved is None:
            tqdm.write(f"The best network so far is kept in {out}.", file=sys.stderr)
        saved = best

    problems, sizes = _problems(job)
    validation = _validation(job)
    if validation:  # a second file after one --validation is trained on
        taught = "fresh problems" if callable(problems) else _listed(problems)
        print(f"Teaching {taught}. Validating on {_listed(validation)}.", file=sys.stderr)
    asnets.train(
        problems,
        sizes=sizes,
        validation=validation,
        resume=start,
        seed=job.seed,
        on_epoch=keep,
        **job.model_dump(include=set(TrainingSettings.model_fields), exclude_unset=True),
    )
    with uninterrupted():
        curves.draw()
    print(f"Wrote {out}")


def _check_replaceable(out: Path) -> None:
    """With its name forgotten, --out takes the first file of a list."""
    try:
        if out.exists() and out.stat().st_size:
            asnets.load(out)
    except InputError:
        raise InputError(
            f"{out} is not a checkpoint that this thts reads, and --out would overwrite it."
        ) from None


def _problems(
    job: _Job,
) -> tuple[list[thts.Task] | Callable[[int, int], thts.Task], list[int] | None]:
    """A generator with its sizes if the problems are bundled and random, and otherwise tasks."""
    source = Source(job.problems, job.names, unit_costs=job.unit_costs, widen=job.widen)
    ranges = [envs.sizes(spec) for spec in source.bundled()]
    if job.names or not any(FAMILIES[name].seeded for name, _ in ranges):
        return source.tasks(take_all=True), None

    def generate(size: int, seed: int) -> thts.Task:
        names = [name for name, sizes in ranges if size in sizes]
        return envs.load(f"{names[seed % len(names)]}:{size}", seed, job.unit_costs, job.widen)

    return generate, sorted({size for _, sizes in ranges for size in sizes})


def _validation(job: _Job) -> list[thts.Task] | None:
    if not job.validation:
        return None
    if bundled := Source(job.validation, []).bundled():
        each = -(-VALIDATION_PROBLEMS // sum(len(envs.sizes(spec)[1]) for spec in bundled))
        return Source(
            bundled, [], _VALIDATION_SEED, job.unit_costs, widen=job.widen, instances=each
        ).tasks()
    names = read_files(*job.validation).problem_names
    if not names:
        raise InputError(f"There is no problem to validate on in {', '.join(job.validation)}.")
    with_domain = [] if Source(job.problems, []).bundled() else job.problems
    return Source(
        [*with_domain, *job.validation], names, unit_costs=job.unit_costs, widen=job.widen
    ).tasks()


def _listed(tasks: list[thts.Task]) -> str:
    return textwrap.shorten(f"{len(tasks)}: {', '.join(task.name for task in tasks)}", 200)


def _beside(config: Path, specs: list[str]) -> list[str]:
    """Files are found from where the config lies."""
    return [str(path) if os.path.exists(path := config.parent / spec) else spec for spec in specs]
