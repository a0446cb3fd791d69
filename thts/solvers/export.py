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


class Policy:
    """Gathered one start at a time, since a search may drop its graph between two of them."""

    def __init__(self, task: Task) -> None:
        self.nodes: list[PolicyNode] = []
        self.roots: list[int] = []  # [start] a position in `nodes`
        self._task = task
        self._proved: dict[bytes, int] = {}  # key -> position, for later starts to join

    def add_start(self, graph: Graph, root: int, optimal: bool) -> None:
        words = graph.states.words.reshape(-1, graph.states.word_count)
        first = len(self.nodes)
        order: list[int] = []
        positions: dict[int, int] = {}

        def key(index: int) -> bytes:
            return words[graph.states.rows[graph.nodes[index].state].key].tobytes()

        def position(index: int) -> int:
            if optimal and key(index) in self._proved:
                return self._proved[key(index)]
            if index not in positions:
                positions[index] = first + len(order)
                order.append(index)
            return positions[index]

        self.roots.append(position(root))
        for index in order:
            edge = graph.edges[graph.pessimistic[index].edge]
            outcomes = map(graph.outcomes.__getitem__, range(edge.first_outcome, edge.outcome_end))
            steps = [Transition(o.probability, o.cost, position(o.node)) for o in outcomes]
            self.nodes.append(self._node(graph, index, key(index), steps))
        if optimal:
            self._proved.update((key(index), at) for index, at in positions.items())

    def _node(self, graph: Graph, index: int, key: bytes, steps: list[Transition]) -> PolicyNode:
        node, held = graph.nodes[index], graph.pessimistic[index]
        row = graph.states.rows[node.state]
        atoms = self._task.atoms(State(self._task, key), static=False)
        values = held.value.goal_probability, held.value.cost
        if held.edge != NONE:
            action = str(self._task.action_at(graph.edges[held.edge].action))
            return PolicyNode(atoms, "action", action, *values, steps)
        if row.is_goal or row.heuristic == math.inf:
            return PolicyNode(atoms, "goal" if row.is_goal else "dead end", None, *values, [])
        return PolicyNode(atoms, "given up" if node.solved else "unexplored", None, *values, [])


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
