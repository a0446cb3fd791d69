"""The planner that `solve` runs: it never samples or drops a state, and it races a flood.

Where a heuristic is dear and rules out little, it is quicker to list every state without one. So a
second, blind search gets a share of the work, and takes over if it gets to the end.
"""

import math
import warnings
from typing import Any

from thts.compiled.machine import clock
from thts.compiled.timing import running_clock
from thts.errors import InputError
from thts.heuristics.estimator import make_heuristic
from thts.heuristics.options import HeuristicOptions
from thts.model.successors import OUTCOME_LIMIT
from thts.model.task import Action, State, Task
from thts.search.context import DONE, OUT_OF_MEMORY, PAUSED
from thts.search.decision import Decision
from thts.search.loop import FINISH_STORING, FLOOD, run
from thts.search.planner import SLICE, Planner
from thts.search.settings import LARGEST_COUNT
from thts.search.values import is_out_of_range
from thts.solvers.policy_table import PolicyTable, read_policy

_WORK_BEFORE_FLOODING = 2_000_000
_DEAR_HEURISTIC = 20_000  # work for one batch
_SHARE, _SHARE_IF_DEAR = 1 / 16, 1 / 2
_FLOOD_MEMORY = 1 / 4  # of the cap


class _Flooded(Exception):
    """The blind search has every state."""


class Prover(Planner):
    _searches_on_when_full = False  # a proof needs the whole graph
    _falls_back = False

    def __init__(self, task: Task, **keywords: Any) -> None:
        started = running_clock()
        super().__init__(task, **keywords)
        if self.settings.backup != "bellman":
            raise InputError("Solving needs backup=bellman.")
        if self.settings.seconds is not None:  # the flood's must not compile on the user's time
            make_heuristic("zero", HeuristicOptions(task))
        self._blind: Planner | None = None
        self._tables: list[PolicyTable] = []
        self._unread: list[int] = []  # the nodes of starts whose policy is still only in the graph
        self.seconds_to_make = running_clock() - started

    def _start_over(self) -> None:
        super()._start_over()
        self.search.discounting.optimism, recipe = 1, self.search.recipe
        if recipe.is_contested:  # each new penalty would start the values afresh
            recipe.penalty = recipe.final_penalty

    def solve_start(self, state: State, deadline: float, trials: int | None) -> Decision:
        is_whole = len(self.task.starts.listed or ()) == 1
        if is_whole and not self.task.discounted and self.settings.trials == LARGEST_COUNT:
            self.search.pause_at_work = _WORK_BEFORE_FLOODING
        allowed = LARGEST_COUNT if trials is None else trials
        self.search.needs_root = False
        try:
            decision = self._decide(state, allowed, clock(), deadline)
        except _Flooded:
            assert self._blind
            self.search, self._housekeeper = self._blind.search, self._blind._housekeeper
            self._root_state = self._blind._root_state
            decision = self._decide(state, allowed, clock(), deadline)
        self.search.pause_at_work, self.search.needs_root, self._blind = 0, True, None
        self._refuse_samples()
        self._unread.append(self.search.root)
        return decision

    def what_stopped(self, unproved: Decision) -> str:
        if unproved.converged:
            held = self.search.graph.pessimistic[self.search.root].value
            return "range" if is_out_of_range(held) else "bound"
        if self.status != OUT_OF_MEMORY:
            return "budget"
        if (megabytes := self._housekeeper.megabytes) < self.settings.memory:
            warnings.warn(
                f"The limit on address space (ulimit -v) left the search only {megabytes:.0f} MB.",
                stacklevel=1,
            )
        return "memory"

    def policy(self) -> list[PolicyTable]:
        """Of all the starts so far, in one part for each graph that they took."""
        if self._unread:
            self._tables.append(read_policy(self.search, self._unread))
            self._unread = []
        return self._tables

    def root_key(self) -> bytes:
        states = self.search.graph.states
        key = states.rows[self.search.graph.nodes[self.search.root].state].key
        return states.words.reshape(-1, states.word_count)[key].tobytes()

    def action_for_the_goal(self, state: State, given_up: Decision) -> Action | None:
        started, seconds = clock(), self.settings.seconds
        deadline = math.inf if seconds is None else started + seconds - given_up.seconds
        trials = self.settings.trials or 0
        return self._best_effort(state, given_up, trials, started, deadline).action

    def _run_trials(self, started: float, deadline: float) -> None:
        super()._run_trials(started, deadline)
        run(self.search, FINISH_STORING)

    def _refuse_samples(self) -> None:
        if self.search.has_sampled:
            raise InputError(
                f'An action of "{self.task.name}" has more than {OUTCOME_LIMIT:,} outcomes, too '
                "many to solve exactly. Planning samples them: use thts plan or thts.Planner."
                + " Or solve it with the factored method."
                * self.task.discounted
            )

    def _serve(self, status: int) -> None:
        self._refuse_samples()
        if 0 < self.search.pause_at_work <= self.search.work:
            self._flood()
        super()._serve(status)

    def _flood(self) -> None:
        search = self.search
        try:
            blind = (self._blind or self._begin_flood()).search
        except InputError:  # its share of the memory cannot hold the start
            search.pause_at_work = 0
            return
        share = _SHARE_IF_DEAR if search.last_batch_work >= _DEAR_HEURISTIC else _SHARE
        blind.pause_at_work, deadline = int(share * search.work), search.deadline
        status, blind.deadline = PAUSED, deadline
        while status == PAUSED and blind.work < blind.pause_at_work and clock() < deadline:
            blind.pause_at = min(deadline, clock() + SLICE)
            status = run(blind, FLOOD)
        search.pause_at_work = int(1.1 * search.work)
        if blind.has_sampled or status not in (DONE, PAUSED):
            search.pause_at_work, self._blind = 0, None
        elif status == DONE:
            blind.pause_at_work, blind.counts = 0, self._counts
            self._counts.expansions += blind.flooded
            raise _Flooded

    def _begin_flood(self) -> Planner:
        memory = max(1.0, self.settings.memory * _FLOOD_MEMORY)
        changes: dict[str, Any] = {
            "heuristic": "zero",
            "forgetting": "never",
            "memory": memory,
            "dive_share": 0,
        }
        self._blind = Planner(self.task, **self._arguments | changes)
        self._blind.decide(self.task.initial_state, trials=0)
        self._blind.search.recipe.penalty = self.search.recipe.final_penalty
        return self._blind

    def _reclaim(self, deadline: float, resample: bool) -> None:
        self.policy()
        super()._reclaim(deadline, resample)
