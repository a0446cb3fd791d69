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
from thts.search.context import Search
from thts.search.dp.advantages import COST, RISK, puts_risk_first, residual
from thts.search.dp.bellman import q_as_weighed
from thts.search.dp.chain import add_equation, add_transition, clear
from thts.search.dp.component import OUTSIDE, Component, position_of
from thts.search.dp.evaluation import begin_evaluation, evaluate_further
from thts.search.dp.improvement import improve_edge, improve_response
from thts.search.dp.prioritised import enter_next_lap, pass_on_best
from thts.search.states import NONE
from thts.search.values import (
    GIVE_UP,
    NOTHING,
    Value,
    after_step,
    is_better,
    is_level,
    plus,
)

(
    _WRITING,
    _EVALUATING,
    _READING,
    _SEEKING_RESIDUALS,
    _RESPONDING,
    _IMPROVING,
    _RAISING,
    _PASSING_ON,
    _RELAPPING,
    _RELAXING,
    OPTIMAL,
) = range(11)

_HASTY_ROUNDS = 8


@inline
def _enter(component: Component, phase: int) -> None:
    component.phase, component.cursor, component.has_switched = phase, 0, False


@inline
def _begin_round(component: Component) -> None:
    component.has_residuals = False
    component.has_responded, component.lap_allowance = False, 0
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
def _residuals(search: Search, edge: int) -> tuple[float, float]:
    if edge == NONE:
        return 0.0, 0.0
    cost = residual(search, search.graph.edges[edge], COST)
    if not puts_risk_first(search):
        return cost, 0.0
    return cost, residual(search, search.graph.edges[edge], RISK)


@inline
def _write_equation(search: Search, index: int) -> None:
    graph, component, chain = search.graph, search.component, search.component.evaluator.chain
    chosen = component.bounds[index].edge
    if chosen == NONE:
        add_equation(chain, GIVE_UP, 1.0)
        return
    edge, outside, exit, cost = graph.edges[chosen], NOTHING, 0.0, 0.0
    for position in range(edge.first_outcome, edge.outcome_end):
        outcome = graph.outcomes[position]
        target = position_of(component, graph, outcome.node)
        cost += outcome.probability * outcome.cost
        if target == OUTSIDE:
            outside = plus(outside, outcome.probability, component.bounds[outcome.node].value)
            exit += outcome.probability
        elif outcome.node != index:
            add_transition(chain, target, graph.discount * outcome.probability)
    constant = after_step(outside, cost, graph.discount)
    if chain.is_residual:
        cost, risk = _residuals(search, chosen)
        constant = Value(constant.goal_probability, constant.failure_probability, cost, risk)
    add_equation(chain, constant, 1 - graph.discount + graph.discount * exit)
    search.work += 2 * (edge.outcome_end - edge.first_outcome)


@inline
def _read_solution(search: Search, position: int) -> None:
    component, chain = search.component, search.component.evaluator.chain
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
def _raise(search: Search, position: int) -> None:
    """A node that has changed its edge takes that edge's Q, for the heap to pass on."""
    graph, component = search.graph, search.component
    if component.members[position].heap_place:
        bound = component.bounds[component.nodes[position]]
        q = GIVE_UP
        if bound.edge != NONE:
            q = q_as_weighed(graph, component.bounds, graph.edges[bound.edge])
        if is_better(q, bound.value, search.recipe.penalty):
            bound.value = q


@inline
def _visit(search: Search, position: int) -> None:
    component = search.component
    index = component.nodes[position]
    if component.phase == _WRITING:
        _write_equation(search, index)
    elif component.phase == _READING:
        _read_solution(search, position)
    elif component.phase == _SEEKING_RESIDUALS:
        if _residuals(search, component.bounds[index].edge) != (0.0, 0.0):
            component.has_residuals = component.has_hidden_gains = True
            clear(component.evaluator.chain, True)
            _enter(component, _WRITING)
    elif component.phase == _RESPONDING:
        improve_response(search, position)
    elif component.phase == _IMPROVING:
        improve_edge(search, position)
    elif component.phase == _RAISING:
        _raise(search, position)
    elif component.phase == _RELAPPING:
        enter_next_lap(search, position)
    else:
        _relax(component, position)


@inline
def _end_pass(search: Search) -> None:
    component, phase = search.component, search.component.phase
    if phase == _WRITING:
        begin_evaluation(component.evaluator)
        _enter(component, _EVALUATING)
    elif phase == _RELAPPING and component.heap_size:
        _enter(component, _PASSING_ON)
    elif phase == _RAISING or (phase == _IMPROVING and component.has_switched):
        _enter(component, phase + 1)
    elif phase == _RESPONDING and component.rounds <= _HASTY_ROUNDS:
        component.has_responded = component.has_switched
        _enter(component, _IMPROVING)
    elif component.has_switched or component.has_responded or phase == _RELAPPING:
        _begin_round(component)
    elif phase == _READING and not component.has_residuals:
        _enter(component, _SEEKING_RESIDUALS)
    elif phase == _IMPROVING:
        may_save = component.has_paid_for_safety and not component.is_relaxed
        component.is_relaxed = True
        _enter(component, _RELAXING if may_save else OPTIMAL)
    else:
        _enter(component, _RESPONDING if search.has_nature and phase != _RESPONDING else _IMPROVING)


@kernel
def iterate_policy(search: Search, work: int) -> None:
    """Goes on until the phase is OPTIMAL, or `search.work` reaches `work`."""
    component = search.component
    while component.phase != OPTIMAL and search.work < work:
        search.work += 2
        if component.phase == _EVALUATING:
            if evaluate_further(component.evaluator):
                _enter(component, _READING)
            search.work += component.evaluator.chain.work
            component.lap_allowance += component.evaluator.chain.work
        elif component.phase == _PASSING_ON:
            if component.heap_size:
                before = search.work
                pass_on_best(search)
                component.lap_allowance -= search.work - before
            elif component.has_switched and component.lap_allowance > 0:
                _enter(component, _RELAPPING)
            else:
                _begin_round(component)
        elif component.cursor < len(component.nodes):
            component.cursor += 1
            _visit(search, component.cursor - 1)
        else:
            _end_pass(search)
