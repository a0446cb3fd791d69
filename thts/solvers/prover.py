"""The planner that `solve` runs: it never samples or drops a state, and it races a flood.

Where a heuristic is dear and rules out little, it is quicker to list every state without one. So a
second, blind search gets a share of the work, and takes over if it gets to the end.
"""

from functools import cached_property
from typing import Any

from thts.compiled.machine import clock
from thts.errors import InputError
from thts.model.successors import OUTCOME_LIMIT
from thts.model.task import State
from thts.search.context import DONE, PAUSED
from thts.search.decision import Decision
from thts.search.loop import FLOOD, run
from thts.search.planner import Planner
from thts.search.settings import LARGEST_COUNT
from thts.search.states import NONE
from thts.solvers.export import Policy

_WORK_BEFORE_FLOODING = 2_000_000
_DEAR_HEURISTIC = 20_000  # work for one batch
_SHARE, _SHARE_IF_DEAR = 1 / 16, 1 / 2
_FLOOD_MEMORY = 1 / 4  # of the cap


class _Flooded(Exception):
    """The blind search has every state."""


class Prover(Planner):
    _searches_on_when_full = False  # a proof needs the whole graph
    _falls_back = False
    _unread: Decision | None = None  # for a start whose policy is still only in the graph
    _unread_root = NONE
    _blind: Planner | None = None

    @cached_property
    def _policy(self) -> Policy:
        return Policy(self.task)

    def solve_start(self, state: State, seconds: float | None, trials: int | None) -> Decision:
        self.policy()
        started, is_whole = clock(), len(self.task.initial_states()) == 1
        if is_whole and not self.task.discounted and self.settings.trials == LARGEST_COUNT:
            self.search.pause_at_work = _WORK_BEFORE_FLOODING
        try:
            self._unread = self.decide(state, seconds=seconds, trials=trials)
        except _Flooded:
            assert self._blind
            self.search, self._housekeeper = self._blind.search, self._blind._housekeeper
            self._root_state = self._blind._root_state
            left = None if seconds is None else max(0.0, started + seconds - clock())
            self._unread = self.decide(state, seconds=left, trials=trials)
        self.search.pause_at_work, self._blind = 0, None
        self._refuse_samples()
        self._unread_root = self.search.root
        return self._unread

    def policy(self) -> Policy:
        """It is read out only when asked for, or when a later question could spoil the graph."""
        if self._unread:
            self._policy.add_start(self.search, self._unread_root, self._unread.optimal)
            self._unread = None
        return self._policy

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
        blind.pause_at_work, blind.pause_at = (
            int(share * search.work),
            self._equipment.answers.deadline,
        )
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
