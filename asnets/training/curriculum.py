"""Which problems are taught when: the smallest first, and larger ones as training goes on."""

import random
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from statistics import fmean
from typing import NamedTuple

import torch

from asnets.prior import Prior, check_domain
from asnets.training.lessons import Collector, Lessons
from asnets.training.teacher import Teacher
from asnets.training_settings import TrainingSettings
from thts.deadline import Deadline, OutOfTime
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
_WORK_PER_PROBLEM = 2_000_000
_ROUND_WORK_PER_TRIAL = 250_000  # a round ends after this much for each of teacher_trials

# Shares of a time limit, so that no problem can keep the network from being trained.
_SORTING_SHARE = 0.15
_SORTING_SHARE_OF_ONE = 0.03
_TEACHING_SHARE = 0.04  # in one epoch: of the problems whose teachers stay, and of the others
_MARKING_SHARE = 0.01  # in one epoch, beyond that


class Generator(NamedTuple):
    make: Callable[[int, int], Task]  # from a size and a seed
    sizes: Sequence[int]

    def task(self, size: int, rng: random.Random) -> Task:
        task = self.make(size, _FIRST_SEED + rng.getrandbits(31))
        if not isinstance(task, Task):
            raise InputError(f"The generator gave {type(task).__name__}, not a task.")
        return task


class Curriculum:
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
        deadline: Deadline,
    ) -> None:
        self._settings, self._device, self._rng = settings, device, rng
        self._standing: list[Collector] = []
        self._turn = 0  # the first of them in the next epoch
        self._fresh: deque[Lessons] = deque(maxlen=_KEPT_PROBLEMS)
        self._problems = problems
        self._hard: list[Task] = []
        self._recent_marks: deque[bool] = deque(maxlen=_KEPT_MARKS)
        self._work_left, self._agreement = 0.0, 0.0
        self.open_levels = self.guided_count = 0
        if isinstance(problems, Generator):
            self.level_count, self._free_levels = len(problems.sizes), 1
        else:
            self._sort_out(problems, prior, deadline)
            self.level_count, self._free_levels = len(self._hard), 0

    @property
    def lessons(self) -> list[Lessons]:
        every = [collector.lessons for collector in self._standing] + list(self._fresh)
        return [lessons for lessons in every if lessons.examples]

    def teach(self, prior: Prior, epoch: int, deadline: Deadline) -> float:
        """Gathers lessons, and gives the share of their choices that the network gets right."""
        settings = self._settings
        opened = self._free_levels + epoch // settings.epochs_per_size
        self.open_levels = min(self.level_count, opened)
        self._teach_standing(prior, deadline)
        if self.open_levels:
            allowance = settings.teaching * settings.steps_per_epoch * _WORK_PER_STEP
            self._work_left = min(self._work_left, 0) + allowance
            self._teach_fresh(prior, deadline)
        marks = [*(mark for each in self._standing for mark in each.marks), *self._recent_marks]
        if marks or not deadline.has_passed():
            self._agreement = fmean(marks or [True])
        return self._agreement

    def _teach_standing(self, prior: Prior, deadline: Deadline) -> None:
        """Those that a deadline leaves out come first in the next epoch."""
        standing, share = self._standing, deadline.share(_TEACHING_SHARE)
        for _ in standing:
            until = share if self._has_lessons() else deadline.halfway()
            if until.has_passed():
                return
            rounds = -(-_ROUNDS_PER_EPOCH // len(standing))
            self._collect(standing[self._turn], prior, rounds, until, deadline)
            self._turn = (self._turn + 1) % len(standing)

    def _teach_fresh(self, prior: Prior, deadline: Deadline) -> None:
        share = deadline.share(_TEACHING_SHARE)
        with suppress(OutOfTime):
            while self._work_left > 0:
                until = share if self._has_lessons() else deadline.halfway()
                until.check()
                collector = self._fresh_collector(prior, until)
                guided = collector.teacher.is_guided
                rounds = 1 if guided else _ROUNDS_PER_FRESH_PROBLEM
                self._collect(collector, prior, rounds, until, deadline)
                self._recent_marks += collector.marks
                self._work_left -= collector.work + _WORK_PER_PROBLEM
                if collector.lessons.examples:
                    self._fresh.append(collector.lessons)
                    self.guided_count += guided

    def _has_lessons(self) -> bool:
        return bool(self._fresh) or any(each.lessons.examples for each in self._standing)

    def _collect(
        self, collector: Collector, prior: Prior, rounds: int, until: Deadline, deadline: Deadline
    ) -> None:
        policy = prior.policy(collector.task)
        for _ in range(rounds):
            collector.explore(policy, self._rng, until)
        collector.mark(policy, deadline.share(_MARKING_SHARE) if until.has_passed() else until)

    def _fresh_collector(self, prior: Prior, deadline: Deadline) -> Collector:
        level, settings = self._rng.randrange(self.open_levels), self._settings
        if isinstance(self._problems, Generator):
            task = self._problems.task(self._problems.sizes[level], self._rng)
            check_domain(prior.architecture, task)
            deadline.check()
            teacher = self._teacher(task, _TEACHERS_MEMORY / 2)
            if _solves_in_time(teacher, deadline) or not settings.guided_trials:
                deadline.check()
                return self._collector(teacher, prior)
            self._work_left -= teacher.work
        else:
            task = self._hard[level]
        deadline.check()
        return self._collector(self._teacher(task, _TEACHERS_MEMORY / 2, prior), prior)

    def _sort_out(self, tasks: list[Task], prior: Prior, deadline: Deadline) -> None:
        """A problem that there is no time to try counts as one that the teacher cannot solve."""
        memory = max(16, _TEACHERS_MEMORY / max(2, len(tasks)))
        unsolved = [task for task in tasks if not task.is_goal(task.initial_state)]
        if not unsolved:
            raise InputError("There is nothing to learn: every problem starts in its goal.")
        share = deadline
        for task in sorted(unsolved, key=lambda task: task.operators.action_count):
            teacher = None if share.has_passed() else self._teacher(task, memory)
            until = share.share(_SORTING_SHARE_OF_ONE) if self._standing else deadline.halfway()
            if not (teacher and _solves_in_time(teacher, until)):
                self._hard += [task] if self._settings.guided_trials else []
            elif teacher.start_is_lost:
                raise InputError(f'"{task.name}" has no way to the goal, so it teaches nothing.')
            else:
                with suppress(OutOfTime):  # its first lesson
                    teacher.answer(task.initial_state)
                self._standing.append(self._collector(teacher, prior))
                share = share.share(_SORTING_SHARE)

    def _teacher(self, task: Task, memory: float, prior: Prior | None = None) -> Teacher:
        trials = self._settings.guided_trials if prior else self._settings.teacher_trials
        return Teacher(task, trials, memory, self._rng.getrandbits(64), prior)

    def _collector(self, teacher: Teacher, prior: Prior) -> Collector:
        work = _ROUND_WORK_PER_TRIAL * self._settings.teacher_trials
        return Collector(teacher, prior.architecture.features, self._device, work)


def _solves_in_time(teacher: Teacher, deadline: Deadline) -> bool:
    teacher.deadline = deadline
    try:
        return teacher.solves_the_start()
    except OutOfTime:
        return False
