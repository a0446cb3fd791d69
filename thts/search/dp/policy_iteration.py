"""Policy iteration on one component, for one bound. It can be suspended anywhere.

A round evaluates the policy exactly, then lets nature improve its responses or, once it cannot,
lets the agent improve its edges (Hoffman and Karp, 1966). It ends when neither can gain.
In the first few rounds the agent does not wait for nature. That saves most rounds, but could go on
for ever.

The first result heeds every risk that `advantages` can find, whatever avoiding it costs. Goal
probabilities within the tolerance count as equal, however, so the rounds then go on without those
risks. A node whose goal probability moves because of that goes back to heeding them.
"""

from thts.compiled.kernels import inline, kernel
from thts.search.common.values import (
    GIVE_UP,
    Value,
    after_step,
    is_better,
    is_level,
)
from thts.search.dp.advantages import COST, RISK, puts_risk_first, residual
from thts.search.dp.bellman import q_as_responded
from thts.search.dp.chain import add_equation, add_transition, clear
from thts.search.dp.component import OUTSIDE, Component, position_of
from thts.search.dp.evaluation import begin_evaluation, evaluate_further
from thts.search.dp.improvement import improve_edge, improve_response
from thts.search.dp.prioritised import enter_next_pass, pass_on_best
from thts.search.graph.pools import Edge, Graph, expected_value
from thts.search.graph.state_table import NONE

(
    _WRITING,
    _EVALUATING,
    _READING,
    _SEEKING_RESIDUALS,
    _RESPONDING,
    _IMPROVING,
    _RAISING,
    _PASSING_ON,
    _REQUEUING,
    _RELAXING,
    OPTIMAL,
) = range(11)

_JOINT_ROUNDS = 8


@inline
def _enter(component: Component, phase: int) -> None:
    component.phase, component.cursor, component.has_switched = phase, 0, False


@inline
def _begin_round(component: Component) -> None:
    component.has_residuals = False
    component.has_responded, component.pass_allowance = False, 0
    component.rounds += 1
    clear(component.evaluator.chain, False)
    _enter(component, _WRITING)


@inline
def begin_policy_iteration(component: Component) -> None:
    """`bounds` must have the members' first policy, and the values of the nodes round them."""
    component.has_hidden_gains = component.has_paid_for_safety = component.is_relaxed = False
    component.heap_size = component.rounds = 0
    _begin_round(component)


@inline
def _residuals(component: Component, edge: int) -> tuple[float, float]:
    if edge == NONE:
        return 0.0, 0.0
    cost = residual(component, component.graph.edges[edge], COST)
    if not puts_risk_first(component):
        return cost, 0.0
    return cost, residual(component, component.graph.edges[edge], RISK)


@inline
def _outside(graph: Graph, _: Edge, at: int, component: Component) -> tuple[bool, float, Value]:
    outcome = graph.outcomes[at]
    is_outside = position_of(component, graph, outcome.node) == OUTSIDE
    return is_outside, outcome.probability, component.bounds[outcome.node].value


@inline
def _write_equation(component: Component, index: int) -> None:
    graph, chain = component.graph, component.evaluator.chain
    chosen = component.bounds[index].edge
    if chosen == NONE:
        add_equation(chain, GIVE_UP, 1.0)
        return
    edge = graph.edges[chosen]
    for position in range(edge.first_outcome, edge.outcome_end):
        outcome = graph.outcomes[position]
        target = position_of(component, graph, outcome.node)
        if target != OUTSIDE and outcome.node != index:
            add_transition(chain, target, graph.discount * outcome.probability)
    outside, exit, cost, _ = expected_value(graph, edge, _outside, component)
    constant = after_step(outside, cost, graph.discount)
    if chain.is_residual:
        cost, risk = _residuals(component, chosen)
        constant = Value(constant.goal_probability, constant.failure_probability, cost, risk)
    add_equation(chain, constant, 1 - graph.discount + graph.discount * exit)
    component.meter.work += 2 * (edge.outcome_end - edge.first_outcome)


