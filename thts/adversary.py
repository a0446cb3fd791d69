"""Who says what happens when an imprecise task is played: an adversary, or a random nature.

A task itself is the fixed nature, as it samples its nominal probabilities. For `oneof` that is the
fair one.
"""

import math
import random
import threading
from collections import defaultdict
from contextlib import suppress
from itertools import chain
from typing import Any, Protocol, runtime_checkable

import numpy as np

from thts.compiled.machine import clock
from thts.compiled.records import Floats
from thts.errors import InputError, unknown_name
from thts.model.grounding.grounder import Grounding
from thts.model.operators import Operators, children_of, corners_of
from thts.model.state_queries import StateQueries, draw_seed
from thts.model.task import Action, State, Successor, Task
from thts.ppddl.expressions import AmountError
from thts.search.common.values import Value, after_step, score
from thts.search.robust.responses import Responses
from thts.search.runner import Runner
from thts.search.settings import Settings

NATURES = ("adversarial", "fixed", "random")

_MOST_LISTED = 256
_LARGEST_PENALTY = 1e9  # where values are ordered by one number, it must leave costs visible
_MOST_REMEMBERED = 100_000

_Outcomes = list[tuple[bytes, float]]


@runtime_checkable
class Nature(Protocol):
    def sample_initial(self, rng: random.Random) -> State: ...

    def sample(self, state: State, action: Action, rng: random.Random) -> tuple[State, float]: ...


def checked_nature(name: object) -> str:
    if name not in NATURES:
        raise unknown_name("nature for the environment", str(name), NATURES)
    return str(name)


def default_nature(task: Task) -> str:
    return "fixed" if task.fair else "adversarial"


def make_nature(task: Task, name: object, settings: Settings | None = None) -> Nature:
    """An adversary takes its objective from the settings of the planner that it faces."""
    name = default_nature(task) if name is None else name
    if checked_nature(name) == "fixed" or not task.imprecise:
        return task
    objective: dict[str, Any] = {}
    if settings:
        objective = {**settings.objective_keywords, "memory": settings.memory}
    return RandomNature(task) if name == "random" else Adversary(task, **objective)


class RandomNature:
    """Draws new probabilities with each start, and keeps them until the next."""

    def __init__(self, task: Task) -> None:
        self._task, self._queries, self._weather = task, StateQueries(task.operators), 0

    def sample_initial(self, rng: random.Random) -> State:
        self._weather = 1 + draw_seed(rng)
        return State(self._task, self._task.starts.sample(rng, self._weather))

    def sample(self, state: State, action: Action, rng: random.Random) -> tuple[State, float]:
        bits = self._task.bits_of(state)
        index = self._task.applicable_index(action, bits)
        after, cost = self._queries.sample(index, bits, draw_seed(rng), self._weather)
        return State(self._task, after), cost


