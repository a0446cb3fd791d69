"""The planner: it drives the kernel, keeps the budget, and answers what the kernel hands back."""

import math
import threading
from dataclasses import replace
from typing import Any, NoReturn

from thts.compiled.machine import clock
from thts.errors import InputError
from thts.model.simulator import Simulator
from thts.search.batches import BatchServer
from thts.search.context import (
    ANSWERED,
    DONE,
    NEEDS_CLEAN_SLATE,
    NEEDS_PRIOR,
    NEEDS_SAMPLES,
    NO_LIMIT,
    OUT_OF_MEMORY,
    WORK_PER_TRIAL,
    Counts,
)
from thts.search.decision import Decision
from thts.search.dives import trust_in_prior
from thts.search.equipment import Equipment
from thts.search.graph import is_full
from thts.search.housekeeping import Housekeeper
from thts.search.loop import (
    ANSWER_IF_CONVERGED,
    MOVE_ROOT,
    PREPARE_ROOT,
    RECOMMEND,
    RUN_TRIALS,
    run,
)
from thts.search.outcomes import MOST_SAMPLES
from thts.search.prior import BatchPrior
from thts.search.rules import check_answers
from thts.search.settings import LARGEST_COUNT, Budget, validated

SLICE = 0.05  # seconds in the kernel before Python may handle Ctrl-C
_FALLBACK_MEMORY = 1 / 8  # of the cap
_HOME_STRETCH = 0.015  # before a deadline, when nothing may stall


