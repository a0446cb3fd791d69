"""Comparing two edges whose Q values agree to the tolerance.

On a cycle that is left once in 1e18 steps, a gain that rounding hides at each step can add up to
everything. So each value is split into an *anchor*, which is the value rounded to 40 bits, and an
*offset*. Nodes of nearly equal value have the same anchor, so in an edge's *residual*,

    r(s,a) = sum of P(s'|s,a) (c + discount anchor(s') - anchor(s)),

they cancel exactly, and a rare outcome keeps its full precision. The offsets are the policy's
values with residuals for costs, and the edge's disadvantage is

    r(s,a) + sum of P(s'|s,a) (discount offset(s') - offset(s)).

This is done for the cost, with any penalty in it, and without a penalty also for the risk of
failing.
"""

from thts.compiled.kernels import inline, kernel
from thts.search.common.values import (
    TOLERANCE,
    UNBOUNDED,
    Value,
    is_better,
    is_close,
    is_tied,
    score,
)
from thts.search.dp.component import OUTSIDE, Component, position_of
from thts.search.graph.pools import Edge, Graph
from thts.search.graph.state_table import NONE
from thts.search.robust.best_response import offer_value

RISK, COST = range(2)

_SPLITTER = 2.0**13 + 1  # Veltkamp's, for 53 - 13 bits
# A residual this small beside its own terms is dropped, which changes them by no more than that.
_NEGLIGIBLE = 1e-9


@inline
def _rounded(number: float) -> float:
    large = _SPLITTER * number
    return large - (large - number)


@inline
def _anchor(value: Value, criterion: int, penalty: float, home: Value) -> float:
    """A risk is counted from whichever of 0 and 1 is nearer to `home`."""
    if criterion == COST:
        return _rounded(value.cost if penalty == UNBOUNDED else score(value, penalty))
    is_likely, is_likely_at_home = value.goal_probability > 0.5, home.goal_probability > 0.5
    near = _rounded(value.failure_probability if is_likely else -value.goal_probability)
    return near + (int(is_likely_at_home) - int(is_likely))


@inline
def _offset(component: Component, graph: Graph, index: int, criterion: int) -> float:
    position = position_of(component, graph, index)
    if position == OUTSIDE or not component.has_residuals:
        return 0.0
    member = component.members[position]
    return member.cost_offset if criterion == COST else member.risk_offset


@inline
def _terms(component: Component, edge: Edge, position: int, criterion: int) -> tuple[float, float]:
    """One outcome's part of the residual: for the step, and for the change of anchor."""
    graph, bounds, penalty = component.graph, component.bounds, component.steering.penalty
    outcome, home = graph.outcomes[position], bounds[edge.node].value
    here = _anchor(home, criterion, penalty, home)
    there = _anchor(bounds[outcome.node].value, criterion, penalty, home)
    step = outcome.cost - (1 - graph.discount) * here if criterion == COST else 0.0
    return step, graph.discount * (there - here)


@kernel
def residual(component: Component, edge: Edge, criterion: int) -> float:
    total = size = 0.0
    for position in range(edge.first_outcome, edge.outcome_end):
        step, change = _terms(component, edge, position, criterion)
        probability = component.graph.outcomes[position].probability
        total += probability * (step + change)
        size += probability * (abs(step) + abs(change))
    component.meter.work += edge.outcome_end - edge.first_outcome
    return total if abs(total) > _NEGLIGIBLE * size else 0.0


@kernel
def _advantage(component: Component, index: int, edge_index: int, criterion: int) -> int:
    """Its sign, over the edge in force. NONE is giving up."""
    graph = component.graph
    here, edge = _offset(component, graph, index, criterion), graph.edges[edge_index]
    loss = -here if edge_index == NONE else residual(component, edge, criterion)
    loss -= (1 - graph.discount) * here
    size, error = abs(loss), 0.0
    if component.has_residuals:
        errors = component.evaluator.chain.error
        error = 2 * (errors.cost if criterion == COST else errors.steps)
        for position in range(edge.first_outcome, edge.outcome_end):
            outcome = graph.outcomes[position]
            if outcome.node != index:
                there = _offset(component, graph, outcome.node, criterion)
                loss += outcome.probability * graph.discount * (there - here)
                size += outcome.probability * (abs(there) + abs(here))
    if abs(loss) <= TOLERANCE * size + error:
        return 0
    component.has_hidden_gains = True
    return 1 if loss < 0 else -1


@inline
def puts_risk_first(component: Component) -> bool:
    return component.steering.penalty == UNBOUNDED and not component.objective.is_discounted


@inline
def can_hide_risk(component: Component, index: int) -> bool:
    value = component.bounds[index].value
    is_unsure = value.failure_probability > 0 and value.goal_probability > 0
    heeds = component.members[component.graph.nodes[index].low].heeds_hidden_risk
    return puts_risk_first(component) and is_unsure and heeds


@inline
def compare(component: Component, index: int, edge: int, q: Value, in_force: Value) -> int:
    """Above 0 if the agent gains by changing to an edge, whose Q is given. Below 0 if it loses."""
    penalty = component.steering.penalty
    plain = int(is_better(q, in_force, penalty)) - int(is_better(in_force, q, penalty))
    if not is_tied(q, in_force, penalty):
        return plain
    if can_hide_risk(component, index):
        hidden = _advantage(component, index, edge, RISK)
        if hidden:
            component.has_paid_for_safety |= hidden * plain < 0
            return hidden
        if component.has_paid_for_safety and not component.is_relaxed:
            return 0  # costs can wait for the rounds without hidden risks
    if penalty == UNBOUNDED and not is_close(q.cost, in_force.cost):
        return plain
    return _advantage(component, index, edge, COST) or plain


@kernel
def offer_differences(component: Component, edge: Edge, criterion: int) -> None:
    """Offers nature each outcome's value less that of the edge's node, with nothing hidden."""
    graph = component.graph
    here = _offset(component, graph, edge.node, criterion)
    for position in range(edge.first_outcome, edge.outcome_end):
        node = graph.outcomes[position].node
        step, change = _terms(component, edge, position, criterion)
        loss = step + change + graph.discount * (_offset(component, graph, node, criterion) - here)
        value, offered = component.bounds[node].value, Value(1.0, 0.0, loss, 0.0)
        if criterion == COST and component.steering.penalty == UNBOUNDED:
            offered = Value(value.goal_probability, value.failure_probability, loss, 0.0)
        offer_value(component.nature, position - edge.first_outcome, offered)
