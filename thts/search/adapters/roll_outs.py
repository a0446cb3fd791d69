"""Whole simulations of a user's model, in Python: the kernel's calls would slow each step."""

from collections.abc import Sequence
from typing import Any

from thts.compiled.machine import clock
from thts.search.adapters.simulator import Simulator, checked_step
from thts.search.adapters.user_functions import UserFunctions
from thts.search.common.meter import Meter
from thts.search.guides import distribution
from thts.search.settings import Settings

_SEQUENCES = frozenset([tuple, list, range])
_QUICK_STEP = 1e-4  # seconds; a model this quick would notice a look at the clock at every step


class RollOuts:
    def __init__(
        self, simulator: Simulator, settings: Settings, users: UserFunctions, meter: Meter
    ) -> None:
        self._simulator, self._settings, self._users, self._meter = (
            simulator,
            settings,
            users,
            meter,
        )
        self._steps_unchecked, self._worst_played = 0, 0.0

    def estimate_batch(self) -> None:
        """A state that there is no time for counts meanwhile as the worst so far."""
        batch, rewards = self._users.batch, list[float]()
        for state in self._users.batch_states():
            if (reward := self.play(state)) is None:
                break
            rewards.append(reward)
        self._worst_played = min([self._worst_played, *rewards])
        batch.values[: batch.count] = self._worst_played
        batch.values[: len(rewards)] = rewards
        batch.unfinished = batch.count - len(rewards)

    def play(self, state: Any) -> float | None:
        """The discounted reward, or None at the deadline."""
        simulator, settings, deadline = self._simulator, self._settings, self._meter.deadline
        actions_in, rng, discount = simulator.model.actions, simulator.rng, settings.discount or 1.0
        step, uniform = getattr(simulator.model, "play", simulator.step), rng.random
        is_random = settings.simulation in ("none", "random") and not self._users.simulation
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
            position = int(uniform() * len(actions)) if is_random else self._guided(state, actions)
            result = step(state, actions[position], rng)
            try:
                state, reward = result
                total += weight * reward
            except (TypeError, ValueError):
                simulator.checked_reward(checked_step(result)[1])
                raise
            weight *= discount
        self._steps_unchecked = 15 * (clock() - started < _QUICK_STEP * count)
        if self._users.estimator and simulator.actions_in(state):
            total += weight * self._users.estimates([state])[0]
        if not simulator.declares_bounds or total != total:
            simulator.checked_reward(total * (1 - discount))
        return float(total)

    def _guided(self, state: Any, actions: Sequence[Any]) -> int:
        settings, rng = self._settings, self._simulator.rng
        is_other = rng.random() < settings.other_share
        kind = settings.other_simulation if is_other else settings.simulation
        if self._users.prior and "asnet" in kind:
            chances = distribution(self._users.prior([state])[0], dict(enumerate(actions)), None)
            if kind == "max-asnet":
                return int(chances.argmax())
            return rng.choices(range(len(actions)), chances.tolist())[0]
        if self._users.simulation and not is_other:
            return self._users.chosen(state, actions)
        return rng.randrange(len(actions))
