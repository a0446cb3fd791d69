"""Choosing the edge that a trial takes. N counts visits, trials in flight included.

UCB1           maximises B sqrt(log N(s) / N(s,a)) - Q(s,a), unvisited actions first
Simple-ASNet   adds M pi(a|s) / N(s,a)
Ranked-ASNet   is Simple-ASNet with unvisited actions in order of pi
Greedy         takes the lowest Q
PUCT           maximises B pi(a|s) sqrt(N(s)) / (1 + N(s,a)) - Q(s,a), unvisited or not
Custom         asks the user's rule

Otherwise unvisited actions go in order of their initial Q, and at random among equals. With
`scale_exploration`, B is in units of the range of the Q values compared so far in this decision.
"""

import math

import numpy as np

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import below
from thts.compiled.pointers import prefetch
from thts.search.context import Search
from thts.search.dp.bellman import leads_to_solved, q_value
from thts.search.graph import Node
from thts.search.ingredients import (
    BELLMAN,
    CUSTOM_BACKUP,
    CUSTOM_SELECTION,
    GREEDY,
    PUCT,
    RANKED_ASNET,
    SIMPLE_ASNET,
)
from thts.search.rules import ask_selection, offer
from thts.search.states import NONE
from thts.search.values import Value, score

_LEAST_SPREAD = 1e-10  # relative

# By visit count, since logarithms, roots and divisions would slow every step of a trial.
_TABULATED = 1 << 13
_COUNTS = np.maximum(np.arange(_TABULATED), 1)
ROOTS_OF_LOGS, INVERSE_ROOTS = np.sqrt(np.log(_COUNTS)), _COUNTS**-0.5


@inline
def selection_reads_prior(search: Search) -> bool:
    recipe = search.recipe
    asks = recipe.action_selection in (SIMPLE_ASNET, RANKED_ASNET, PUCT, CUSTOM_SELECTION)
    return search.has_prior and (asks or recipe.backup == CUSTOM_BACKUP)


@inline
def current_q(search: Search, edge: int) -> Value:
    graph = search.graph
    if search.recipe.backup == BELLMAN:
        return q_value(search, graph.optimistic, edge)
    return graph.edges[edge].q


@inline
def _root_of_log(search: Search, count: int) -> float:
    return search.roots_of_logs[count] if count < _TABULATED else math.sqrt(math.log(count))


@inline
def _inverse_root(search: Search, count: int) -> float:
    return search.inverse_roots[count] if count < _TABULATED else 1 / math.sqrt(count)


@inline
def _is_closed(search: Search, index: int) -> bool:
    if search.recipe.backup == BELLMAN:
        return leads_to_solved(search.graph, index)
    return search.graph.edges[index].solved


@kernel
def _users_choice(search: Search, node: Node) -> int:
    """The rule sees only the edges that have something left to show."""
    count = 0
    for index in range(node.first_edge, node.edge_end):
        search.actions[count] = index
        count += not _is_closed(search, index)
    for position in range(count):
        index = search.actions[position]
        edge, gain = (
            search.graph.edges[index],
            -score(current_q(search, index), search.recipe.penalty),
        )
        offer(search, count, position, gain, edge.visits + edge.in_flight, edge.prior)
    return search.actions[ask_selection(search, count)] if count else NONE


@inline
def _exploration(search: Search) -> float:
    if not search.recipe.scale_exploration:
        return search.recipe.exploration
    # While every Q is alike, but for rounding, any bonus above that spreads the visits.
    spread = max(0.0, search.highest_q - search.lowest_q)
    size = abs(search.highest_q) if search.highest_q >= search.lowest_q else 0.0
    return search.recipe.exploration * max(spread, _LEAST_SPREAD * (size or 1.0))


@inline
def select_action(search: Search, node: Node) -> int:
    graph, recipe = search.graph, search.recipe
    greedy = recipe.action_selection == GREEDY
    if greedy and recipe.backup == BELLMAN:
        return node.greedy
    if recipe.action_selection == CUSTOM_SELECTION:
        return _users_choice(search, node)
    if node.first_edge + 1 == node.edge_end and not recipe.scale_exploration:
        return NONE if _is_closed(search, node.first_edge) else node.first_edge
    puct = recipe.action_selection == PUCT
    influence = recipe.influence * (recipe.action_selection in (SIMPLE_ASNET, RANKED_ASNET))
    # A prior's choice is recommended until every action has been tried, so it is tried first.
    is_ranked = recipe.action_selection == RANKED_ASNET
    if node.has_prior and not (recipe.initialise or selection_reads_prior(search)):
        is_ranked |= graph.edges[node.first_edge].node == search.root
    growth = math.sqrt(max(node.visits, 1)) if puct else _root_of_log(search, node.visits)
    bonus = _exploration(search) * growth
    best, highest, best_is_new, ties = NONE, -math.inf, False, 0
    for index in range(node.first_edge, node.edge_end):
        edge = graph.edges[index]
        prefetch(graph.outcomes, edge.first_outcome)
        visits = edge.visits + edge.in_flight
        is_new = visits == 0 and not (greedy and recipe.initialise) and not puct
        if _is_closed(search, index) or (best_is_new and not is_new):
            continue
        merit = -score(current_q(search, index), recipe.penalty)
        if recipe.scale_exploration and edge.visits:
            search.lowest_q, search.highest_q = (
                min(search.lowest_q, merit),
                max(search.highest_q, merit),
            )
        if puct:
            prior = edge.prior if search.has_prior else 1 / (node.edge_end - node.first_edge)
            merit += bonus * prior / (1 + visits)
        elif is_new and is_ranked:
            merit = edge.prior
        elif not is_new and not greedy:
            rarity = _inverse_root(search, visits)
            merit += rarity * (bonus + rarity * influence * edge.prior)
        if merit > highest or is_new != best_is_new:
            best, highest, best_is_new, ties = index, merit, is_new, 1
        elif merit == highest:
            ties += 1
            if below(search.random, ties) == 0:
                best = index
    return best


@kernel
def favourite(search: Search, node: Node) -> int:
    """The edge that the prior likes best."""
    edges, best = search.graph.edges, node.first_edge
    for index in range(node.first_edge + 1, node.edge_end):
        if edges[index].prior > edges[best].prior:
            best = index
    return best
