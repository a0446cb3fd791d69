"""Value iteration over every reachable state.

Costs are iterated from above. From below, a free cycle would pass for a way to the goal.
"""

from typing import NamedTuple

import numpy as np

_FAR = 1e12


class Best(NamedTuple):
    goal_probability: float
    cost: float
    steps: float


class Table:
    """An explicit MDP. `moves(state)` maps each action to {(successor, cost): probability}."""

    def __init__(self, states, moves, is_goal):
        self.states = states
        number = {state: index for index, state in enumerate(states)}
        self.goal = np.array([is_goal(state) for state in states])
        self.pairs, rows = [], []
        for state in states:
            for action, outcomes in moves(state).items():
                for (following, cost), p in outcomes.items():
                    rows.append((len(self.pairs), number[following], p, cost))
                self.pairs.append((state, action))
        self._owner = np.array([number[state] for state, _ in self.pairs], int)
        pair, following, self._probability, self._cost = np.array(rows, float).reshape(-1, 4).T
        self._pair, self._following = pair.astype(int), following.astype(int)

    def _q(self, values, cost):
        terms = self._probability * (cost + values[self._following])
        return np.bincount(self._pair, terms, len(self.pairs))

    def _lowest(self, values, cost, allowed):
        """Lowers the values until they settle. Also tells which allowed actions attain them."""
        while True:
            q, lower = self._q(values, cost), values.copy()
            np.minimum.at(lower, self._owner[allowed], q[allowed])
            if (values - lower <= 1e-14 * abs(values)).all():
                return values, allowed & (q <= values[self._owner] + 1e-10 * abs(q))
            values = lower

    def with_penalty(self, penalty):
        """Each state's value, and each action's Q, when giving up costs `penalty`."""
        start = np.where(self.goal, 0.0, penalty)
        values, _ = self._lowest(start, self._cost, np.ones(len(self.pairs), bool))
        q = self._q(values, self._cost)
        return dict(zip(self.states, values, strict=True)), dict(zip(self.pairs, q, strict=True))

    def discounted(self, discount, goal_reward):
        """Each state's reward, and each action's. A state with no action earns nothing more."""
        values, acts = np.zeros(len(self.states)), np.isin(range(len(self.states)), self._owner)
        rewards = goal_reward * self.goal[self._following] - self._cost
        for _ in range(int(-30 / np.log(discount))):
            q, values = self._q(discount * values, rewards), np.where(acts, -np.inf, 0.0)
            np.maximum.at(values, self._owner, q)
        return dict(zip(self.states, values, strict=True)), dict(zip(self.pairs, q, strict=True))

    def lexicographic(self):
        """Each state's `Best`, and the pairs of a state and an action that attain it."""
        minus, safest = self._lowest(-1.0 * self.goal, 0, np.ones(len(self.pairs), bool))
        start = np.where(self.goal | (minus == 0), 0.0, _FAR)
        cost, cheapest = self._lowest(start, self._cost, safest)
        cheapest |= safest & (self._q(cost, self._cost) < 1e-30)  # only ever on its way to 0
        steps, quickest = self._lowest(start, 1, cheapest)
        best = dict(zip(self.states, map(Best, -minus, cost, steps), strict=True))
        return best, {pair for pair, good in zip(self.pairs, quickest, strict=True) if good}


def table_of(world):
    return Table(world.reachable(), world.moves, world.is_goal)


def cheapest_plans(world):
    """Each state's cost to the goal if the planner could choose the outcomes."""
    states = world.reachable()
    cost = {state: 0 if world.is_goal(state) else np.inf for state in states}
    steps = [
        (state, following, float(price))
        for state in reversed(states)
        for outcomes in world.moves(state).values()
        for following, price in outcomes
    ]
    while any(price + cost[following] < cost[state] for state, following, price in steps):
        for state, following, price in steps:
            cost[state] = min(cost[state], price + cost[following])
    return cost
