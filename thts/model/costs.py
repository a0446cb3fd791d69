"""Bounds on what actions cost and on their outcomes, whatever the state."""

from collections.abc import Iterator

import numpy as np

from thts.compiled.records import Floats
from thts.memo import remembered
from thts.model.arrays import Indices, Mask, ungrouped
from thts.model.operators import CHOICE, Operators


def _upwards(operators: Operators) -> Iterator[tuple[Indices, Indices, Mask]]:
    """The effect nodes by depth, the deepest first; their parents; and which are branches."""
    levels = [np.arange(operators.action_count)]
    while len(levels[-1]):
        levels.append(ungrouped(operators.child_start, operators.children, levels[-1])[1])
    for nodes in reversed(levels[1:]):
        parents = operators.parent[nodes]
        yield nodes, parents, operators.kind[parents] == CHOICE


@remembered
def step_cost_bounds(operators: Operators) -> tuple[float, float]:
    """No step costs less than the first, or more than the second. Rewards are below 0."""
    if not operators.action_count:
        return 0.0, 0.0
    return 0.0 - _most(operators, -operators.cost), _most(operators, operators.cost)


@remembered
def dearest_action(operators: Operators) -> float:
    """No step costs more. It is never below 0."""
    return max(0.0, _most(operators, operators.cost))


def _most(operators: Operators, amounts: Floats) -> float:
    """The highest sum over one step, if each condition may come out either way."""
    total = np.where(operators.kind == CHOICE, -np.inf, amounts)
    for nodes, parents, branch in _upwards(operators):
        conditional = operators.test_start[nodes] < operators.test_start[nodes + 1]
        gain = np.where(conditional, np.maximum(total[nodes], 0), total[nodes])
        np.maximum.at(total, parents[branch], gain[branch])
        np.add.at(total, parents[~branch], gain[~branch])
    return float(total[: operators.action_count].max(initial=-np.inf))


@remembered
def log_of_most_outcomes(operators: Operators) -> float:
    """No action has more scripts than e to this."""
    logs = np.where(operators.kind == CHOICE, -np.inf, 0.0)
    for nodes, parents, branch in _upwards(operators):
        np.logaddexp.at(logs, parents[branch], logs[nodes[branch]])
        np.add.at(logs, parents[~branch], logs[nodes[~branch]])
    return float(logs[: operators.action_count].max(initial=0.0))


def charges(operators: Operators) -> Floats:
    """By node: its cost as heuristics see it, with a reward taken as 0."""
    return np.maximum(operators.cost, 0)


def cost_of_retries(operators: Operators) -> Floats:
    """By action: c q / (1 - q), where q is the least probability of changing nothing."""
    idle = np.where(operators.kind == CHOICE, 0.0, np.diff(operators.change_start) == 0)
    for nodes, parents, branch in _upwards(operators):
        np.add.at(idle, parents[branch], (idle[nodes] * operators.lower[nodes])[branch])
        np.multiply.at(idle, parents[~branch], idle[nodes[~branch]])
    idle = np.minimum(idle[: operators.action_count], 1 - 1e-9)
    return charges(operators)[: operators.action_count] * idle / (1 - idle)
