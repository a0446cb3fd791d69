"""Full Bellman backups on either bound of a graph whose outcomes all have nodes.

Q(s,a) = sum of P(s'|s,a) (c + discount V(s')), solved for V(s) where an outcome leads back to s.
V(s) is the best Q, or giving up. On an imprecise edge, P is nature's response to the same bound.

Against a hostile nature a value can worsen on its way up: once two goal probabilities meet, nature
turns to the dearer outcome. So the bounds meet only if neither is better.
"""

from thts.compiled.kernels import inline, kernel
from thts.compiled.records import Record, Rows, record
from thts.search.common.configuration import Config, Steering
from thts.search.common.meter import Meter
from thts.search.common.objective import Objective
from thts.search.common.values import (
    GIVE_UP,
    UNBOUNDED,
    Value,
    after_step,
    has_moved,
    is_better,
    is_less_likely,
    is_tied,
    kept_possible,
    mean,
)
from thts.search.graph.pools import Bound, Edge, Graph, expected_value, outcomes_of
from thts.search.graph.state_table import NONE
from thts.search.robust.best_response import BestResponse, prefers
from thts.search.robust.edge_response import offer_bounds, respond_at

# Of one choice. Past so many, the alternatives differ by less than the rounding of their values.
MOST_SWITCHES = 40


@record
class Backups(Record):
    """What a backup reads."""

    graph: Graph
    nature: BestResponse
    config: Config
    objective: Objective
    steering: Steering
    meter: Meter


@inline
def _leaving(graph: Graph, edge: Edge, at: int, bounds: Rows[Bound]) -> tuple[bool, float, Value]:
    outcome = graph.outcomes[at]
    return outcome.node != edge.node, outcome.probability, bounds[outcome.node].value


@inline
def q_as_responded(graph: Graph, bounds: Rows[Bound], edge: Edge) -> Value:
    """With the probabilities that nature last chose."""
    total, leaving, cost, always_leaves = expected_value(graph, edge, _leaving, bounds)
    total = after_step(kept_possible(total, total.goal_probability > 0), cost, graph.discount)
    if always_leaves:
        return total
    leaving = 1 - graph.discount + graph.discount * leaving
    return mean(total, leaving) if leaving else after_step(GIVE_UP, cost, 1.0)


@kernel
def _q_against_nature(backups: Backups, bounds: Rows[Bound], edge: Edge) -> Value:
    """Where the edge leads back to its node, nature's response and Q depend on each other."""
    graph = backups.graph
    q = q_as_responded(graph, bounds, edge)
    for _ in range(MOST_SWITCHES):
        loops = offer_bounds(backups.nature, graph, edge, bounds, q)
        if not respond_at(backups.nature, graph, edge):
            break
        old, q = q, q_as_responded(graph, bounds, edge)
        if not (loops and prefers(backups.nature, q, old)):
            break
    return q


@inline
def q_value(backups: Backups, bounds: Rows[Bound], index: int) -> Value:
    edge = backups.graph.edges[index]
    if edge.tree != NONE:
        return _q_against_nature(backups, bounds, edge)
    return q_as_responded(backups.graph, bounds, edge)


@inline
def is_safe_switch(backups: Backups, q: Value, in_force: Value) -> bool:
    """Whether a policy can take a better edge without closing a cycle that never arrives.

    Until a gain has gone round, a cycle looks a little less likely than the way out, and cheaper.
    A hostile nature can hide even that, by stepping round the node that has gained.
    """
    penalty = backups.steering.penalty
    if not is_tied(q, in_force, penalty):
        return True
    may_hide = (
        backups.objective.is_adversarial and penalty == UNBOUNDED and q.failure_probability > 0
    )
    return not (may_hide or is_less_likely(q, in_force))


@inline
def _keeps_guarantee(backups: Backups, q: Value, in_force: Value) -> bool:
    """A cycle would repeat a risk that a backup counts once, and so break the guarantee."""
    if backups.objective.final_penalty == UNBOUNDED and is_less_likely(q, in_force):
        return False
    return is_safe_switch(backups, q, in_force)


