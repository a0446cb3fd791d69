"""Which problems are taught when: the smallest first, and larger ones as training goes on."""

import random
from collections import deque
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

import torch

from asnets.lessons import Lessons, Tutorial
from asnets.prior import Prior, check_domain
from asnets.settings import TrainingSettings
from asnets.teacher import Teacher
from thts.errors import InputError
from thts.model.task import Task

_KEPT_PROBLEMS = 2000
_KEPT_MARKS = 500  # one epoch's fresh problems are too few to judge by
_ROUNDS_PER_EPOCH = 20  # on the problems whose teachers stay: in all, but at least one each
_ROUNDS_PER_FRESH_PROBLEM = 3
_TEACHERS_MEMORY = 4000  # megabytes in all
_FIRST_SEED = 2**32  # no problem that a user generates to test on is ever taught

# In the search's units of work.
_WORK_PER_STEP = 2_500_000  # of gradient descent; about what that takes on a ten-block problem
_WORK_PER_EXAMPLE = 100_000
_WORK_PER_PROBLEM = 2_000_000


class Generator(NamedTuple):
    make: Callable[[int, int], Task]  # from a size and a seed
    sizes: Sequence[int]

    def task(self, size: int, rng: random.Random) -> Task:
        task = self.make(size, _FIRST_SEED + rng.getrandbits(31))
        if not isinstance(task, Task):
            raise InputError(f"The generator gave {type(task).__name__}, not a task.")
        return task


class Course:
    """Given problems that the teacher solves alone keep their teachers, and are played each epoch.

    The others, and a generator's sizes, are *levels*. They open one by one, and each epoch takes
    fresh lessons from the open ones.
    """

    def __init__(
        self,
        problems: list[Task] | Generator,
        prior: Prior,
        settings: TrainingSettings,
        device: torch.device,
        rng: random.Random,
        is_out_of_time: Callable[[], bool],
    ) -> None:
        self._settings, self._device, self._rng = settings, device, rng
        self._is_out_of_time = is_out_of_time
        self._standing: list[Tutorial] = []
        self._fresh: deque[Lessons] = deque(maxlen=_KEPT_PROBLEMS)
        self._problems = problems
        self._hard: list[Task] = []
        self._recent_marks: deque[bool] = deque(maxlen=_KEPT_MARKS)
        self._work_left, self._taken = 0.0, 0
        self.open_levels = self.guided_count = 0
        if isinstance(problems, Generator):
            self.level_count, self._free_levels = len(problems.sizes), 1
        else:
            self._sort_out(problems, prior)
            self.level_count, self._free_levels = len(self._hard), 0

    @property
    def lessons(self) -> list[Lessons]:
        every = [tutorial.lessons for tutorial in self._standing] + list(self._fresh)
        return [lessons for lessons in every if lessons.examples]

    def teach(self, prior: Prior, epoch: int) -> float:
        """Gathers lessons, and gives the share of their choices that the network gets right."""
        settings = self._settings
        opened = self._free_levels + epoch // settings.epochs_per_size
        self.open_levels = min(self.level_count, opened)
        rounds = -(-_ROUNDS_PER_EPOCH // max(1, len(self._standing)))
        marks = [mark for each in self._standing for mark in self._hold(each, prior, rounds)]
        if self.open_levels:
            self._work_left += settings.teaching * settings.steps_per_epoch * _WORK_PER_STEP
        while self._work_left > 0 and not (self._is_out_of_time() and (marks or self._taken)):
            tutorial = self._fresh_tutorial(prior)
            guided = tutorial.teacher.is_guided
            self._recent_marks += self._hold(
                tutorial, prior, 1 if guided else _ROUNDS_PER_FRESH_PROBLEM
            )
            self._taken += 1
            count = len(tutorial.lessons.examples)
            self._work_left -= tutorial.teacher.work + count * _WORK_PER_EXAMPLE + _WORK_PER_PROBLEM
            if count:
                self._fresh.append(tutorial.lessons)
                self.guided_count += guided
        return fmean([*marks, *self._recent_marks] or [True])

    def _hold(self, tutorial: Tutorial, prior: Prior, rounds: int) -> list[bool]:
        policy = prior.policy(tutorial.task)
        for _ in range(rounds):
            tutorial.explore(policy, self._rng)
        return tutorial.marks(policy)

    def _fresh_tutorial(self, prior: Prior) -> Tutorial:
        level, settings = self._rng.randrange(self.open_levels), self._settings
        if isinstance(self._problems, Generator):
            task = self._problems.task(self._problems.sizes[level], self._rng)
            check_domain(prior.architecture, task)
            teacher = self._teacher(task, _TEACHERS_MEMORY / 2)
            if teacher.solves_the_start() or not settings.guided_trials:
                return self._tutorial(teacher, prior)
            self._work_left -= teacher.work
        else:
            task = self._hard[level]
        return self._tutorial(self._teacher(task, _TEACHERS_MEMORY / 2, prior), prior)

    def _sort_out(self, tasks: list[Task], prior: Prior) -> None:
        memory = max(16, _TEACHERS_MEMORY / max(2, len(tasks)))
        for task in sorted(tasks, key=lambda task: task.operators.action_count):
            if task.is_goal(task.initial_state) or (self._standing and self._is_out_of_time()):
                continue
            teacher = self._teacher(task, memory)
            if not teacher.solves_the_start():
                self._hard += [task] if self._settings.guided_trials else []
            elif teacher.has_hope(task.initial_state):
                self._standing.append(self._tutorial(teacher, prior))
            else:
                raise InputError(f'"{task.name}" has no way to the goal, so it teaches nothing.')
        if all(task.is_goal(task.initial_state) for task in tasks):
            raise InputError("There is nothing to learn: every problem starts in its goal.")

    def _teacher(self, task: Task, memory: float, prior: Prior | None = None) -> Teacher:
        trials = self._settings.guided_trials if prior else self._settings.teacher_trials
        return Teacher(task, trials, memory, self._rng.getrandbits(64), prior)

    def _tutorial(self, teacher: Teacher, prior: Prior) -> Tutorial:
        return Tutorial(teacher, prior.architecture.features, self._device)