class Adversary:
    """Takes the distribution that is worst for an agent that plays its best from then on.

    It values the successors with a planner of its own, which takes the keywords, and shares
    `trials` among them. Where that converges, the response is the exact worst case. Among linked
    probabilities it is the worst that a numerical search finds.
    """

    def __init__(self, task: Task, *, trials: int = 1000, seed: int = 0, **settings: Any) -> None:
        if not isinstance(task, Task):
            raise InputError(f"An adversary needs a task, not {type(task).__name__}.")
        self.task = task
        self._runner = Runner(task, settings | {"trials": trials, "seed": seed, "nature": "worst"})
        self._lock = threading.Lock()
        self._responses: dict[int, Responses] = {}  # by the id of the operators
        self._known: dict[tuple[int, int, bytes], tuple[_Outcomes, list[float]]] = {}

    def successors(self, state: State, action: Action | str) -> list[Successor]:
        """As the task's, with the adversary's probabilities, of which some may be 0."""
        task, bits = self.task, self.task.bits_of(state)
        index = task.applicable_index(action, bits)
        found = task.operators.is_imprecise and self._response(task.operators, index, bits)
        merged: dict[tuple[bytes, float], float] = defaultdict(float)
        if found:
            for outcome, chance in zip(*found, strict=True):
                merged[outcome] += chance
        elif task.operators.is_imprecise:
            merged = self._choice_by_choice(task.operators, index, bits).outcomes(index, bits) or {}
        if not merged:  # precise, or too many to list
            return task.successors(state, action)
        return [Successor(p, State(task, after), cost) for (after, cost), p in merged.items()]

    def sample(self, state: State, action: Action | str, rng: random.Random) -> tuple[State, float]:
        task, bits = self.task, self.task.bits_of(state)
        if not task.operators.is_imprecise:
            return task.sample(state, action, rng)
        return self._draw(task.operators, task.applicable_index(action, bits), bits, rng)

    def sample_initial(self, rng: random.Random) -> State:
        opening = self.task.grounding.opening
        if opening is None or not opening.is_imprecise:
            return self.task.sample_initial(rng)
        return self._draw(opening, 0, self.task.starts.certain, rng)[0]

    def _draw(
        self, operators: Operators, action: int, bits: bytes, rng: random.Random
    ) -> tuple[State, float]:
        if found := self._response(operators, action, bits):
            ((after, cost),) = rng.choices(*found)
        else:
            after, cost = self._choice_by_choice(operators, action, bits).sample(
                action, bits, draw_seed(rng)
            )
        return State(self.task, after), cost

    def _response(
        self, operators: Operators, action: int, bits: bytes
    ) -> tuple[_Outcomes, list[float]] | None:
        key = id(operators), action, bits
        if key in self._known:
            return self._known[key]
        if id(operators) not in self._responses:
            self._responses[id(operators)] = Responses(operators, is_hostile=True)
        responses = self._responses[id(operators)]
        outcomes = responses.outcomes(action, bits, _MOST_LISTED)
        if outcomes is None:
            return None
        if len(outcomes) == 1:
            return outcomes, [1.0]
        values, converged = self._values(outcomes)
        chances = responses.chances(values, self._runner.queries.penalty)
        if responses.has_given_bound:  # those chances are more than nature is allowed
            chances = self._joint_chances(operators, action, bits, values)
        found = outcomes, chances
        if converged and len(self._known) < _MOST_REMEMBERED:
            self._known[key] = found
        return found

    def _joint_chances(
        self, operators: Operators, action: int, bits: bytes, values: list[Value]
    ) -> list[float]:
        from thts.model.joint_choices import JointChoices  # SciPy is slow to import

        ways = StateQueries(operators).ways(action, bits)
        choices = sorted({node for way in ways for node in way if operators.credal[node]})
        try:
            joint = JointChoices(self.task.grounding, operators, choices)
            return joint.worst_for_ways(ways, np.array(self._scores(values))).tolist()
        except AmountError:
            return [float(operators.probability[way].prod()) for way in ways]

    def _scores(self, values: list[Value]) -> list[float]:
        penalty = min(self._runner.queries.penalty, _LARGEST_PENALTY)
        return [score(value, penalty) for value in values]

    def _values(self, outcomes: _Outcomes) -> tuple[list[Value], bool]:
        distinct = dict.fromkeys(bits for bits, _ in outcomes)
        with self._lock:
            values, converged = self._values_of([State(self.task, bits) for bits in distinct])
        following = dict(zip(distinct, values, strict=True))
        discount = self._runner.settings.discount or 1.0
        return [after_step(following[bits], cost, discount) for bits, cost in outcomes], converged

    def _values_of(self, states: list[State]) -> tuple[list[Value], bool]:
        """They share the trials. Also tells whether all the values are exact."""
        runner, values, converged = self._runner, [], True
        if self.task.discounted:
            rough, sampled = zip(*map(runner.look_ahead, states), strict=True)
            if any(sampled):  # searches would differ more by their samples than by their states
                return list(rough), False
        trials = -(-(runner.settings.trials or 0) // len(states))
        for state in states:
            converged &= runner.decide(state, trials, clock(), math.inf).converged
            values.append(runner.queries.bounds(state).optimistic)
        return values, converged

    def _choice_by_choice(self, operators: Operators, action: int, bits: bytes) -> StateQueries:
        """Where outcomes are too many: each choice is judged with the rest at their likeliest."""
        own = operators.copied(probability=operators.probability.copy())
        queries = StateQueries(own)
        queries.sample(action, bits, 0)
        choices = {node: children_of(own, node) for node in queries.fired() if own.credal[node]}

        def force(branches: list[int], chosen: int | None = None) -> None:
            chosen = chosen or max(branches, key=operators.probability.__getitem__)
            own.probability[branches] = np.equal(branches, chosen)

        for branches in choices.values():
            force(branches)
        probes: _Outcomes = []
        for branches in choices.values():
            for branch in branches:
                force(branches, branch)
                probes.append(queries.sample(action, bits, 0))
            force(branches)
        scores = self._scores(self._values(probes)[0] if probes else [])
        by_branch = dict(zip(chain(*choices.values()), scores, strict=True))
        own.probability[:] = operators.probability
        for group in _linked_choices(operators, action):
            if not choices.keys().isdisjoint(group):
                _make_worst(own.probability, self.task.grounding, operators, group, by_branch)
        return queries


def _linked_choices(operators: Operators, action: int) -> list[list[int]]:
    """The imprecise choices of an action, in groups that can only move together."""
    groups, nodes = defaultdict(list), [action]
    for node in nodes:
        nodes += children_of(operators, node)
        if operators.credal[node]:
            groups[operators.credal_sets[operators.credal[node]].family or -node].append(node)
    return list(groups.values())


def _make_worst(
    probability: Floats,
    grounding: Grounding,
    operators: Operators,
    group: list[int],
    scores: dict[int, float],
) -> None:
    """Sets the probabilities of a group's branches, given a score for those that were judged."""
    branches = [children_of(operators, choice) for choice in group]
    if len(group) == 1:
        corners = corners_of(operators, operators.credal_sets[operators.credal[group[0]]])
        probability[branches[0]] = corners[np.argmax(corners @ [scores[b] for b in branches[0]])]
        return
    from thts.model.joint_choices import JointChoices  # SciPy is slow to import

    with suppress(AmountError):  # with no assignment in common, they stay nominal
        nodes = list(chain(*branches))
        worst = JointChoices(grounding, operators, group).worst_for_branches(scores)
        probability[nodes] = worst[nodes]
