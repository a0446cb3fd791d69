"""Full Bellman backups on either bound of a graph whose outcomes all have nodes.

Q(s,a) = sum of P(s'|s,a) (c + discount V(s')), solved for V(s) where an outcome leads back to s.
V(s) is the best Q, or giving up. On an imprecise edge, P is nature's reply to the same bound.

Against a hostile nature a value can worsen on its way up: once two goal probabilities meet, nature
turns to the dearer outcome. So the bounds meet only if neither is better.
"""

from thts.compiled.kernels import inline, kernel
from thts.compiled.records import Rows
from thts.search.context import Search
from thts.search.graph import Bound, Edge, Graph, outcomes_of
from thts.search.nature import prefers
from thts.search.states import NONE
from thts.search.values import (
    GIVE_UP,
    NOTHING,
    UNBOUNDED,
    Value,
    after_step,
    has_moved,
    is_better,
    is_less_likely,
    is_tied,
    kept_possible,
    mean,
    plus,
)
from thts.search.weighing import offer_bounds, weigh

# Of one choice. Past so many, the alternatives differ by less than the rounding of their values.
MOST_SWITCHES = 40


@inline
def q_as_weighed(graph: Graph, bounds: Rows[Bound], edge: Edge) -> Value:
    total, cost, leaving, loops = NOTHING, 0.0, 0.0, False
    for position in range(edge.first_outcome, edge.outcome_end):
        outcome = graph.outcomes[position]
        cost += outcome.probability * outcome.cost
        if outcome.node != edge.node:
            total = plus(total, outcome.probability, bounds[outcome.node].value)
            leaving += outcome.probability
        else:
            loops = True
    total = after_step(kept_possible(total, total.goal_probability > 0), cost, graph.discount)
    if not loops:
        return total
    leaving = 1 - graph.discount + graph.discount * leaving
    return mean(total, leaving) if leaving else after_step(GIVE_UP, cost, 1.0)


@kernel
def _q_against_nature(search: Search, bounds: Rows[Bound], edge: Edge) -> Value:
    """Where the edge leads back to its node, nature's reply and Q depend on each other."""
    q = q_as_weighed(search.graph, bounds, edge)
    for _ in range(MOST_SWITCHES):
        loops = offer_bounds(search, edge, bounds, q)
        if not weigh(search, edge):
            break
        old, q = q, q_as_weighed(search.graph, bounds, edge)
        if not (loops and prefers(search.nature, q, old)):
            break
    return q


@inline
def q_value(search: Search, bounds: Rows[Bound], index: int) -> Value:
    edge = search.graph.edges[index]
    if edge.shape != NONE:
        return _q_against_nature(search, bounds, edge)
    return q_as_weighed(search.graph, bounds, edge)


@inline
def is_safe_switch(search: Search, q: Value, in_force: Value) -> bool:
    """Whether a policy can take a better edge without closing a cycle that never arrives.

    Until a gain has gone round, a cycle looks a little less likely than the way out, and cheaper.
    A hostile nature can hide even that, by stepping round the node that has gained.
    """
    recipe = search.recipe
    if not is_tied(q, in_force, recipe.penalty):
        return True
    may_hide = recipe.is_contested and recipe.penalty == UNBOUNDED and q.failure_probability > 0
    return not (may_hide or is_less_likely(q, in_force))


@inline
def _may_hold(search: Search, q: Value, in_force: Value) -> bool:
    """A cycle would repeat a risk that a backup counts once, and so break the guarantee."""
    if search.recipe.final_penalty == UNBOUNDED and is_less_likely(q, in_force):
        return False
    return is_safe_switch(search, q, in_force)


@kernel
def update_bound(search: Search, bounds: Rows[Bound], index: int, is_held: bool) -> None:
    """The edge in force is replaced only by a better one, so equal edges never form a loop."""
    graph, penalty = search.graph, search.recipe.penalty
    node, bound = graph.nodes[index], bounds[index]
    in_force = bound.edge
    best = q_value(search, bounds, in_force) if in_force != NONE else GIVE_UP
    if is_better(GIVE_UP, best, penalty):
        best, bound.edge = GIVE_UP, NONE
    for edge in range(node.first_edge, node.edge_end):
        if edge != in_force:
            q = q_value(search, bounds, edge)
            if is_better(q, best, penalty) and (not is_held or _may_hold(search, q, best)):
                best, bound.edge = q, edge
    if has_moved(best, bound.value):  # or else changes that nobody passes on could add up
        bound.value = best
    search.work += 2 * (node.edge_end - node.first_edge) + outcomes_of(graph, node) // 4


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
        graph.nodes[graph.outcomes[link].parent].held_is_current = False
        link = graph.outcomes[link].next_parent


@inline
def hold_hoped(graph: Graph, index: int) -> None:
    """For a node whose optimistic policy reaches no tip: that policy is one that we hold."""
    node, hoped, held = graph.nodes[index], graph.optimistic[index], graph.pessimistic[index]
    if has_moved(hoped.value, held.value):
        outdate_parents(graph, index)
    held.value, held.edge = hoped.value, hoped.edge
    node.solved = True
    node.was_solved |= held.edge != NONE


@kernel
def label(search: Search, index: int) -> None:
    """A node is solved once its bounds meet. Its value is then final, so it must not still lag."""
    graph, recipe = search.graph, search.recipe
    node, hoped, held = graph.nodes[index], graph.optimistic[index], graph.pessimistic[index]
    node.greedy = hoped.edge
    apart = is_better(hoped.value, held.value, recipe.penalty)
    if recipe.penalty == UNBOUNDED:
        apart |= is_less_likely(held.value, hoped.value)
    if recipe.is_contested:
        apart |= is_better(held.value, hoped.value, recipe.penalty)
    node.solved = not apart
    if node.solved:
        node.was_solved |= held.edge != NONE
        hoped.value, hoped.edge = held.value, held.edge
    elif leads_to_solved(graph, hoped.edge):
        hold_hoped(graph, index)


@inline
def update_held(search: Search, index: int) -> bool:
    """Updates the pessimistic bound, and tells whether it moved. It seldom needs any work."""
    graph = search.graph
    if graph.nodes[index].held_is_current:
        return False
    graph.nodes[index].held_is_current = True
    old = graph.pessimistic[index].value
    update_bound(search, graph.pessimistic, index, True)
    moved = has_moved(graph.pessimistic[index].value, old)
    if moved:
        outdate_parents(graph, index)
    return moved


@kernel
def update_node(search: Search, index: int) -> bool:
    """Tells whether its parents have anything to learn."""
    graph = search.graph
    old = graph.optimistic[index].value
    update_bound(search, graph.optimistic, index, False)
    moved = update_held(search, index)
    label(search, index)
    return moved or graph.nodes[index].solved or has_moved(graph.optimistic[index].value, old)
