"""Sweeps: exact values on cycles, as in topological value iteration (Dai and others, 2011).

Backups on a cycle only approach its values, and the more slowly the more seldom it is left. A sweep
instead takes the graph's strongly connected components, last first (Tarjan), and solves both bounds
of each by policy iteration. It can be suspended anywhere.
"""

from thts.compiled.kernels import inline, kernel
from thts.compiled.pointers import window
from thts.compiled.records import Record, Rows, record
from thts.search.common.configuration import Steering
from thts.search.common.constants import Tuning
from thts.search.common.meter import NO_LIMIT, Meter, should_pause
from thts.search.common.objective import Objective
from thts.search.common.values import GIVE_UP, Value, has_moved, is_better
from thts.search.dp.bellman import Backups, adopt_optimistic, label, outdate_parents, update_node
from thts.search.dp.component import OUTSIDE, Component, position_of
from thts.search.dp.policy_iteration import OPTIMAL, begin_policy_iteration, iterate_policy
from thts.search.graph.pools import Bound, Graph
from thts.search.graph.state_table import NONE
from thts.search.guidance.estimates import Estimates, queue_leaves_from, reset_leaf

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
BELOW_ROOT, WHOLE_GRAPH = False, True
_ON_STACK = -1  # in place of a component
_WORK_PER_NODE = 4


@record
class Sweep(Record):
    graph: Graph
    backups: Backups
    estimates: Estimates
    tuning: Tuning
    objective: Objective
    steering: Steering
    meter: Meter

    component: Component
    phase: int
    whole: bool  # over every node, to value the leaves anew; or else only below the root
    next_start: int
    first_order: int  # nodes found by this sweep have at least this
    order: int
    depth: int  # of the path being searched
    height: int  # of the stack of nodes without a component
    cursor: int
    has_open_members: bool  # the component is not solved yet
    is_pessimistic_stale: bool
    first_root: int  # a whole sweep spoils optimistic values while it runs, so this one's is kept
    root_before: Value
    penalty_before: float  # the penalty under which that was a bound

    work: int  # of this one or, while resting, of the last
    due: int  # the search's work at which the next begins
    fruitless_work: int  # since the last, by trials that expanded nothing
    calls_for_traversal: bool  # the next trial is one; see `traversal`
    allowance: int  # the work that this decision's budget has left for sweeps
    lead: int  # the work that it may do before trials have a turn
    takes_turns: bool  # the graph has changed since it began


@inline
def is_revaluing(sweep: Sweep) -> bool:
    """Meanwhile, optimistic values and labels are not to be trusted."""
    return sweep.whole and sweep.phase != RESTING


@inline
def guarantee(sweep: Sweep, pessimistic: Value) -> float:
    """The goal probability that a pessimistic value makes sure of."""
    penalty = sweep.steering.penalty if sweep.phase == RESTING else sweep.penalty_before
    if sweep.objective.is_adversarial and penalty < sweep.objective.final_penalty:
        return max(0.0, pessimistic.goal_probability - pessimistic.cost / penalty)
    return pessimistic.goal_probability


@inline
def begin_sweep(sweep: Sweep, whole: bool) -> None:
    """It takes the place of any that is under way."""
    root = sweep.graph.root
    if not is_revaluing(sweep):
        sweep.first_root, sweep.root_before = root, sweep.graph.optimistic[root].value
        sweep.penalty_before = sweep.steering.penalty
    sweep.phase, sweep.whole, sweep.work = _SEARCHING, whole, 0
    sweep.next_start = 1 if whole else root
    sweep.first_order = sweep.order + 1
    sweep.depth, sweep.height, sweep.takes_turns, sweep.lead = 0, 0, False, NO_LIMIT


@inline
def count_trial(sweep: Sweep, work: int, has_expanded: bool) -> None:
    """Begins a sweep if one is due. Trials that find nothing new may be going round cycles."""
    sweep.fruitless_work += 0 if has_expanded else work
    sweep.allowance += work
    sweep.lead += work
    is_stalled = sweep.fruitless_work > sweep.work
    if sweep.phase == RESTING and (is_stalled or sweep.meter.work >= sweep.due):
        sweep.calls_for_traversal |= is_stalled and sweep.tuning.traversals
        begin_sweep(sweep, BELOW_ROOT)


@inline
def is_storing(sweep: Sweep) -> bool:
    """Until it has done so, the graph holds parts of two policies."""
    return sweep.phase in (_STORING_OPTIMISTIC, _STORING_PESSIMISTIC)


