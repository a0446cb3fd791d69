"""The functions that a user gives a planner, as the kernel calls them."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thts.compiled.callbacks import Callbacks
from thts.errors import InputError
from thts.heuristics.interface import FAR, make_batch
from thts.search.adapters.state_space import StateSpace
from thts.search.common.meter import WORK_BETWEEN_CLOCK_CHECKS
from thts.search.guides import Batched, as_batched, distribution, number
from thts.search.prior import BatchPrior, Prior
from thts.search.settings import PLUGGABLE
from thts.validation import refuse


class UserFunctions:
    def __init__(self, states: StateSpace, prior: Any, value: Any, given: dict[str, Any]) -> None:
        self.functions = {name: given[name] for name in PLUGGABLE if callable(given.get(name))}
        for name in PLUGGABLE:
            if name not in self.functions and given.get(name) == "custom":
                raise InputError(f'For {name}, give the function itself in place of "custom".')
        self.has_prior, self.has_critic = prior is not None, value is not None
        self.network: Prior | None = prior if self.has_prior and isinstance(prior, Prior) else None
        refuse(
            (
                self.has_prior and self.network is None and not callable(prior),
                f"Expected a prior, not {type(prior).__name__}. See asnets.load.",
            ),
            (
                self.has_critic and not states.discounted,
                "value= is a critic of rewards, and this is a goal problem. Give heuristic=.",
            ),
            (
                states.discounted and "heuristic" in self.functions,
                "heuristic= estimates costs to a goal, and this is a reward problem. Give value=.",
            ),
        )
        self._states, self.callbacks = states, Callbacks()
        self.batch = make_batch(states.operators.word_count)
        self.prior = self._guide("prior", None if self.network else prior)
        self.estimator = self._guide("value", value) or self._guide("heuristic")
        self.simulation = self._guide("simulation")

    def _guide(self, name: str, function: Callable[..., Any] | None = None) -> Batched | None:
        function = self.functions.get(name) if function is None else function
        return None if function is None else as_batched(name, function, self._states.features)

    def batch_prior(self) -> BatchPrior | None:
        if self.prior is None:
            return None
        return BatchPrior(self._priors, self.prior.size, WORK_BETWEEN_CLOCK_CHECKS)

    def _priors(self, words: NDArray[np.int64]) -> tuple[Any, Any]:
        assert self.prior
        states = [self._states.state_at(row) for row in words]
        every_choice = list(map(self._states.choices, states))
        rows = np.zeros((len(states), max(map(max, every_choice)) + 1), np.float32)
        for row, choices, answer in zip(rows, every_choice, self.prior(states), strict=True):
            row[list(choices)] = distribution(answer, choices, self._states.shared_actions)
        return rows, np.zeros(len(states), np.float32)

    def batch_states(self) -> list[Any]:
        rows = self.batch.states.reshape(-1, self._states.operators.word_count)
        return [self._states.state_at(words) for words in rows[: self.batch.count]]

    def estimate_batch(self) -> None:
        self.batch.values[: self.batch.count] = self.estimates(self.batch_states())

    def estimates(self, states: list[Any]) -> list[float]:
        """By a heuristic in a goal problem, and by a critic in a reward problem."""
        assert self.estimator
        name, size = "value" if self.has_critic else "heuristic", self.estimator.size
        chunks = (self.estimator(states[at : at + size]) for at in range(0, len(states), size))
        values = [number(name, answer) for chunk in chunks for answer in chunk]
        for value in values:
            if not self.has_critic and value < 0:
                raise InputError(f"heuristic= gives costs, which are 0 or more, not {value}.")
            if self.has_critic and not abs(value) < FAR:
                raise InputError(f"value= must give a finite reward, not {value}.")
            self._states.note_estimate(value)
        return [value if value == math.inf else min(value, FAR) for value in values]

    def simulate_step(self, words: NDArray[np.int64]) -> int:
        """The kernel's number for the action, or -1."""
        state = self._states.state_at(words)
        choices = self._states.choices(state)
        return list(choices)[self.chosen(state, list(choices.values()))] if choices else -1

    def chosen(self, state: Any, actions: Sequence[Any]) -> int:
        """The position of the simulation function's action."""
        assert self.simulation
        (action,) = self.simulation([state])
        for names in (actions, map(str, actions)):
            for position, name in enumerate(names):
                if name == action:
                    return position
        raise InputError(f"simulation= gave {action!r}, which is not an action of {state!r}.")
