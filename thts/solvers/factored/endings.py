"""Where a run ends: in a goal, or in a dead end, where no action applies."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from thts.model.task import Task
from thts.solvers.factored.effect_trees import Reader, Test, Tests
from thts.solvers.factored.factors import TooLarge
from thts.solvers.factored.projection import Conjunction
from thts.solvers.factored.time_limit import check_time

_LONGEST_REGION = 15  # literals


class Endings(NamedTuple):
    """Two conditions on the atoms that are not yet known. () always holds, and None never."""

    goal: Tests | None
    has_action: Tests | None

    def given(self, known: Mapping[int, int]) -> Endings:
        """`known` has the truth values of some atoms."""
        goal = restricted(self.goal, known)
        return GOAL if goal == () else Endings(goal, restricted(self.has_action, known))


GOAL, DEAD_END, GOES_ON = Endings((), None), Endings(None, None), Endings(None, ())


def read_endings(task: Task, reader: Reader) -> Endings:
    preconditions = dict.fromkeys(map(reader.tests, range(task.operators.action_count)))
    goal = reader.tests(task.operators.goal) if task.has_goal else None
    return Endings(goal, (tuple(preconditions),)).given({})


def restricted(tests: Tests | None, known: Mapping[int, int]) -> Tests | None:
    """What is left to test."""
    if tests is None:
        return None
    left: list[Test] = []
    for test in tests:
        if isinstance(test, int):
            if test >> 1 not in known:
                left.append(test)
            elif known[test >> 1] == test & 1:
                return None
        elif (rest := _restricted_options(test, known)) is None:
            return None
        else:
            left += rest
    return tuple(left)


def _restricted_options(options: tuple[Tests, ...], known: Mapping[int, int]) -> Tests | None:
    left: dict[Tests, None] = {}
    for option in options:
        check_time()
        if (rest := restricted(option, known)) == ():
            return ()
        if rest is not None:
            left[rest] = None
    return (tuple(left),) if len(left) > 1 else next(iter(left), None)


def regions(endings: Endings, path: Conjunction = ()) -> Iterator[tuple[Conjunction, Endings]]:
    """Conjunctions that share no state and cover all, each with GOAL, DEAD_END or GOES_ON."""
    test: Test | None = next((tests[0] for tests in endings if tests), None)
    if test is None:
        yield tuple(sorted(path)), endings
        return
    if len(path) == _LONGEST_REGION:
        raise TooLarge("the goal and the preconditions read too many atoms")
    while not isinstance(test, int):
        test = test[0][0]
    for literal in test, test ^ 1:
        yield from regions(endings.given({literal >> 1: ~literal & 1}), (*path, literal))
