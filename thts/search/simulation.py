"""Valuing a trial's tip: play on outside the graph, then add the heuristic where play stops.

Random       any applicable action
Heuristic    the lowest c + sum of P(s'|s,a) h(s')
Max-ASNet    the arg max of pi
Stochastic   a sample of pi

Custom       what the user's function says

Python runs the whole simulation of a model; see `answers`. Each step uses `other_simulation`
with probability `other_share`, and `simulation` otherwise.
"""

import math

from thts.compiled.entries import call
from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import below, copy_words, uniform
from thts.model.applicability import holds, list_applicable
from thts.model.successors import SAMPLE, apply
from thts.search.context import (
    DONE,
    NEEDS_PRIOR,
    OUT_OF_MEMORY,
    PAUSED,
    Search,
    Trial,
    should_pause,
)
from thts.search.discounting import tip_value
from thts.search.evaluation import ensure_prior, estimate_of, evaluate, stand_in_for
from thts.search.graph import is_full
from thts.search.ingredients import (
    CUSTOM_SIMULATION,
    HEURISTIC,
    MAX_ASNET,
    MOST_VISITED,
    NO_SIMULATION,
    PUCT,
    RANDOM,
)
from thts.search.outcomes import ask_model, begin_outcomes, next_outcome, shuffle_samples
from thts.search.states import NONE, StateRow, intern, words_of
from thts.search.values import GIVE_UP, NOTHING, Value, after_step, capped, plus, score

_STUCK = -1
_WORK_PER_STEP = 20


@inline
def _random_action(search: Search, trial: Trial) -> int:
    count = list_applicable(search.operators, trial.state, search.actions)
    return search.actions[below(search.random, count)] if count else _STUCK


@kernel
def _heuristic_action(search: Search, trial: Trial) -> int:
    step = search.step
    best, lowest, ties = _STUCK, math.inf, 0
    shuffle_samples(search)
    for index in range(list_applicable(search.operators, trial.state, search.actions)):
        action, q = search.actions[index], NOTHING
        begin_outcomes(search, action, trial.state)
        more = True
        while more:
            more = next_outcome(search, action, trial.state)
            if is_full(search.graph):
                return action
            estimate = evaluate(search, intern(search.graph.states, step.successor))
            q = plus(q, step.probability, after_step(estimate, step.cost, search.graph.discount))
        cost = score(q, search.recipe.penalty)
        if cost <= lowest:
            ties = ties + 1 if cost == lowest else 1
            lowest = cost
            if below(search.random, ties) == 0:
                best = action
    return best


@inline
def _prior_action(search: Search, row: StateRow, greedy: bool) -> int:
    if row.preference_count == 0:
        return _STUCK
    preference = search.graph.states.preference
    chosen, left = row.first_preference, 0.0 if greedy else uniform(search.random)
    for index in range(chosen + 1, chosen + row.preference_count):
        left -= preference[index - 1]
        if preference[index] > preference[chosen] if greedy else left >= 0:
            chosen = index
    return search.graph.states.preferred_action[chosen]


@inline
def _then(spent: Value, rest: Value) -> Value:
    """What is spent so far counts as given up, and the rest takes the place of that."""
    ended = Value(spent.goal_probability, 0.0, spent.cost, spent.steps)
    return plus(ended, spent.failure_probability, rest)


@inline
def _draw_function(search: Search, trial: Trial) -> None:
    recipe = search.recipe
    other = recipe.other_share > 0 and uniform(search.random) < recipe.other_share
    trial.simulation = recipe.other_simulation if other else recipe.simulation


@inline
def begin_simulation(search: Search, trial: Trial) -> None:
    graph, recipe = search.graph, search.recipe
    copy_words(words_of(graph.states, graph.nodes[trial.node].state), trial.state)
    graph.nodes[trial.node].awaits_value = True
    trial.spent = GIVE_UP
    trial.steps_left = recipe.trial_length
    _draw_function(search, trial)


@inline
def simulates(search: Search, trial: Trial) -> bool:
    node, recipe = search.graph.nodes[trial.node], search.recipe
    # A model's simulation is dear, and one from the root adds no visit. Only PUCT would read it.
    is_unread = recipe.recommendation == MOST_VISITED and recipe.action_selection != PUCT
    if search.is_model and trial.depth == 0 and is_unread:
        return False
    return recipe.simulation != NO_SIMULATION and not node.solved and node.greedy == NONE


@inline
def _users_action(search: Search, trial: Trial) -> int:
    question = search.question
    copy_words(trial.state, question.state)
    question.action = _STUCK
    call(search.simulate, question)
    search.next_clock_check = 0
    return question.action


@inline
def _finish(search: Search, trial: Trial, value: Value) -> int:
    graph, node = search.graph, search.graph.nodes[trial.node]
    value = graph.optimistic[trial.node].value = capped(value, search.recipe.penalty)
    node.awaits_value = False
    if not search.recipe.initialise:
        for edge in range(node.first_edge, node.edge_end):
            graph.edges[edge].q = value
    return DONE


@kernel
def simulate(search: Search, trial: Trial) -> int:
    """When DONE, the tip has its value."""
    if search.is_model:
        question = ask_model(search, search.simulate, trial.state, 0)
        if question.unfinished:
            return PAUSED
        return _finish(search, trial, tip_value(search.discounting, question.reward))
    graph, operators, step = search.graph, search.operators, search.step
    stuck = False
    while trial.steps_left and not holds(operators, operators.goal, trial.state):
        if is_full(graph):
            return OUT_OF_MEMORY
        if trial.simulation == RANDOM:
            action = _random_action(search, trial)
        elif trial.simulation == CUSTOM_SIMULATION:
            action = _users_action(search, trial)
        else:
            state = stand_in_for(search, intern(graph.states, trial.state))
            copy_words(words_of(graph.states, state), trial.state)
            if graph.states.rows[state].heuristic == math.inf:
                break
            if trial.simulation == HEURISTIC:
                action = _heuristic_action(search, trial)
            elif ensure_prior(search, state):
                greedy = trial.simulation == MAX_ASNET
                action = _prior_action(search, graph.states.rows[state], greedy)
            else:
                return NEEDS_PRIOR
        if action == _STUCK:
            stuck = True
            break
        step.scripted = SAMPLE
        apply(operators, action, trial.state, step)
        copy_words(step.successor, trial.state)
        trial.spent = _then(trial.spent, after_step(GIVE_UP, step.cost, graph.discount))
        trial.steps_left -= 1
        _draw_function(search, trial)
        search.work += _WORK_PER_STEP
        if should_pause(search):
            return PAUSED

    last = intern(graph.states, trial.state)
    evaluate(search, last)
    if stuck:
        graph.states.rows[last].heuristic = math.inf
    return _finish(search, trial, _then(trial.spent, estimate_of(search, last)))
