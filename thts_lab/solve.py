"""`thts solve`: solve one problem, report it, and write the policy."""

import json
from pathlib import Path
from typing import Any

import thts
from thts.errors import InputError, checked_name
from thts.search.settings import check_overrides
from thts.solvers.methods import METHODS
from thts_lab.factored_solving import run_factored
from thts_lab.inputs import ProblemSource, check_output
from thts_lab.interrupts import write_result
from thts_lab.summary import aligned, counted, heading

_VERDICTS = {
    None: "yes, proved",
    "budget": "not proved: the budget ran out",
    "memory": "not proved: the memory ran out",
    "bound": "not proved: nature was given more freedom than it has, so this is a bound",
    "range": "not proved: the policy takes over 1e200 steps, or its chance is under 1e-200",
}
_FORMATS = {".json": thts.Solution.to_json, ".dot": thts.Solution.to_dot}


def run_solve(
    source: ProblemSource, method: str, overrides: dict[str, Any], out: Path | None, as_json: bool
) -> None:
    if checked_name("method", method, METHODS) == "factored":
        return run_factored(source, overrides, out, as_json)
    if "basis" in overrides:
        raise InputError("A basis is only for --method factored.")
    check_overrides("auto", overrides)  # a slip is refused before a large problem is loaded
    if out:
        check_output(out, source.specs)
        if out.suffix.lower() not in _FORMATS:
            raise InputError(f"--out must end in {' or '.join(_FORMATS)}, not as {out.name} does.")
    task = source.task("solve")
    solution = thts.solve(task, **overrides)
    if out:
        text = _FORMATS[out.suffix.lower()](solution)
        write_result(out, text.encode())
    if not task.imprecise or task.fair or "nature" in overrides:
        print(json.dumps(_report(solution)) if as_json else _describe(solution))
        return
    worst, text = _report(solution), _describe(solution)
    del solution  # its memory goes before the next one's comes
    if not as_json:
        print(text, end="\n\n", flush=True)
    best = thts.solve(task, nature="best", **overrides)
    both = worst | {"worst_case": worst, "best_case": _report(best)}
    print(json.dumps(both) if as_json else _describe(best))


def _report(solution: thts.Solution) -> dict[str, Any]:
    effort = {"seconds": solution.seconds, "expansions": solution.counts["expansions"]}
    return solution.summary() | effort


def _between(lowest: float, highest: float) -> str:
    return f"between {lowest:.8g} and {highest:.8g}"


def _describe(solution: thts.Solution) -> str:
    lines = heading(solution.task, solution.settings)
    if (reward := solution.expected_reward) is not None:
        lines["Expected reward"] = f"{reward:.8g}"
    if solution.stop_is_best:
        lines["Best policy"] = "stop at once: the goal is not worth its cost"
    lines |= {
        "Value": f"{solution.value:.8g}",
        "Goal probability": f"{solution.goal_probability:.8g}",
        "Optimal": _VERDICTS[solution.stopped_by],
    }
    if (starts := len(solution.task.initial_states())) > 1:
        lines["Initial states"] = f"{starts:,}; the figures are expectations over them"
    if not solution.optimal:
        lines["Optimal value"] = _between(*solution.value_bounds)
    if not (solution.optimal or solution.task.discounted):
        if solution.goal_probability == 0 and solution.stopped_by != "bound":
            lines["Value"] = lines["Goal probability"] = "unknown: no policy was found yet"
            lines.pop("Expected reward", None)
        lines["Highest goal probability"] = _between(*solution.goal_probability_bounds)
    if not solution.task.has_goal:
        del lines["Goal probability"]
    elif solution.goal_probability_bounds[1] == 0:
        is_blocked = solution.task.imprecise and solution.settings.nature == "worst"
        reason = "nature can bar every way" if is_blocked else "there is no way"
        lines["Goal probability"] = f"0: {reason} to the goal"
    lines["Search"] = (
        f"{counted(solution.counts['expansions'], 'expansion')} in {solution.seconds:.3g} s"
    )
    return aligned(lines)