@inline
def can_take_turns(sweep: Sweep) -> bool:
    """With trials. They would trust the labels of a whole sweep, and undo nature's responses."""
    return not (sweep.whole or sweep.component.model.has_nature)


@inline
def has_turn(sweep: Sweep) -> bool:
    is_ahead = sweep.lead > 0 or sweep.meter.trials_left == 0
    return is_storing(sweep) or (sweep.phase != RESTING and sweep.allowance > 0 and is_ahead)


@inline
def _is_unfound(sweep: Sweep, graph: Graph, index: int) -> bool:
    node = graph.nodes[index]
    worth_it = sweep.whole or (node.first_edge != NONE and not node.solved)
    return worth_it and node.order < sweep.first_order


@kernel
def _find(sweep: Sweep, index: int) -> None:
    graph = sweep.graph
    node = graph.nodes[index]
    sweep.order += 1
    node.order = node.low = sweep.order
    if node.first_edge == node.edge_end:
        queue_leaves_from(sweep.estimates, index)
        reset_leaf(sweep.estimates, index)
        return
    node.component = _ON_STACK
    node.pessimistic_is_current &= not sweep.whole  # the penalty may have changed
    if sweep.objective.is_adversarial and sweep.steering.penalty != sweep.penalty_before:
        graph.pessimistic[index].value = GIVE_UP  # nature's response was to the old penalty
    graph.stack[sweep.height] = index
    sweep.height += 1
    graph.path[2 * sweep.depth] = index
    graph.path[2 * sweep.depth + 1] = graph.edges[node.first_edge].first_outcome
    sweep.depth += 1


@inline
def _start_next_search(sweep: Sweep) -> None:
    graph = sweep.graph
    if sweep.next_start >= graph.node_count:
        sweep.phase, sweep.fruitless_work = RESTING, 0
        sweep.due = sweep.meter.work + 1 + sweep.tuning.work_between_sweeps * sweep.work
        return
    if _is_unfound(sweep, graph, sweep.next_start):
        _find(sweep, sweep.next_start)
    sweep.next_start = sweep.next_start + 1 if sweep.whole else NO_LIMIT


@inline
def _search_deeper(sweep: Sweep) -> None:
    """Goes down from the last node of the path, or else leaves it."""
    graph = sweep.graph
    top = 2 * (sweep.depth - 1)
    index = graph.path[top]
    node = graph.nodes[index]
    for position in range(graph.path[top + 1], graph.edges[node.edge_end - 1].outcome_end):
        following = graph.outcomes[position].node
        sweep.meter.work += 1
        if _is_unfound(sweep, graph, following):
            graph.path[top + 1] = position
            _find(sweep, following)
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
            update_node(sweep.backups, index)
    else:
        sweep.phase, sweep.cursor, sweep.component.number = _CLAIMING, 0, node.order


@inline
def _claim_next(sweep: Sweep) -> None:
    """Takes the component off the stack, down to the node whose order is its number."""
    graph, component = sweep.graph, sweep.component
    sweep.height -= 1
    sweep.cursor += 1
    node = graph.nodes[graph.stack[sweep.height]]
    node.component = component.number
    if node.order == component.number:
        component.nodes = window(graph.stack, sweep.height, sweep.cursor)
        sweep.phase, sweep.cursor = _COPYING_OPTIMISTIC, 0
        sweep.has_open_members = sweep.is_pessimistic_stale = False


@inline
def _copy(sweep: Sweep, position: int, bounds: Rows[Bound], policy: Rows[Bound]) -> None:
    graph, component = sweep.graph, sweep.component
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
    sweep.meter.work += end - first


@inline
def _open(sweep: Sweep, position: int) -> None:
    """The heap is idle, and serves as a stack."""
    component = sweep.component
    if not component.members[position].is_open:
        component.members[position].is_open = True
        component.heap[component.heap_size] = position
        component.heap_size += 1


@inline
def _find_open(sweep: Sweep, position: int) -> None:
    graph, component = sweep.graph, sweep.component
    edge = graph.edges[component.bounds[component.nodes[position]].edge]
    component.members[position].is_open = False
    for link in range(edge.first_outcome, edge.outcome_end):
        following = graph.nodes[graph.outcomes[link].node]
        # A node that trials have solved meanwhile was copied at another value.
        if following.component != component.number and (not following.solved or sweep.takes_turns):
            _open(sweep, position)


