"""Valuing a trial's leaf: play on outside the graph, then add the heuristic where play stops.

Random       any applicable action
Heuristic    the lowest c + sum of P(s'|s,a) h(s')
Max-ASNet    the arg max of pi
Stochastic   a sample of pi
Custom       what the user's function says

Each step uses `other_simulation` with probability `other_share`, and `simulation` otherwise. A
model that has a `roll_out` plays the whole simulation itself.
"""

import math

from thts.compiled.entries import call
from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import Random, below, copy_words, uniform
from thts.compiled.records import Record, Words, record
from thts.search.common.choices import (
    CUSTOM_SIMULATION,
    HEURISTIC,
    MAX_ASNET,
    NO_SIMULATION,
    RANDOM,
)
from thts.search.common.configuration import Config, Steering
from thts.search.common.meter import DONE, NEEDS_PRIOR, OUT_OF_MEMORY, PAUSED, Meter, should_pause
from thts.search.common.objective import reward_value
from thts.search.common.values import GIVE_UP, NOTHING, Value, after_step, capped, plus, score
from thts.search.graph.pools import Graph, is_full
from thts.search.graph.state_table import NONE, StateRow, intern, words_of
from thts.search.guidance.estimates import Estimates, estimate_of, evaluate, representative_of
from thts.search.guidance.prior_queue import PriorQueue, ensure_prior
from thts.search.ingredients.custom import CustomRules
from thts.search.ingredients.trials import Trial
from thts.search.model_interface import (
    CompiledModel,
    ask,
    begin_outcomes,
    is_terminal,
    list_actions,
    next_outcome,
    renew_samples,
    sample_outcome,
)

_STUCK = -1
_WORK_PER_STEP = 20


@record
class Simulation(Record):
    graph: Graph
    model: CompiledModel
    config: Config
    steering: Steering
    estimates: Estimates
    priors: PriorQueue
    custom: CustomRules
    random: Random
    meter: Meter


@kernel
def _heuristic_action(simulation: Simulation, state: Words) -> int:
    graph, model, step = simulation.graph, simulation.model, simulation.model.step
    best, lowest, ties = _STUCK, math.inf, 0
    renew_samples(model)
    for index in range(list_actions(model, state, model.actions)):
        action, q = model.actions[index], NOTHING
        begin_outcomes(model, state, action)
        more = True
        while more:
            more = next_outcome(model, state, action)
            if is_full(graph):
                return action
            estimate = evaluate(simulation.estimates, intern(graph.states, step.successor))
            q = plus(q, step.probability, after_step(estimate, step.cost, graph.discount))
        cost = score(q, simulation.steering.penalty)
        if cost <= lowest:
            ties = ties + 1 if cost == lowest else 1
            lowest = cost
            if below(simulation.random, ties) == 0:
                best = action
    return best


@inline
def _prior_action(simulation: Simulation, row: StateRow, greedy: bool) -> int:
    if row.preference_count == 0:
        return _STUCK
    preference = simulation.graph.states.preference
    chosen, left = row.first_preference, 0.0 if greedy else uniform(simulation.random)
    for index in range(chosen + 1, chosen + row.preference_count):
        left -= preference[index - 1]
        if preference[index] > preference[chosen] if greedy else left >= 0:
            chosen = index
    return simulation.graph.states.preferred_action[chosen]


@inline
def _then(spent: Value, rest: Value) -> Value:
    """What is spent so far counts as given up, and the rest takes the place of that."""
    ended = Value(spent.goal_probability, 0.0, spent.cost, spent.steps)
    return plus(ended, spent.failure_probability, rest)


@inline
def _draw_function(simulation: Simulation, trial: Trial) -> None:
    config = simulation.config
    other = config.other_share > 0 and uniform(simulation.random) < config.other_share
    trial.simulation = config.other_simulation if other else config.simulation


@inline
def begin_simulation(simulation: Simulation, trial: Trial) -> bool:
    """Tells whether the trial has one."""
    graph, config, node = simulation.graph, simulation.config, simulation.graph.nodes[trial.node]
    if config.simulation == NO_SIMULATION or node.solved or node.greedy != NONE:
        return False
    if trial.is_trapped or not (trial.depth or config.simulates_root):
        return False
    copy_words(words_of(graph.states, node.state), trial.state)
    node.awaits_value, trial.spent, trial.steps_left = True, GIVE_UP, config.trial_length
    _draw_function(simulation, trial)
    return True


@inline
def _finish(simulation: Simulation, index: int, value: Value) -> int:
    graph, node = simulation.graph, simulation.graph.nodes[index]
    value = graph.optimistic[index].value = capped(value, simulation.steering.penalty)
    node.awaits_value = False
    if not simulation.config.initialise:
        for edge in range(node.first_edge, node.edge_end):
            graph.edges[edge].q = value
    return DONE


@kernel
def simulate(simulation: Simulation, trial: Trial) -> int:
    """When DONE, the leaf has its value."""
    graph, model, estimates = simulation.graph, simulation.model, simulation.estimates
    if model.roll_out.function:
        request = ask(model, model.roll_out, trial.state, 0)
        value = reward_value(estimates.objective, simulation.steering.optimism, request.reward)
        return PAUSED if request.is_unfinished else _finish(simulation, trial.node, value)
    action, custom = 0, simulation.custom
    while trial.steps_left and not is_terminal(model, trial.state):
        if is_full(graph):
            return OUT_OF_MEMORY
        if trial.simulation == RANDOM:
            count = list_actions(model, trial.state, model.actions)
            action = model.actions[below(simulation.random, count)] if count else _STUCK
        elif trial.simulation == CUSTOM_SIMULATION:
            copy_words(trial.state, custom.request.state)
            custom.request.action = _STUCK
            call(custom.simulation, custom.request)
            action, simulation.meter.next_clock_check = custom.request.action, 0
        else:
            state = representative_of(estimates, intern(graph.states, trial.state))
            copy_words(words_of(graph.states, state), trial.state)
            if graph.states.rows[state].heuristic == math.inf:
                break
            if trial.simulation == HEURISTIC:
                action = _heuristic_action(simulation, trial.state)
            elif ensure_prior(simulation.priors, state):
                greedy = trial.simulation == MAX_ASNET
                action = _prior_action(simulation, graph.states.rows[state], greedy)
            else:
                return NEEDS_PRIOR
        if action == _STUCK:
            break
        sample_outcome(model, trial.state, action)
        copy_words(model.step.successor, trial.state)
        trial.spent = _then(trial.spent, after_step(GIVE_UP, model.step.cost, graph.discount))
        trial.steps_left -= 1
        _draw_function(simulation, trial)
        simulation.meter.work += _WORK_PER_STEP
        if should_pause(simulation.meter):
            return PAUSED

    last = intern(graph.states, trial.state)
    evaluate(estimates, last)
    if action == _STUCK:
        graph.states.rows[last].heuristic = math.inf
    return _finish(simulation, trial.node, _then(trial.spent, estimate_of(estimates, last)))
