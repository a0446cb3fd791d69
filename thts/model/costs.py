"""Bounds on what actions cost and on their outcomes, whatever the state."""

import numpy as np

from thts.compiled.records import Floats
from thts.memo import remembered
from thts.model.arrays import Indices, ungrouped
from thts.model.operators import CHOICE, Operators


def _levels(operators: Operators) -> list[Indices]:
    """The effect nodes by depth, the actions first."""
    levels = [np.arange(operators.action_count)]
    while len(levels[-1]):
        levels.append(ungrouped(operators.child_start, operators.children, levels[-1])[1])
    return levels


@remembered
def step_cost_bounds(operators: Operators) -> tuple[float, float]:
    """No step costs less than the first, or more than the second. Rewards are below 0."""
    if not operators.action_count:
        return 0.0, 0.0
    levels = _levels(operators)
    return 0.0 - _most(operators, levels, -operators.cost), _most(operators, levels, operators.cost)


@remembered
def dearest_action(operators: Operators) -> float:
    """No step costs more. It is never below 0."""
    return max(0.0, _most(operators, _levels(operators), operators.cost))


def _most(operators: Operators, levels: list[Indices], amounts: Floats) -> float:
    """The highest sum over one step, if each condition may come out either way."""
    total = np.where(operators.kind == CHOICE, -np.inf, amounts)
    for nodes in reversed(levels[1:]):
        conditional = operators.test_start[nodes] < operators.test_start[nodes + 1]
        gain = np.where(conditional, np.maximum(total[nodes], 0), total[nodes])
        parents = operators.parent[nodes]
        branch = operators.kind[parents] == CHOICE
        np.maximum.at(total, parents[branch], gain[branch])
        np.add.at(total, parents[~branch], gain[~branch])
    return float(total[levels[0]].max(initial=-np.inf))


@remembered
def log_of_most_outcomes(operators: Operators) -> float:
    """No action has more scripts than e to this."""
    logs = np.where(operators.kind == CHOICE, -np.inf, 0.0)
    levels = _levels(operators)
    for nodes in reversed(levels[1:]):
        parents = operators.parent[nodes]
        branch = operators.kind[parents] == CHOICE
        np.logaddexp.at(logs, parents[branch], logs[nodes[branch]])
        np.add.at(logs, parents[~branch], logs[nodes[~branch]])
    return float(logs[levels[0]].max(initial=0.0))


def charges(operators: Operators) -> Floats:
    """By node: its cost as heuristics see it, with a reward taken as 0."""
    return np.maximum(operators.cost, 0)


def cost_of_retries(operators: Operators) -> Floats:
    """By action: c q / (1 - q), where q is the least probability of changing nothing."""
    levels = _levels(operators)
    idle = np.where(operators.kind == CHOICE, 0.0, np.diff(operators.change_start) == 0)
    for nodes in reversed(levels[1:]):
        parents = operators.parent[nodes]
        branch = operators.kind[parents] == CHOICE
        np.add.at(idle, parents[branch], (idle[nodes] * operators.lower[nodes])[branch])
        np.multiply.at(idle, parents[~branch], idle[nodes[~branch]])
    idle = np.minimum(idle[levels[0]], 1 - 1e-9)
    return charges(operators)[levels[0]] * idle / (1 - idle)
