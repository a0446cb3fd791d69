"""Giving an imprecise edge's outcomes the probabilities of nature's best response."""

from thts.compiled.kernels import inline, kernel
from thts.compiled.records import Rows
from thts.search.common.values import Value, after_step
from thts.search.graph.pools import Bound, Edge, Graph, expected_value, tree_at
from thts.search.robust.best_response import BestResponse, chance_of, offer_value, respond


@inline
def offer_following(nature: BestResponse, graph: Graph, edge: Edge, at: int, value: Value) -> None:
    """What the state is worth that one outcome leads to."""
    value = after_step(value, graph.outcomes[at].cost, graph.discount)
    offer_value(nature, at - edge.first_outcome, value)


@inline
def offer_bounds(
    nature: BestResponse, graph: Graph, edge: Edge, bounds: Rows[Bound], own: Value
) -> bool:
    """Tells whether an outcome leads back to the edge's node, which is worth `own`."""
    loops = False
    for index in range(edge.first_outcome, edge.outcome_end):
        node = graph.outcomes[index].node
        offer_following(
            nature, graph, edge, index, own if node == edge.node else bounds[node].value
        )
        loops |= node == edge.node
    return loops


@inline
def respond_at(nature: BestResponse, graph: Graph, edge: Edge) -> bool:
    """Once every outcome is offered. Tells whether any probability changed."""
    count, changed = edge.outcome_end - edge.first_outcome, False
    nature.penalty, nature.work = nature.steering.penalty, count
    respond(nature, tree_at(graph, edge.tree), count)
    nature.meter.work += nature.work
    for position in range(count):
        outcome = graph.outcomes[edge.first_outcome + position]
        nature.outcomes[position + 1].chance = outcome.probability
        if outcome.probability != chance_of(nature, position):
            outcome.probability, changed = chance_of(nature, position), True
    return changed


@kernel
def take_back(nature: BestResponse, graph: Graph, edge: Edge) -> None:
    """Undoes the last `respond_at`, which left the old probabilities in its cells."""
    for position in range(edge.outcome_end - edge.first_outcome):
        old = nature.outcomes[position + 1].chance
        graph.outcomes[edge.first_outcome + position].probability = old


@inline
def _offered(graph: Graph, edge: Edge, at: int, nature: BestResponse) -> tuple[bool, float, Value]:
    return True, graph.outcomes[at].probability, nature.outcomes[1 + at - edge.first_outcome].value


@kernel
def mean_under_response(nature: BestResponse, graph: Graph, edge: Edge) -> Value:
    """Of the values offered."""
    respond_at(nature, graph, edge)
    return expected_value(graph, edge, _offered, nature)[0]
