"""`thts inspect`: the sizes, objective and dead-end hints of one problem."""

import json
from typing import Any

import numpy as np

import thts
from thts.errors import InputError
from thts.heuristics.dead_ends import WALK_LENGTH, WALKS, dead_end_hints
from thts.model.costs import step_cost_bounds
from thts.model.successors import OUTCOME_LIMIT
from thts.search.settings import resolve_for
from thts_lab.inputs import ProblemSource
from thts_lab.operator_view import operator_lines, operator_report
from thts_lab.summary import FAIR, aligned, goal_reward_note

_EXAMPLE_LINES = 16


def run_inspect(source: ProblemSource, action: str | None, as_json: bool) -> None:
    task = source.task("inspect")
    chosen = None if action is None else operator_report(task, task.action(action))
    if as_json:
        print(json.dumps(_report(task) | ({"action": chosen} if chosen else {})))
    else:
        print("\n".join(operator_lines(chosen)) if chosen else _describe(task))


def _report(task: thts.Task) -> dict[str, Any]:
    grounding = task.grounding
    try:
        starts = len(task.initial_states())
    except InputError:
        starts = None
    hints = dead_end_hints(task)._asdict() | {"walks": WALKS, "walk_length": WALK_LENGTH}
    return {
        "problem": task.name,
        "domain": task.problem.domain.name,
        "objects": len(grounding.objects.names),
        "atoms": task.operators.atom_count,
        "static_atoms": len(grounding.atoms.number) - task.operators.atom_count,
        "actions": task.operators.action_count,
        "actions_by_schema": {
            schema.label: len(actions)
            for schema, actions in zip(grounding.schemas, grounding.actions, strict=True)
        },
        "initial_states": starts,
        "applicable_at_start": len(task.applicable(task.initial_state)),
        "objective": resolve_for(task, "auto", {}).objective,
        "discounted": task.discounted,
        "imprecise": task.imprecise,
        "fair": task.fair,
        "imprecise_examples": _examples(task),
        "has_goal": task.has_goal,
        "goal_reward": task.dead_end_penalty or task.goal_reward,
        "dead_end_penalty": task.dead_end_penalty,
        "step_cost_bounds": step_cost_bounds(task.operators),
        "dead_ends": hints,
    }


def _examples(task: thts.Task) -> list[dict[str, Any]]:
    """The first imprecise action of each schema, to show how its intervals were read."""
    if task.fair or not task.operators.is_imprecise:
        return []
    actions = np.flatnonzero(task.operators.is_open)
    _, firsts = np.unique(
        task.grounding.first_action.searchsorted(actions, "right"), return_index=True
    )
    return [operator_report(task, task.action_at(index)) for index in actions[firsts].tolist()]


def _describe(task: thts.Task) -> str:
    report = _report(task)
    starts, (least, most) = report["initial_states"], report["step_cost_bounds"]
    lines = {
        "Problem": f"{report['problem']}, of the domain {report['domain']}",
        "Objects": f"{report['objects']:,}",
        "Atoms": f"{report['atoms']:,} that vary, {report['static_atoms']:,} static",
        "Actions": f"{report['actions']:,}, of which {report['applicable_at_start']:,} apply at "
        + ("the start" if starts == 1 else "the likeliest start"),
        **{f"  {name}": f"{count:,}" for name, count in report["actions_by_schema"].items()},
        "Initial states": f"{starts:,}" if starts else f"over {OUTCOME_LIMIT:,} ways to start",
        "Objective": report["objective"],
    }
    if report["discounted"]:
        lines["Reward of a step"] = _span(0 - most, 0 - least)
        lines["Goal"] = f"pays {report['goal_reward']:g}" if report["has_goal"] else "none"
    else:
        lines["Cost of a step"] = _span(least, most)
    if note := goal_reward_note(task):
        lines["Goal reward"] = note
    if report["fair"]:
        lines["Probabilities"] = f"by default, {FAIR}"
    elif report["imprecise"]:
        lines["Probabilities"] = "imprecise; plans are for the worst case by default"
    examples = (
        _shortened(list(operator_lines(example))) for example in report["imprecise_examples"]
    )
    return "\n\n".join([aligned(lines | _describe_hints(report["dead_ends"])), *examples])


def _shortened(lines: list[str]) -> str:
    rest = ["  ... (--action shows the rest)"] if len(lines) > _EXAMPLE_LINES else []
    return "\n".join(lines[:_EXAMPLE_LINES] + rest)


def _span(least: float, most: float) -> str:
    return f"{most:g}" if least == most else f"between {least:g} and {most:g}"


def _describe_hints(hints: dict[str, Any]) -> dict[str, str]:
    walks = f"{hints['walks']} random walks of up to {hints['walk_length']} steps"
    if hints["goal_unreachable"]:
        lines = {"Dead ends": "the initial state is one: it has no way to the goal"}
    elif hints["lost_walks"]:
        lines = {"Dead ends": f"yes: {hints['lost_walks']} of {walks} ended in one"}
    else:
        lines = {"Dead ends": f"none found in {walks}"}
    for label, key in (("Never restored", "never_restored"), ("Never undone", "never_undone")):
        if hints[key]:
            lines[label] = ", ".join(
                first + (f" and {len(others):,} like it" if others else "")
                for first, *others in hints[key].values()
            )
    return lines
