"""The planner, as users see it."""

import math
import threading
from dataclasses import replace
from typing import Any, NoReturn

from thts.compiled.machine import clock
from thts.search.decision import Decision
from thts.search.queries import Queries
from thts.search.runner import Runner
from thts.search.settings import Budget
from thts.validation import validated

_FALLBACK_MEMORY = 1 / 8  # of the cap


class Planner:
    """Chooses actions in one task or model. Keywords override the settings of the algorithm."""

    def __init__(
        self,
        task: Any,
        *,
        prior: Any = None,
        value: Any = None,
        algorithm: str = "auto",
        seed: int | None = None,
        **overrides: Any,
    ) -> None:
        arguments = dict(overrides, prior=prior, value=value, algorithm=algorithm, seed=seed)
        self._runner, self._fallback = Runner(task, arguments), Fallback(task, arguments)
        self.task, self.settings, self._lock = task, self._runner.settings, threading.Lock()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "A Planner cannot be pickled or copied, as its search lies in this process's memory. "
            "Send the task and the settings, and make a Planner from them there."
        )

    def reset(self) -> None:
        """Forgets all that it has searched."""
        with self._lock:
            self._runner.reset()
            self._fallback.planner = None

    @property
    def queries(self) -> Queries:
        """For the project's own use, between decisions."""
        return self._runner.queries

    @property
    def counts(self) -> dict[str, int]:
        """The work done since the planner was made."""
        return self.queries.counts

    @property
    def trust(self) -> float:
        """From 0 to 1: how well the prior's dives have done. It starts at 1."""
        return self.queries.trust

    def decide(
        self, state: Any, *, seconds: float | None = None, trials: int | None = None
    ) -> Decision:
        """The action to take. A budget given here replaces the planner's for this decision."""
        started = clock()
        budget: Budget = self.settings
        if seconds is not None or trials is not None:
            budget = validated(Budget, {"seconds": seconds, "trials": trials})
        trials, deadline = budget.limits(started)
        trials *= self.settings.recommendation != "prior"
        with self._lock:
            decision = self._runner.decide(state, trials, started, deadline)
            if decision.converged and not decision.held_action:
                return self._fallback.decide(self._runner, state, decision, trials, deadline)
            return decision


class Fallback:
    """A second planner, for states where the first has converged on giving up.

    Where the worst case is lost whatever we do, nature may yet be kinder. And where the file's
    metric says to stop, whoever asks for an action wants the goal.
    """

    def __init__(self, task: Any, arguments: dict[str, Any]) -> None:
        self._task, self._arguments = task, arguments
        self.planner: Planner | None = None

    def decide(
        self, first: Runner, state: Any, lost: Decision, trials: int, deadline: float
    ) -> Decision:
        started, changes = clock(), dict[str, Any]()
        if first.queries.is_adversarial:
            changes["nature"] = "nominal"
        elif lost._gives_up and first.settings.dead_end_penalty == self._task.dead_end_penalty:
            changes["dead_end_penalty"] = math.inf
        if not changes or lost.dead_end or not lost.action:
            return lost
        if self.planner is None:
            changes["memory"] = max(1.0, first.settings.memory * _FALLBACK_MEMORY)
            self.planner = Planner(self._task, **self._arguments | changes)
        second = self.planner.decide(
            state,
            seconds=None if deadline == math.inf else max(0.0, deadline - clock()),
            trials=max(0, trials - lost.trials),
        )
        return replace(
            lost,
            action=second.action,
            converged=second.converged,
            dead_end=second.dead_end,
            trials=lost.trials + second.trials,
            seconds=lost.seconds + clock() - started,
        )
