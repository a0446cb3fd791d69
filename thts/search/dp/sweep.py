"""Sweeps: exact values on cycles, as in topological value iteration (Dai and others, 2011).

Backups on a cycle only approach its values, and the more slowly the more seldom it is left. A sweep
instead takes the graph's strongly connected components, last first (Tarjan), and solves both bounds
of each by policy iteration. It can be suspended anywhere.
"""

from thts.compiled.kernels import inline, kernel
from thts.compiled.pointers import window
from thts.compiled.records import Rows
from thts.search.context import NO_LIMIT, Search, Sweep, should_pause
from thts.search.dp.bellman import hold_hoped, label, outdate_parents, update_node
from thts.search.dp.component import OUTSIDE, position_of
from thts.search.dp.policy_iteration import OPTIMAL, begin_policy_iteration, iterate_policy
from thts.search.evaluation import queue_tips_from, reset_tip
from thts.search.graph import Bound, Graph
from thts.search.states import NONE
from thts.search.values import GIVE_UP, has_moved, is_better

(
    RESTING,
    _SEARCHING,
    _CLAIMING,
    _COPYING_OPTIMISTIC,
    _SOLVING_OPTIMISTIC,
    _FINDING_OPEN,
    _SPREADING_OPEN,
    _STORING_OPTIMISTIC,
    _COPYING_PESSIMISTIC,
    _SOLVING_PESSIMISTIC,
    _STORING_PESSIMISTIC,
    _LABELLING,
) = range(12)
_ON_STACK = -1  # in place of a component
_WORK_PER_NODE = 4
_REST = 8  # work between sweeps, for each unit spent on the last


@inline
def begin_sweep(search: Search, whole: bool) -> None:
    """It takes the place of any that is under way."""
    sweep = search.sweep
    if not (sweep.whole and sweep.phase != RESTING):
        sweep.root_before = search.graph.optimistic[search.root].value
        sweep.penalty_before = search.recipe.penalty
    sweep.phase, sweep.whole, sweep.work = _SEARCHING, whole, 0
    sweep.next_start = 1 if whole else search.root
    sweep.first_order = sweep.order + 1
    sweep.depth, sweep.height, sweep.takes_turns, sweep.lead = 0, 0, False, NO_LIMIT


@inline
def begin_sweep_if_due(search: Search) -> None:
    """Trials that find nothing new are going round cycles, or have little chance to reach a tip."""
    sweep = search.sweep
    is_stalled = sweep.fruitless_work > sweep.work
    if sweep.phase == RESTING and (is_stalled or search.work >= sweep.due):
        sweep.calls_for_traversal |= is_stalled
        begin_sweep(search, False)


@inline
def is_storing(sweep: Sweep) -> bool:
    """Until it has done so, the graph holds parts of two policies."""
    return sweep.phase in (_STORING_OPTIMISTIC, _STORING_PESSIMISTIC)


@inline
def can_take_turns(search: Search) -> bool:
    """With trials. They would trust the labels of a whole sweep, and undo nature's responses."""
    return not (search.sweep.whole or search.has_nature)


@inline
def has_turn(search: Search) -> bool:
    sweep = search.sweep
    is_ahead = sweep.lead > 0 or search.trials_left == 0
    return is_storing(sweep) or (sweep.phase != RESTING and sweep.allowance > 0 and is_ahead)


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
    node.component = _ON_STACK
    node.held_is_current &= not sweep.whole  # the penalty may have changed
    if search.recipe.is_contested and search.recipe.penalty != sweep.penalty_before:
        graph.pessimistic[index].value = GIVE_UP  # nature's response was to the old penalty
    graph.stack[sweep.height] = index
    sweep.height += 1
    graph.path[2 * sweep.depth] = index
    graph.path[2 * sweep.depth + 1] = graph.edges[node.first_edge].first_outcome
    sweep.depth += 1


@inline
def _start_next_search(search: Search) -> None:
    graph, sweep = search.graph, search.sweep
    if sweep.next_start >= graph.node_count:
        sweep.phase, sweep.fruitless_work = RESTING, 0
        sweep.due = search.work + 1 + _REST * sweep.work
        return
    if _is_unfound(sweep, graph, sweep.next_start):
        _find(search, sweep.next_start)
    sweep.next_start = sweep.next_start + 1 if sweep.whole else NO_LIMIT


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
        other = graph.nodes[following]
        if other.component == _ON_STACK and other.order >= sweep.first_order:
            node.low = min(node.low, other.low)
    sweep.depth -= 1
    if node.low < node.order:
        return
    if graph.stack[sweep.height - 1] == index:
        node.component = NONE
        sweep.height -= 1
        if sweep.whole or not node.solved:
            update_node(search, index)
    else:
        sweep.phase, sweep.cursor, search.component.number = _CLAIMING, 0, node.order


@inline
def _claim_next(search: Search) -> None:
    """Takes the component off the stack, down to the node whose order is its number."""
    graph, sweep, component = search.graph, search.sweep, search.component
    sweep.height -= 1
    sweep.cursor += 1
    node = graph.nodes[graph.stack[sweep.height]]
    node.component = component.number
    if node.order == component.number:
        component.nodes = window(graph.stack, sweep.height, sweep.cursor)
        sweep.phase, sweep.cursor = _COPYING_OPTIMISTIC, 0
        sweep.has_open_members = sweep.is_held_stale = False


