"""`thts solve --method factored`, and its value function as a planner's critic."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import thts
from thts.errors import InputError, checked_name
from thts.search.guides import Batched
from thts_lab.inputs import ProblemSource, check_output
from thts_lab.interrupts import write_result
from thts_lab.summary import aligned

_OPTIMA = {"worst": "worst-case ", "best": "best-case ", "nominal": "nominal "}


def run_factored(
    source: ProblemSource, overrides: dict[str, Any], out: Path | None, as_json: bool
) -> None:
    from thts.solvers.factored.solution import factored_settings  # SciPy is slow to import

    factored_settings(overrides)  # a slip is refused before a large problem is loaded
    if out:
        check_output(out, source.specs)
        if out.suffix.lower() != ".json":
            raise InputError(
                f"The weights are JSON, so --out must end in .json, not as {out.name}."
            )
    solution = thts.solve(source.task("solve"), method="factored", **overrides)
    if out:
        write_result(out, solution.to_json().encode())
    effort = {"seconds": solution.seconds, "linear_programs": solution.programs}
    print(json.dumps(solution.summary() | effort) if as_json else _describe(solution))


def critic_for(
    task: thts.Task, name: str | None, discount: float | None, nature: str | None
) -> Batched | None:
    """What `--value` or a config's `value` names. `discount` and `nature` are the planner's."""
    if name is None:
        return None
    checked_name("value function", name, ["factored"])
    return thts.solve(task, method="factored", discount=discount, nature=nature).critic


def _describe(solution: thts.FactoredSolution) -> str:
    task, settings = solution.task, solution.settings
    kind = _OPTIMA[settings.nature] if task.imprecise else ""
    early = f"; the {solution.stopped_by} ran out" if solution.stopped_by else ""
    if solution.stopped_by == "budget" and not solution.programs:
        first = "not chosen: no weights were found in the time"
    else:
        first = str(solution.action(task.initial_state) or "none")
    return aligned(
        {
            "Problem": task.name,
            "Objective": settings.objective,
            "Value": f"{solution.value:.8g}, an upper bound on the {kind}optimum",
            "Optimal": f"not proved: the method is approximate{early}",
            "First action": first,
            "Basis": f"{len(solution.weights):,} functions, elimination width {solution.width}",
            "Effort": f"{solution.programs:,} linear programs in {solution.seconds:.3g} s",
        }
    )
