"""Asking the prior about states: at once if it is compiled, and otherwise by way of Python."""

from thts.compiled.entries import PlugIn, call
from thts.compiled.kernels import inline, kernel
from thts.compiled.pointers import window
from thts.compiled.records import Ints, Record, record
from thts.search.common.meter import Meter
from thts.search.graph.pools import Graph, Node
from thts.search.graph.state_table import NONE, words_of
from thts.search.model_interface import CompiledModel, list_actions
from thts.search.prior import PriorRequest


@record
class PriorQueue(Record):
    graph: Graph
    model: CompiledModel
    meter: Meter

    compiled: PlugIn  # empty if the prior is answered from Python, or there is none
    request: PriorRequest
    work_per_state: int
    waiting: Ints  # the states whose priors Python must supply
    waiting_count: int
    sent_count: int  # the first of those, which are being evaluated


@kernel
def ensure_prior(priors: PriorQueue, state: int) -> bool:
    """False if the caller must wait until Python has answered."""
    states, model = priors.graph.states, priors.model
    row = states.rows[state]
    if row.first_preference != NONE:
        return row.has_prior
    words, first = words_of(states, state), states.preference_count
    room = window(states.preferred_action, first, model.operators.action_count)
    count = list_actions(model, words, room)
    row.first_preference, row.preference_count = first, count
    states.preference_count += count
    if count <= 1:
        states.preference[first] = 1.0
    else:
        priors.meter.counts.prior_evaluations += 1
        priors.meter.work += priors.work_per_state
        if not priors.compiled.function:
            priors.waiting[priors.waiting_count] = state
            priors.waiting_count += 1
            return False
        request = priors.request
        request.state = words
        request.actions = window(room, 0, count)
        request.probabilities = window(states.preference, first, count)
        call(priors.compiled, request)
        row.risk = request.risk
    row.has_prior = True
    return True


@kernel
def ensure_edge_priors(priors: PriorQueue, node: Node) -> bool:
    if node.has_prior:
        return True
    if not ensure_prior(priors, node.state):
        return False
    states = priors.graph.states
    position = states.rows[node.state].first_preference
    for index in range(node.first_edge, node.edge_end):
        edge = priors.graph.edges[index]
        while states.preferred_action[position] != edge.action:  # idle actions may have no edge
            position += 1
        edge.prior = states.preference[position]
    node.has_prior = True
    return True


@inline
def cancel_requests(priors: PriorQueue) -> None:
    for index in range(priors.waiting_count):
        row = priors.graph.states.rows[priors.waiting[index]]
        row.first_preference, row.has_prior = NONE, False
    priors.waiting_count = priors.sent_count = 0


@kernel
def favourite(graph: Graph, node: Node) -> int:
    """The edge that the prior likes best."""
    best = node.first_edge
    for index in range(node.first_edge + 1, node.edge_end):
        if graph.edges[index].prior > graph.edges[best].prior:
            best = index
    return best
