"""Bounds on what actions cost, whatever the state."""

import numpy as np

from thts.compiled.records import Floats
from thts.model.operators import CHOICE, Operators
from thts.model.relations import Indices, ungrouped


def _levels(operators: Operators) -> list[Indices]:
    """The effect nodes by depth, the actions first."""
    levels = [np.arange(operators.action_count)]
    while len(levels[-1]):
        levels.append(ungrouped(operators.child_start, operators.children, levels[-1])[1])
    return levels


def dearest_action(operators: Operators) -> float:
    """No step costs more."""
    total = operators.cost.copy()
    for nodes in reversed(_levels(operators)[1:]):
        np.add.at(total, operators.parent[nodes], total[nodes])
    return float(total.max())


def cost_of_retries(operators: Operators) -> Floats:
    """By action: c q / (1 - q), where q is the least probability of changing nothing."""
    levels = _levels(operators)
    idle = np.where(operators.kind == CHOICE, 0.0, np.diff(operators.change_start) == 0)
    for nodes in reversed(levels[1:]):
        parents = operators.parent[nodes]
        branch = operators.kind[parents] == CHOICE
        np.add.at(idle, parents[branch], (idle[nodes] * operators.probability[nodes])[branch])
        np.multiply.at(idle, parents[~branch], idle[nodes[~branch]])
    idle = np.minimum(idle[levels[0]], 1 - 1e-9)
    return operators.cost[levels[0]] * idle / (1 - idle)
