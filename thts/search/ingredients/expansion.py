"""Finding or making the node of a state, and giving a node its edges and outcomes.

With initialisation, each new Q(s,a) = c + sum of P(s'|s,a) h(s').
"""

import math

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import now
from thts.compiled.records import Record, record
from thts.heuristics.interface import LANES
from thts.search.common.choices import BELLMAN
from thts.search.common.configuration import Config
from thts.search.common.meter import DONE, NEEDS_PRIOR, OUT_OF_MEMORY, PAUSED, Meter, should_pause
from thts.search.common.values import GIVE_UP, Value, after_step
from thts.search.dp.bellman import outdate_parents
from thts.search.graph.pools import Edge, Graph, expected_value, is_full, keep_tree, link_outcome
from thts.search.graph.state_table import NONE, intern, words_of
from thts.search.guidance.estimates import (
    Estimates,
    estimate_of,
    flush_estimates,
    queue_estimate,
    representative_of,
    reset_leaf,
)
from thts.search.guidance.prior_queue import PriorQueue, ensure_edge_priors, ensure_prior
from thts.search.guidance.prior_risk import share_risk
from thts.search.model_interface import (
    CompiledModel,
    add_to_tree,
    begin_outcomes,
    is_imprecise,
    list_actions,
    next_outcome,
    only_waits,
    renew_samples,
)
from thts.search.robust.best_response import BestResponse
from thts.search.robust.edge_response import mean_under_response, offer_following
from thts.search.robust.tree_builder import begin_tree, finished_tree

_WORK_PER_OUTCOME, _WORK_PER_IDLE_ACTION = 20, 3
_LEAST_NOMINAL = 1e-30  # it is kept in single precision


@record
class Expander(Record):
    graph: Graph
    model: CompiledModel
    config: Config
    estimates: Estimates
    priors: PriorQueue
    nature: BestResponse
    meter: Meter

    enumerated: int  # nodes, by `enumerate_states`


@kernel
def node_for(estimates: Estimates, state: int) -> int:
    """A tree makes a new node each time. A graph has one for each abstract state."""
    graph, state = estimates.graph, representative_of(estimates, state)
    abstract = graph.states.rows[graph.states.rows[state].abstract]
    if abstract.node != NONE:
        return abstract.node
    index = graph.node_count
    graph.node_count += 1
    graph.nodes[index].state = state
    if estimates.config.backup == BELLMAN:
        graph.pessimistic[index].value = GIVE_UP
    reset_leaf(estimates, index)
    if estimates.config.merge:
        abstract.node = index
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
def _promise_room(expander: Expander, state: int, first_outcome: int) -> None:
    """For what initialising will make of a successor, since that cannot stop half-way."""
    graph, config, row = expander.graph, expander.config, expander.graph.states.rows[state]
    is_repeat = first_outcome <= row.last_outcome < graph.outcome_count
    is_repeat = is_repeat and graph.outcomes[row.last_outcome].state == state
    if expander.estimates.forgets and not (row.is_estimated or is_repeat):
        graph.promised_bytes += graph.bytes_per_state
    has_node = config.merge and (is_repeat or graph.states.rows[row.abstract].node != NONE)
    if config.backup == BELLMAN and not has_node:
        graph.promised_bytes += graph.bytes_per_node


@inline
def _is_too_late(meter: Meter, is_optional: bool) -> bool:
    return is_optional and meter.work >= meter.next_clock_check and now() > meter.deadline


@inline
def _add_edge(
    expander: Expander, node: int, action: int, first_outcome: int, is_optional: bool
) -> int:
    """`first_outcome` is that of the whole expansion."""
    graph, model, meter, step = expander.graph, expander.model, expander.meter, expander.model.step
    words = words_of(graph.states, graph.nodes[node].state)
    edge = graph.edges[graph.edge_count]
    edge.action, edge.node, edge.first_outcome = action, node, graph.outcome_count
    if not model.grows_outcomes and begin_outcomes(model, words, action):
        graph.nodes[node].is_sampled = graph.has_samples = True
    if is_full(graph):
        return OUT_OF_MEMORY
    more, has_tree = not model.grows_outcomes, is_imprecise(model, action)
    if has_tree:
        begin_tree(model.builder)
    while more:
        if is_full(graph):
            return OUT_OF_MEMORY
        if (model.is_slow or graph.outcome_count % 256 == 0) and _is_too_late(meter, is_optional):
            return PAUSED
        more = next_outcome(model, words, action)
        state = intern(graph.states, step.successor)
        _promise_room(expander, state, first_outcome)
        _add_outcome(graph, graph.edge_count, state, step.probability, step.cost, not has_tree)
        if has_tree:
            add_to_tree(model)
        meter.work += _WORK_PER_OUTCOME
    edge.outcome_end, edge.tree = graph.outcome_count, NONE
    if has_tree and model.builder.is_open:
        count = edge.outcome_end - edge.first_outcome
        edge.tree = keep_tree(graph, finished_tree(model.builder, count))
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
def _add_edges(expander: Expander, index: int, is_optional: bool) -> int:
    """In a graph, one way to wait is enough, unless another pays better."""
    graph, model, state = expander.graph, expander.model, expander.graph.nodes[index].state
    words, first_outcome = words_of(graph.states, state), graph.outcome_count
    idle_cost, is_discounted = math.inf, graph.discount < 1
    renew_samples(model)
    for position in range(list_actions(model, words, model.actions)):
        action = model.actions[position]
        if idle_cost < math.inf and only_waits(model, words, action, idle_cost):
            expander.meter.work += _WORK_PER_IDLE_ACTION
            continue
        status = _add_edge(expander, index, action, first_outcome, is_optional)
        if status != DONE:
            return status
        edge = graph.edges[graph.edge_count - 1]
        if expander.config.merge and _changes_nothing(graph, edge, state):
            cost = graph.outcomes[edge.first_outcome].cost if is_discounted else -math.inf
            if cost >= idle_cost:
                graph.edge_count, graph.outcome_count = graph.edge_count - 1, edge.first_outcome
            idle_cost = min(idle_cost, cost)
    return DONE


