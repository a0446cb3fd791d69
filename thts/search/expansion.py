"""Finding or making the node of a state, and giving a node its edges and outcomes.

With initialisation, each new Q(s,a) = c + sum of P(s'|s,a) h(s').
"""

import math

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import now
from thts.compiled.records import Words
from thts.heuristics.interface import LANES
from thts.model.successors import does_nothing
from thts.search.context import DONE, NEEDS_PRIOR, OUT_OF_MEMORY, PAUSED, Search
from thts.search.dp.bellman import outdate_parents
from thts.search.evaluation import (
    ensure_prior,
    estimate_of,
    flush_estimates,
    queue_estimate,
    reset_tip,
    stand_in_for,
)
from thts.search.graph import Edge, Graph, is_full, keep_shape, link_outcome
from thts.search.guidance import is_guided, share_risk
from thts.search.ingredients import BELLMAN, NEVER_FORGET
from thts.search.outcomes import (
    add_to_shape,
    begin_outcomes,
    is_open,
    list_actions,
    next_outcome,
    shuffle_samples,
)
from thts.search.shapes import begin_shape, finished
from thts.search.states import NONE, intern, words_of
from thts.search.values import GIVE_UP, NOTHING, after_step, plus
from thts.search.weighing import offer_following, weighed_mean

_WORK_PER_OUTCOME, _WORK_PER_IDLE_ACTION = 20, 3
_LEAST_NOMINAL = 1e-30  # it is kept in single precision


@kernel
def node_for(search: Search, state: int) -> int:
    """A tree makes a new node each time. A graph has one for all the states of one key."""
    graph = search.graph
    state = stand_in_for(search, state)
    key = graph.states.rows[graph.states.rows[state].key]
    if key.node != NONE:
        return key.node
    index = graph.node_count
    graph.node_count += 1
    graph.nodes[index].state = state
    if search.recipe.backup == BELLMAN:
        graph.pessimistic[index].value = GIVE_UP
    reset_tip(search, index)
    if search.recipe.merge:
        key.node = index
    return index


@inline
def _add_outcome(
    graph: Graph, edge: int, state: int, probability: float, cost: float, merge: bool
) -> None:
    """With `merge`, outcomes that reach one state become one, at their mean cost."""
    row = graph.states.rows[state]
    if merge and graph.edges[edge].first_outcome <= row.last_outcome < graph.outcome_count:
        same = graph.outcomes[row.last_outcome]
        if same.state == state:
            total = same.probability + probability
            if cost != same.cost:
                same.cost = (same.probability * same.cost + probability * cost) / total
            same.probability = total
            return
    row.last_outcome = graph.outcome_count
    outcome = graph.outcomes[graph.outcome_count]
    outcome.state, outcome.edge = state, edge
    outcome.probability, outcome.cost = probability, cost
    outcome.nominal = max(probability, _LEAST_NOMINAL)
    graph.outcome_count += 1


@inline
def _promise_room(search: Search, state: int, first_outcome: int) -> None:
    """For what initialising will make of a successor, since that cannot stop half-way."""
    graph, recipe, row = search.graph, search.recipe, search.graph.states.rows[state]
    is_repeat = first_outcome <= row.last_outcome < graph.outcome_count
    is_repeat = is_repeat and graph.outcomes[row.last_outcome].state == state
    if recipe.forgetting != NEVER_FORGET and not (row.is_estimated or is_repeat):
        graph.promised_bytes += graph.bytes_per_state
    has_node = recipe.merge and (is_repeat or graph.states.rows[row.key].node != NONE)
    if recipe.backup == BELLMAN and not has_node:
        graph.promised_bytes += graph.bytes_per_node


@inline
def _is_optional(search: Search, index: int) -> bool:
    return index != search.root or not search.needs_root


@inline
def _is_too_late(search: Search, index: int) -> bool:
    is_long = search.work >= search.next_clock_check
    return is_long and _is_optional(search, index) and now() > search.deadline


@inline
def _add_edge(search: Search, node: int, action: int, first_outcome: int) -> int:
    """`first_outcome` is that of the whole expansion."""
    graph, step = search.graph, search.step
    words = words_of(graph.states, graph.nodes[node].state)
    edge = graph.edges[graph.edge_count]
    edge.action, edge.node, edge.first_outcome = action, node, graph.outcome_count
    if not search.grows_outcomes and begin_outcomes(search, action, words):
        graph.nodes[node].is_sampled = search.has_sampled = True
    if is_full(graph):
        return OUT_OF_MEMORY
    more, is_shaped = not search.grows_outcomes, is_open(search, action)
    if is_shaped:
        begin_shape(search.draft)
    while more:
        if is_full(graph):
            return OUT_OF_MEMORY
        if (search.is_model or graph.outcome_count % 256 == 0) and _is_too_late(search, node):
            return PAUSED
        more = next_outcome(search, action, words)
        state = intern(graph.states, step.successor)
        _promise_room(search, state, first_outcome)
        _add_outcome(graph, graph.edge_count, state, step.probability, step.cost, not is_shaped)
        if is_shaped:
            add_to_shape(search)
        search.work += _WORK_PER_OUTCOME
    edge.outcome_end, edge.shape = graph.outcome_count, NONE
    if is_shaped and search.draft.is_open:
        edge.shape = keep_shape(
            graph, finished(search.draft, edge.outcome_end - edge.first_outcome)
        )
    graph.edge_count += 1
    return DONE


