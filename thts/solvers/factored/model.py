"""From a task to its basis and constraints: the richest that were asked for and that fit."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from thts.model.costs import dearest_action
from thts.model.task import Task
from thts.solvers.factored.basis import LENGTHS, families, single_atoms, split_at_endings
from thts.solvers.factored.constraints import Batch, Batcher, Case, Cases
from thts.solvers.factored.effect_trees import ActionRule, Reader
from thts.solvers.factored.endings import GOES_ON, read_endings
from thts.solvers.factored.factors import TooLarge
from thts.solvers.factored.projection import Conjunction
from thts.solvers.factored.time_limit import check_time

MOST_FUNCTIONS = 1000
MOST_NODES = 2_000_000
MOST_TERMS = 1_000_000  # actions times basis functions
MOST_WORK = 1 << 26  # entries in one pass over the constraints
_EASY_WORK = 1 << 23  # what nobody asked for must stay within these two
_EASY_FUNCTIONS = {3: 100, 2: 500}  # by the length of a family


class Model(NamedTuple):
    basis: list[Conjunction]
    batches: list[Batch]  # their first cases are the actions, in order
    atom_count: int
    variable_count: int


class _Attempt(NamedTuple):
    basis: list[Conjunction]
    tells_goals: bool  # otherwise the actions' constraints hold in goals too, which is safe
    limit: int


def build_model(
    task: Task, kind: str, own: list[Conjunction], discount: float, nature: str
) -> Model:
    operators = task.operators
    if operators.atom_count >= MOST_FUNCTIONS or len(operators.kind) > MOST_NODES:
        raise TooLarge(
            f"it has over {MOST_FUNCTIONS - 1} atoms or {MOST_NODES:,} effects and tests"
        )
    builder = _Builder(task, discount, nature)
    least = _Attempt(single_atoms(task) + own, False, MOST_WORK)
    builder.check(least)
    for attempt in builder.attempts(kind, least):
        try:
            return builder.build(attempt)
        except TooLarge as error:
            reason = str(error)
    raise TooLarge(reason)


def build_opening(task: Task, basis: list[Conjunction], nature: str) -> Batch | None:
    """The draw of an uncertain start, as an action that takes no time."""
    if task.grounding.opening is None:
        return None
    reader = Reader(task.grounding.opening, nature)
    case = Cases(reader, basis, 1.0).of_action(reader.rule(0))
    return Batcher(reader.atom_count, False, MOST_WORK).batches([case])[0]


class _Builder:
    def __init__(self, task: Task, discount: float, nature: str) -> None:
        self._task, self._discount, self._nature = task, discount, nature
        self._reader = Reader(task.operators, nature)
        self._goal = self._reader.tests(task.operators.goal)
        self._rules: list[ActionRule] = []

    def attempts(self, kind: str, least: _Attempt) -> Iterator[_Attempt]:
        """The richest first."""
        self._rules = list(map(self._reader.rule, range(self._task.operators.action_count)))
        if kind == "auto":
            richer = (self._grown(least.basis, *pair) for pair in _EASY_FUNCTIONS.items())
            easy = zip(richer, _EASY_FUNCTIONS.values(), strict=True)
            plain = [_Attempt(b, False, _EASY_WORK) for b, most in easy if len(b) <= most] + [least]
        else:
            plain = [least._replace(basis=self._grown(least.basis, LENGTHS[kind], MOST_FUNCTIONS))]
        goal = tuple(sorted({test for test in self._goal if isinstance(test, int)}))
        is_possible = all(literal ^ 1 not in goal for literal in goal)
        endings, has_goal = read_endings(self._task, self._reader), self._task.has_goal
        for attempt in plain:
            if endings != GOES_ON:
                with suppress(TooLarge):
                    yield _Attempt(split_at_endings(attempt.basis, endings), has_goal, _EASY_WORK)
            if has_goal:
                yield _Attempt([*attempt.basis, goal if is_possible else ()], True, _EASY_WORK)
            else:
                yield attempt
        if has_goal:
            yield from plain

    def _grown(self, basis: list[Conjunction], length: int, most: int) -> list[Conjunction]:
        """It stops one past `most`."""
        grown = dict.fromkeys(basis)
        for function in families(self._rules, length):
            check_time()
            if len(grown) > most:
                break
            grown[function] = None
        return list(grown)

    def check(self, attempt: _Attempt) -> None:
        """Most problems that are too large show it in their first action."""
        count, basis = self._task.operators.action_count, set(attempt.basis)
        if len(basis) > MOST_FUNCTIONS or count * len(basis) > MOST_TERMS:
            most = min(MOST_FUNCTIONS, MOST_TERMS // max(count, 1))
            raise TooLarge(f"with {count:,} actions, it may have at most {most:,} basis functions")
        if count:
            cases = Cases(self._reader, list(basis), self._discount)
            self._batcher(attempt).check(cases.of_action(self._reader.rule(0)), count)

    def build(self, attempt: _Attempt) -> Model:
        self.check(attempt)
        basis, reader = list(dict.fromkeys(attempt.basis)), self._reader
        cases = list(self._cases(Cases(reader, basis, self._discount), attempt.tells_goals))
        batches = self._batcher(attempt).batches(cases)
        return Model(basis, batches, reader.atom_count, reader.variable_count)

    def _batcher(self, attempt: _Attempt) -> Batcher:
        return Batcher(self._reader.atom_count, self._nature == "best", attempt.limit)

    def _cases(self, cases: Cases, tells_goals: bool) -> Iterator[Case]:
        task = self._task
        playing = [cases.unless(self._goal)] if tells_goals else []
        for rule in self._rules:
            yield cases.of_action(rule, *playing)
        if task.has_goal:
            yield cases.of_ending(task.goal_reward / self._discount, cases.where(self._goal))
        preconditions = dict.fromkeys(rule.precondition for rule in self._rules)
        if () not in preconditions:
            # Where nothing can be lost, no value is below 0, with an action or without.
            can_lose = dearest_action(task.operators) > 0 or task.goal_reward < 0
            stuck = [*map(cases.unless, preconditions), *playing] if can_lose else []
            yield cases.of_ending(0.0, stuck)