@inline
def _read_solution(component: Component, position: int) -> None:
    chain = component.evaluator.chain
    member, value = component.members[position], chain.equations[position].value
    if chain.is_residual:
        member.cost_offset, member.risk_offset = value.cost, value.steps
        return
    bound = component.bounds[component.nodes[position]]
    bound.value = value
    if not member.heeds_hidden_risk:
        safest = Value(member.safest_goal_probability, member.safest_failure_probability, 0.0, 0.0)
        if not is_level(value, safest):
            member.heeds_hidden_risk = component.has_switched = True
            bound.edge = member.safest_edge


@inline
def _relax(component: Component, position: int) -> None:
    member, bound = component.members[position], component.bounds[component.nodes[position]]
    member.safest_goal_probability = bound.value.goal_probability
    member.safest_failure_probability = bound.value.failure_probability
    member.safest_edge, member.heeds_hidden_risk, member.switches = bound.edge, False, 0


@inline
def _raise(component: Component, position: int) -> None:
    """A node that has changed its edge takes that edge's Q, for the heap to pass on."""
    graph = component.graph
    if component.members[position].heap_place:
        bound = component.bounds[component.nodes[position]]
        q = GIVE_UP
        if bound.edge != NONE:
            q = q_as_responded(graph, component.bounds, graph.edges[bound.edge])
        if is_better(q, bound.value, component.steering.penalty):
            bound.value = q


@inline
def _visit(component: Component, position: int) -> None:
    index = component.nodes[position]
    if component.phase == _WRITING:
        _write_equation(component, index)
    elif component.phase == _READING:
        _read_solution(component, position)
    elif component.phase == _SEEKING_RESIDUALS:
        if _residuals(component, component.bounds[index].edge) != (0.0, 0.0):
            component.has_residuals = component.has_hidden_gains = True
            clear(component.evaluator.chain, True)
            _enter(component, _WRITING)
    elif component.phase == _RESPONDING:
        improve_response(component, position)
    elif component.phase == _IMPROVING:
        improve_edge(component, position)
    elif component.phase == _RAISING:
        _raise(component, position)
    elif component.phase == _REQUEUING:
        enter_next_pass(component, position)
    else:
        _relax(component, position)


@inline
def _end_pass(component: Component) -> None:
    phase = component.phase
    if phase == _WRITING:
        begin_evaluation(component.evaluator)
        _enter(component, _EVALUATING)
    elif phase == _REQUEUING and component.heap_size:
        _enter(component, _PASSING_ON)
    elif phase == _RAISING or (phase == _IMPROVING and component.has_switched):
        _enter(component, phase + 1)
    elif phase == _RESPONDING and component.rounds <= _JOINT_ROUNDS:
        component.has_responded = component.has_switched
        _enter(component, _IMPROVING)
    elif component.has_switched or component.has_responded or phase == _REQUEUING:
        _begin_round(component)
    elif phase == _READING and not component.has_residuals:
        _enter(component, _SEEKING_RESIDUALS)
    elif phase == _IMPROVING:
        may_save = component.has_paid_for_safety and not component.is_relaxed
        component.is_relaxed = True
        _enter(component, _RELAXING if may_save else OPTIMAL)
    else:
        _enter(
            component,
            _RESPONDING if component.model.has_nature and phase != _RESPONDING else _IMPROVING,
        )


@kernel
def iterate_policy(component: Component, work: int) -> None:
    """Goes on until the phase is OPTIMAL, or `component.meter.work` reaches `work`."""
    while component.phase != OPTIMAL and component.meter.work < work:
        component.meter.work += 2
        if component.phase == _EVALUATING:
            if evaluate_further(component.evaluator):
                _enter(component, _READING)
            component.meter.work += component.evaluator.chain.work
            component.pass_allowance += component.evaluator.chain.work
        elif component.phase == _PASSING_ON:
            if component.heap_size:
                before = component.meter.work
                pass_on_best(component)
                component.pass_allowance -= component.meter.work - before
            elif component.has_switched and component.pass_allowance > 0:
                _enter(component, _REQUEUING)
            else:
                _begin_round(component)
        elif component.cursor < len(component.nodes):
            component.cursor += 1
            _visit(component, component.cursor - 1)
        else:
            _end_pass(component)