@inline
def _spread_open(sweep: Sweep) -> None:
    graph, component = sweep.graph, sweep.component
    component.heap_size -= 1
    link = graph.nodes[component.nodes[component.heap[component.heap_size]]].first_parent
    while link != NONE:
        outcome = graph.outcomes[link]
        if component.bounds[outcome.parent].edge == outcome.edge:
            position = position_of(component, graph, outcome.parent)
            if position != OUTSIDE:
                _open(sweep, position)
        link = outcome.next_parent
        sweep.meter.work += 1


@inline
def _store_optimistic(sweep: Sweep, position: int) -> None:
    """A best policy that needs no unsolved node is the pessimistic one too."""
    graph, index = sweep.graph, sweep.component.nodes[position]
    node, found = graph.nodes[index], sweep.component.bounds[index]
    if sweep.whole or not node.solved:
        graph.optimistic[index].value, graph.optimistic[index].edge = found.value, found.edge
        node.greedy, node.solved = found.edge, False
        if not sweep.component.members[position].is_open:
            adopt_optimistic(graph, index)
        sweep.has_open_members |= not node.solved
        sweep.is_pessimistic_stale |= (
            node.solved or sweep.objective.is_adversarial or not node.pessimistic_is_current
        )


@inline
def _store_pessimistic(sweep: Sweep, index: int) -> None:
    graph, found = sweep.graph, sweep.component.bounds[index]
    node, pessimistic = graph.nodes[index], graph.pessimistic[index]
    is_overtaken = is_better(pessimistic.value, found.value, sweep.steering.penalty)
    if not (node.solved or (sweep.takes_turns and is_overtaken)):
        if has_moved(found.value, pessimistic.value):
            outdate_parents(graph, index)
        pessimistic.value, pessimistic.edge = found.value, found.edge


@inline
def _label(sweep: Sweep, index: int) -> None:
    node = sweep.graph.nodes[index]
    if node.solved:
        return
    if sweep.takes_turns:
        update_node(sweep.backups, index)
    else:
        node.pessimistic_is_current = True
        label(sweep.backups, index)


@inline
def _visit(sweep: Sweep, position: int) -> None:
    graph, phase, index = sweep.graph, sweep.phase, sweep.component.nodes[position]
    if phase in (_COPYING_OPTIMISTIC, _COPYING_PESSIMISTIC):
        bounds = graph.optimistic if phase == _COPYING_OPTIMISTIC else graph.pessimistic
        # Against a hostile nature, the first policy must be one that it cannot keep in a cycle.
        _copy(
            sweep, position, bounds, graph.pessimistic if sweep.objective.is_adversarial else bounds
        )
    elif phase == _FINDING_OPEN:
        _find_open(sweep, position)
    elif phase == _STORING_OPTIMISTIC:
        _store_optimistic(sweep, position)
    elif phase == _STORING_PESSIMISTIC:
        _store_pessimistic(sweep, index)
    else:
        _label(sweep, index)


@inline
def _solve_further(sweep: Sweep) -> None:
    """One step of the passes over a component, each of which moves on to the next when done."""
    component, phase = sweep.component, sweep.phase
    if phase in (_SOLVING_OPTIMISTIC, _SOLVING_PESSIMISTIC):
        iterate_policy(component, sweep.meter.work + 1000)
        sweep.phase += component.phase == OPTIMAL
    elif phase == _SPREADING_OPEN and component.heap_size:
        _spread_open(sweep)
    elif phase != _SPREADING_OPEN and sweep.cursor < len(component.nodes):
        sweep.cursor += 1
        _visit(sweep, sweep.cursor - 1)
    else:
        sweep.phase, sweep.cursor = phase + 1, 0
        if phase == _LABELLING or (phase == _STORING_OPTIMISTIC and not sweep.has_open_members):
            sweep.phase = _SEARCHING
        elif phase == _STORING_OPTIMISTIC and not sweep.is_pessimistic_stale:
            sweep.phase = _LABELLING
        elif phase in (_COPYING_OPTIMISTIC, _COPYING_PESSIMISTIC):
            begin_policy_iteration(component)


@kernel
def continue_sweep(sweep: Sweep) -> bool:
    """Goes on for as long as it has its turn. False if it must pause first."""
    while has_turn(sweep):
        if should_pause(sweep.meter):
            return False
        before = sweep.meter.work
        sweep.meter.work += _WORK_PER_NODE
        if sweep.phase == _CLAIMING:
            _claim_next(sweep)
        elif sweep.phase != _SEARCHING:
            _solve_further(sweep)
        elif sweep.depth:
            _search_deeper(sweep)
        else:
            _start_next_search(sweep)
        sweep.work += sweep.meter.work - before
        sweep.allowance -= sweep.meter.work - before
        sweep.lead -= sweep.meter.work - before
    return True
