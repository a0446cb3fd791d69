"""The planner: it drives the kernel, keeps the budget, and answers what the kernel hands back."""

import math
import threading
from typing import Any

import numpy as np

from thts.compiled.machine import clock
from thts.errors import InputError, checked_seed
from thts.heuristics import HEURISTICS
from thts.model.task import State, Task
from thts.search.assembly import assemble
from thts.search.context import DONE, NEEDS_PRIOR, NEEDS_SAMPLES, OUT_OF_MEMORY
from thts.search.convergence import PROVING, is_converged
from thts.search.decision import Decision
from thts.search.dives import trust_in_prior
from thts.search.housekeeping import Housekeeper
from thts.search.loop import MOVE_ROOT, PREPARE_ROOT, RECOMMEND, RUN_TRIALS, run
from thts.search.outcomes import MOST_SAMPLES
from thts.search.prior import BatchPrior, Prior
from thts.search.settings import LARGEST_COUNT, resolve
from thts.search.values import UNBOUNDED

_SLICE = 0.05  # seconds in the kernel before Python may handle Ctrl-C
_HOME_STRETCH = 0.015  # before a deadline, when nothing may stall


class Planner:
    """Chooses actions in one task. Keywords override the settings of the algorithm."""

    _searches_on_when_full = True

    def __init__(
        self,
        task: Task,
        *,
        prior: Prior | None = None,
        algorithm: str = "auto",
        seed: int | None = None,
        **overrides: Any,
    ) -> None:
        if not isinstance(task, Task):
            raise InputError(f"Expected a task, not {type(task).__name__}. Get one from thts.load.")
        if prior is not None and not isinstance(prior, Prior):
            raise InputError(f"Expected a prior, not {type(prior).__name__}. See asnets.load.")
        self.task = task
        self.settings = resolve(algorithm, overrides, task.discounted)
        if prior is None and self.settings.needs_prior:
            raise InputError(
                f'"{algorithm}" with these settings needs a prior: prior= or --policy.'
            )
        if prior is None and self.settings.device is not None:
            raise InputError(
                f'The device "{self.settings.device}" is for a network: give prior= or --policy.'
            )
        self._prior = prior.bind(task, self.settings.device) if prior else None
        self._housekeeper = Housekeeper(task.operators, self.settings)
        graph = self._housekeeper.fresh_graph()
        self.search = assemble(task, self.settings, graph, self._prior, checked_seed(seed))
        self._root_state = self.search.root_state.data.cast("B")
        self._lock = threading.Lock()
        self._batch_seconds = 0.0
        self.status = DONE  # why the kernel last left off its trials
        run.compile()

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
        self, state: State, *, seconds: float | None = None, trials: int | None = None
    ) -> Decision:
        """The action to take. A budget given here replaces the planner's for this decision."""
        started = clock()
        budget = self.settings
        if seconds is not None or trials is not None:
            budget = resolve("auto", {"seconds": seconds, "trials": trials})
        deadline = math.inf if budget.seconds is None else started + budget.seconds
        with self._lock:
            search = self.search
            if started > deadline - _HOME_STRETCH:
                self._housekeeper.arena.use_huge_pages(False)
            self._root_state[:] = self.task.bits_of(state)
            allowed = LARGEST_COUNT if budget.trials is None else budget.trials
            search.trials_left = allowed if self.settings.recommendation != "prior" else 0
            trials_before = search.counts.trials
            self._prepare(deadline)
            self._run_trials(started, deadline)
            run(search, RECOMMEND)
            return self._decision(search.counts.trials - trials_before, started)

    def _prepare(self, deadline: float) -> None:
        search = self.search
        status = run(search, MOVE_ROOT | PREPARE_ROOT)
        resample = self.status == NEEDS_SAMPLES and search.graph.nodes[search.root].solved
        if status == OUT_OF_MEMORY or resample or self._housekeeper.is_crowded(search):
            self._reclaim(deadline, resample)
            status = run(search, PREPARE_ROOT)
        if status == OUT_OF_MEMORY:
            raise InputError(
                f"One state's successors need over memory={self.settings.memory:g} MB."
            )
        if status != DONE:
            self._serve(status)
            run(search, PREPARE_ROOT)

    def _run_trials(self, started: float, deadline: float) -> None:
        search, housekeeper = self.search, self._housekeeper
        housekeeper.release_old_graph((started + deadline) / 2)
        while (time := clock()) < deadline:
            relaxed = time < deadline - _HOME_STRETCH
            housekeeper.arena.use_huge_pages(relaxed)
            search.pause_at = min(deadline - relaxed * _HOME_STRETCH, time + _SLICE)
            status = self.status = run(search, RUN_TRIALS)
            if status == DONE:
                return
            if status in (OUT_OF_MEMORY, NEEDS_SAMPLES):
                # Late in a decision, there is no time to save much: leave it to the next one.
                if 2 * clock() > started + deadline or not self._searches_on_when_full:
                    return
                self._reclaim(deadline, status == NEEDS_SAMPLES)
                self._prepare(deadline)
                housekeeper.release_old_graph((clock() + deadline) / 2)
            elif status == NEEDS_PRIOR and clock() + self._batch_seconds > deadline:
                self._batch_seconds *= 0.9  # so that one slow batch does not end all searching
                return
            else:
                self._serve(status)

    def _serve(self, status: int) -> None:
        search = self.search
        if status == NEEDS_PRIOR and isinstance(self._prior, BatchPrior):
            started, states = clock(), search.graph.states
            waiting = search.waiting[: search.waiting_count]
            answers = self._prior.evaluate(states.words.reshape(-1, states.word_count)[waiting])
            for state, probabilities, risk in zip(waiting.tolist(), *answers, strict=True):
                row = states.rows[state]
                span = np.s_[row.first_preference : row.first_preference + row.preference_count]
                states.preference[span] = probabilities[states.preferred_action[span]]
                row.risk, row.has_prior = risk, True
            search.waiting_count = 0
            self._batch_seconds = clock() - started

    def _reclaim(self, deadline: float, resample: bool) -> None:
        if resample:
            self.search.recipe.samples = min(2 * self.search.recipe.samples, MOST_SAMPLES)
            self.status = DONE
        self._housekeeper.reclaim(self.search, deadline, resample)

    def _decision(self, trials: int, started: float) -> Decision:
        search, settings = self.search, self.settings
        graph, converged = search.graph, is_converged(search)
        row = graph.states.rows[graph.nodes[search.root].state]
        held = graph.pessimistic[search.root]
        exact, discounted = not search.has_sampled, self.task.discounted
        is_held = exact and not discounted
        guaranteed = 1.0 if row.is_goal else held.value.goal_probability * is_held
        exhausted = converged and search.recipe.penalty == UNBOUNDED and guaranteed == 0 and exact
        dead_end = row.heuristic == math.inf or exhausted
        admissible = HEURISTICS[settings.heuristic].admissible or search.proof == PROVING
        proved = exact and (admissible or discounted)
        return Decision(
            action=self.task.action_at(search.recommended) if search.recommended >= 0 else None,
            held_action=self.task.action_at(graph.edges[held.edge].action) if held.edge else None,
            guaranteed_goal_probability=min(guaranteed, 1.0),
            has_policy=exact and (converged or graph.nodes[search.root].was_solved),
            converged=converged,
            optimal=converged and (proved or dead_end or row.is_goal),
            dead_end=dead_end,
            trials=trials,
            seconds=clock() - started,
            _task=self.task,
            _penalty=settings.dead_end_penalty or 0.0,
            _idle_cost=search.discounting.idle_cost if discounted else None,
            _is_held=is_held,
            _options=search.options.memory[: search.option_count].tobytes(),
        )
