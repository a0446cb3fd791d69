"""Policy improvement at one node of a component: nature's response, and the agent's edge.

Either is changed only for a strictly better one, so equal choices never close a cycle.
"""

from thts.compiled.kernels import inline, kernel
from thts.search.common.values import GIVE_UP, Value, is_better, is_tied
from thts.search.dp.advantages import COST, RISK, can_hide_risk, compare, offer_differences
from thts.search.dp.bellman import MOST_SWITCHES, q_as_responded, q_value
from thts.search.dp.component import Component
from thts.search.dp.prioritised import push
from thts.search.graph.pools import outcomes_of
from thts.search.graph.state_table import NONE
from thts.search.robust.edge_response import offer_bounds, respond_at, take_back

_PLAIN = -1  # in place of a criterion


@kernel
def _respond(component: Component, edge_index: int, in_force: Value) -> bool:
    """Gives the edge a response that suits nature better than the value in force, if it has one."""
    graph, bounds = component.graph, component.bounds
    edge = graph.edges[edge_index]
    for criterion in (_PLAIN, RISK, COST):
        if criterion == _PLAIN:
            offer_bounds(component.nature, graph, edge, bounds, bounds[edge.node].value)
        elif criterion == COST or can_hide_risk(component, edge.node):
            offer_differences(component, edge, criterion)
        else:
            continue
        if respond_at(component.nature, graph, edge):
            gain = compare(
                component, edge.node, edge_index, q_as_responded(graph, bounds, edge), in_force
            )
            if gain < 0 if component.nature.is_hostile else gain > 0:
                return True
            take_back(component.nature, graph, edge)
    return False


@inline
def improve_response(component: Component, position: int) -> None:
    graph = component.graph
    index, member = component.bounds[component.nodes[position]].edge, component.members[position]
    edge = graph.edges[index]
    if edge.tree != NONE and member.responses < MOST_SWITCHES:
        has_changed = _respond(component, index, q_as_responded(graph, component.bounds, edge))
        member.responses += has_changed
        component.has_switched |= has_changed


@inline
def _gains(component: Component, index: int, edge: int, q: Value, in_force: Value) -> bool:
    gains = compare(component, index, edge, q, in_force) > 0
    # Among outcomes that look alike, nature may have a response that turns the comparison.
    may_turn = component.graph.edges[edge].tree != NONE and gains == component.nature.is_hostile
    if may_turn and is_tied(q, in_force, component.steering.penalty):
        return gains != _respond(component, edge, in_force)
    return gains


@inline
def improve_edge(component: Component, position: int) -> None:
    """The values stay as evaluated until the pass is over, so the gain goes only to the heap."""
    graph, penalty = component.graph, component.steering.penalty
    index, member = component.nodes[position], component.members[position]
    node, bound = graph.nodes[index], component.bounds[index]
    member.responses = member.heap_place = 0
    if member.switches == MOST_SWITCHES:
        return
    in_force = GIVE_UP
    if bound.edge != NONE:
        in_force = q_as_responded(graph, component.bounds, graph.edges[bound.edge])
    best, best_q = bound.edge, in_force
    for candidate in range(node.first_edge - 1, node.edge_end):
        edge = candidate if candidate >= node.first_edge else NONE
        if edge != bound.edge:
            q = GIVE_UP if edge == NONE else q_value(component.backups, component.bounds, edge)
            is_best = best == bound.edge or is_better(q, best_q, penalty)
            if is_best and _gains(component, index, edge, q, in_force):
                best, best_q = edge, q
    component.meter.work += 2 * (node.edge_end - node.first_edge) + outcomes_of(graph, node) // 4
    if best != bound.edge:
        bound.edge, component.has_switched = best, True
        member.switches += 1
        push(component, position, best_q)
