"""The search that `solve` runs: it never samples or drops a state.

Where a heuristic is dear and rules out little, it is quicker to enumerate every state without one.
So a second, blind search gets a share of the work, and takes over if it gets to the end.
"""

import math
import threading
import warnings
import weakref
from typing import Any

from thts.compiled.machine import clock
from thts.compiled.timing import running_clock
from thts.errors import InputError
from thts.heuristics.estimator import make_heuristic
from thts.heuristics.options import HeuristicOptions
from thts.model.successors import OUTCOME_LIMIT
from thts.model.task import Action, State, Task
from thts.search.common.meter import DONE, OUT_OF_MEMORY, PAUSED
from thts.search.common.values import is_out_of_range
from thts.search.decision import Decision
from thts.search.planner import Fallback
from thts.search.policy_graph import PolicyGraph
from thts.search.runner import Runner
from thts.search.settings import LARGEST_COUNT

_WORK_BEFORE_ENUMERATING = 2_000_000
_DEAR_HEURISTIC = 20_000  # work for one batch
_SHARE, _SHARE_IF_DEAR = 1 / 16, 1 / 2
_BLIND_MEMORY = 1 / 4  # of the cap


class _Enumerated(Exception):
    """The blind search has every state."""


class Prover:
    def __init__(self, task: Task, arguments: dict[str, Any]) -> None:
        started = running_clock()
        self._task, self._arguments, self._fallback = task, arguments, Fallback(task, arguments)
        self.runner = Runner(task, arguments, weakref.proxy(self))
        self.settings, self._lock = self.runner.settings, threading.Lock()
        if self.settings.backup != "bellman":
            raise InputError("Solving needs backup=bellman.")
        if self.settings.seconds is not None:  # this must not compile on the user's time
            make_heuristic("zero", HeuristicOptions(task))
        self._blind: Runner | None = None
        self._blind_turn, self._deadline = 0, math.inf  # the work at which it is next due, or 0
        self._graphs: list[PolicyGraph] = []
        self._unread: list[State] = []  # starts whose policy is still only in the search
        self.seconds_to_make = running_clock() - started

    def solve_start(self, state: State, deadline: float, trials: int) -> Decision:
        is_whole = len(self._task.starts.listed or ()) == 1
        if is_whole and not self._task.discounted and self.settings.trials == LARGEST_COUNT:
            self._schedule_blind(_WORK_BEFORE_ENUMERATING)
        self._deadline = deadline
        try:
            decision = self.runner.decide(state, trials, clock(), deadline, may_skip_root=True)
        except _Enumerated:
            decision = self.runner.decide(state, trials, clock(), deadline)
        self._schedule_blind(0)
        self._refuse_samples()
        self._unread.append(state)
        return decision

    def what_stopped(self, state: State, unproved: Decision) -> str:
        runner = self.runner
        if unproved.converged:
            return "range" if is_out_of_range(runner.queries.bounds(state).pessimistic) else "bound"
        if runner.status != OUT_OF_MEMORY:
            return "budget"
        if (megabytes := runner.memory.megabytes) < runner.settings.memory:
            warnings.warn(
                f"The limit on address space (ulimit -v) left the search only {megabytes:.0f} MB.",
                stacklevel=1,
            )
        return "memory"

    def policy(self) -> list[PolicyGraph]:
        """Of all the starts so far, in one part for each graph that they took."""
        self.before_reclaiming()
        return self._graphs

    def action(self, state: State, policy: dict[bytes, int], is_cut_short: bool) -> Action | None:
        """For a state that is not itself in the policy, whose keys are abstract states."""
        with self._lock:
            runner, started = self.runner, clock()
            known = runner.decide(state, 0, started, math.inf)
            if (action := policy.get(runner.queries.abstract_bits(state))) is not None:
                return self._task.action_at(action)
            trials, deadline = self.settings.limits(started)
            if not (known.converged or (is_cut_short and known.guaranteed_goal_probability > 0)):
                known = runner.decide(state, trials, started, deadline)
            if known.stop_is_best:
                return self._fallback.decide(runner, state, known, trials, deadline).action
            return known.held_action or known.action

    def before_reclaiming(self) -> None:
        if self._unread:
            self._graphs.append(self.runner.queries.policy_graph(self._unread))
            self._unread = []

    def on_pause(self) -> None:
        self._refuse_samples()
        queries = self.runner.queries
        if not 0 < self._blind_turn <= queries.work:
            return
        try:
            blind = self._blind = self._blind or self._begin_blind()
        except InputError:  # its share of the memory cannot hold the start
            return self._schedule_blind(0)
        share = _SHARE_IF_DEAR if queries.last_batch_work >= _DEAR_HEURISTIC else _SHARE
        status = blind.enumerate_states(int(share * queries.work), self._deadline)
        may_go_on = status == PAUSED and not blind.queries.has_samples
        self._schedule_blind(int(1.1 * queries.work) * may_go_on)
        if status == DONE and not blind.queries.has_samples:
            blind.take_over_from(self.runner)
            self.runner = blind
            raise _Enumerated

    def _schedule_blind(self, work: int) -> None:
        self._blind_turn, self._blind = work, self._blind if work else None
        self.runner.pause_at_work(work)

    def _begin_blind(self) -> Runner:
        memory = max(1.0, self.settings.memory * _BLIND_MEMORY)
        changes = {"heuristic": "zero", "forgetting": "never", "memory": memory, "dive_share": 0}
        blind = Runner(self._task, self._arguments | changes)
        blind.decide(self._task.initial_state, 0, clock(), math.inf)
        return blind

    def _refuse_samples(self) -> None:
        if self.runner.queries.has_samples:
            raise InputError(
                f'An action of "{self._task.name}" has more than {OUTCOME_LIMIT:,} outcomes, too '
                "many to solve exactly. Planning samples them: use thts plan or thts.Planner."
                + " Or solve it with the factored method."
                * self._task.discounted
            )
