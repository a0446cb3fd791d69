"""Imitation learning: run the network on small problems, and teach it the best actions there."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from asnets.architecture import Architecture, Weights
from asnets.lessons import Lessons
from asnets.module import ASNet, checked_device
from asnets.prior import Prior, check_domain
from asnets.settings import TrainingSettings
from asnets.signature import signature_of
from asnets.teacher import Teacher
from thts.errors import InputError, checked_seed
from thts.model.task import Task
from thts.search.settings import given_values, validated

_PROBLEMS_PER_STEP = 2
_ROUNDS_PER_EPOCH = 20  # in all, but at least one for each problem
_FLAWLESS_EPOCHS = 4  # in a row, to stop
_PROGRESS = 0.75  # the share of mistakes must fall to this much of what it was, to count
_TEACHERS_MEMORY = 4000  # megabytes in all


def train(
    tasks: Task | Iterable[Task], *, seed: int | None = 0, progress: bool = True, **overrides: Any
) -> Prior:
    """Trains on small problems of one domain, until the network stops getting better."""
    tasks = [tasks] if isinstance(tasks, Task) else list(tasks)
    if not tasks or not all(isinstance(task, Task) for task in tasks):
        raise InputError("Training needs one or more tasks, such as those from thts.load.")
    settings = validated(TrainingSettings, given_values(overrides))
    device, rng = checked_device(settings.device), random.Random(checked_seed(seed))
    untrained = untrained_prior(tasks[0], rng.getrandbits(64), settings.features, settings.layers)
    for task in tasks:
        check_domain(untrained.architecture, task)
    module = ASNet(untrained.architecture, untrained.weights, settings.dropout).to(device)
    course = _first_lessons(tasks, settings, device, rng)
    with (
        _own_torch_state(rng, device),
        tqdm(desc="Training", unit=" epochs", disable=not progress) as bar,
    ):
        return _fit(module, course, settings, rng, bar)


def untrained_prior(
    task: Task, seed: int = 0, features: str = "relaxed-plan", layers: int = 2
) -> Prior:
    """Random weights, scaled by each module's number of inputs."""
    domain, rng = task.problem.domain, np.random.default_rng(seed)
    architecture = Architecture(domain.name, signature_of(domain), features, layers)
    weights: Weights = {}
    for name, shape in architecture.shapes().items():
        layer, part = name.rsplit("_", 1)
        if part == "bias":
            weights[name] = np.zeros(shape, np.float32)
            continue
        is_action = layer.startswith("action")
        owners = architecture.link_schemas() if is_action else architecture.link_predicates()
        kinds, own_inputs, _ = architecture.shapes()[f"{layer}_own"]
        link_inputs = architecture.shapes()[f"{layer}_links"][1]
        inputs = np.bincount(owners, minlength=kinds) * link_inputs + own_inputs
        scale = (inputs[owners] if part == "links" else inputs) ** -0.5
        weights[name] = (rng.uniform(-1, 1, shape) * scale[:, None, None]).astype(np.float32)
    return Prior(architecture, weights)


def _first_lessons(
    tasks: list[Task], settings: TrainingSettings, device: torch.device, rng: random.Random
) -> list[Lessons]:
    memory = max(16, _TEACHERS_MEMORY / max(2, len(tasks)))
    course = []
    for task in tasks:
        teacher = Teacher(task, settings.teacher_trials, memory, rng.getrandbits(64))
        if teacher.best_actions(task.initial_state):
            course.append(Lessons(teacher, settings.features, device))
            course[-1].follow_teacher(task.initial_state, rng)
        elif not task.is_goal(task.initial_state):
            if teacher.is_hopeless(task.initial_state):
                raise InputError(f'"{task.name}" has no way to the goal, so it teaches nothing.')
            raise InputError(
                f'The teacher found no way to the goal of "{task.name}" in '
                f"{settings.teacher_trials:,} trials. Train on smaller problems, or raise "
                "teacher_trials."
            )
    if not course:
        raise InputError("There is nothing to learn: every problem starts in its goal.")
    return course


@contextmanager
def _own_torch_state(rng: random.Random, device: torch.device) -> Iterator[None]:
    """One thread, which is fastest on tensors this small, and the user's generator untouched."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(rng.getrandbits(63))
            yield
    finally:
        torch.set_num_threads(threads)


def _fit(
    module: ASNet,
    course: list[Lessons],
    settings: TrainingSettings,
    rng: random.Random,
    bar: "tqdm[Any]",
) -> Prior:
    optimiser = torch.optim.Adam(
        module.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    best = Prior(module.architecture, module.export())
    _explore(best, course, rng)
    best_agreement, best_epoch, mark, flawless, stale = 0.0, 0, 0.0, 0, 0
    reason = "max_epochs was reached"
    for epoch in range(1, settings.max_epochs + 1):
        loss = _run_epoch(module, optimiser, course, settings, rng)
        prior = Prior(module.architecture, module.export())
        agreement = _explore(prior, course, rng)
        bar.set_postfix_str(
            f"loss {loss:.3f}, agrees with the teacher in {agreement:.1%} "
            f"of {sum(map(len, course))} states",
            refresh=False,
        )
        bar.update()
        flawless = flawless + 1 if agreement == 1 else 0
        # New examples alone raise the agreement a little, even if no mistake is mended.
        stale = 0 if 1 - agreement < _PROGRESS * (1 - mark) else stale + 1
        mark = mark if stale else agreement
        if agreement >= best_agreement:
            best, best_agreement, best_epoch = prior, agreement, epoch
        if flawless == _FLAWLESS_EPOCHS or stale == settings.patience:
            reason = "it makes no mistakes" if flawless else "it has stopped improving"
            break
    bar.set_postfix_str(f"stopped as {reason}; kept epoch {best_epoch} ({best_agreement:.1%})")
    return best


def _run_epoch(
    module: ASNet,
    optimiser: torch.optim.Optimizer,
    course: list[Lessons],
    settings: TrainingSettings,
    rng: random.Random,
) -> float:
    """Gives the mean loss."""
    sizes, total = [len(lessons) for lessons in course], 0.0
    batch_size = max(1, settings.batch_size // _PROBLEMS_PER_STEP)
    for _ in range(settings.steps_per_epoch if any(sizes) else 0):
        chosen = rng.choices(course, sizes, k=_PROBLEMS_PER_STEP)
        loss = torch.stack([lessons.loss(module, batch_size, rng) for lessons in chosen]).mean()
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        total += loss.item()
    return total / settings.steps_per_epoch


def _explore(prior: Prior, course: list[Lessons], rng: random.Random) -> float:
    """Gathers new examples with the network, and gives the share of all that it gets right."""
    right = count = 0
    for lessons in course:
        policy = prior.policy(lessons.task)
        for _ in range(-(-_ROUNDS_PER_EPOCH // len(course))):
            lessons.explore(policy, rng)
        right, count = np.add((right, count), lessons.agreement(policy)).tolist()
    return right / count if count else 1.0
