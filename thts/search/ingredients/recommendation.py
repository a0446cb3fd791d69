"""Choosing the action to take once the search stops, and reporting a node's options.

Lowest Q       among the actions that have a Q
Most visited   with the lower Q on a tie
Prior          the arg max of pi
Safest         the pessimistic policy's, if it once converged or is nearly as likely to reach the
               goal as the optimistic one; else a trusted prior's choice, if that is; else lowest Q

While some action has no Q at all, a search that has a prior takes its choice.
"""

from thts.compiled.kernels import inline, kernel
from thts.compiled.records import Int32, Record, Rows, record
from thts.search.common.choices import BELLMAN, MOST_VISITED, PRIOR, SAFEST
from thts.search.common.configuration import Config
from thts.search.common.values import GIVE_UP, Value, after_step, is_better
from thts.search.dp.bellman import Backups, leads_to_solved, q_value
from thts.search.dp.component import set_responses_aside
from thts.search.dp.sweep import RESTING, Sweep, guarantee, is_revaluing
from thts.search.graph.pools import Bound, Edge, Graph, Node, expected_value
from thts.search.graph.state_table import NONE
from thts.search.guidance.prior_queue import favourite
from thts.search.ingredients.action_selection import current_q
from thts.search.robust.edge_response import mean_under_response, offer_bounds


@record
class Option(Record):
    """An action, as reported."""

    optimistic: Value
    guarantee: float  # a goal probability
    prior: float
    action: Int32
    visits: int


@record
class Verdict(Record):
    """Written by `auto/verdict`."""

    held_action: int  # or -1
    guarantee: float
    has_policy: bool
    converged: bool
    optimal: bool
    dead_end: bool
    gives_up: bool  # under a stated penalty, though there may be a way to the goal


@record
class NodeReport(Record):
    graph: Graph
    config: Config
    backups: Backups
    sweep: Sweep

    node: int  # whose options these are
    options: Rows[Option]
    option_count: int
    recommended: int  # action, or -1
    verdict: Verdict


@inline
def recommendation_reads_prior(config: Config) -> bool:
    return config.has_prior and (config.recommendation in (PRIOR, SAFEST) or not config.initialise)


@inline
def _has_nothing_to_compare(graph: Graph, root: Node) -> bool:
    """The prior's choice still gives way to a searched action, if it has not been tried itself."""
    tried = 0
    for index in range(root.first_edge, root.edge_end):
        tried += graph.edges[index].visits > 0
    if tried == root.edge_end - root.first_edge:
        return False
    return tried == 0 or graph.edges[favourite(graph, root)].visits > 0


@inline
def _is_searched(graph: Graph, config: Config, index: int) -> bool:
    """In a graph, what an edge leads to may have been searched by another way."""
    edge = graph.edges[index]
    if edge.visits or config.backup != BELLMAN:
        return edge.visits > 0
    for position in range(edge.first_outcome, edge.outcome_end):
        following = graph.outcomes[position].node
        if following != edge.node and graph.nodes[following].first_edge != NONE:
            return True
    return graph.nodes[edge.node].visits > 0 and leads_to_solved(graph, index)


@kernel
def _lowest_q(backups: Backups, root: Node, by_visits: bool) -> int:
    """A Q that is only an estimate comes after those that were searched, unless they are lost."""
    graph, penalty = backups.graph, backups.steering.penalty
    best, best_rank, best_q = NONE, -1, GIVE_UP
    for index in range(root.first_edge, root.edge_end):
        q = current_q(backups, index)
        rank = int(_is_searched(graph, backups.config, index) and q.goal_probability > 0)
        rank = graph.edges[index].visits if by_visits else rank
        if rank > best_rank or (rank == best_rank and is_better(q, best_q, penalty)):
            best, best_rank, best_q = index, rank, q
    return best