@kernel
def update_bound(backups: Backups, bounds: Rows[Bound], index: int, is_pessimistic: bool) -> None:
    """The edge in force is replaced only by a better one, so equal edges never form a loop."""
    graph, penalty = backups.graph, backups.steering.penalty
    node, bound = graph.nodes[index], bounds[index]
    in_force = bound.edge
    best = q_value(backups, bounds, in_force) if in_force != NONE else GIVE_UP
    if is_better(GIVE_UP, best, penalty):
        best, bound.edge = GIVE_UP, NONE
    for edge in range(node.first_edge, node.edge_end):
        if edge != in_force:
            q = q_value(backups, bounds, edge)
            if is_better(q, best, penalty) and (
                not is_pessimistic or _keeps_guarantee(backups, q, best)
            ):
                best, bound.edge = q, edge
    if has_moved(best, bound.value):  # or else changes that nobody passes on could add up
        bound.value = best
    backups.meter.work += 2 * (node.edge_end - node.first_edge) + outcomes_of(graph, node) // 4


@inline
def update_greedy(backups: Backups, index: int) -> bool:
    """On the way down, only the optimistic value is updated. Tells whether it moved."""
    graph = backups.graph
    old = graph.optimistic[index].value
    update_bound(backups, graph.optimistic, index, False)
    graph.nodes[index].greedy = graph.optimistic[index].edge
    return has_moved(graph.optimistic[index].value, old)


@inline
def leads_to_solved(graph: Graph, index: int) -> bool:
    edge = graph.edges[index]
    for position in range(edge.first_outcome, edge.outcome_end):
        following = graph.outcomes[position].node
        if following != edge.node and not graph.nodes[following].solved:
            return False
    return True


@kernel
def outdate_parents(graph: Graph, index: int) -> None:
    link = graph.nodes[index].first_parent
    while link != NONE:
        graph.nodes[graph.outcomes[link].parent].pessimistic_is_current = False
        link = graph.outcomes[link].next_parent


@inline
def adopt_optimistic(graph: Graph, index: int) -> None:
    """For a node whose optimistic policy reaches no leaf: that is the pessimistic one too."""
    node, optimistic, pessimistic = (
        graph.nodes[index],
        graph.optimistic[index],
        graph.pessimistic[index],
    )
    if has_moved(optimistic.value, pessimistic.value):
        outdate_parents(graph, index)
    pessimistic.value, pessimistic.edge = optimistic.value, optimistic.edge
    node.solved = True
    node.was_solved |= pessimistic.edge != NONE


@kernel
def label(backups: Backups, index: int) -> None:
    """A node is solved once its bounds meet. Its value is then final, so it must not still lag."""
    graph, penalty = backups.graph, backups.steering.penalty
    node, optimistic, pessimistic = (
        graph.nodes[index],
        graph.optimistic[index],
        graph.pessimistic[index],
    )
    node.greedy = optimistic.edge
    apart = is_better(optimistic.value, pessimistic.value, penalty)
    if penalty == UNBOUNDED:
        apart |= is_less_likely(pessimistic.value, optimistic.value)
    if backups.objective.is_adversarial:
        apart |= is_better(pessimistic.value, optimistic.value, penalty)
    node.solved = not apart
    if node.solved:
        node.was_solved |= pessimistic.edge != NONE
        optimistic.value, optimistic.edge = pessimistic.value, pessimistic.edge
    elif leads_to_solved(graph, optimistic.edge):
        adopt_optimistic(graph, index)


@inline
def update_pessimistic(backups: Backups, index: int) -> bool:
    """Updates the pessimistic bound, and tells whether it moved. It seldom needs any work."""
    graph = backups.graph
    if graph.nodes[index].pessimistic_is_current:
        return False
    graph.nodes[index].pessimistic_is_current = True
    old = graph.pessimistic[index].value
    update_bound(backups, graph.pessimistic, index, True)
    moved = has_moved(graph.pessimistic[index].value, old)
    if moved:
        outdate_parents(graph, index)
    return moved


@kernel
def update_node(backups: Backups, index: int) -> bool:
    """Tells whether its parents have anything to learn."""
    graph = backups.graph
    old = graph.optimistic[index].value
    update_greedy(backups, index)
    moved = update_pessimistic(backups, index)
    label(backups, index)
    return moved or graph.nodes[index].solved or has_moved(graph.optimistic[index].value, old)
