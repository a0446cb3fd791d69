"""A trial that visits all that the optimistic policy can reach, and expands every tip there.

Where each step may fall back to the start, a sampled trial has next to no chance of reaching a
tip. A traversal is a pass of improved LAO* (Hansen and Zilberstein, 2001), which cannot miss one.
"""

from thts.compiled.kernels import inline, kernel
from thts.search.backup import release
from thts.search.context import (
    DONE,
    PATH_LIMIT,
    PAUSED,
    WORK_PER_TRIAL,
    Search,
    Trial,
    should_pause,
)
from thts.search.dp.bellman import update_bound, update_node
from thts.search.expansion import expand
from thts.search.states import NONE


@inline
def _next_outcome(search: Search, trial: Trial) -> int:
    graph = search.graph
    edge = graph.edges[graph.nodes[trial.node].greedy]
    for position in range(max(trial.cursor, edge.first_outcome), edge.outcome_end):
        following = graph.nodes[graph.outcomes[position].node]
        search.work += 1
        if not following.solved and following.trial != trial.number:
            return position
    return NONE


@inline
def _can_go_on(search: Search, trial: Trial, work: int) -> bool:
    """A long one counts as several trials."""
    if work > trial.turns * WORK_PER_TRIAL + WORK_PER_TRIAL:
        if search.trials_left == 0:
            return False
        trial.turns += 1
        search.trials_left -= 1
        search.counts.trials += 1
    return trial.depth < PATH_LIMIT


@kernel
def traverse(search: Search, trial: Trial) -> int:
    """It goes on below a tip for as many expansions as it has passed known nodes."""
    graph, started = search.graph, search.work - trial.work
    while not should_pause(search):
        node, outcome = graph.nodes[trial.node], NONE
        if trial.cursor == NONE and not node.solved:
            is_tip = node.first_edge == NONE
            status = expand(search, trial.node) if is_tip else DONE
            if status != DONE:
                return status
            trial.steps_left += -1 if is_tip else 1
            node.trial = trial.number
            if not node.solved:
                update_bound(search, graph.optimistic, trial.node, False)
                node.greedy = graph.optimistic[trial.node].edge
            if is_tip and trial.steps_left < 0:
                trial.steps_left, trial.cursor = 0, graph.outcome_count
        if not node.solved and _can_go_on(search, trial, search.work - started):
            outcome = _next_outcome(search, trial)
        if outcome != NONE:
            graph.edges[node.greedy].in_flight += 1
            trial.path[trial.depth] = outcome
            trial.depth += 1
            trial.node, trial.cursor = graph.outcomes[outcome].node, NONE
        elif trial.depth == 0:
            return DONE
        else:
            if not node.solved:
                update_node(search, trial.node)
            trial.depth -= 1
            trial.node = release(graph, trial, trial.depth).node
            trial.cursor = trial.path[trial.depth] + 1
    return PAUSED