@inline
def _safest(backups: Backups, sweep: Sweep, root: Node) -> int:
    graph = backups.graph
    pessimistic, is_stale = graph.pessimistic[graph.root], is_revaluing(sweep)
    lowest = root.greedy if is_stale and root.greedy != NONE else _lowest_q(backups, root, False)
    enough = sweep.tuning.nearly * current_q(backups, lowest).goal_probability
    if pessimistic.edge != NONE and root.was_solved:
        return pessimistic.edge
    if graph.discount < 1:  # every policy arrives, so goal probabilities say nothing
        return lowest
    if pessimistic.edge != NONE and pessimistic.value.goal_probability >= enough:
        return pessimistic.edge
    # Coming back to a state shows that the prior goes in circles.
    if backups.steering.is_trusted and root.has_prior and not root.was_root:
        preferred = favourite(graph, root)
        if current_q(backups, preferred).goal_probability >= enough:
            return preferred
    return lowest


@kernel
def _best_q(backups: Backups, node: Node, bounds: Rows[Bound]) -> Value:
    best = GIVE_UP
    for index in range(node.first_edge, node.edge_end):
        q = q_value(backups, bounds, index)
        if is_better(q, best, backups.steering.penalty):
            best = q
    return best


@inline
def _once(
    graph: Graph, edge: Edge, at: int, known: tuple[Rows[Bound], Value]
) -> tuple[bool, float, Value]:
    outcome, (bounds, own) = graph.outcomes[at], known
    following = own if outcome.node == edge.node else bounds[outcome.node].value
    return True, outcome.probability, after_step(following, outcome.cost, graph.discount)


@kernel
def _q_of_one_try(backups: Backups, bounds: Rows[Bound], edge: Edge, own: Value) -> Value:
    """A backup repeats an action that leads back to its state. Users expect the best one next."""
    if edge.tree == NONE:
        return expected_value(backups.graph, edge, _once, (bounds, own))[0]
    offer_bounds(backups.nature, backups.graph, edge, bounds, own)
    return mean_under_response(backups.nature, backups.graph, edge)


@kernel
def _list_options(report: NodeReport, node: Node) -> None:
    graph, backups, bellman = report.graph, report.backups, report.config.backup == BELLMAN
    optimistic = _best_q(backups, node, graph.optimistic) if bellman else GIVE_UP
    pessimistic = _best_q(backups, node, graph.pessimistic) if bellman else GIVE_UP
    is_guaranteed = not graph.has_samples and graph.discount == 1
    for index in range(node.first_edge, node.edge_end):
        edge, option = graph.edges[index], report.options[index - node.first_edge]
        option.action, option.visits, option.prior = edge.action, edge.visits, edge.prior
        option.optimistic, option.guarantee = edge.q, 0.0
        if bellman:
            option.optimistic = _q_of_one_try(backups, graph.optimistic, edge, optimistic)
            q = _q_of_one_try(backups, graph.pessimistic, edge, pessimistic)
            option.guarantee = guarantee(report.sweep, q) * is_guaranteed


@inline
def _recommended_edge(report: NodeReport, root: Node) -> int:
    graph, rule = report.graph, report.config.recommendation
    has_no_q = root.has_prior and not report.config.initialise
    if rule == PRIOR or (has_no_q and _has_nothing_to_compare(graph, root)):
        return favourite(graph, root)
    if rule == SAFEST:
        return _safest(report.backups, report.sweep, root)
    return _lowest_q(report.backups, root, rule == MOST_VISITED)


@kernel
def make_report(report: NodeReport, recommends: bool) -> None:
    """Of `report.node`, which must be the root for a recommendation."""
    node, component = report.graph.nodes[report.node], report.sweep.component
    report.option_count = node.edge_end - node.first_edge
    if report.option_count == 0:
        report.recommended = -1 if recommends else report.recommended
        return
    has_responses = component.model.has_nature and report.config.backup == BELLMAN
    keeps_responses = has_responses and (report.sweep.phase != RESTING or not recommends)
    if keeps_responses:
        set_responses_aside(component, node, False)
    _list_options(report, node)
    if recommends:
        report.recommended = report.graph.edges[_recommended_edge(report, node)].action
        node.was_root = True
    if keeps_responses:
        set_responses_aside(component, node, True)
