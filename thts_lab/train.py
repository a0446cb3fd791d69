"""`thts train`: gather settings from a file and from flags, train, and keep the best checkpoint."""

import os
import sys
import textwrap
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field
from tqdm import tqdm

import asnets
import envs
import thts
from asnets.training.stopping import out_of_time
from asnets.training_settings import VALIDATION_PROBLEMS, TrainingSettings
from envs.domains import FAMILIES
from thts.deadline import NEVER, Deadline
from thts.errors import InputError, unknown_name
from thts.ppddl import Definitions
from thts.ppddl.source import open_source
from thts.validation import validated
from thts_lab.curves import Curves, log_of
from thts_lab.inputs import ProblemSource, check_output, read_toml
from thts_lab.interrupts import uninterrupted
from thts_lab.problem_files import distinct_names, problems_in

_VALIDATION_SEED = 2**31  # neither taught, nor likely to be tested on
_SECONDS_FOR_A_PLOT = 0.5  # kept back from a time limit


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
    problems, sizes = _problems(job, NEVER)
    _validation(job, NEVER)
    return problems(min(sizes or ()), 0) if callable(problems) else problems[0]


def run_train(
    config: Path | None, flags: dict[str, Any], out: Path, resume: Path | None, plot: Path | None
) -> None:
    job = read_job(config, flags)
    deadline = Deadline.after(job.seconds).earlier(_SECONDS_FOR_A_PLOT if plot else 0)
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

    problems, sizes = _problems(job, deadline)
    validation = _validation(job, deadline)
    if validation:  # a second file after one --validation is trained on
        taught = "fresh problems" if callable(problems) else _listed(problems)
        print(f"Teaching {taught}. Validating on {_listed(validation)}.", file=sys.stderr)
    train = asnets.train  # imports torch, which takes seconds
    settings = job.model_dump(include=set(TrainingSettings.model_fields), exclude_unset=True)
    settings["seconds"] = deadline.seconds_left()
    if settings["seconds"] == 0:
        raise out_of_time()
    train(
        problems,
        sizes=sizes,
        validation=validation,
        resume=start,
        seed=job.seed,
        on_epoch=keep,
        **settings,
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
    job: _Job, deadline: Deadline
) -> tuple[list[thts.Task] | Callable[[int, int], thts.Task], list[int] | None]:
    """A generator with its sizes if the problems are bundled and random, and otherwise tasks."""
    source = ProblemSource(job.problems, job.names, unit_costs=job.unit_costs, widen=job.widen)
    ranges = [envs.sizes(spec) for spec in source.bundled()]
    if not ranges:
        tasks = _from_files(source, [], deadline)
        if not tasks:
            raise InputError(
                f"There is no problem in {', '.join(job.problems)}. Give the problem file too."
            )
        return tasks, None
    if job.names or not any(FAMILIES[name].seeded for name, _ in ranges):
        return source.tasks(), None

    def generate(size: int, seed: int) -> thts.Task:
        names = [name for name, sizes in ranges if size in sizes]
        return envs.load(f"{names[seed % len(names)]}:{size}", seed, job.unit_costs, job.widen)

    return generate, sorted({size for _, sizes in ranges for size in sizes})


def _validation(job: _Job, deadline: Deadline) -> list[thts.Task] | None:
    if not job.validation:
        return None
    if bundled := ProblemSource(job.validation, []).bundled():
        each = -(-VALIDATION_PROBLEMS // sum(len(envs.sizes(spec)[1]) for spec in bundled))
        return ProblemSource(
            bundled, [], _VALIDATION_SEED, job.unit_costs, widen=job.widen, instances=each
        ).tasks()
    source = ProblemSource(job.validation, [], unit_costs=job.unit_costs, widen=job.widen)
    tasks = _from_files(
        source, [] if ProblemSource(job.problems, []).bundled() else job.problems, deadline
    )
    if not tasks:
        raise InputError(f"There is no problem to validate on in {', '.join(job.validation)}.")
    return tasks


def _from_files(source: ProblemSource, domains: list[str], deadline: Deadline) -> list[thts.Task]:
    """Every problem, or those that are named. A file that is given twice counts once."""
    texts = list({text.text: text for text in map(open_source, source.specs)}.values())
    found = []
    for each in problems_in(texts, list(map(open_source, domains)), source.names):
        found.append(each)
        if deadline.has_passed():
            raise out_of_time()
    for name in source.names:
        if all(each.problem.name != name.lower() for each in found):
            known = [known for text in texts for known in Definitions([text]).problem_names]
            raise unknown_name("problem", name.lower(), known)
    names = distinct_names([(each.problem.name, each.texts[-1].name) for each in found])
    tasks = []
    for each, name in zip(found, names, strict=True):
        tasks.append(source.ground(replace(each.problem, name=name)))
        if deadline.has_passed():
            raise out_of_time()
    return tasks


def _listed(tasks: list[thts.Task]) -> str:
    return textwrap.shorten(f"{len(tasks)}: {', '.join(task.name for task in tasks)}", 200)


def _beside(config: Path, specs: list[str]) -> list[str]:
    """Files are found from where the config lies."""
    return [str(path) if os.path.exists(path := config.parent / spec) else spec for spec in specs]
