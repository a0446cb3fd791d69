"""Drives the kernel through one decision: keeps the budget, and answers what it hands back."""

import math
from typing import Any, Protocol

from thts.compiled.machine import clock
from thts.errors import InputError
from thts.search.auto.schedule import double_samples, use_final_penalty
from thts.search.build import Builder
from thts.search.common.meter import (
    ANSWERED,
    DONE,
    NEEDS_CLEAN_SLATE,
    NEEDS_PRIOR,
    NEEDS_SAMPLES,
    NO_LIMIT,
    OUT_OF_MEMORY,
    PAUSED,
    WORK_PER_TRIAL,
    Counts,
)
from thts.search.common.values import Value
from thts.search.decision import Decision
from thts.search.graph.pools import is_full
from thts.search.guidance.prior_server import BatchServer
from thts.search.ingredients.custom import check_answers
from thts.search.loop import (
    ABANDON_TRIALS,
    ANSWER_IF_CONVERGED,
    ENUMERATE,
    FINISH_STORING,
    MOVE_ROOT,
    PREPARE_ROOT,
    RECOMMEND,
    RUN_TRIALS,
    run,
)
from thts.search.memory_cap import MemoryCap
from thts.search.prior import BatchPrior
from thts.search.queries import Queries

SLICE = 0.05  # seconds in the kernel before Python may handle Ctrl-C
_LAST_SECONDS = 0.015  # before a deadline, when nothing may stall


class Proof(Protocol):
    """Whoever runs a search for a proof, which needs the whole graph."""

    def on_pause(self) -> None: ...

    def before_reclaiming(self) -> None: ...


