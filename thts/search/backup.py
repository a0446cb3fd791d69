"""Backing up along a trial's path. N counts visits, and sums cover the outcomes seen so far.

Monte-Carlo       Q = sum N(s') (c + V(s')) / N(s,a)          V = sum N(s,a) Q / N(s)
Min-Monte-Carlo   the same Q                                  V = min Q
Partial Bellman   Q = sum P(s') (c + V(s')) / sum P(s')       V = min Q
Bellman           see `bellman`
Custom            the Monte-Carlo Q                           V = the user's rule

An action not yet tried counts in the minimum at its initial Q or, without initialisation, at the
value that its node had as a tip. Otherwise one bad first try would bury a good node. V is never
above the penalty.

On an imprecise edge, Q is the mean under nature's reply. An outcome not yet seen is taken to be
like the nominal mean of those that are.
"""

from thts.compiled.kernels import inline, kernel
from thts.search.context import Search, Trial
from thts.search.dp.bellman import update_node
from thts.search.graph import Edge, Graph, Node
from thts.search.ingredients import (
    BELLMAN,
    CUSTOM_BACKUP,
    MONTE_CARLO,
    PARTIAL_BELLMAN,
)
from thts.search.nature import offer_value
from thts.search.rules import ask_backup, offer
from thts.search.states import NONE
from thts.search.values import NOTHING, Value, after_step, capped, mean, plus, score
from thts.search.weighing import offer_following, weighed_mean


@kernel
def _let_nature_weigh(search: Search, edge: Edge) -> None:
    for index in range(edge.first_outcome, edge.outcome_end):
        outcome = search.graph.outcomes[index]
        if outcome.visits:
            offer_following(search, edge, index, search.graph.optimistic[outcome.node].value)
        else:
            offer_value(search.nature, index - edge.first_outcome, edge.q)
    edge.q = weighed_mean(search, edge)


@inline
def _back_up_edge(search: Search, edge: Edge) -> None:
    graph = search.graph
    total, seen, solved = NOTHING, 0.0, True
    for index in range(edge.first_outcome, edge.outcome_end):
        outcome = graph.outcomes[index]
        if outcome.visits:
            known = search.recipe.backup == PARTIAL_BELLMAN
            weight = outcome.probability if known else outcome.visits
            weight = weight if edge.shape == NONE else outcome.nominal
            following = graph.optimistic[outcome.node].value
            total = plus(total, weight, after_step(following, outcome.cost, graph.discount))
            seen += weight
    edge.q = mean(total, seen)
    if edge.shape != NONE:
        _let_nature_weigh(search, edge)
    if search.recipe.skips_solved:
        for index in range(edge.first_outcome, edge.outcome_end):
            outcome = graph.outcomes[index]
            solved &= outcome.visits > 0 and graph.nodes[outcome.node].solved
        edge.solved = solved


@kernel
def _users_value(search: Search, node: Node) -> float:
    count = node.edge_end - node.first_edge
    for position in range(count):
        edge = search.graph.edges[node.first_edge + position]
        gain = -score(edge.q, search.recipe.penalty)
        offer(search, count, position, gain, edge.visits, edge.prior)
    return ask_backup(search, count)


@inline
def _back_up_node(search: Search, index: int) -> None:
    graph, recipe = search.graph, search.recipe
    node = graph.nodes[index]
    total, visits, best, lowest, solved = NOTHING, 0, NONE, 0.0, True
    for position in range(node.first_edge, node.edge_end):
        edge = graph.edges[position]
        solved &= edge.solved
        cost = score(edge.q, recipe.penalty)
        if best == NONE or cost < lowest:
            best, lowest = position, cost
        if recipe.backup == MONTE_CARLO:
            total = plus(total, edge.visits, edge.q)
            visits += edge.visits
    value = mean(total, visits) if visits else graph.edges[best].q
    if recipe.backup == CUSTOM_BACKUP:
        value = Value(1.0, 0.0, _users_value(search, node), value.steps)
    graph.optimistic[index].value = capped(value, recipe.penalty)
    node.greedy, node.solved = best, solved


@inline
def release(graph: Graph, trial: Trial, depth: int) -> Edge:
    """Takes the trial off the edge at one depth of its path."""
    edge = graph.edges[graph.outcomes[trial.path[depth]].edge]
    edge.in_flight -= 1
    return edge


@kernel
def back_up(search: Search, trial: Trial, may_stop: bool) -> bool:
    """Takes the trial back to the root, and tells whether it got there.

    With `may_stop`, a Bellman backup leaves it at the first node whose value has not changed.
    """
    graph, bellman = search.graph, search.recipe.backup == BELLMAN
    tip = graph.nodes[trial.node]
    tip.visits += 1
    if bellman and tip.first_edge != NONE and not tip.solved:
        update_node(search, trial.node)
    changed = True
    while trial.depth:
        trial.depth -= 1
        edge = release(graph, trial, trial.depth)
        node = graph.nodes[edge.node]
        graph.outcomes[trial.path[trial.depth]].visits += 1
        edge.visits += 1
        node.visits += 1
        if not bellman:
            _back_up_edge(search, edge)
            _back_up_node(search, edge.node)
            search.work += 8
        elif changed and not node.solved:
            changed = update_node(search, edge.node) or trial.depth >= trial.first_change
            if may_stop and not changed:
                trial.node, node.trial = edge.node, trial.number - 1
                return False
    return True