@inline
def _estimated(graph: Graph, _: Edge, at: int, estimates: Estimates) -> tuple[bool, float, Value]:
    outcome = graph.outcomes[at]
    value = after_step(estimate_of(estimates, outcome.state), outcome.cost, graph.discount)
    return True, outcome.probability, value


@inline
def _initialise(expander: Expander, edge: Edge) -> None:
    graph, estimates = expander.graph, expander.estimates
    for index in range(edge.first_outcome, edge.outcome_end):
        state = graph.outcomes[index].state
        if expander.config.backup == BELLMAN:
            link_outcome(graph, index, edge.node, node_for(estimates, state))
        if edge.tree != NONE:
            offer_following(expander.nature, graph, edge, index, estimate_of(estimates, state))
    if edge.tree != NONE:
        edge.q = mean_under_response(expander.nature, graph, edge)
    else:
        edge.q = expected_value(graph, edge, _estimated, estimates)[0]


@inline
def _estimate_successors(estimates: Estimates, first_outcome: int, is_optional: bool) -> int:
    """Only the root is expanded with estimates that the deadline cut off."""
    graph, estimates.batch.unfinished = estimates.graph, 0
    for outcome in range(first_outcome, graph.outcome_count):
        queue_estimate(estimates, graph.outcomes[outcome].state)
        if outcome % LANES == 0 and _is_too_late(estimates.meter, is_optional):
            flush_estimates(estimates)
            return PAUSED
    flush_estimates(estimates)
    return PAUSED if estimates.batch.unfinished and is_optional else DONE


@kernel
def expand(expander: Expander, index: int) -> int:
    """If it cannot finish, the node is left as it was."""
    graph, estimates, counts = expander.graph, expander.estimates, expander.meter.counts
    node, is_guided = graph.nodes[index], estimates.steering.is_guided
    row = graph.states.rows[node.state]
    if is_guided:
        if is_full(graph):
            return OUT_OF_MEMORY
        if not ensure_prior(expander.priors, node.state):
            return NEEDS_PRIOR
    first_edge, first_outcome = graph.edge_count, graph.outcome_count
    is_optional = index != graph.root or expander.meter.may_skip_root
    status = _add_edges(expander, index, is_optional)
    graph.promised_bytes = 0
    if status == DONE and expander.config.initialise:
        status = _estimate_successors(estimates, first_outcome, is_optional)
    if status != DONE:
        graph.edge_count, graph.outcome_count = first_edge, first_outcome
        return status
    node.first_edge, node.edge_end = first_edge, graph.edge_count
    graph.expanded_count += 1
    counts.expansions += 1
    counts.expanded_states += not row.was_expanded
    row.was_expanded = True

    if node.first_edge == node.edge_end:
        row.heuristic = math.inf
        reset_leaf(estimates, index)
        outdate_parents(graph, index)
    elif expander.config.initialise:
        for position in range(first_edge, graph.edge_count):
            _initialise(expander, graph.edges[position])
        if is_guided:
            ensure_edge_priors(expander.priors, node)
            share_risk(estimates, node)
    else:
        for position in range(first_edge, graph.edge_count):
            graph.edges[position].q = graph.optimistic[index].value
    return DONE


@inline
def enumerate_states(expander: Expander) -> int:
    """Expands every state that can be reached, breadth first."""
    graph = expander.graph
    while expander.enumerated + 1 < graph.node_count:
        if should_pause(expander.meter):
            return PAUSED
        node = graph.nodes[expander.enumerated + 1]
        if node.first_edge == NONE and not node.solved:
            status = expand(expander, expander.enumerated + 1)
            if status != DONE:
                return status
        expander.enumerated += 1
    return DONE
