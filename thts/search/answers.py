"""Python's answers to the kernel: from a user's model, and from functions that guide the search."""

import math
from collections.abc import Sequence
from typing import Any

from thts.compiled.callbacks import Callbacks
from thts.compiled.machine import clock
from thts.compiled.memory import zeros
from thts.errors import InputError
from thts.heuristics.interface import FAR
from thts.model.simulator import Simulator, checked_step
from thts.model.successors import OUTCOME_LIMIT
from thts.model.worlds import World
from thts.search.context import Question, Search
from thts.search.guides import Batched, FunctionPrior, number
from thts.search.settings import Settings

_SEQUENCES = frozenset([tuple, list, range])
_QUICK_STEP = 1e-4  # seconds; a model this quick would notice a look at the clock at every step


def make_question(word_count: int, outcome_count: int) -> Question:
    return Question(
        state=zeros(word_count, "int64"),
        codes=zeros(outcome_count, "int64"),
        probabilities=zeros(outcome_count, "float64"),
        lower=zeros(outcome_count, "float64"),
        upper=zeros(outcome_count, "float64"),
        rewards=zeros(outcome_count, "float64"),
    )


class Answers:
    """`estimator` is a heuristic in a goal problem, and a critic in a reward problem."""

    def __init__(
        self,
        world: World,
        settings: Settings,
        estimator: Batched | None,
        simulation: Batched | None,
        prior: FunctionPrior | None,
    ) -> None:
        self.callbacks = Callbacks()
        self.deadline = math.inf
        self._steps_unchecked, self._worst_played = 0, 0.0
        self._world, self._settings = world, settings
        self._estimator, self._simulation, self._prior = estimator, simulation, prior
        is_model = isinstance(world, Simulator)
        self.question = make_question(world.operators.word_count, OUTCOME_LIMIT if is_model else 1)

    def attach(self, search: Search) -> None:
        batch, plug_in = search.batch, self.callbacks.plug_in
        self._batch, self._first_samples = batch, search.recipe.samples
        if self._estimator:
            search.heuristic = plug_in(self._estimate)
        if isinstance(self._world, Simulator):
            self._simulator = self._world
            search.list_outcomes, search.draw = plug_in(self._list_outcomes), plug_in(self._draw)
            search.simulate = plug_in(self._simulate)
            if not self._estimator and self._settings.backup == "bellman":
                search.heuristic = plug_in(self._estimate_by_playing)
        elif self._simulation:
            search.simulate = plug_in(self._choose)

    def _batch_states(self) -> list[Any]:
        rows = self._batch.states.reshape(-1, self._world.operators.word_count)
        return [self._world.state_at(words) for words in rows[: self._batch.count]]

    def _estimate(self) -> None:
        states = self._batch_states()
        self._batch.values[: len(states)] = self._estimates(states)

    def _estimates(self, states: list[Any]) -> list[float]:
        assert self._estimator
        name, size = "value" if self._world.discounted else "heuristic", self._estimator.size
        chunks = (self._estimator(states[at : at + size]) for at in range(0, len(states), size))
        values = [number(name, answer) for chunk in chunks for answer in chunk]
        for value in values:
            if not self._world.discounted and value < 0:
                raise InputError(f"heuristic= gives costs, which are 0 or more, not {value}.")
            if self._world.discounted and not abs(value) < FAR:
                raise InputError(f"value= must give a finite reward, not {value}.")
            if isinstance(self._world, Simulator) and not self._world.declares_bounds:
                self._world.checked_reward(value * (1 - (self._settings.discount or 0)))
        return [value if value == math.inf else min(value, FAR) for value in values]

    def _choose(self) -> None:
        """A step of a simulation that the kernel runs."""
        self.question.action = -1
        state = self._world.state_at(self.question.state)
        if choices := self._world.choices(state):
            position = self._chosen(state, list(choices.values()))
            self.question.action = list(choices)[position]

    def _chosen(self, state: Any, actions: Sequence[Any]) -> int:
        assert self._simulation
        (action,) = self._simulation([state])
        for names in (actions, map(str, actions)):
            for position, name in enumerate(names):
                if name == action:
                    return position
        raise InputError(f"simulation= gave {action!r}, which is not an action of {state!r}.")

    def _list_outcomes(self) -> None:
        question = self.question
        rows, bounds = self._simulator.transitions(
            question.code, question.action, self._first_samples, self.deadline
        )
        question.has_intervals = bounds is not None
        if bounds:
            question.lower[: len(rows)], question.upper[: len(rows)] = bounds.lower, bounds.upper
        for index, row in enumerate(rows):
            question.probabilities[index], question.codes[index], question.rewards[index] = row
        question.count, question.is_sampled = len(rows), not self._simulator.lists_outcomes

    def _draw(self) -> None:
        question = self.question
        question.code, question.reward = self._simulator.draw(question.code, question.action)

    def _simulate(self) -> None:
        reward = self._play(self._simulator.known[self.question.code][0])
        self.question.reward, self.question.unfinished = reward or 0.0, reward is None

    def _estimate_by_playing(self) -> None:
        """A state that there is no time for counts meanwhile as the worst so far."""
        states, rewards = self._batch_states(), list[float]()
        for state in states:
            if (reward := self._play(state)) is None:
                break
            rewards.append(reward)
        self._worst_played = min([self._worst_played, *rewards])
        self._batch.values[: len(states)] = self._worst_played
        self._batch.values[: len(rewards)] = rewards
        self.question.unfinished = len(states) - len(rewards)

    def _play(self, state: Any) -> float | None:
        """A whole simulation, or None at the deadline. The kernel's calls would slow each step."""
        simulator, settings, deadline = self._simulator, self._settings, self.deadline
        actions_in, rng, discount = simulator.model.actions, simulator.rng, settings.discount or 1.0
        step, uniform = getattr(simulator.model, "play", simulator.step), rng.random
        is_random = settings.simulation in ("none", "random") and not self._simulation
        total, weight, count, started = 0.0, 1.0, 0, clock()
        unchecked = self._steps_unchecked
        for count in range(settings.trial_length):
            actions = actions_in(state)
            if type(actions) not in _SEQUENCES:
                actions = simulator.actions_in(state)
            if not actions:
                break
            if not count & unchecked and clock() > deadline:
                return None
            position = int(uniform() * len(actions)) if is_random else self._led(state, actions)
            result = step(state, actions[position], rng)
            try:
                state, reward = result
                total += weight * reward
            except (TypeError, ValueError):
                simulator.checked_reward(checked_step(result)[1])
                raise
            weight *= discount
        self._steps_unchecked = 15 * (clock() - started < _QUICK_STEP * count)
        if self._estimator and simulator.actions_in(state):
            total += weight * self._estimates([state])[0]
        if not simulator.declares_bounds or total != total:
            simulator.checked_reward(total * (1 - discount))
        return float(total)

    def _led(self, state: Any, actions: Sequence[Any]) -> int:
        settings, rng = self._settings, self._simulator.rng
        is_other = rng.random() < settings.other_share
        kind = settings.other_simulation if is_other else settings.simulation
        if self._prior and "asnet" in kind:
            chances = self._prior.over(state, actions)
            if kind == "max-asnet":
                return int(chances.argmax())
            return rng.choices(range(len(actions)), chances.tolist())[0]
        if self._simulation and not is_other:
            return self._chosen(state, actions)
        return rng.randrange(len(actions))
