"""The teacher: the graph search, with its graph kept between questions.

Alone, it must converge, and then names every best action. Guided by the network, it names the one
action that it would take, and its goal probability is an estimate.
"""

import math
from typing import NamedTuple

from thts.deadline import NEVER
from thts.model.task import Action, State, Task
from thts.search.decision import ActionValue, Decision
from thts.search.planner import Planner
from thts.search.prior import Prior

_TIE = 1e-6


class Answer(NamedTuple):
    best: frozenset[Action]
    goal_probability: float
    regrets: dict[Action, float]  # the share of that probability which each action loses
    is_exact: bool = True  # the probability is that of a policy, not an estimate


class Teacher:
    def __init__(
        self, task: Task, trials: int, memory: float, seed: int, prior: Prior | None = None
    ) -> None:
        self.task = task
        self.is_guided = prior is not None
        self.deadline = NEVER  # a question that it cuts short raises OutOfTime
        self.start_is_lost = False  # as `solves_the_start` has proved
        self._trials = trials
        self._answers: dict[State, Answer | None] = {}
        # A network learns to reach the goal, whatever a file's goal reward makes it worth.
        self._planner = Planner(
            task, prior=prior, trials=trials, memory=memory, seed=seed, dead_end_penalty=math.inf
        )

    @property
    def work(self) -> int:
        return self._planner.queries.work

    def answer(self, state: State) -> Answer | None:
        """None in a goal, or if it cannot tell. Where all is lost, every action is best."""
        if state not in self._answers:
            self._answers[state] = self._search(state, self._trials)
        return self._answers[state]

    def second_thoughts(self, state: State) -> Answer | None:
        """The answer in the light of all that has been searched since."""
        return self._search(state, 2)

    def has_hope(self, state: State) -> bool:
        answer = self.answer(state)
        return answer is not None and answer.goal_probability > 0

    def solves_the_start(self) -> bool:
        decision = self._decide(self.task.initial_state, self._trials)
        self.start_is_lost = decision.converged and not decision.guaranteed_goal_probability
        return decision.converged

    def _decide(self, state: State, trials: int) -> Decision:
        self.deadline.check()
        decision = self._planner.decide(state, trials=trials, seconds=self.deadline.seconds_left())
        if not decision.converged:
            self.deadline.check()
        return decision

    def _search(self, state: State, trials: int) -> Answer | None:
        decision = self._decide(state, trials)
        if decision.action is None:
            return None
        if not self.is_guided:
            return self._exact_answer(state, decision) if decision.has_policy else None
        if decision.has_policy:
            chance = decision.guaranteed_goal_probability
        elif self._planner.trust > 0:
            chance = max(option.goal_probability for option in decision.options)
        else:  # the estimates are the heuristic's, which sees no risk
            return None
        return _answer([decision.action], chance, decision.options)._replace(
            is_exact=decision.has_policy
        )

    def _exact_answer(self, state: State, decision: Decision) -> Answer:
        # The search stops at one best action. Telling ties from losses takes the others' values.
        held = decision.guaranteed_goal_probability
        for option in decision.options if decision.converged and held else ():
            if option.goal_probability >= held * (1 - _TIE):
                for successor in self.task.successors(state, option.action):
                    self._decide(successor.state, 1 + self._trials // 10)
        try:
            best = options = self._planner.queries.action_values(state)
        except KeyError:  # searching its successors has filled the memory
            best = options = self._decide(state, 0).options
        for key in (_risk, _cost, _steps):
            lowest = min(map(key, best))
            best = [option for option in best if math.isclose(key(option), lowest, rel_tol=_TIE)]
        return _answer([option.action for option in best], held, options)


def _answer(best: list[Action], chance: float, options: list[ActionValue]) -> Answer:
    if chance == 0:
        actions = [option.action for option in options]
        return Answer(frozenset(actions), 0.0, dict.fromkeys(actions, 0.0))
    regrets = {option.action: max(0.0, 1 - option.goal_probability / chance) for option in options}
    return Answer(frozenset(best), min(chance, 1.0), regrets)


def _risk(option: ActionValue) -> float:
    return -option.guaranteed_goal_probability


def _cost(option: ActionValue) -> float:
    return option.q


def _steps(option: ActionValue) -> float:
    return option.steps