class Runner:
    """Takes the planner's arguments. Only one thread at a time may use it."""

    def __init__(self, task: Any, arguments: dict[str, Any], proof: Proof | None = None) -> None:
        self._builder = builder = Builder(task, arguments)
        self.settings, self._states, prior = builder.settings, builder.states, builder.prior
        self._proof, self._counts = proof, Counts()
        self.memory = MemoryCap(self._states, self.settings, prior is not None)
        self._batches = BatchServer(prior) if isinstance(prior, BatchPrior) else None
        self._start_over()
        run.compile()

    def _start_over(self) -> None:
        graph, component = self.memory.fresh_graph()
        self._search = self._builder.search(graph, component, self._counts, self._proof is not None)
        self._root_state = self._search.root_state.data.cast("B")
        self.queries = Queries(self._search, self._states, self.settings)
        self.status = DONE  # why the kernel last left off its trials

    def reset(self) -> None:
        self._start_over()
        self._states.keep_only(self._search.root_state[:0])

    def decide(
        self, state: Any, trials: int, started: float, deadline: float, may_skip_root: bool = False
    ) -> Decision:
        search, meter, trials_before = self._search, self._search.meter, self._counts.trials
        if started > deadline - _LAST_SECONDS:
            self.memory.arena.use_huge_pages(False)
        self._root_state[:] = self._states.bits_of(state)
        meter.trials_left, meter.deadline, meter.may_skip_root = trials, deadline, may_skip_root
        search.sweep.allowance = min(trials * WORK_PER_TRIAL, NO_LIMIT)
        status = self._run(MOVE_ROOT | PREPARE_ROOT | ANSWER_IF_CONVERGED)
        if status == ANSWERED:
            self.status = DONE
            self.memory.release_old_graph(started)
        else:
            self._prepare(status, deadline)
            self._run_trials(started, deadline)
            run(search, RECOMMEND | FINISH_STORING * (self._proof is not None))
        name, report = self._states.namer(state), search.report
        verdict, action = report.verdict, report.recommended
        return Decision(
            action=name(action) if action >= 0 else None,
            held_action=name(verdict.held_action) if verdict.held_action >= 0 else None,
            guaranteed_goal_probability=verdict.guarantee,
            has_policy=verdict.has_policy,
            converged=verdict.converged,
            optimal=verdict.optimal,
            dead_end=verdict.dead_end,
            stop_is_best=verdict.gives_up and verdict.optimal,
            trials=self._counts.trials - trials_before,
            seconds=clock() - started,
            _gives_up=verdict.gives_up,
            _options=self.queries.packed_options(name),
        )

    def look_ahead(self, state: Any) -> tuple[Value, bool]:
        """One step, on the same random numbers in every state; and whether that took samples."""
        model = self._search.model
        first_sample, model.first_sample = model.first_sample, 0
        self.decide(state, 0, clock(), math.inf)
        model.first_sample += first_sample
        graph = self._search.graph
        root = graph.nodes[graph.root]
        options = [graph.edges[edge].q for edge in range(root.first_edge, root.edge_end)]
        best = min(options, key=lambda q: q.cost, default=graph.optimistic[graph.root].value)
        return best, root.is_sampled

    def pause_at_work(self, work: int) -> None:
        """0 for never."""
        self._search.meter.pause_at_work = work

    def enumerate_states(self, work: int, deadline: float) -> int:
        """Goes on expanding all that the last root can reach. DONE once nothing is left."""
        meter, status = self._search.meter, PAUSED
        use_final_penalty(self._search)
        meter.pause_at_work, meter.deadline = work, deadline
        while status == PAUSED and meter.work < work and clock() < deadline:
            meter.pause_at = min(deadline, clock() + SLICE)
            status = run(self._search, ENUMERATE)
        meter.pause_at_work = 0
        return status

    def take_over_from(self, other: "Runner") -> None:
        """After enumerating the states that the other was searching."""
        self._proof, self._counts = other._proof, other._counts
        self._search.meter.counts = self._counts
        self._counts.expansions += self._search.expander.enumerated

    def _run(self, jobs: int) -> int:
        """If the user's code failed, the graph holds answers that nobody gave."""
        status = run(self._search, jobs)
        try:
            self._builder.users.callbacks.raise_error()
            check_answers(self._search.custom)
        except BaseException:
            self._start_over()
            raise
        return status

    def _prepare(self, status: int, deadline: float) -> None:
        """Gives the root whatever the kernel found it to lack."""
        search, graph, is_short = self._search, self._search.graph, status == OUT_OF_MEMORY
        resample = self.status == NEEDS_SAMPLES and graph.nodes[graph.root].solved
        resample &= not search.model.is_slow
        if graph.expanded_count and (is_short or resample or self.memory.is_crowded(search)):
            self._reclaim(deadline, resample)
            if is_short:  # this one expansion may fill the new graph as it did the old
                self.memory.release_old_graph(math.inf)
            status = self._run(PREPARE_ROOT)
        if status == OUT_OF_MEMORY:
            megabytes = self.memory.megabytes
            self._start_over()
            raise InputError(f"One state's successors need over memory={megabytes:g} MB.")
        if status == NEEDS_PRIOR and self._batches:
            self._batches.serve_all(search.priors)
            self._run(PREPARE_ROOT)

    def _run_trials(self, started: float, deadline: float) -> None:
        search, memory = self._search, self.memory
        memory.release_old_graph((started + deadline) / 2)
        while (time := clock()) < deadline:
            relaxed = time < deadline - _LAST_SECONDS
            memory.arena.use_huge_pages(relaxed)
            search.meter.pause_at = min(deadline - relaxed * _LAST_SECONDS, time + SLICE)
            status = self.status = self._run(RUN_TRIALS)
            if status == DONE or (status == NEEDS_SAMPLES and not self._has_samples(deadline)):
                return
            if status == NEEDS_CLEAN_SLATE:
                self._reclaim(deadline, resample=False, keep=False)
            elif status in (OUT_OF_MEMORY, NEEDS_SAMPLES):
                # Late in a decision, there is no time to save much: leave it to the next one.
                if 2 * clock() > started + deadline or self._proof is not None:
                    return
                self._reclaim(deadline, status == NEEDS_SAMPLES)
                if not is_full(search.graph):
                    self._prepare(self._run(MOVE_ROOT | PREPARE_ROOT), deadline)
                if is_full(search.graph):  # the root's own outcomes fill it
                    return
                memory.release_old_graph((clock() + deadline) / 2)
            elif status == NEEDS_PRIOR and self._batches:
                if self._batches.would_miss(deadline):
                    return
                self._batches.serve(search.priors)
            elif self._proof is not None:
                self._proof.on_pause()

    def _has_samples(self, deadline: float) -> bool:
        """A model's are gathered before the graph is rebuilt. Each counts as a trial."""
        meter = self._search.meter

        def has_time() -> bool:
            meter.trials_left -= meter.trials_left > 0
            return meter.trials_left > 0 and clock() < deadline

        return self._states.top_up(2 * self._search.steering.samples, has_time)

    def _reclaim(self, deadline: float, resample: bool, keep: bool = True) -> None:
        search = self._search
        if self._proof is not None:
            self._proof.before_reclaiming()
        if resample:
            double_samples(search)
            self.status = DONE
        run(search, ABANDON_TRIALS)
        try:
            self.memory.reclaim(search, deadline, resample, keep)
        except BaseException:  # Ctrl-C too: the old graph is spoilt, and the new one not in place
            self._start_over()
            raise
        if not resample:
            self._states.keep_only(search.graph.states.words[1 : search.graph.states.count])
