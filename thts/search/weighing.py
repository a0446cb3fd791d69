"""Giving an imprecise edge's outcomes the probabilities that nature chooses."""

from thts.compiled.kernels import inline, kernel
from thts.compiled.records import Rows
from thts.search.context import Search
from thts.search.graph import Bound, Edge, shape_at
from thts.search.nature import chance_of, offer_value, reply
from thts.search.values import NOTHING, Value, after_step, plus


@inline
def offer_following(search: Search, edge: Edge, index: int, following: Value) -> None:
    """What the state is worth that one outcome leads to."""
    value = after_step(following, search.graph.outcomes[index].cost, search.graph.discount)
    offer_value(search.nature, index - edge.first_outcome, value)


@inline
def offer_bounds(search: Search, edge: Edge, bounds: Rows[Bound], at_home: Value) -> bool:
    """Tells whether an outcome leads back to the edge's own node, which is worth `at_home`."""
    loops = False
    for index in range(edge.first_outcome, edge.outcome_end):
        node = search.graph.outcomes[index].node
        offer_following(search, edge, index, at_home if node == edge.node else bounds[node].value)
        loops |= node == edge.node
    return loops


@inline
def weigh(search: Search, edge: Edge) -> bool:
    """Once every outcome is offered. Tells whether any probability changed."""
    nature, count, changed = search.nature, edge.outcome_end - edge.first_outcome, False
    nature.penalty, nature.work = search.recipe.penalty, count
    reply(nature, shape_at(search.graph, edge.shape), count)
    search.work += nature.work
    for position in range(count):
        outcome = search.graph.outcomes[edge.first_outcome + position]
        nature.outcomes[position + 1].chance = outcome.probability
        if outcome.probability != chance_of(nature, position):
            outcome.probability, changed = chance_of(nature, position), True
    return changed


@kernel
def take_back(search: Search, edge: Edge) -> None:
    """Undoes the last `weigh`, which left the old probabilities in its cells."""
    for position in range(edge.outcome_end - edge.first_outcome):
        old = search.nature.outcomes[position + 1].chance
        search.graph.outcomes[edge.first_outcome + position].probability = old


@kernel
def weighed_mean(search: Search, edge: Edge) -> Value:
    """Of the values offered, under nature's reply."""
    weigh(search, edge)
    total = NOTHING
    for position in range(1, 1 + edge.outcome_end - edge.first_outcome):
        cell = search.nature.outcomes[position]
        total = plus(total, cell.share, cell.value)
    return total
