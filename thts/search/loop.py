"""The kernel: find the root, run trials and sweeps until something stops them, and recommend."""

import math

from thts.compiled.entries import Entry
from thts.compiled.kernels import inline, kernel
from thts.search.context import (
    ANSWERED,
    DONE,
    NEEDS_CLEAN_SLATE,
    NEEDS_PRIOR,
    NEEDS_SAMPLES,
    OUT_OF_MEMORY,
    PAUSED,
    Search,
    should_pause,
)
from thts.search.convergence import (
    give_up_slow_proof,
    go_further,
    has_final_values,
    is_converged,
    needs_more_samples,
)
from thts.search.dp.sweep import (
    RESTING,
    begin_sweep_if_due,
    can_take_turns,
    continue_sweep,
    has_turn,
)
from thts.search.evaluation import ensure_edge_priors, stand_in_for
from thts.search.expansion import expand, node_for
from thts.search.flood import flood
from thts.search.graph import is_full
from thts.search.greed import grow_greedier
from thts.search.ingredients import BELLMAN
from thts.search.recommendation import recommend, recommendation_reads_prior
from thts.search.states import NONE, intern
from thts.search.trial import IDLE, abandon, advance, begin_trial
from thts.search.trust import review_trust, steer_by_prior, was_misled
from thts.search.verdict import give_verdict

# What `run` is asked to do: any sum of these, done in this order.
MOVE_ROOT, PREPARE_ROOT, FLOOD, RUN_TRIALS, RECOMMEND = 1, 2, 4, 8, 16
ANSWER_IF_CONVERGED = 32  # in place of RECOMMEND
FINISH_STORING = 64  # so that the graph holds one whole policy

_VISITS_PER_TRIAL_IN_FLIGHT = 8


@kernel
def abandon_trials(search: Search) -> None:
    for index in range(len(search.trials)):
        abandon(search, search.trials[index])
    for index in range(search.waiting_count):
        row = search.graph.states.rows[search.waiting[index]]
        row.first_preference, row.has_prior = NONE, False
    search.turn = search.waiting_count = search.sent_count = 0
    search.group_end = search.batch_size


@inline
def _move_root(search: Search) -> None:
    """In a tree, the new root is the most visited node of its state just below the old one."""
    graph = search.graph
    abandon_trials(search)
    state = stand_in_for(search, intern(graph.states, search.root_state))
    old = graph.nodes[search.root]
    root, most_visits = search.root if old.state == state else NONE, 0
    for index in range(old.first_edge, old.edge_end):
        edge = graph.edges[index]
        # The same state again is the same node, unless the recommended action leads back to it.
        if old.state != state or edge.action == search.recommended:
            for position in range(edge.first_outcome, edge.outcome_end):
                outcome = graph.outcomes[position]
                if outcome.visits > most_visits and graph.nodes[outcome.node].state == state:
                    root, most_visits = outcome.node, outcome.visits
    search.root = root if root != NONE else node_for(search, state)
    search.lowest_q, search.highest_q = math.inf, -math.inf
    steer_by_prior(search)
    # A sweep that has outlasted one decision must not take all of the next.
    if search.sweep.work and can_take_turns(search):
        search.sweep.lead = 0


@inline
def _prepare_root(search: Search) -> int:
    """Even with no budget at all, the root gets what a recommendation needs."""
    root = search.graph.nodes[search.root]
    if search.graph.states.rows[root.state].is_goal:
        return DONE
    search.sweep.takes_turns |= root.first_edge == NONE
    status = expand(search, search.root) if root.first_edge == NONE else DONE
    if status != DONE or not recommendation_reads_prior(search):
        return status
    if root.solved and search.graph.pessimistic[search.root].edge != NONE:
        return DONE
    return DONE if ensure_edge_priors(search, root) else NEEDS_PRIOR


@inline
def _all_idle(search: Search) -> bool:
    idle = True
    for index in range(len(search.trials)):
        idle &= search.trials[index].phase == IDLE
    return idle


@inline
def _run_trials(search: Search) -> int:
    """Each trial in flight runs until it waits for the prior; then the next has its turn."""
    sweep = search.sweep
    while not is_converged(search):
        if has_turn(search):
            if not continue_sweep(search):
                return PAUSED
            continue
        if sweep.phase != RESTING and not can_take_turns(search):
            return DONE
        if search.graph.nodes[search.root].solved:
            # A model's samples take long to gather, so the search first goes wherever it can.
            if needs_more_samples(search) and (not search.is_model or has_final_values(search)):
                return NEEDS_SAMPLES
            go_further(search)
            continue
        if give_up_slow_proof(search):
            continue
        if search.turn == search.group_end:
            search.turn *= search.turn < len(search.trials)
            search.group_end = search.turn + search.batch_size
            if search.waiting_count or (search.trials_left == 0 and _all_idle(search)):
                return NEEDS_PRIOR if search.waiting_count else DONE
        trial = search.trials[search.turn]
        if trial.phase == IDLE:
            # Trials in flight cannot learn from one another, so a young tree gets only a few.
            crowded = (
                search.turn * _VISITS_PER_TRIAL_IN_FLIGHT > search.graph.nodes[search.root].visits
            )
            if search.trials_left == 0 or crowded:
                search.turn += 1
                continue
            if review_trust(search):
                return NEEDS_CLEAN_SLATE if was_misled(search) else PAUSED
            if grow_greedier(search):
                continue
            if is_full(search.graph):
                return OUT_OF_MEMORY
            if should_pause(search):
                return PAUSED
            begin_trial(search, trial)
        sweep.takes_turns = True
        status = advance(search, trial)
        if status == NEEDS_PRIOR:
            search.turn += 1
        elif status != DONE:
            return status
        elif trial.phase == IDLE and search.recipe.backup == BELLMAN:
            sweep.fruitless_work += 0 if trial.has_expanded else trial.work
            sweep.allowance += trial.work
            sweep.lead += trial.work
            begin_sweep_if_due(search)
    return DONE


@Entry
def run(search: Search, jobs: int) -> int:
    """Does the jobs in order, and stops at the first that is not DONE."""
    status = DONE
    if jobs & MOVE_ROOT:
        _move_root(search)
    if jobs & PREPARE_ROOT:
        status = _prepare_root(search)
    if jobs & FLOOD and status == DONE:
        status = flood(search)
    if jobs & RUN_TRIALS and status == DONE:
        status = _run_trials(search)
    if jobs & FINISH_STORING:
        search.sweep.allowance, search.pause_at, search.pause_at_work = 0, math.inf, 0
        continue_sweep(search)
    if jobs & ANSWER_IF_CONVERGED and status == DONE and is_converged(search):
        status = ANSWERED
    if (jobs & RECOMMEND and status == DONE) or status == ANSWERED:
        abandon_trials(search)
        recommend(search)
        give_verdict(search)
    return status
