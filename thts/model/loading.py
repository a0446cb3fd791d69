"""The ways to get a task: from files, from text, or from a domain or operators and Python lists."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from thts.model.grounding.limits import SIZE_LIMIT
from thts.model.task import Task
from thts.ppddl import lifted, make_problem, read_files, read_text
from thts.ppddl.from_python.probabilities import with_margin
from thts.ppddl.strips import Operator, make_domain


def load(
    *files: str | os.PathLike[str],
    problem: str | None = None,
    unit_costs: bool = False,
    size_limit: int = SIZE_LIMIT,
    widen: float = 0,
) -> Task:
    """Reads a domain and a problem from PPDDL files, in any order.

    `problem` picks one of several by name. With `unit_costs` every action costs 1 and rewards are
    ignored. `size_limit` bounds the ground instances of any one schema. `widen` turns each
    probability into an interval that reaches so far to either side.
    """
    return Task(with_margin(read_files(*files).problem(problem), widen), unit_costs, size_limit)


def loads(
    *texts: str,
    problem: str | None = None,
    unit_costs: bool = False,
    size_limit: int = SIZE_LIMIT,
    widen: float = 0,
) -> Task:
    """Like `load`, from the text itself."""
    return Task(with_margin(read_text(*texts).problem(problem), widen), unit_costs, size_limit)


@dataclass(frozen=True)
class Domain:
    definition: lifted.Domain

    def task(
        self,
        *,
        objects: Mapping[str, str] | Iterable[str] = (),
        init: Iterable[str] = (),
        goal: str | Iterable[str] | None,
        unit_costs: bool = False,
        size_limit: int = SIZE_LIMIT,
    ) -> Task:
        """With `goal=None` the task has no goal, and its objective is reward."""
        problem = make_problem(self.definition, objects=objects, init=init, goal=goal)
        return Task(problem, unit_costs, size_limit)


def load_domain(*files: str | os.PathLike[str]) -> Domain:
    return Domain(read_files(*files).domain())


def build_domain(
    operators: Iterable[Operator],
    *,
    constants: Mapping[str, str] | None = None,
    name: str = "unnamed",
) -> Domain:
    """Its `task` method makes tasks. `constants` gives types to objects that the operators name."""
    return Domain(make_domain(operators, constants or {}, name))
