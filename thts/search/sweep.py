"""Exact values on cycles.

Backing up from below crawls: a reversible pair of actions raises a value by one step's cost at a
time. A sweep instead takes the graph's strongly connected components, last first (Tarjan). In
each it improves the pessimistic values until they settle, sets the optimistic ones to those, and
lowers them from there, best first. It can be suspended anywhere. A wary search (see `bellman`) then
reviews the settled values for cheaper edges, and settles them again, until it finds none.

Under a discount, values converge from wherever they are, so a component only gets some laps of
plain backups: more each time, for as long as the graph does not grow. They use up trials, or else
a budget of trials would not bound them.
"""

from thts.compiled.kernels import inline, kernel
from thts.search.bellman import (
    label,
    update_held,
    update_node,
)
from thts.search.context import Search, Sweep, should_pause
from thts.search.evaluation import queue_tips_from, reset_tip
from thts.search.graph import Graph
from thts.search.heap import push
from thts.search.settling import settle_further, update_and_queue
from thts.search.states import NONE
from thts.search.values import ARRIVED, GIVE_UP

(
    RESTING,
    _SEARCHING,
    _CLAIMING,
    _SEEDING_PESSIMISTIC,
    _SETTLING_PESSIMISTIC,
    _RESETTING,
    _SEEDING_OPTIMISTIC,
    _SETTLING_OPTIMISTIC,
    _LABELLING,
    _ITERATING,
) = range(10)
_OPEN = -1  # in place of a component: the node is on the stack
_WORK_PER_NODE = 4
_MOST_LAPS = 1024
_WORK_PER_TRIAL = 5000
_REST = 8  # work between sweeps, for each unit spent on the last


@inline
def begin_sweep(search: Search, whole: bool) -> None:
    sweep = search.sweep
    sweep.phase, sweep.whole, sweep.started = _SEARCHING, whole, search.work
    sweep.next_start = 1 if whole else search.root
    sweep.root_before = search.graph.optimistic[search.root].value
    sweep.penalty_before = search.recipe.penalty
    sweep.first_order = sweep.order + 1
    sweep.depth, sweep.height, sweep.reviews, sweep.charged = 0, 0, False, 0
    grew = sweep.expansions != search.counts.expansions
    sweep.laps = 1 if grew else min(2 * sweep.laps + 1, _MOST_LAPS)
    sweep.expansions = search.counts.expansions


@inline
def _is_unfound(sweep: Sweep, graph: Graph, index: int) -> bool:
    node = graph.nodes[index]
    worth_it = sweep.whole or (node.first_edge != NONE and not node.solved)
    return worth_it and node.order < sweep.first_order


@kernel
def _find(search: Search, index: int) -> None:
    graph, sweep = search.graph, search.sweep
    node = graph.nodes[index]
    sweep.order += 1
    node.order = node.low = sweep.order
    if node.first_edge == node.edge_end:
        queue_tips_from(search, index)
        reset_tip(search, index)
        return
    node.component = _OPEN
    node.held_is_current &= not sweep.whole  # the penalty may have changed
    if search.recipe.is_contested and search.recipe.penalty != sweep.penalty_before:
        graph.pessimistic[index].value = GIVE_UP  # nature's reply was to the old penalty
    if sweep.whole and search.discounting.is_on:  # a bound, whatever the tips are now worth
        graph.optimistic[index].value, node.solved = ARRIVED, False
    graph.stack[sweep.height] = index
    sweep.height += 1
    graph.path[2 * sweep.depth] = index
    graph.path[2 * sweep.depth + 1] = graph.edges[node.first_edge].first_outcome
    sweep.depth += 1


@inline
def _start_next_search(search: Search) -> None:
    graph, sweep = search.graph, search.sweep
    if sweep.next_start >= graph.node_count:
        sweep.phase = RESTING
        is_iterating = search.discounting.is_on and sweep.laps > 1 and search.trials_left > 0
        rest = 0 if is_iterating else _REST
        sweep.due = search.work + 1 + rest * (search.work - sweep.started)
        return
    if _is_unfound(sweep, graph, sweep.next_start):
        _find(search, sweep.next_start)
    sweep.next_start = sweep.next_start + 1 if sweep.whole else 1 << 62


