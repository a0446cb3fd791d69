"""The teacher: the graph search, with its graph kept between questions."""

import math

from thts.model.task import Action, State, Task
from thts.search.decision import ActionValue
from thts.search.planner import Planner

_TIE = 1e-6


class Teacher:
    def __init__(self, task: Task, trials: int, memory: float, seed: int) -> None:
        self.task = task
        self.answers: dict[State, frozenset[Action]] = {}
        self._planner = Planner(task, trials=trials, memory=memory, seed=seed)

    def best_actions(self, state: State) -> frozenset[Action]:
        """Every action that is as good as the best. None in a goal, or if it knows no way there."""
        if state not in self.answers:
            self.answers[state] = self._search(state)
        return self.answers[state]

    def is_hopeless(self, state: State) -> bool:
        return self._planner.decide(state, trials=0).dead_end

    def _search(self, state: State) -> frozenset[Action]:
        decision = self._planner.decide(state)
        if decision.action is None or decision.guaranteed_goal_probability == 0:
            return frozenset()
        # The search stops at one best action. Telling ties from losses takes the others' values.
        for option in decision.options if decision.converged else ():
            if option.goal_probability >= decision.guaranteed_goal_probability * (1 - _TIE):
                for successor in self.task.successors(state, option.action):
                    self._planner.decide(successor.state)
        options = self._planner.decide(state, trials=0).options
        for key in (_risk, _cost, _steps):
            best = min(map(key, options))
            options = [
                option for option in options if math.isclose(key(option), best, rel_tol=_TIE)
            ]
        return frozenset(option.action for option in options)


def _risk(option: ActionValue) -> float:
    return -option.guaranteed_goal_probability


def _cost(option: ActionValue) -> float:
    return option.q


def _steps(option: ActionValue) -> float:
    return option.steps
