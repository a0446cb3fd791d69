"""Prioritised sweeping: passes one round's gains back through a component, best value first.

In one pass each node is taken once, as in Dijkstra's algorithm. Without it, policy iteration would
need a round for each step that a gain has to travel. Further passes take the nodes that have gained
since, for as long as they change edges and are cheaper than an evaluation.
"""

from thts.compiled.kernels import inline, kernel
from thts.search.common.values import Value, has_moved, is_better, is_close, is_tied, score
from thts.search.dp.bellman import MOST_SWITCHES, is_safe_switch, q_value
from thts.search.dp.component import OUTSIDE, Component, position_of
from thts.search.graph.state_table import NONE

# The order only saves work, so a penalty that keeps costs visible stands in for a larger one.
_LARGEST_PENALTY = 1e7
_STEP_COST = 1e-6
_TAKEN, _GAINED_SINCE = -1, -2


@inline
def _place(component: Component, place: int, position: int, key: float) -> None:
    component.heap[place], component.heap_keys[place] = position, key
    component.members[position].heap_place = place


@kernel
def push(component: Component, position: int, value: Value) -> None:
    """Adds a member to the heap, or moves it up."""
    key = score(value, min(component.steering.penalty, _LARGEST_PENALTY)) + _STEP_COST * value.steps
    place = component.members[position].heap_place
    if place < 0:
        component.members[position].heap_place = _GAINED_SINCE
        return
    if place == 0:
        component.heap_size += 1
        place = component.heap_size
    while place > 1 and component.heap_keys[place >> 1] > key:
        _place(component, place, component.heap[place >> 1], component.heap_keys[place >> 1])
        place >>= 1
    _place(component, place, position, key)


@inline
def enter_next_pass(component: Component, position: int) -> None:
    member = component.members[position]
    has_gained, member.heap_place = member.heap_place == _GAINED_SINCE, 0
    if has_gained:
        push(component, position, component.bounds[component.nodes[position]].value)


@inline
def _pop(component: Component) -> int:
    keys = component.heap_keys
    best = component.heap[1]
    position, key = component.heap[component.heap_size], keys[component.heap_size]
    component.heap_size -= 1
    place = 1
    while 2 * place <= component.heap_size:
        child = 2 * place
        child += child < component.heap_size and keys[child + 1] < keys[child]
        if keys[child] >= key:
            break
        _place(component, place, component.heap[child], keys[child])
        place = child
        component.meter.work += 1
    _place(component, place, position, key)
    component.members[best].heap_place = _TAKEN
    return best


@inline
def pass_on_best(component: Component) -> None:
    graph, penalty = component.graph, component.steering.penalty
    link = graph.nodes[component.nodes[_pop(component)]].first_parent
    while link != NONE:
        outcome = graph.outcomes[link]
        edge, parent, link = outcome.edge, outcome.parent, outcome.next_parent
        position = position_of(component, graph, parent)
        component.meter.work += 3
        if position == OUTSIDE:
            continue
        bound, member = component.bounds[parent], component.members[position]
        q = q_value(component.backups, component.bounds, edge)
        if not (is_better(q, bound.value, penalty) and has_moved(q, bound.value)):
            continue
        if edge != bound.edge:
            may_hide_loss = component.has_hidden_gains and is_tied(q, bound.value, penalty)
            may_hide_loss &= member.heeds_hidden_risk or is_close(q.cost, bound.value.cost)
            if may_hide_loss or not is_safe_switch(component.backups, q, bound.value):
                continue
            if member.switches == MOST_SWITCHES:
                continue
            component.has_switched = True
        bound.value, bound.edge = q, edge
        push(component, position, q)
