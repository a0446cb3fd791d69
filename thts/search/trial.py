"""One trial: descend, expand, simulate, back up. It can be suspended at any step."""

from thts.compiled.kernels import inline, kernel
from thts.search.auto.dives import (
    NO_DIVE,
    PRIOR_DIVE,
    begin_dive,
    charge_dive,
    end_dive,
    interrupt_dive,
    select_for_dive,
)
from thts.search.auto.schedule import update_trust
from thts.search.common.choices import BELLMAN
from thts.search.common.meter import DONE, NEEDS_PRIOR, OUT_OF_MEMORY, PAUSED, should_pause
from thts.search.common.values import GIVE_UP
from thts.search.context import Search
from thts.search.dp.bellman import update_greedy
from thts.search.graph.pools import is_full, link_outcome
from thts.search.graph.state_table import NONE
from thts.search.guidance.prior_queue import cancel_requests, ensure_edge_priors
from thts.search.ingredients.action_selection import select_action
from thts.search.ingredients.backup import back_up
from thts.search.ingredients.expansion import expand, node_for
from thts.search.ingredients.free_cycles import closes_free_cycle
from thts.search.ingredients.outcome_selection import draw_outcome, select_outcome
from thts.search.ingredients.simulation import begin_simulation, simulate
from thts.search.ingredients.traversal import traverse
from thts.search.ingredients.trials import (
    DESCENDING,
    IDLE,
    PATH_LIMIT,
    SIMULATING,
    TRAVERSING,
    WORK_PER_TRIAL_STEP,
    Trial,
    step_down,
    step_up,
)


@inline
def begin_trial(search: Search, trial: Trial) -> None:
    meter, sweep = search.meter, search.sweep
    meter.trials_left -= 1
    meter.counts.trials += 1
    trial.phase, trial.number, trial.work = DESCENDING, meter.counts.trials & 0x7FFFFFFF, 0
    trial.node, trial.depth, trial.steps_left, trial.revisits = search.graph.root, 0, -1, 0
    trial.first_change, trial.restarts = PATH_LIMIT, 0
    trial.is_trapped = trial.has_expanded = False
    begin_dive(search.dives, trial, search.trials.work)
    if sweep.calls_for_traversal and trial.dive_policy == NO_DIVE:
        trial.phase, trial.cursor, sweep.calls_for_traversal = TRAVERSING, NONE, False


@inline
def _steps_after_expanding(search: Search, trial: Trial) -> int:
    config, policy = search.config, search.dives.policies[trial.dive_policy]
    if trial.dive_policy != NO_DIVE:
        return max(1, policy.length - policy.used)
    return config.initialise + (config.trial_length if config.grow else 0)


@inline
def _descend(search: Search, trial: Trial) -> int:
    graph, config, meter = search.graph, search.config, search.meter
    bellman, is_dive = config.backup == BELLMAN, trial.dive_policy != NO_DIVE
    while True:
        node = graph.nodes[trial.node]
        if node.awaits_value:  # going on would mix its bare estimate with simulated values
            return NEEDS_PRIOR
        is_tree_leaf = node.first_edge == NONE and not config.merge
        if is_tree_leaf and graph.discount == 1 and closes_free_cycle(graph, meter, trial):
            graph.optimistic[trial.node].value, trial.is_trapped = GIVE_UP, True
            return DONE
        if node.solved or trial.steps_left == 0 or trial.depth == PATH_LIMIT:
            return DONE
        revisit = config.merge and node.trial == trial.number
        if revisit and (not bellman or trial.revisits == search.tuning.revisits):
            return DONE
        if should_pause(meter):
            return PAUSED
        if node.greedy == NONE:
            is_leaf = node.first_edge == NONE
            status = expand(search.expander, trial.node) if is_leaf else DONE
            if status != DONE:
                return status
            # An expanded node is still a leaf if it is a new root, or its simulation was abandoned.
            if trial.depth == 0 or not config.initialise:
                is_leaf |= node.visits <= (1 if config.initialise else 0)
            if trial.steps_left < 0 and is_leaf:
                trial.steps_left = _steps_after_expanding(search, trial)
            if node.solved or trial.steps_left == 0:
                return DONE
        if (trial.dive_policy == PRIOR_DIVE or config.selection_reads_prior) and not node.has_prior:
            if is_full(graph):
                return OUT_OF_MEMORY
            if not ensure_edge_priors(search.priors, node):
                return NEEDS_PRIOR
        is_current = node.trial == trial.number - 1 and node.greedy != NONE  # just backed up
        if bellman and not is_current and update_greedy(search.backups, trial.node):
            trial.first_change = min(trial.first_change, trial.depth)

        if is_dive:
            edge = select_for_dive(search.dives, trial, revisit)
        else:
            edge = select_action(search.selection, node)
        if edge == NONE:
            return DONE
        if not search.model.grows_outcomes:
            outcome = select_outcome(graph, config, search.random, graph.edges[edge])
        elif is_full(graph):
            return OUT_OF_MEMORY
        else:
            outcome = draw_outcome(graph, search.model, search.trials, edge, trial.depth)
        if outcome == NONE:
            return DONE
        if graph.outcomes[outcome].node == NONE:
            following = node_for(search.estimates, graph.outcomes[outcome].state)
            link_outcome(graph, outcome, trial.node, following)
        node.trial = trial.number
        step_down(graph, trial, outcome)
        trial.revisits += revisit
        trial.steps_left -= trial.steps_left > 0
        meter.work += WORK_PER_TRIAL_STEP


@kernel
def advance(search: Search, trial: Trial) -> int:
    """Runs a trial until it is DONE, or says why it stopped."""
    meter, status, is_dive = search.meter, DONE, trial.dive_policy != NO_DIVE
    work, expansions = meter.work, meter.counts.expansions
    if trial.phase == TRAVERSING:
        status = traverse(search.expander, search.backups, trial)
    elif trial.phase == DESCENDING:
        status = _descend(search, trial)
        if status == DONE and begin_simulation(search.simulation, trial):
            trial.phase = SIMULATING
    if trial.phase == SIMULATING:
        status = simulate(search.simulation, trial)
    if status == DONE:
        meter.work += 1  # not when paused: the clock must leave no trace in the count
        if is_dive:
            end_dive(search.dives, trial)
            update_trust(search)
        may_restart = trial.restarts < search.tuning.restarts and not is_dive
        is_at_root = back_up(search.backups, search.custom, trial, may_restart)
        if is_at_root:
            trial.phase = IDLE
        else:  # a new trial would only find its way back here
            trial.restarts, trial.steps_left = trial.restarts + 1, -1
    search.trials.work += meter.work - work
    trial.work += meter.work - work
    trial.has_expanded |= meter.counts.expansions != expansions
    if is_dive and status == DONE:
        charge_dive(search.dives, trial)
    return status


@kernel
def abandon_trials(search: Search) -> None:
    graph, trials = search.graph, search.trials
    for index in range(len(trials.rows)):
        trial = trials.rows[index]
        if trial.phase != IDLE:
            if trial.dive_policy != NO_DIVE:
                interrupt_dive(search.dives, trial)
            graph.nodes[trial.node].awaits_value, trial.phase = False, IDLE
            while trial.depth:
                step_up(graph, trial)
    trials.current, trials.group_end = 0, trials.batch_size
    cancel_requests(search.priors)
