"""The policy that a search holds, as plain data, as JSON and as a Graphviz graph."""

import json
import math
from typing import Any, Literal, NamedTuple

from thts.model.task import State, Task
from thts.search.graph import Graph
from thts.search.states import NONE

EXPORT_VERSION = 1


class Transition(NamedTuple):
    probability: float
    cost: float
    to: int  # a position in the list of nodes


class PolicyNode(NamedTuple):
    atoms: list[str]  # the true ones, but for those that are static or that nothing can read
    kind: Literal["action", "goal", "dead end", "given up", "unexplored"]
    action: str | None
    goal_probability: float
    cost: float
    transitions: list[Transition]


def policy_graph(task: Task, graph: Graph, root: int) -> list[PolicyNode]:
    words = graph.states.words.reshape(-1, graph.states.word_count)
    order, position, policy = [root], {root: 0}, []
    for index in order:
        node, held = graph.nodes[index], graph.pessimistic[index]
        row, edge = graph.states.rows[node.state], graph.edges[held.edge]
        transitions = []
        for outcome in map(graph.outcomes.__getitem__, range(edge.first_outcome, edge.outcome_end)):
            if outcome.node not in position:
                position[outcome.node] = len(order)
                order.append(outcome.node)
            transitions.append(
                Transition(outcome.probability, outcome.cost, position[outcome.node])
            )
        atoms = task.atoms(State(task, words[row.key].tobytes()), static=False)
        values = held.value.goal_probability, held.value.cost
        if held.edge != NONE:
            action = str(task.action_at(edge.action))
            policy.append(PolicyNode(atoms, "action", action, *values, transitions))
        elif row.is_goal or row.heuristic == math.inf:
            policy.append(
                PolicyNode(atoms, "goal" if row.is_goal else "dead end", None, *values, [])
            )
        else:
            policy.append(
                PolicyNode(atoms, "given up" if node.solved else "unexplored", None, *values, [])
            )
    return policy


def as_json(summary: dict[str, Any], policy: list[PolicyNode]) -> str:
    states = [
        node._asdict() | {"transitions": [step._asdict() for step in node.transitions]}
        for node in policy
    ]
    return json.dumps({"format_version": EXPORT_VERSION, **summary, "states": states}, indent=1)


def _quoted(*lines: str) -> str:
    escaped = (
        line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines
    )
    return '"' + "\\n".join(escaped) + '"'


def as_dot(policy: list[PolicyNode]) -> str:
    lines = ["digraph policy {", "  node [shape=box];"]
    for index, node in enumerate(policy):
        label = _quoted(node.action or node.kind, f"goal probability {node.goal_probability:.4g}")
        shape = "" if node.action else ", shape=ellipse"
        lines.append(f"  {index} [label={label}, tooltip={_quoted(*node.atoms)}{shape}];")
        lines += [
            f'  {index} -> {step.to} [label="{step.probability:.4g}"];' for step in node.transitions
        ]
    return "\n".join([*lines, "}", ""])
