"""A user's own model: checking what it says, and numbering its states for the kernel."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thts.compiled.machine import clock
from thts.errors import InputError
from thts.model.imprecise.credal import CredalSet
from thts.model.operators import Operators
from thts.search.adapters.common_numbers import CommonNumbers
from thts.search.adapters.outcome_checks import Outcome, checked_outcomes
from thts.search.adapters.state_space import StateSpace
from thts.search.common.objective import Objective
from thts.search.model_interface import ACTION_BITS, MOST_ACTIONS

_LARGEST_REWARD = 1e100

Transition = tuple[float, int, float]  # probability, code, reward


class Simulator(StateSpace):
    """See docs/simulators.md for what a model provides. A *code* is a state as one word."""

    discounted = True
    bytes_per_state = 500  # a guess, for a small tuple and its entries in the tables

    def __init__(self, model: Any, rng: random.Random) -> None:
        provided = {n for n in ("actions", "step", "outcomes") if callable(getattr(model, n, None))}
        if "actions" not in provided or len(provided) == 1:
            raise InputError(
                f"Expected a task from thts.load, or a model, not {type(model).__name__}. A model "
                "has actions(state), and step(state, action, rng) or outcomes(state, action)."
            )
        self.model, self.rng = model, rng
        self._common = CommonNumbers(hash(rng.getstate()[1]))
        self.lists_outcomes = self.imprecise = "outcomes" in provided
        self.step = model.step if "step" in provided else self._step_by_outcomes
        self.operators = Operators(word_count=1, action_count=MOST_ACTIONS, kind=np.zeros(1))
        declared = getattr(model, "reward_bounds", None)
        self.declares_bounds = declared is not None
        self.lowest_reward, self.highest_reward = _checked_bounds(declared)
        self.objective, self.discount = Objective(), 0.0  # of the search, for higher rewards
        self.known: dict[int, tuple[Any, Sequence[Any]]] = {}  # each state, with its actions
        self._codes: dict[Hashable, int] = {}
        self._count = 0
        self._tallies: dict[tuple[int, int], Counter[tuple[int, float]]] = {}
        self._short: list[tuple[int, int]] = []  # the pairs that `top_up` has yet to look at

    def code_of(self, state: Any) -> int:
        try:
            code = self._codes.get(state)
        except TypeError:
            raise InputError(
                f"A model's states must be hashable, such as tuples; {type(state).__name__} is not."
            ) from None
        if code is None:
            actions = self.actions_in(state)
            if len(actions) > MOST_ACTIONS:
                raise InputError(
                    f"A state has {len(actions):,} actions; {MOST_ACTIONS:,} is the most."
                )
            self._count += 1
            code = self._codes[state] = self._count << ACTION_BITS | len(actions)
            self.known[code] = state, actions
        return code

    def actions_in(self, state: Any) -> Sequence[Any]:
        actions = self.model.actions(state)
        if isinstance(actions, (tuple, range)):
            return actions
        if not hasattr(actions, "__iter__"):
            raise InputError(
                f"actions(state) gave {actions!r}. Give a sequence, empty in a terminal state."
            )
        return tuple(actions)

    def draw(self, code: int, position: int, sample: int | None = None) -> tuple[int, float]:
        """A numbered sample meets the same random numbers whatever the action."""
        state, actions = self.known[code]
        rng = self.rng if sample is None else self._common.begin(code, sample)
        following, reward = checked_step(self.step(state, actions[position], rng))
        return self.code_of(following), self.checked_reward(reward)

    def transitions(
        self, code: int, position: int, samples: int, deadline: float
    ) -> tuple[list[Transition], CredalSet | None]:
        """The model's own, or else the shares of at least so many samples, which are kept.

        After the deadline, one sample has to do.
        """
        if self.lists_outcomes:
            state, actions = self.known[code]
            listed, bounds = self._outcomes(state, actions[position])
            rows = [(p, self.code_of(after), self.checked_reward(r)) for p, after, r in listed]
            return rows, bounds
        tally = self._tallies.setdefault((code, position), Counter())
        for sample in range(tally.total(), samples):
            if sample and clock() > deadline:
                break
            tally[self.draw(code, position, sample)] += 1
        total = tally.total()
        return [(count / total, *outcome) for outcome, count in tally.items()], None

    def top_up(self, samples: int, has_time: Callable[[], bool]) -> bool:
        """Samples on until every pair has so many, and tells whether it got there."""
        self._short = self._short or list(self._tallies)
        while self._short:
            tally = self._tallies[self._short[-1]]
            for sample in range(tally.total(), samples):
                if not has_time():
                    return False
                tally[self.draw(*self._short[-1], sample)] += 1
            self._short.pop()
        return True

    def keep_only(self, words: NDArray[np.int64]) -> None:
        """Samples are kept if all their states are."""
        self.known = {code: self.known[code] for code in words.tolist()}
        self._codes = {state: code for code, (state, _) in self.known.items()}
        self._tallies = {
            pair: tally
            for pair, tally in self._tallies.items()
            if pair[0] in self.known and all(code in self.known for code, _ in tally)
        }
        self._short = []

    def checked_reward(self, reward: Any) -> float:
        try:
            if self.lowest_reward <= reward <= self.highest_reward:
                return float(reward)
            is_finite = abs(reward) < _LARGEST_REWARD
        except (TypeError, ValueError):
            is_finite = False
        if not is_finite:
            raise InputError(f"A reward must be a finite number, not {reward!r}.")
        if self.declares_bounds:
            raise InputError(
                f"The reward {reward} is outside reward_bounds={self.model.reward_bounds}."
            )
        # With a margin, so that this is rare, and so that unexplored states stay tempting.
        self.highest_reward = 2.0 * float(reward)
        self.objective.lowest_cost = -self.highest_reward / (1 - self.discount)
        return float(reward)

    def note_estimate(self, value: float) -> None:
        if not self.declares_bounds:
            self.checked_reward(value * (1 - self.discount))

    def bits_of(self, state: Any) -> bytes:
        return np.int64(self.code_of(state)).tobytes()

    def state_at(self, words: NDArray[np.int64]) -> Any:
        return self.known[int(words[0])][0]

    def choices(self, state: Any) -> dict[int, Any]:
        return dict(enumerate(self.known[self.code_of(state)][1]))

    def namer(self, state: Any) -> Callable[[int], Any]:
        return self.known[self.code_of(state)][1].__getitem__

    def features(self, state: Any) -> NDArray[Any]:
        return np.asarray(state)

    def _outcomes(self, state: Any, action: Any) -> tuple[list[Outcome], CredalSet | None]:
        return checked_outcomes(self.model.outcomes(state, action), state, action)

    def _step_by_outcomes(self, state: Any, action: Any, rng: random.Random) -> tuple[Any, float]:
        listed, _ = self._outcomes(state, action)
        return rng.choices(listed, [p for p, _, _ in listed])[0][1:]


def checked_step(result: Any) -> Sequence[Any]:
    if not isinstance(result, (tuple, list)) or len(result) != 2:
        raise InputError(f"step(state, action, rng) must give (state, reward), not {result!r}.")
    return result


def _checked_bounds(declared: Any) -> tuple[float, float]:
    if declared is None:
        return -_LARGEST_REWARD, 2.0
    try:
        lowest, highest = map(float, declared)
        if -_LARGEST_REWARD < lowest <= highest < _LARGEST_REWARD:
            return lowest, highest
    except (TypeError, ValueError):
        pass
    raise InputError(f"reward_bounds must be a finite (lowest, highest), not {declared!r}.")
