"""`thts.solve`: picks a solver by name, and imports only that one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, overload

from thts.errors import checked_name

if TYPE_CHECKING:
    from thts.model.task import Task
    from thts.solvers.exact import Solution
    from thts.solvers.factored.solution import FactoredSolution

METHODS = ("exact", "factored")


@overload
def solve(task: Task, *, method: Literal["factored"], **settings: Any) -> FactoredSolution: ...
@overload
def solve(task: Task, *, method: Literal["exact"] = "exact", **settings: Any) -> Solution: ...
def solve(task: Task, *, method: str = "exact", **settings: Any) -> Solution | FactoredSolution:
    """Solves a task, exactly or, for a reward problem too large to enumerate, approximately.

    "exact" takes the planner's settings; if `seconds` or `memory` runs out, `optimal` is false.
    "factored" takes `discount`, `nature`, `basis` and `seconds`.
    """
    if checked_name("method", method, METHODS) == "factored":
        from thts.solvers.factored.solution import solve_factored

        return solve_factored(task, **settings)
    from thts.solvers import exact

    return exact.solve(task, **settings)
