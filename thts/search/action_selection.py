"""Choosing the edge that a trial takes. N counts visits, trials in flight included.

UCB1           maximises B sqrt(log N(s) / N(s,a)) - Q(s,a), unvisited actions first
Simple-ASNet   adds M pi(a|s) / N(s,a)
Ranked-ASNet   is Simple-ASNet with unvisited actions in order of pi
Greedy         takes the lowest Q

Otherwise unvisited actions go in order of their initial Q, and at random among equals.
"""

import math

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import below
from thts.search.bellman import leads_to_solved, q_value
from thts.search.context import Search
from thts.search.graph import Node
from thts.search.ingredients import BELLMAN, GREEDY, RANKED_ASNET, SIMPLE_ASNET
from thts.search.states import NONE
from thts.search.values import Value, score


@inline
def selection_reads_prior(search: Search) -> bool:
    return search.recipe.action_selection in (SIMPLE_ASNET, RANKED_ASNET)


@inline
def current_q(search: Search, edge: int) -> Value:
    graph = search.graph
    if search.recipe.backup == BELLMAN:
        return q_value(graph, graph.optimistic, edge)
    return graph.edges[edge].q


@kernel
def select_action(search: Search, node: Node) -> int:
    graph, recipe = search.graph, search.recipe
    greedy = recipe.action_selection == GREEDY
    if greedy and recipe.backup == BELLMAN:
        return node.greedy
    influence = recipe.influence if selection_reads_prior(search) else 0.0
    log_visits = math.log(max(node.visits, 1))
    best, highest, best_is_new, ties = NONE, -math.inf, False, 0
    for index in range(node.first_edge, node.edge_end):
        edge = graph.edges[index]
        visits = edge.visits + edge.in_flight
        is_new = visits == 0 and not (greedy and recipe.initialise)
        if edge.solved or (best_is_new and not is_new):
            continue
        merit = -score(current_q(search, index), recipe.penalty)
        if is_new and recipe.action_selection == RANKED_ASNET:
            merit = edge.prior
        elif not is_new and not greedy:
            merit += recipe.exploration * math.sqrt(log_visits / visits)
            merit += influence * edge.prior / visits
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


@inline
def follow_prior(search: Search, node: Node) -> int:
    """The prior's favourite, unless there is nothing left to learn below it."""
    edge = favourite(search, node)
    return select_action(search, node) if leads_to_solved(search.graph, edge) else edge
