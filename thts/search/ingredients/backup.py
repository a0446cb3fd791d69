"""Backing up along a trial's path. Each backup sets an edge's Q, and gives its node's V.

N counts visits, and sums cover the outcomes seen so far. Full Bellman backups are in `bellman`.

An action not yet tried counts in the minimum at its initial Q or, without initialisation, at the
value that its node had as a leaf. Otherwise one bad first try would bury a good node. V is never
above the penalty.

On an imprecise edge, Q is the mean under nature's response. An outcome not yet seen is taken to be
like the nominal mean of those that are.
"""

from thts.compiled.kernels import inline, kernel
from thts.search.common.choices import BELLMAN, MIN_MONTE_CARLO, MONTE_CARLO, PARTIAL_BELLMAN
from thts.search.common.values import NOTHING, Value, after_step, capped, mean, plus, score
from thts.search.dp.bellman import Backups, update_node
from thts.search.graph.pools import Edge, Graph, Node, expected_value
from thts.search.graph.state_table import NONE
from thts.search.ingredients.custom import CustomRules, ask_backup, offer
from thts.search.ingredients.trials import WORK_PER_TRIAL_STEP, Trial, step_up
from thts.search.robust.best_response import BestResponse, offer_value
from thts.search.robust.edge_response import mean_under_response, offer_following


@kernel
def _q_against_nature(nature: BestResponse, graph: Graph, edge: Edge) -> Value:
    for index in range(edge.first_outcome, edge.outcome_end):
        outcome = graph.outcomes[index]
        if outcome.visits:
            offer_following(nature, graph, edge, index, graph.optimistic[outcome.node].value)
        else:
            offer_value(nature, index - edge.first_outcome, edge.q)
    return mean_under_response(nature, graph, edge)


@inline
def _seen(graph: Graph, edge: Edge, at: int, by_visits: bool) -> tuple[bool, float, Value]:
    outcome = graph.outcomes[at]
    if outcome.visits == 0:
        return False, 0.0, NOTHING
    weight = outcome.visits if by_visits else outcome.probability
    value = after_step(graph.optimistic[outcome.node].value, outcome.cost, graph.discount)
    return True, weight if edge.tree == NONE else outcome.nominal, value


@inline
def _update_q(backups: Backups, node: Node, edge: Edge, by_visits: bool) -> Value:
    """Also labels the edge and its node. Gives the node's lowest Q."""
    graph, penalty = backups.graph, backups.steering.penalty
    total, seen, _, solved = expected_value(graph, edge, _seen, by_visits)
    edge.q = mean(total, seen)
    if edge.tree != NONE:
        edge.q = _q_against_nature(backups.nature, graph, edge)
    if backups.config.skips_solved:
        for index in range(edge.first_outcome, edge.outcome_end):
            solved &= graph.nodes[graph.outcomes[index].node].solved
        edge.solved = solved
    best, lowest, solved = NONE, 0.0, True
    for index in range(node.first_edge, node.edge_end):
        solved &= graph.edges[index].solved
        cost = score(graph.edges[index].q, penalty)
        if best == NONE or cost < lowest:
            best, lowest = index, cost
    node.greedy, node.solved = best, solved
    return graph.edges[best].q


@inline
def partial_bellman(backups: Backups, node: Node, edge: Edge) -> Value:
    """Q = sum P(s') (c + V(s')) / sum P(s'), and V = min Q."""
    return _update_q(backups, node, edge, False)


@kernel
def min_monte_carlo(backups: Backups, node: Node, edge: Edge) -> Value:
    """Q = sum N(s') (c + V(s')) / N(s,a), and V = min Q."""
    return _update_q(backups, node, edge, True)


@inline
def monte_carlo(backups: Backups, node: Node, edge: Edge) -> Value:
    """The same Q, and V = sum N(s,a) Q / N(s)."""
    min_monte_carlo(backups, node, edge)
    edges, total, visits = backups.graph.edges, NOTHING, 0
    for index in range(node.first_edge, node.edge_end):
        total, visits = (
            plus(total, edges[index].visits, edges[index].q),
            visits + edges[index].visits,
        )
    return mean(total, visits)


@kernel
def custom_backup(backups: Backups, custom: CustomRules, node: Node, edge: Edge) -> Value:
    """The same Q, and V from the user's rule."""
    steps, count = min_monte_carlo(backups, node, edge).steps, node.edge_end - node.first_edge
    for position in range(count):
        other = backups.graph.edges[node.first_edge + position]
        gain = -score(other.q, backups.steering.penalty)
        offer(custom, count, position, gain, other.visits, other.prior)
    return Value(1.0, 0.0, ask_backup(custom, count), steps)


@inline
def _tree_backup(backups: Backups, custom: CustomRules, node: Node, edge: Edge) -> Value:
    if backups.config.backup == PARTIAL_BELLMAN:
        return partial_bellman(backups, node, edge)
    if backups.config.backup == MONTE_CARLO:
        return monte_carlo(backups, node, edge)
    if backups.config.backup == MIN_MONTE_CARLO:
        return min_monte_carlo(backups, node, edge)
    return custom_backup(backups, custom, node, edge)


@kernel
def back_up(backups: Backups, custom: CustomRules, trial: Trial, may_stop: bool) -> bool:
    """Takes the trial back to the root, and tells whether it got there.

    With `may_stop`, a Bellman backup leaves it at the first node whose value has not changed.
    """
    graph, bellman = backups.graph, backups.config.backup == BELLMAN
    last = graph.nodes[trial.node]
    last.visits += 1
    if bellman and last.first_edge != NONE and not last.solved:
        update_node(backups, trial.node)
    changed = True
    while trial.depth:
        edge = step_up(graph, trial)
        node = graph.nodes[edge.node]
        graph.outcomes[trial.path[trial.depth]].visits += 1
        edge.visits += 1
        node.visits += 1
        if not bellman:
            value = _tree_backup(backups, custom, node, edge)
            graph.optimistic[edge.node].value = capped(value, backups.steering.penalty)
            backups.meter.work += WORK_PER_TRIAL_STEP
        elif changed and not node.solved:
            changed = update_node(backups, edge.node) or trial.depth >= trial.first_change
            if may_stop and not changed:
                node.trial = trial.number - 1
                return False
    return True
