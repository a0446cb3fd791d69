"""The kernel: find the root, run trials and sweeps until something stops them, and recommend."""

import math

from thts.compiled.entries import Entry
from thts.compiled.kernels import inline
from thts.search.auto.schedule import (
    UNCHANGED,
    has_final_values,
    is_converged,
    needs_more_samples,
    next_stage,
    review,
    steer_by_prior,
)
from thts.search.auto.verdict import give_verdict
from thts.search.common.choices import BELLMAN
from thts.search.common.meter import (
    ANSWERED,
    DONE,
    NEEDS_PRIOR,
    NEEDS_SAMPLES,
    OUT_OF_MEMORY,
    PAUSED,
    should_pause,
)
from thts.search.context import Search
from thts.search.dp.sweep import (
    BELOW_ROOT,
    RESTING,
    begin_sweep,
    can_take_turns,
    continue_sweep,
    count_trial,
    has_turn,
)
from thts.search.graph.pools import is_full
from thts.search.graph.state_table import NONE, intern
from thts.search.guidance.estimates import representative_of
from thts.search.guidance.prior_queue import ensure_edge_priors
from thts.search.ingredients.expansion import enumerate_states, expand, node_for
from thts.search.ingredients.recommendation import make_report, recommendation_reads_prior
from thts.search.ingredients.trials import IDLE, TrialPool
from thts.search.trial import abandon_trials, advance, begin_trial

# What `run` is asked to do: any sum of these. They are one entry so that kernels compile once.
ABANDON_TRIALS, MOVE_ROOT, PREPARE_ROOT, RUN_TRIALS = 1, 2, 4, 8
ENUMERATE = 16  # every state that can be reached, with no trials
FINISH_STORING = 32  # a component that a sweep has solved, so that the graph holds one policy
ANSWER_IF_CONVERGED, RECOMMEND, LIST_OPTIONS = 64, 128, 256

_VISITS_PER_TRIAL_IN_FLIGHT = 8


@inline
def _move_root(search: Search) -> None:
    """In a tree, the new root is the most visited node of its state just below the old one."""
    graph = search.graph
    state = representative_of(search.estimates, intern(graph.states, search.root_state))
    old = graph.nodes[graph.root]
    root, most_visits = graph.root if old.state == state else NONE, 0
    for index in range(old.first_edge, old.edge_end):
        edge = graph.edges[index]
        # The same state again is the same node, unless the recommended action leads back to it.
        if old.state != state or edge.action == search.report.recommended:
            for position in range(edge.first_outcome, edge.outcome_end):
                outcome = graph.outcomes[position]
                if outcome.visits > most_visits and graph.nodes[outcome.node].state == state:
                    root, most_visits = outcome.node, outcome.visits
    graph.root = root if root != NONE else node_for(search.estimates, state)
    search.selection.lowest_gain, search.selection.highest_gain = math.inf, -math.inf
    steer_by_prior(search)
    # A sweep that has outlasted one decision must not take all of the next.
    if search.sweep.work and can_take_turns(search.sweep):
        search.sweep.lead = 0


@inline
def _prepare_root(search: Search) -> int:
    """Even with no budget at all, the root gets what a recommendation needs."""
    graph, root = search.graph, search.graph.nodes[search.graph.root]
    if graph.states.rows[root.state].is_goal:
        return DONE
    search.sweep.takes_turns |= root.first_edge == NONE
    status = expand(search.expander, graph.root) if root.first_edge == NONE else DONE
    if status != DONE or not recommendation_reads_prior(search.config):
        return status
    if root.solved and graph.pessimistic[graph.root].edge != NONE:
        return DONE
    return DONE if ensure_edge_priors(search.priors, root) else NEEDS_PRIOR


@inline
def _all_idle(trials: TrialPool) -> bool:
    idle = True
    for index in range(len(trials.rows)):
        idle &= trials.rows[index].phase == IDLE
    return idle


@inline
def _run_trials(search: Search) -> int:
    """Each trial in flight runs until it waits for the prior; then the next has its turn."""
    graph, sweep, trials, meter = search.graph, search.sweep, search.trials, search.meter
    root = graph.nodes[graph.root]
    while not is_converged(search):
        if has_turn(sweep):
            if not continue_sweep(sweep):
                return PAUSED
            continue
        if sweep.phase != RESTING and not can_take_turns(sweep):
            return DONE
        if root.solved:
            # A slow model's samples take long to gather, so the other stages come first.
            may_wait = search.model.is_slow and not has_final_values(search)
            if needs_more_samples(search) and not may_wait:
                return NEEDS_SAMPLES
            next_stage(search)
            continue
        if trials.current == trials.group_end:
            trials.current %= len(trials.rows)
            trials.group_end = trials.current + trials.batch_size
            if search.priors.waiting_count:
                return NEEDS_PRIOR
            if meter.trials_left == 0 and _all_idle(trials):
                return DONE
        trial = trials.rows[trials.current]
        if trial.phase == IDLE:
            # Trials in flight cannot learn from one another, so a young tree gets only a few.
            if meter.trials_left == 0 or trials.current * _VISITS_PER_TRIAL_IN_FLIGHT > root.visits:
                trials.current += 1
                continue
            status = review(search)
            if status != UNCHANGED:
                return status
            if is_full(graph):
                return OUT_OF_MEMORY
            if should_pause(meter):
                return PAUSED
            begin_trial(search, trial)
        sweep.takes_turns = True
        status = advance(search, trial)
        if status == NEEDS_PRIOR:
            trials.current += 1
        elif status != DONE:
            return status
        elif trial.phase == IDLE and search.config.backup == BELLMAN:
            count_trial(sweep, trial.work, trial.has_expanded)
    return DONE


@Entry
def run(search: Search, jobs: int) -> int:
    """Does the jobs in order, and stops at the first that is not DONE."""
    status, meter = DONE, search.meter
    if jobs & (ABANDON_TRIALS | MOVE_ROOT):
        abandon_trials(search)
    if jobs & MOVE_ROOT:
        _move_root(search)
    if jobs & PREPARE_ROOT:
        status = _prepare_root(search)
    if jobs & ENUMERATE and status == DONE:
        status = enumerate_states(search.expander)
        if status == DONE:
            begin_sweep(search.sweep, BELOW_ROOT)
    if jobs & RUN_TRIALS and status == DONE:
        status = _run_trials(search)
    if jobs & FINISH_STORING:
        search.sweep.allowance, meter.pause_at, meter.pause_at_work = 0, math.inf, 0
        continue_sweep(search.sweep)
    if jobs & ANSWER_IF_CONVERGED and status == DONE and is_converged(search):
        status = ANSWERED
    if (jobs & RECOMMEND and status == DONE) or status == ANSWERED:
        abandon_trials(search)
        search.report.node = search.graph.root
        make_report(search.report, True)
        give_verdict(search)
    if jobs & LIST_OPTIONS:
        work = meter.work  # a query must not change what the search does next
        make_report(search.report, False)
        meter.work = work
    return status