class Planner:
    """Chooses actions in one task or model. Keywords override the settings of the algorithm."""

    _searches_on_when_full = True
    _falls_back = True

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
        self._equipment = Equipment(task, algorithm, prior, value, seed, overrides)
        self._arguments: dict[str, Any] = dict(
            overrides, prior=prior, algorithm=algorithm, seed=seed
        )
        self._world, self._prior = self._equipment.world, self._equipment.prior
        self.task, self.settings = task, self._equipment.settings
        self._housekeeper = Housekeeper(self._world, self.settings, self._prior is not None)
        self._counts = Counts()
        self._lock = threading.Lock()
        self._batches = BatchServer(self._prior) if isinstance(self._prior, BatchPrior) else None
        self._start_over()
        run.compile()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "A Planner cannot be pickled or copied, as its search lies in this process's memory. "
            "Send the task and the settings, and make a Planner from them there."
        )

    def reset(self) -> None:
        """Forgets all that it has searched."""
        with self._lock:
            self._start_over()
            if isinstance(self._world, Simulator):
                self._world.keep_only([])

    def _start_over(self) -> None:
        self.search = self._equipment.new_search(self._housekeeper.fresh_graph())
        self.search.counts = self._counts
        self.search.component = self._housekeeper.component
        self._root_state = self.search.root_state.data.cast("B")
        self._fallback: Planner | None = None
        self.status = DONE  # why the kernel last left off its trials

    @property
    def counts(self) -> dict[str, int]:
        """The work done since the planner was made."""
        counts = self.search.counts
        return {name: getattr(counts, name) for name in counts.numba_type.fields}

    @property
    def trust(self) -> float:
        """From 0 to 1: what the prior has delivered in the search. It starts at 1."""
        return trust_in_prior(self.search) if self._prior else 0.0

    def decide(
        self, state: Any, *, seconds: float | None = None, trials: int | None = None
    ) -> Decision:
        """The action to take. A budget given here replaces the planner's for this decision."""
        started = clock()
        budget: Budget = self.settings
        if seconds is not None or trials is not None:
            budget = validated(Budget, {"seconds": seconds, "trials": trials})
        deadline = math.inf if budget.seconds is None else started + budget.seconds
        with self._lock:
            allowed = LARGEST_COUNT if budget.trials is None else budget.trials
            allowed *= self.settings.recommendation != "prior"
            return self._decide(state, allowed, started, deadline)

    def _decide(self, state: Any, trials: int, started: float, deadline: float) -> Decision:
        search, trials_before = self.search, self._counts.trials
        if started > deadline - _HOME_STRETCH:
            self._housekeeper.arena.use_huge_pages(False)
        self._root_state[:] = self._world.bits_of(state)
        search.trials_left = trials
        search.deadline = self._equipment.answers.deadline = deadline
        search.sweep.allowance = min(trials * WORK_PER_TRIAL, NO_LIMIT)
        status = self._run(MOVE_ROOT | PREPARE_ROOT | ANSWER_IF_CONVERGED)
        if status == ANSWERED:
            self.status = DONE
            self._housekeeper.release_old_graph(started)
        else:
            self._prepare(status, deadline)
            self._run_trials(started, deadline)
            run(search, RECOMMEND)
        decision = self._decision(state, self._counts.trials - trials_before, started)
        if self._falls_back and decision.converged and not decision.held_action:
            return self._best_effort(state, decision, trials, started, deadline)
        return decision

    def _best_effort(
        self, state: Any, lost: Decision, trials: int, started: float, deadline: float
    ) -> Decision:
        """Where the worst case is lost whatever we do, nature may yet be kinder.

        And where the file's metric says to stop, whoever asks for an action wants the goal.
        """
        changes: dict[str, Any] = {}
        penalty = self.settings.dead_end_penalty
        if self.search.recipe.is_contested:
            changes["nature"] = "nominal"
        elif self.search.verdict.gives_up and penalty == self.task.dead_end_penalty:
            changes["dead_end_penalty"] = math.inf
        if not changes or lost.dead_end or not lost.action:
            return lost
        if self._fallback is None:
            changes["memory"] = max(1.0, self.settings.memory * _FALLBACK_MEMORY)
            self._fallback = Planner(self.task, **self._arguments | changes)
        hopeful = self._fallback.decide(
            state,
            seconds=None if deadline == math.inf else max(0.0, deadline - clock()),
            trials=max(0, trials - lost.trials),
        )
        return replace(
            lost,
            action=hopeful.action,
            converged=hopeful.converged,
            dead_end=hopeful.dead_end,
            trials=lost.trials + hopeful.trials,
            seconds=clock() - started,
        )

    def _run(self, jobs: int) -> int:
        """If the user's code failed, the graph holds answers that nobody gave."""
        status = run(self.search, jobs)
        try:
            self._equipment.answers.callbacks.raise_error()
            check_answers(self.search)
        except BaseException:
            self._start_over()
            raise
        return status

    def _prepare(self, status: int, deadline: float) -> None:
        """Gives the root whatever the kernel found it to lack."""
        search = self.search
        resample = self.status == NEEDS_SAMPLES and search.graph.nodes[search.root].solved
        resample &= not search.is_model
        is_short = status == OUT_OF_MEMORY
        if search.graph.expanded_count and (
            is_short or resample or self._housekeeper.is_crowded(search)
        ):
            self._reclaim(deadline, resample)
            if is_short:  # this one expansion may fill the new graph as it did the old
                self._housekeeper.release_old_graph(math.inf)
            status = self._run(PREPARE_ROOT)
        if status == OUT_OF_MEMORY:
            megabytes = self._housekeeper.megabytes
            self._start_over()
            raise InputError(f"One state's successors need over memory={megabytes:g} MB.")
        if status == NEEDS_PRIOR and self._batches:
            self._batches.serve_all(search)
            self._run(PREPARE_ROOT)

    def _run_trials(self, started: float, deadline: float) -> None:
        search, housekeeper = self.search, self._housekeeper
        housekeeper.release_old_graph((started + deadline) / 2)
        while (time := clock()) < deadline:
            relaxed = time < deadline - _HOME_STRETCH
            housekeeper.arena.use_huge_pages(relaxed)
            search.pause_at = min(deadline - relaxed * _HOME_STRETCH, time + SLICE)
            status = self.status = self._run(RUN_TRIALS)
            if status == DONE:
                return
            if status == NEEDS_CLEAN_SLATE:
                housekeeper.reclaim(search, deadline, resample=False, keep=False)
                continue
            if status == NEEDS_SAMPLES and not self._has_samples(deadline):
                return
            if status in (OUT_OF_MEMORY, NEEDS_SAMPLES):
                # Late in a decision, there is no time to save much: leave it to the next one.
                if 2 * clock() > started + deadline or not self._searches_on_when_full:
                    return
                self._reclaim(deadline, status == NEEDS_SAMPLES)
                if not is_full(search.graph):
                    self._prepare(self._run(MOVE_ROOT | PREPARE_ROOT), deadline)
                if is_full(search.graph):  # the root's own outcomes fill it
                    return
                housekeeper.release_old_graph((clock() + deadline) / 2)
            elif status == NEEDS_PRIOR and self._batches and self._batches.would_miss(deadline):
                return
            else:
                self._serve(status)

    def _has_samples(self, deadline: float) -> bool:
        """A model's are gathered before the graph is rebuilt. Each counts as a trial."""
        search = self.search

        def has_time() -> bool:
            search.trials_left -= search.trials_left > 0
            return search.trials_left > 0 and clock() < deadline

        world = self._world
        return not isinstance(world, Simulator) or world.top_up(2 * search.recipe.samples, has_time)

    def _serve(self, status: int) -> None:
        if status == NEEDS_PRIOR and self._batches:
            self._batches.serve(self.search)

    def _reclaim(self, deadline: float, resample: bool) -> None:
        if resample:
            self.search.recipe.samples = min(2 * self.search.recipe.samples, MOST_SAMPLES)
            self.status = DONE
        self._housekeeper.reclaim(self.search, deadline, resample)
        if isinstance(self._world, Simulator) and not resample:
            states = self.search.graph.states
            self._world.keep_only(states.words[1 : states.count].tolist())

    def _decision(self, state: Any, trials: int, started: float) -> Decision:
        search, name = self.search, self._world.namer(state)
        verdict, action = search.verdict, search.recommended
        return Decision(
            action=name(action) if action >= 0 else None,
            held_action=name(verdict.held_action) if verdict.held_action >= 0 else None,
            guaranteed_goal_probability=verdict.guarantee,
            has_policy=verdict.has_policy,
            converged=verdict.converged,
            optimal=verdict.optimal,
            dead_end=verdict.dead_end,
            stop_is_best=verdict.gives_up and verdict.optimal,
            trials=trials,
            seconds=clock() - started,
            _namer=name,
            _penalty=self.settings.dead_end_penalty or 0.0,
            _is_discounted=self._world.discounted,
            _is_held=verdict.is_held,
            _options=search.options.memory[: search.option_count].tobytes(),
        )
