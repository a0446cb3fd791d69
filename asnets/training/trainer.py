"""Training interleaved with planning: the planner teaches the network, which then guides it."""

import itertools
import random
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any

from tqdm import tqdm

from asnets.devices import AUTO, checked_device, chosen_device
from asnets.epoch import Epoch
from asnets.prior import Prior, check_domain, untrained_prior
from asnets.training.curriculum import Curriculum, Generator
from asnets.training.learner import Learner, one_torch_thread
from asnets.training.scoring import Validation
from asnets.training.stopping import Stopping, out_of_time
from asnets.training_settings import VALIDATION_PROBLEMS, TrainingSettings
from asnets.wiring import wire
from thts.deadline import Deadline
from thts.errors import InputError, checked_seed
from thts.model.task import Task
from thts.validation import given_values, validated

_VALIDATION_SHARE = 0.04  # of a time limit, in one epoch


def train(
    problems: Task | Iterable[Task] | Callable[[int, int], Task],
    *,
    sizes: Iterable[int] | None = None,
    validation: Task | Iterable[Task] | None = None,
    resume: Prior | None = None,
    seed: int | None = 0,
    progress: bool = True,
    on_epoch: Callable[[Epoch, Prior], object] | None = None,
    **overrides: Any,
) -> Prior:
    """Trains on problems of one domain, and gives the network that validates best.

    `problems` are tasks, or a function that makes one from a size and a seed, for each of `sizes`.
    `on_epoch` is given each epoch's figures and the best network so far.
    """
    started = Deadline.now()
    settings = validated(TrainingSettings, given_values(overrides))
    deadline = Deadline.after(settings.seconds)
    rng = random.Random(checked_seed(seed))
    source = _source(problems, sizes)
    if validation is not None:
        tests = _tasks(validation, "Validation")
    elif isinstance(source, Generator):
        tests = _generated_tests(source, rng, deadline.share(_VALIDATION_SHARE))
    else:
        tests = source
    start = _start(tests[0], resume, settings, rng)
    for task in tests + ([] if isinstance(source, Generator) else source):
        check_domain(start.architecture, task)
        if task.discounted:
            raise InputError(
                f'"{task.name}" is a reward problem, and training needs a goal problem.'
            )

    device = checked_device(_device_name(settings, tests))
    curriculum = Curriculum(source, start, settings, device, rng, deadline)
    if deadline.has_passed():
        raise out_of_time()
    validator = Validation(tests, start.architecture.features)
    with one_torch_thread(), tqdm(desc="Training", unit=" epochs", disable=not progress) as bar:
        learner = Learner(start, settings, device, rng.getrandbits(63))
        stopping, best, best_epoch = Stopping(settings), start, 0
        top = validator.score(start, deadline.share(_VALIDATION_SHARE)) if resume else None
        curriculum.teach(start, 0, deadline)
        if not curriculum.lessons:
            raise _no_network(settings, deadline)
        # Learning and teaching leave time to validate the last network.
        learning_ends, reason = deadline.earlier(_VALIDATION_SHARE * (settings.seconds or 0)), None
        for number in itertools.count(1):
            losses = learner.run_epoch(curriculum.lessons, rng, learning_ends)
            if losses is None:
                if number == 1:
                    raise out_of_time()
                break
            prior, before = learner.prior(), deadline.now()
            score = validator.score(prior, deadline.share(_VALIDATION_SHARE))
            learning_ends = deadline.earlier(1.5 * (deadline.now() - before))
            # Of networks that validation cannot tell apart, the later has learnt more.
            kept = top is None or not score.is_clearly_below(top)
            if kept:
                best, best_epoch = prior, number
                top = top if top and score.is_below(top) else score
            agreement = curriculum.teach(prior, number, learning_ends)
            lessons = curriculum.lessons
            counts = (
                len(lessons),
                curriculum.guided_count,
                sum(len(each.examples) for each in lessons),
            )
            seconds = deadline.now() - started
            epoch = Epoch(
                number, seconds, *counts, *losses, agreement, score.coverage, score.cost, kept
            )
            bar.set_postfix_str(_describe(epoch), refresh=False)
            bar.update()
            if on_epoch:
                on_epoch(epoch, best)
            if reason := stopping.reason(
                epoch, growing=curriculum.open_levels < curriculum.level_count
            ):
                break
        kept_one = f"this run's epoch {best_epoch}" if best_epoch else "the start"
        bar.set_postfix_str(f"stopped as {reason or 'time is up'}; kept {kept_one}")
    return best


def _device_name(settings: TrainingSettings, tests: list[Task]) -> str:
    if settings.device != AUTO:  # wiring a large problem takes a while
        return settings.device
    ports = len(wire(max(tests, key=lambda task: task.operators.action_count)).port_link)
    return chosen_device(AUTO, ports, settings.batch_size) or "cpu"


def _no_network(settings: TrainingSettings, deadline: Deadline) -> InputError:
    if deadline.has_passed():
        return out_of_time()
    return InputError(
        f"The teacher solved none of the smallest problems in {settings.teacher_trials:,} trials"
        + (", or in its share of the time" if settings.seconds else "")
        + ". Train on smaller problems, or raise teacher_trials"
        + (" and seconds." if settings.seconds else ".")
    )


def _generated_tests(source: Generator, rng: random.Random, deadline: Deadline) -> list[Task]:
    tests: list[Task] = []
    while len(tests) < VALIDATION_PROBLEMS and not (tests and deadline.has_passed()):
        tests.append(source.task(source.sizes[-1], rng))
    return tests


def _tasks(given: Any, purpose: str) -> list[Task]:
    tasks = list(given) if isinstance(given, Iterable) else [given]
    if not tasks or not all(isinstance(task, Task) for task in tasks):
        raise InputError(f"{purpose} needs one or more tasks, such as those from thts.load.")
    return tasks


def _source(problems: Any, sizes: Iterable[int] | None) -> list[Task] | Generator:
    if not callable(problems):
        if sizes is not None:
            raise InputError("sizes= is for a generator: a function of a size and a seed.")
        return _tasks(problems, "Training")
    listed = list(sizes) if isinstance(sizes, Iterable) else []
    if not listed or not all(isinstance(size, Integral) for size in listed):
        raise InputError("A generator needs whole numbers as sizes, such as sizes=range(4, 10).")
    return Generator(problems, sorted(map(int, listed)))


def _start(task: Task, resume: object, settings: TrainingSettings, rng: random.Random) -> Prior:
    if resume is None:
        return untrained_prior(task, rng.getrandbits(64), settings.features, settings.layers)
    if not isinstance(resume, Prior):
        raise InputError(f"resume= takes a network from asnets.load, not {type(resume).__name__}.")
    for name in settings.model_fields_set & {"features", "layers"}:
        held, asked = getattr(resume.architecture, name), getattr(settings, name)
        if held != asked:
            raise InputError(f"The network to resume has {name}={held}, and cannot take {asked}.")
    return Prior(resume.architecture, resume.weights)


def _describe(epoch: Epoch) -> str:
    return (
        f"{epoch.examples:,} states, agrees with the teacher in {epoch.agreement:.1%}, "
        f"wins {epoch.coverage:.1%} alone"
    )
