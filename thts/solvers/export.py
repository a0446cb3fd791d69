"""The policy that a search holds, as plain data, as JSON and as a Graphviz graph."""

import json
import math
from typing import Any, Literal, NamedTuple

import numpy as np

from thts.compiled.entries import Entry
from thts.model.task import State, Task
from thts.search.context import Search
from thts.search.dp.bellman import q_value
from thts.search.states import NONE
from thts.search.values import Value, score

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


@Entry
def _weigh_for_held_policy(search: Search, edge: int) -> None:
    q_value(search, search.graph.pessimistic, edge)


class Policy:
    """Gathered one start at a time, since a search may drop its graph between two of them."""

    def __init__(self, task: Task) -> None:
        self.nodes: list[PolicyNode] = []
        self.roots: list[int] = []  # [start] a position in `nodes`
        self._task = task
        self._proved: dict[bytes, int] = {}  # key -> position, for later starts to join

    def add_start(self, search: Search, root: int, optimal: bool) -> None:
        graph = search.graph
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
            if edge.shape != NONE:
                _weigh_for_held_policy(search, graph.pessimistic[index].edge)
            outcomes = map(graph.outcomes.__getitem__, range(edge.first_outcome, edge.outcome_end))
            steps = [Transition(o.probability, o.cost, position(o.node)) for o in outcomes]
            self.nodes.append(self._node(search, index, key(index), steps))
        if self._task.discounted:
            chances = _goal_probabilities(self.nodes)
            self.nodes = [
                node._replace(goal_probability=chance)
                for node, chance in zip(self.nodes, chances, strict=True)
            ]
        if optimal:
            self._proved.update((key(index), at) for index, at in positions.items())

    def _node(self, search: Search, index: int, key: bytes, steps: list[Transition]) -> PolicyNode:
        graph = search.graph
        node, held = graph.nodes[index], graph.pessimistic[index]
        row = graph.states.rows[node.state]
        atoms = self._task.atoms(State(self._task, key), static=False)
        values = held.value.goal_probability, held.value.cost
        if self._task.discounted:
            values = 0.0, 0.0 if row.is_goal else 0.0 - reward_of(search, held.value)
        if held.edge != NONE:
            action = str(self._task.action_at(graph.edges[held.edge].action))
            return PolicyNode(atoms, "action", action, *values, steps)
        if row.is_goal or row.heuristic == math.inf:
            return PolicyNode(atoms, "goal" if row.is_goal else "dead end", None, *values, [])
        return PolicyNode(atoms, "given up" if node.solved else "unexplored", None, *values, [])


def reward_of(search: Search, value: Value) -> float:
    """Under a discount. What a policy leaves unexplored counts as the worst that can happen."""
    return 0.0 - score(value, search.recipe.penalty)


def _goal_probabilities(policy: list[PolicyNode]) -> list[float]:
    """The search does not track them under a discount, where every policy arrives."""
    from scipy.sparse import csr_array, eye_array  # slow to import, and seldom needed
    from scipy.sparse.linalg import spsolve

    won = np.array([node.kind == "goal" for node in policy], float)
    steps = [(at, to, p) for at, node in enumerate(policy) for p, _, to in node.transitions]
    origins, targets, weights = np.array(steps).reshape(-1, 3).T
    moves = csr_array((weights, (origins.astype(int), targets.astype(int))), (len(policy),) * 2)
    # A tiny leak makes the system solvable where the policy goes round for ever.
    return (
        spsolve(eye_array(len(policy), format="csr") - (1 - 1e-13) * moves, won).clip(0, 1).tolist()
    )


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
