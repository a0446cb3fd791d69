"""One trial: descend, expand, simulate, back up. It can be suspended at any step."""

from thts.compiled.kernels import inline, kernel
from thts.search.action_selection import select_action, selection_reads_prior
from thts.search.backup import back_up, release
from thts.search.context import (
    DONE,
    NEEDS_PRIOR,
    OUT_OF_MEMORY,
    PATH_LIMIT,
    PAUSED,
    Search,
    Trial,
    should_pause,
)
from thts.search.dives import (
    begin_dive,
    charge_dive,
    end_dive,
    interrupt_dive,
    select_for_dive,
    steps_for_dive,
)
from thts.search.dp.bellman import update_bound
from thts.search.dp.traversal import traverse
from thts.search.evaluation import ensure_edge_priors
from thts.search.expansion import expand, node_for
from thts.search.free_cycles import closes_free_cycle
from thts.search.graph import is_full, link_outcome
from thts.search.ingredients import BELLMAN, NO_DIVE, PRIOR_DIVE
from thts.search.outcome_selection import draw_outcome, select_outcome
from thts.search.simulation import begin_simulation, simulate, simulates
from thts.search.states import NONE
from thts.search.values import GIVE_UP, has_moved

IDLE, DESCENDING, SIMULATING, TRAVERSING = range(4)

_TURNS = 16  # then it returns to the root, so that other outcomes get their share
_REVISITS = 30  # Bellman backups on the way down push a trial out of a cycle, so it may go round


@inline
def begin_trial(search: Search, trial: Trial) -> None:
    search.trials_left -= 1
    search.counts.trials += 1
    trial.phase, trial.number = DESCENDING, search.counts.trials & 0x7FFFFFFF
    trial.node, trial.depth, trial.steps_left, trial.revisits = search.root, 0, -1, 0
    trial.first_change, trial.turns = PATH_LIMIT, 0
    trial.is_trapped = trial.has_expanded = False
    begin_dive(search, trial)
    if search.sweep.calls_for_traversal and trial.leader == NO_DIVE:
        trial.phase, trial.cursor, search.sweep.calls_for_traversal = TRAVERSING, NONE, False


@inline
def _steps_after_expanding(search: Search, trial: Trial) -> int:
    recipe = search.recipe
    if trial.leader != NO_DIVE:
        return steps_for_dive(search, trial)
    return recipe.initialise + (recipe.trial_length if recipe.grow else 0)


@inline
def _descend(search: Search, trial: Trial) -> int:
    graph, recipe = search.graph, search.recipe
    bellman = recipe.backup == BELLMAN
    while True:
        node = graph.nodes[trial.node]
        if node.awaits_value:  # going on would mix its bare estimate with simulated values
            return NEEDS_PRIOR
        is_tree_tip = node.first_edge == NONE and not (recipe.merge or bellman)
        if is_tree_tip and graph.discount == 1 and closes_free_cycle(search, trial):
            graph.optimistic[trial.node].value, trial.is_trapped = GIVE_UP, True
            return DONE
        if node.solved or trial.steps_left == 0 or trial.depth == PATH_LIMIT:
            return DONE
        revisit = recipe.merge and node.trial == trial.number
        if revisit and (not bellman or trial.revisits == _REVISITS):
            return DONE
        if should_pause(search):
            return PAUSED
        if node.greedy == NONE:
            is_tip = node.first_edge == NONE
            status = expand(search, trial.node) if is_tip else DONE
            if status != DONE:
                return status
            # An expanded node is still a tip if it is a new root, or its simulation was abandoned.
            if trial.depth == 0 or not recipe.initialise:
                is_tip |= node.visits <= recipe.initialise
            if trial.steps_left < 0 and is_tip:
                trial.steps_left = _steps_after_expanding(search, trial)
            if node.solved or trial.steps_left == 0:
                return DONE
        if (trial.leader == PRIOR_DIVE or selection_reads_prior(search)) and not node.has_prior:
            if is_full(graph):
                return OUT_OF_MEMORY
            if not ensure_edge_priors(search, node):
                return NEEDS_PRIOR
        if bellman and (node.trial != trial.number - 1 or node.greedy == NONE):
            bound = graph.optimistic[trial.node]
            old = bound.value
            update_bound(search, graph.optimistic, trial.node, False)
            node.greedy = bound.edge
            if has_moved(bound.value, old):
                trial.first_change = min(trial.first_change, trial.depth)

        dives = trial.leader != NO_DIVE
        edge = select_for_dive(search, trial, revisit) if dives else select_action(search, node)
        if edge == NONE:
            return DONE
        if search.grows_outcomes:
            if is_full(graph):
                return OUT_OF_MEMORY
            outcome = draw_outcome(search, trial, edge)
        else:
            outcome = select_outcome(search, graph.edges[edge])
        if outcome == NONE:
            return DONE
        if graph.outcomes[outcome].node == NONE:
            link_outcome(
                graph, outcome, trial.node, node_for(search, graph.outcomes[outcome].state)
            )
        node.trial = trial.number
        graph.edges[edge].in_flight += 1
        trial.path[trial.depth] = outcome
        trial.depth += 1
        trial.revisits += revisit
        trial.node = graph.outcomes[outcome].node
        trial.steps_left -= trial.steps_left > 0
        search.work += 8


@kernel
def advance(search: Search, trial: Trial) -> int:
    """Runs a trial until it is DONE, or says why it stopped."""
    work, status, dives = search.work, DONE, trial.leader != NO_DIVE
    expansions = search.counts.expansions
    if trial.phase == TRAVERSING:
        status = traverse(search, trial)
    elif trial.phase == DESCENDING:
        status = _descend(search, trial)
        if status == DONE and simulates(search, trial) and not trial.is_trapped:
            trial.phase = SIMULATING
            begin_simulation(search, trial)
    if trial.phase == SIMULATING:
        status = simulate(search, trial)
    if status == DONE:
        search.work += 1  # not when paused: the clock must leave no trace in the count
        if dives:
            end_dive(search, trial)
        if back_up(search, trial, trial.turns < _TURNS and not dives):
            trial.phase = IDLE
        else:  # a new trial would only find its way back here
            trial.turns, trial.steps_left = trial.turns + 1, -1
    search.work_in_trials += search.work - work
    trial.work += search.work - work
    trial.has_expanded |= search.counts.expansions != expansions
    if dives and status == DONE:
        charge_dive(search, trial)
    return status


@kernel
def abandon(search: Search, trial: Trial) -> None:
    if trial.phase != IDLE:
        if trial.leader != NO_DIVE:
            interrupt_dive(search, trial)
        search.graph.nodes[trial.node].awaits_value = False
        for depth in range(trial.depth):
            release(search.graph, trial, depth)
        trial.phase = IDLE
