"""A trial that visits all that the optimistic policy can reach, and expands every leaf there.

Where each step may fall back to the start, a sampled trial has next to no chance of reaching a
leaf. A traversal is a pass of improved LAO* (Hansen and Zilberstein, 2001), which cannot miss one.
"""

from thts.compiled.kernels import inline, kernel
from thts.search.common.meter import DONE, PAUSED, WORK_PER_TRIAL, Meter, should_pause
from thts.search.dp.bellman import Backups, update_greedy, update_node
from thts.search.graph.pools import Graph
from thts.search.graph.state_table import NONE
from thts.search.ingredients.expansion import Expander, expand
from thts.search.ingredients.trials import PATH_LIMIT, Trial, step_down, step_up


@inline
def _next_outcome(graph: Graph, meter: Meter, trial: Trial) -> int:
    edge = graph.edges[graph.nodes[trial.node].greedy]
    for position in range(max(trial.cursor, edge.first_outcome), edge.outcome_end):
        following = graph.nodes[graph.outcomes[position].node]
        meter.work += 1
        if not following.solved and following.trial != trial.number:
            return position
    return NONE


@inline
def _can_go_on(meter: Meter, trial: Trial, work: int) -> bool:
    """A long one counts as several trials."""
    if work > trial.restarts * WORK_PER_TRIAL + WORK_PER_TRIAL:
        if meter.trials_left == 0:
            return False
        trial.restarts += 1
        meter.trials_left -= 1
        meter.counts.trials += 1
    return trial.depth < PATH_LIMIT


@kernel
def traverse(expander: Expander, backups: Backups, trial: Trial) -> int:
    """It goes on below a leaf for as many expansions as it has passed known nodes."""
    graph, meter = backups.graph, backups.meter
    started = meter.work - trial.work
    while not should_pause(meter):
        node, outcome = graph.nodes[trial.node], NONE
        if trial.cursor == NONE and not node.solved:
            is_leaf = node.first_edge == NONE
            status = expand(expander, trial.node) if is_leaf else DONE
            if status != DONE:
                return status
            trial.steps_left += -1 if is_leaf else 1
            node.trial = trial.number
            if not node.solved:
                update_greedy(backups, trial.node)
            if is_leaf and trial.steps_left < 0:
                trial.steps_left, trial.cursor = 0, graph.outcome_count
        if not node.solved and _can_go_on(meter, trial, meter.work - started):
            outcome = _next_outcome(graph, meter, trial)
        if outcome != NONE:
            step_down(graph, trial, outcome)
            trial.cursor = NONE
        elif trial.depth == 0:
            return DONE
        else:
            if not node.solved:
                update_node(backups, trial.node)
            step_up(graph, trial)
            trial.cursor = trial.path[trial.depth] + 1
    return PAUSED