@inline
def _copy(search: Search, position: int, bounds: Rows[Bound], policy: Rows[Bound]) -> None:
    graph, component = search.graph, search.component
    index, member = component.nodes[position], component.members[position]
    node = graph.nodes[index]
    node.low = position
    member.switches, member.responses, member.heeds_hidden_risk = 0, 0, True
    component.bounds[index].edge = policy[index].edge
    first, end = (
        graph.edges[node.first_edge].first_outcome,
        graph.edges[node.edge_end - 1].outcome_end,
    )
    for link in range(first, end):
        following = graph.outcomes[link].node
        component.bounds[following].value = bounds[following].value
    search.work += end - first


@inline
def _open(search: Search, position: int) -> None:
    """The heap is idle, and serves as a stack."""
    component = search.component
    if not component.members[position].is_open:
        component.members[position].is_open = True
        component.heap[component.heap_size] = position
        component.heap_size += 1


@inline
def _find_open(search: Search, position: int) -> None:
    graph, component = search.graph, search.component
    edge = graph.edges[component.bounds[component.nodes[position]].edge]
    component.members[position].is_open = False
    for link in range(edge.first_outcome, edge.outcome_end):
        following = graph.nodes[graph.outcomes[link].node]
        # A node that trials have solved meanwhile was copied at another value.
        if following.component != component.number and (
            not following.solved or search.sweep.takes_turns
        ):
            _open(search, position)


@inline
def _spread_open(search: Search) -> None:
    graph, component = search.graph, search.component
    component.heap_size -= 1
    link = graph.nodes[component.nodes[component.heap[component.heap_size]]].first_parent
    while link != NONE:
        outcome = graph.outcomes[link]
        if component.bounds[outcome.parent].edge == outcome.edge:
            position = position_of(component, graph, outcome.parent)
            if position != OUTSIDE:
                _open(search, position)
        link = outcome.next_parent
        search.work += 1


@inline
def _store_optimistic(search: Search, position: int) -> None:
    """A best policy that needs no unsolved node is one that we hold."""
    graph, sweep, index = search.graph, search.sweep, search.component.nodes[position]
    node, found = graph.nodes[index], search.component.bounds[index]
    if sweep.whole or not node.solved:
        graph.optimistic[index].value, graph.optimistic[index].edge = found.value, found.edge
        node.greedy, node.solved = found.edge, False
        if not search.component.members[position].is_open:
            hold_hoped(graph, index)
        sweep.has_open_members |= not node.solved
        sweep.is_held_stale |= node.solved or search.recipe.is_contested or not node.held_is_current


@inline
def _store_pessimistic(search: Search, index: int) -> None:
    graph, found = search.graph, search.component.bounds[index]
    node, held = graph.nodes[index], graph.pessimistic[index]
    is_overtaken = is_better(held.value, found.value, search.recipe.penalty)
    if not (node.solved or (search.sweep.takes_turns and is_overtaken)):
        if has_moved(found.value, held.value):
            outdate_parents(graph, index)
        held.value, held.edge = found.value, found.edge


@inline
def _label(search: Search, index: int) -> None:
    node = search.graph.nodes[index]
    if node.solved:
        return
    if search.sweep.takes_turns:
        update_node(search, index)
    else:
        node.held_is_current = True
        label(search, index)


@inline
def _visit(search: Search, position: int) -> None:
    graph, phase, index = search.graph, search.sweep.phase, search.component.nodes[position]
    if phase in (_COPYING_OPTIMISTIC, _COPYING_PESSIMISTIC):
        bounds = graph.optimistic if phase == _COPYING_OPTIMISTIC else graph.pessimistic
        # Against a hostile nature, the first policy must be one that it cannot keep in a cycle.
        _copy(search, position, bounds, graph.pessimistic if search.recipe.is_contested else bounds)
    elif phase == _FINDING_OPEN:
        _find_open(search, position)
    elif phase == _STORING_OPTIMISTIC:
        _store_optimistic(search, position)
    elif phase == _STORING_PESSIMISTIC:
        _store_pessimistic(search, index)
    else:
        _label(search, index)


@inline
def _solve_further(search: Search) -> None:
    """One step of the passes over a component, each of which moves on to the next when done."""
    sweep, component, phase = search.sweep, search.component, search.sweep.phase
    if phase in (_SOLVING_OPTIMISTIC, _SOLVING_PESSIMISTIC):
        iterate_policy(search, search.work + 1000)
        sweep.phase += component.phase == OPTIMAL
    elif phase == _SPREADING_OPEN and component.heap_size:
        _spread_open(search)
    elif phase != _SPREADING_OPEN and sweep.cursor < len(component.nodes):
        sweep.cursor += 1
        _visit(search, sweep.cursor - 1)
    else:
        sweep.phase, sweep.cursor = phase + 1, 0
        if phase == _LABELLING or (phase == _STORING_OPTIMISTIC and not sweep.has_open_members):
            sweep.phase = _SEARCHING
        elif phase == _STORING_OPTIMISTIC and not sweep.is_held_stale:
            sweep.phase = _LABELLING
        elif phase in (_COPYING_OPTIMISTIC, _COPYING_PESSIMISTIC):
            begin_policy_iteration(component)


@kernel
def continue_sweep(search: Search) -> bool:
    """Goes on for as long as it has its turn. False if it must pause first."""
    sweep = search.sweep
    while has_turn(search):
        if should_pause(search):
            return False
        before = search.work
        search.work += _WORK_PER_NODE
        if sweep.phase == _CLAIMING:
            _claim_next(search)
        elif sweep.phase != _SEARCHING:
            _solve_further(search)
        elif sweep.depth:
            _search_deeper(search)
        else:
            _start_next_search(search)
        sweep.work += search.work - before
        sweep.allowance -= search.work - before
        sweep.lead -= search.work - before
    return True
