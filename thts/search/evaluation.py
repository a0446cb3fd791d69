"""Asking the heuristic and the prior about states. Each state is evaluated once."""

import math

from thts.compiled.entries import call
from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import copy_words
from thts.compiled.pointers import window
from thts.heuristics.interface import LANES
from thts.search.context import Search
from thts.search.discounting import NO_GOAL_IN_SIGHT, terminal_value, tip_value
from thts.search.graph import Node
from thts.search.ingredients import BELLMAN, FORGET_WHERE_IT_PAYS, NEVER_FORGET
from thts.search.outcomes import is_goal, list_actions
from thts.search.states import NONE, intern, words_of
from thts.search.values import GIVE_UP, NOTHING, Value, capped, plus

_PROBATION = 2000  # evaluations, on top of some for each atom, before forgetting must have paid
_PAYING_SHARE = 0.2  # of evaluated states that turn out to be known already


@kernel
def flush_estimates(search: Search) -> None:
    batch, states, recipe = search.batch, search.graph.states, search.recipe
    if batch.count == 0:
        return
    call(search.heuristic, batch)
    search.counts.evaluations += batch.count
    for lane in range(batch.count):
        if search.discounting.is_on:
            batch.values[lane] = min(batch.values[lane], NO_GOAL_IN_SIGHT)
        row = states.rows[search.batch_states[lane]]
        row.heuristic = batch.values[lane]
        row.is_estimated = lane < batch.count - search.question.unfinished
    if recipe.forgetting != NEVER_FORGET:
        call(search.forgetter, batch)
        for lane in range(batch.count):
            row = states.rows[search.batch_states[lane]]
            if batch.values[lane] < math.inf and states.rows[row.key].stand_in == NONE:
                words = window(batch.states, lane * states.word_count, states.word_count)
                row.key = intern(states, words)
                key = states.rows[row.key]
                search.merged_by_forgetting += key.stand_in != NONE
                key.stand_in = key.stand_in or search.batch_states[lane]
        judged = search.counts.evaluations - _PROBATION - 10 * search.operators.atom_count
        unpaid = search.merged_by_forgetting < _PAYING_SHARE * judged
        if unpaid and recipe.forgetting == FORGET_WHERE_IT_PAYS:
            recipe.forgetting = NEVER_FORGET
    search.work += search.work_per_batch + batch.work
    search.last_batch_work, batch.count, batch.work = batch.work, 0, 0


@kernel
def queue_estimate(search: Search, state: int) -> None:
    """The state's estimate will be there after `flush_estimates`."""
    batch, states = search.batch, search.graph.states
    row = states.rows[state]
    if row.is_estimated:
        return
    row.is_estimated = True
    if row.key == NONE:
        row.key = state
    words = words_of(states, state)
    row.is_goal = is_goal(search, words)
    is_moot = search.is_model and (
        not search.heuristic.function or search.discounting.optimism == 1
    )
    if not row.is_goal and not is_moot:
        copy_words(words, window(batch.states, batch.count * len(words), len(words)))
        search.batch_states[batch.count] = state
        batch.count += 1
        if batch.count == LANES:
            flush_estimates(search)


@inline
def estimate_of(search: Search, state: int) -> Value:
    """What an evaluated state is worth before any search."""
    row = search.graph.states.rows[state]
    heuristic = row.heuristic
    if search.discounting.is_on:
        if row.is_goal or heuristic == math.inf:
            return terminal_value(search.discounting, row.is_goal)
        return tip_value(search.discounting, heuristic)
    if heuristic == math.inf:
        return GIVE_UP
    heuristic *= search.recipe.greed
    steps = heuristic * search.recipe.steps_per_cost
    return capped(Value(1.0, 0.0, heuristic, steps), search.recipe.penalty)


@kernel
def evaluate(search: Search, state: int) -> Value:
    queue_estimate(search, state)
    flush_estimates(search)
    return estimate_of(search, state)


@kernel
def queue_tips_from(search: Search, first: int) -> None:
    """When all tips are valued anew, one that is due takes those after it into its batch."""
    graph = search.graph
    if not graph.states.rows[graph.nodes[first].state].is_estimated:
        for index in range(first, min(first + 2 * LANES, graph.node_count)):
            if graph.nodes[index].first_edge == NONE:
                queue_estimate(search, graph.nodes[index].state)
                if search.batch.count == 0:
                    return


@inline
def stand_in_for(search: Search, state: int) -> int:
    """It differs at most in atoms that nothing can read."""
    rows = search.graph.states.rows
    if not rows[state].is_estimated:
        evaluate(search, state)
    key = rows[rows[state].key]
    key.stand_in = key.stand_in or state
    return key.stand_in


@kernel
def reset_tip(search: Search, index: int) -> None:
    graph = search.graph
    node = graph.nodes[index]
    row = graph.states.rows[node.state]
    value = evaluate(search, node.state)
    if search.recipe.doubt == 0 or row.is_goal:
        node.risk = 0.0
    else:
        risk = search.recipe.doubt * node.risk
        value = plus(plus(NOTHING, -math.expm1(-risk), GIVE_UP), math.exp(-risk), value)
    graph.optimistic[index].value = value
    node.solved = row.is_goal or row.heuristic == math.inf
    if node.solved and search.recipe.backup == BELLMAN:
        graph.pessimistic[index].value = value


@kernel
def ensure_prior(search: Search, state: int) -> bool:
    """False if the caller must wait until Python has answered."""
    states = search.graph.states
    row = states.rows[state]
    if row.first_preference != NONE:
        return row.has_prior
    words, first = words_of(states, state), states.preference_count
    room = window(states.preferred_action, first, search.operators.action_count)
    count = list_actions(search, words, room)
    row.first_preference, row.preference_count = first, count
    states.preference_count += count
    if count <= 1:
        states.preference[first] = 1.0
    else:
        search.counts.prior_evaluations += 1
        search.work += search.work_per_prior
        if not search.prior.function:
            search.waiting[search.waiting_count] = state
            search.waiting_count += 1
            return False
        request = search.request
        request.state = words
        request.actions = window(room, 0, count)
        request.probabilities = window(states.preference, first, count)
        call(search.prior, request)
        row.risk = request.risk
    row.has_prior = True
    return True


@kernel
def ensure_edge_priors(search: Search, node: Node) -> bool:
    if node.has_prior:
        return True
    if not ensure_prior(search, node.state):
        return False
    states = search.graph.states
    position = states.rows[node.state].first_preference
    for index in range(node.first_edge, node.edge_end):
        edge = search.graph.edges[index]
        while states.preferred_action[position] != edge.action:  # idle actions may have no edge
            position += 1
        edge.prior = states.preference[position]
    node.has_prior = True
    return True