@inline
def _changes_nothing(graph: Graph, edge: Edge, state: int) -> bool:
    """And has one cost, however it falls."""
    for index in range(edge.first_outcome, edge.outcome_end):
        outcome = graph.outcomes[index]
        if outcome.state != state or outcome.cost != graph.outcomes[edge.first_outcome].cost:
            return False
    return edge.first_outcome < edge.outcome_end


@inline
def _waits_at_no_less(search: Search, action: int, state: Words, cost: float) -> bool:
    """A quick test, for domains with thousands of actions whose effects are all conditional."""
    if search.is_model or not does_nothing(search.operators, action, state):
        return False
    return search.operators.cost[action] * search.discounting.is_on >= cost


@inline
def _initialise(search: Search, edge: Edge) -> None:
    edge.q = NOTHING
    for index in range(edge.first_outcome, edge.outcome_end):
        outcome = search.graph.outcomes[index]
        estimate = after_step(
            estimate_of(search, outcome.state), outcome.cost, search.graph.discount
        )
        edge.q = plus(edge.q, outcome.probability, estimate)
        if search.recipe.backup == BELLMAN:
            link_outcome(search.graph, index, edge.node, node_for(search, outcome.state))
        if edge.shape != NONE:
            offer_following(search, edge, index, estimate_of(search, outcome.state))
    if edge.shape != NONE:
        edge.q = weighed_mean(search, edge)


@inline
def _estimate_successors(search: Search, index: int, first_outcome: int) -> int:
    """Only the root is expanded with estimates that the deadline cut off."""
    graph, search.question.unfinished = search.graph, 0
    for outcome in range(first_outcome, graph.outcome_count):
        queue_estimate(search, graph.outcomes[outcome].state)
        if outcome % LANES == 0 and _is_too_late(search, index):
            flush_estimates(search)
            return PAUSED
    flush_estimates(search)
    return PAUSED if search.question.unfinished and _is_optional(search, index) else DONE


@kernel
def expand(search: Search, index: int) -> int:
    """If it cannot finish, the node is left as it was."""
    graph, recipe = search.graph, search.recipe
    node = graph.nodes[index]
    row = graph.states.rows[node.state]
    if is_guided(search):
        if is_full(graph):
            return OUT_OF_MEMORY
        if not ensure_prior(search, node.state):
            return NEEDS_PRIOR
    first_edge, first_outcome = graph.edge_count, graph.outcome_count
    words = words_of(graph.states, node.state)
    idle_cost, status = math.inf, DONE
    shuffle_samples(search)
    for position in range(list_actions(search, words, search.actions)):
        action = search.actions[position]
        if idle_cost < math.inf and _waits_at_no_less(search, action, words, idle_cost):
            search.work += _WORK_PER_IDLE_ACTION
            continue
        status = _add_edge(search, index, action, first_outcome)
        if status != DONE:
            break
        edge = graph.edges[graph.edge_count - 1]
        if recipe.merge and _changes_nothing(graph, edge, node.state):
            cost = graph.outcomes[edge.first_outcome].cost * search.discounting.is_on
            if cost >= idle_cost:  # one way to wait is enough, unless waiting can pay
                graph.edge_count, graph.outcome_count = graph.edge_count - 1, edge.first_outcome
            idle_cost = min(idle_cost, cost)
    graph.promised_bytes = 0
    if status == DONE and recipe.initialise:
        status = _estimate_successors(search, index, first_outcome)
    if status != DONE:
        graph.edge_count, graph.outcome_count = first_edge, first_outcome
        return status
    node.first_edge, node.edge_end = first_edge, graph.edge_count
    graph.expanded_count += 1
    search.counts.expansions += 1
    search.counts.expanded_states += not row.was_expanded
    row.was_expanded = True

    if node.first_edge == node.edge_end:
        row.heuristic = math.inf
        reset_tip(search, index)
        outdate_parents(graph, index)
    elif recipe.initialise:
        for position in range(first_edge, graph.edge_count):
            _initialise(search, graph.edges[position])
        if is_guided(search):
            share_risk(search, index)
    else:
        for position in range(first_edge, graph.edge_count):
            graph.edges[position].q = graph.optimistic[index].value
    return DONE