@inline
def _search_deeper(search: Search) -> None:
    """Goes down from the last node of the path, or else leaves it."""
    graph, sweep = search.graph, search.sweep
    top = 2 * (sweep.depth - 1)
    index = graph.path[top]
    node = graph.nodes[index]
    for position in range(graph.path[top + 1], graph.edges[node.edge_end - 1].outcome_end):
        following = graph.outcomes[position].node
        search.work += 1
        if _is_unfound(sweep, graph, following):
            graph.path[top + 1] = position
            _find(search, following)
            return
        if graph.nodes[following].component == _OPEN:
            node.low = min(node.low, graph.nodes[following].low)
    sweep.depth -= 1
    if node.low < node.order:
        return
    sweep.bottom = sweep.height - 1
    if graph.stack[sweep.bottom] == index:
        node.component = NONE
        sweep.height -= 1
        update_node(search, index)
    else:
        sweep.phase, sweep.cursor = _CLAIMING, node.order


@inline
def _claim_next(search: Search) -> None:
    """Takes the component off the stack, from the top; `cursor` is the order of its first node."""
    graph, sweep = search.graph, search.sweep
    node = graph.nodes[graph.stack[sweep.bottom]]
    node.component, node.low, node.lap = sweep.cursor, 0, 0
    for edge in range(node.first_edge, node.edge_end if search.has_nature else 0):
        graph.edges[edge].wavers = 0
    if node.order != sweep.cursor:
        sweep.bottom -= 1
    elif search.discounting.is_on:
        sweep.phase, sweep.cursor, sweep.lap, sweep.moved = _ITERATING, sweep.height, 1, False
    else:
        sweep.phase, sweep.cursor = _SEEDING_PESSIMISTIC, sweep.bottom


@inline
def _affords_a_lap(search: Search) -> bool:
    sweep = search.sweep
    owed = (search.work - sweep.started) // _WORK_PER_TRIAL - sweep.charged
    search.trials_left = max(0, search.trials_left - owed)
    sweep.charged += owed
    return search.trials_left > 0


@inline
def _iterate_next(search: Search) -> None:
    graph, sweep = search.graph, search.sweep
    if sweep.cursor > sweep.bottom:
        sweep.cursor -= 1
        if not graph.nodes[graph.stack[sweep.cursor]].solved:
            sweep.moved |= update_node(search, graph.stack[sweep.cursor])
    elif sweep.moved and sweep.lap < sweep.laps and _affords_a_lap(search):
        sweep.cursor, sweep.lap, sweep.moved = sweep.height, sweep.lap + 1, False
    else:
        sweep.phase, sweep.height = _SEARCHING, sweep.bottom


@inline
def _solve_next(search: Search) -> None:
    """One step of the passes over a component, each of which moves on to the next when done."""
    graph, sweep = search.graph, search.sweep
    phase = sweep.phase
    bounds = graph.pessimistic if phase < _RESETTING else graph.optimistic
    settling = phase in (_SETTLING_PESSIMISTIC, _SETTLING_OPTIMISTIC)
    if settling and (sweep.heap_size or sweep.passes):
        settle_further(search, bounds, phase == _SETTLING_PESSIMISTIC)
    elif not settling and sweep.cursor < sweep.height:
        index = graph.stack[sweep.cursor]
        sweep.cursor += 1
        if phase == _RESETTING:
            bounds[index].value = graph.pessimistic[index].value
            bounds[index].edge = graph.pessimistic[index].edge
            graph.nodes[index].solved, graph.nodes[index].lap = False, 0
        elif phase == _LABELLING:
            label(search, index, True)
        elif phase == _SEEDING_OPTIMISTIC or sweep.reviews:
            edge = bounds[index].edge
            update_and_queue(search, bounds, index, search.recipe.is_wary and not sweep.reviews)
            sweep.moved |= bounds[index].edge != edge
        elif update_held(search, index):
            push(search, index, bounds[index].value)
    elif phase == _LABELLING:
        sweep.phase, sweep.height = _SEARCHING, sweep.bottom
    else:
        if settling:
            sweep.reviews = search.recipe.is_wary and (sweep.moved or not sweep.reviews)
            sweep.moved = False
        sweep.phase += -1 if settling and sweep.reviews else 1
        sweep.cursor, sweep.lap, sweep.lap_length = sweep.bottom, 0, 0


@kernel
def continue_sweep(search: Search) -> bool:
    """Tells whether it finished."""
    sweep = search.sweep
    while sweep.phase != RESTING:
        if should_pause(search):
            return False
        search.work += _WORK_PER_NODE
        if sweep.phase == _CLAIMING:
            _claim_next(search)
        elif sweep.phase == _ITERATING:
            _iterate_next(search)
        elif sweep.phase != _SEARCHING:
            _solve_next(search)
        elif sweep.depth:
            _search_deeper(search)
        else:
            _start_next_search(search)
    return True
