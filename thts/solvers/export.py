"""A policy as plain data, as JSON and as a Graphviz graph."""

import json
from typing import Any, Literal, NamedTuple

from thts.model.task import State, Task
from thts.search.policy_graph import DEAD_END, GIVEN_UP, GOAL, UNEXPLORED, PolicyGraph

EXPORT_VERSION = 1


class Transition(NamedTuple):
    probability: float
    cost: float
    to: int  # a position in the list of nodes


class Start(NamedTuple):
    probability: float
    to: int


class PolicyNode(NamedTuple):
    atoms: list[str]  # the true ones, but for those that are static or that nothing can read
    kind: Literal["action", "goal", "dead end", "given up", "unexplored"]
    action: str | None
    goal_probability: float
    cost: float
    transitions: list[Transition]


_KINDS: dict[int, Any] = {
    GOAL: "goal",
    DEAD_END: "dead end",
    GIVEN_UP: "given up",
    UNEXPLORED: "unexplored",
}


def as_nodes(task: Task, table: PolicyGraph) -> list[PolicyNode]:
    by_transition = table.probabilities, table.step_costs, table.targets
    steps = list(map(Transition, *(column.tolist() for column in by_transition)))
    by_state = table.actions, table.goal_probabilities, table.costs, table.ends
    nodes, first = [], 0
    for key, action, chance, cost, end in zip(
        table.keys, *(column.tolist() for column in by_state), strict=True
    ):
        atoms = task.atoms(State(task, key.tobytes()), static=False)
        name = str(task.action_at(action)) if action >= 0 else None
        kind = _KINDS.get(action, "action")
        nodes.append(PolicyNode(atoms, kind, name, chance, cost, steps[first:end]))
        first = end
    return nodes


def as_json(summary: dict[str, Any], starts: list[Start], policy: list[PolicyNode]) -> str:
    states = [
        node._asdict() | {"transitions": [step._asdict() for step in node.transitions]}
        for node in policy
    ]
    graph = {"starts": [start._asdict() for start in starts], "states": states}
    return json.dumps({"format_version": EXPORT_VERSION, **summary, **graph}, indent=1)


def _quoted(*lines: str) -> str:
    escaped = (
        line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines
    )
    return '"' + "\\n".join(escaped) + '"'


def _arrow(origin: int | str, step: Start | Transition) -> str:
    return f'  {origin} -> {step.to} [label="{step.probability:.4g}"];'


def as_dot(starts: list[Start], policy: list[PolicyNode]) -> str:
    lines = ["digraph policy {", "  node [shape=box];"]
    if len(starts) > 1:
        lines.append("  start [shape=point];")
        lines += [_arrow("start", start) for start in starts]
    for index, node in enumerate(policy):
        label = _quoted(node.action or node.kind, f"goal probability {node.goal_probability:.4g}")
        shape = "" if node.action else ", shape=ellipse"
        lines.append(f"  {index} [label={label}, tooltip={_quoted(*node.atoms)}{shape}];")
        lines += [_arrow(index, step) for step in node.transitions]
    return "\n".join([*lines, "}", ""])
