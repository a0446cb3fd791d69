"""Choosing the edge that a trial takes: the unsolved one that scores highest, at random on a tie.

With `scale_exploration`, B is in units of the range of the Q values compared so far in this
decision.
"""

import math
from functools import cache
from pkgutil import resolve_name

from thts.compiled.entries import Entry, call_for_float
from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import Random, below
from thts.compiled.pointers import prefetch
from thts.compiled.records import Record, record
from thts.search.common.choices import BELLMAN
from thts.search.common.configuration import Config
from thts.search.common.values import Value, score
from thts.search.dp.bellman import Backups, leads_to_solved, q_value
from thts.search.graph.pools import Edge, Graph, Node
from thts.search.graph.state_table import NONE
from thts.search.ingredients.custom import CustomRules, ask_selection, offer
from thts.search.ingredients.selection_rules import Arm, ucb1
from thts.search.model_interface import CompiledModel

_LEAST_SPREAD = 1e-10  # relative


@record
class Selection(Record):
    graph: Graph
    model: CompiledModel
    config: Config
    backups: Backups
    custom: CustomRules
    random: Random

    rule: int  # its address; 0 for UCB1, since a call for each edge slows UCT* by a tenth
    is_custom: bool
    arm: Arm
    lowest_gain: float  # of those compared in this decision
    highest_gain: float


@cache
def rule_entry(name: str) -> Entry[[Arm], float]:
    entry = Entry(resolve_name(name))
    if entry.annotations != (Arm, float):
        raise TypeError(f"The selection rule {name} must be annotated (arm: Arm) -> float.")
    return entry


@inline
def current_q(backups: Backups, edge: int) -> Value:
    if backups.config.backup == BELLMAN:
        return q_value(backups, backups.graph.optimistic, edge)
    return backups.graph.edges[edge].q


@inline
def _is_closed(graph: Graph, bellman: bool, edge: Edge, index: int) -> bool:
    return leads_to_solved(graph, index) if bellman else edge.solved


@kernel
def _users_choice(selection: Selection, node: Node) -> int:
    """The rule sees only the edges that have something left to show."""
    graph, custom, indices, count = selection.graph, selection.custom, selection.model.actions, 0
    bellman = selection.config.backup == BELLMAN
    for index in range(node.first_edge, node.edge_end):
        indices[count] = index
        count += not _is_closed(graph, bellman, graph.edges[index], index)
    for position in range(count):
        edge, q = graph.edges[indices[position]], current_q(selection.backups, indices[position])
        gain = -score(q, selection.backups.steering.penalty)
        offer(custom, count, position, gain, edge.visits + edge.in_flight, edge.prior)
    return indices[ask_selection(custom, count)] if count else NONE


@inline
def _exploration(selection: Selection) -> float:
    config, lowest, highest = selection.config, selection.lowest_gain, selection.highest_gain
    if not config.scale_exploration:
        return config.exploration
    # While every Q is alike, but for rounding, any bonus above that spreads the visits.
    size = abs(highest) if highest >= lowest else 0.0
    return config.exploration * max(highest - lowest, _LEAST_SPREAD * (size or 1.0))


@inline
def _score(selection: Selection, arm: Arm, node: Node, edge: Edge, gain: float) -> float:
    arm.gain, arm.visits = gain, edge.visits + edge.in_flight
    if not selection.rule:
        return ucb1(arm)
    arm.prior = edge.prior if selection.config.has_prior else 1 / (node.edge_end - node.first_edge)
    merit = call_for_float(selection.rule, arm)
    selection.custom.has_bad_score |= math.isnan(merit)
    return merit


@inline
def select_action(selection: Selection, node: Node) -> int:
    graph, config, backups, arm = (
        selection.graph,
        selection.config,
        selection.backups,
        selection.arm,
    )
    # Read once, since the compiler cannot tell that the calls below leave them alone.
    edges, bellman, first = graph.edges, config.backup == BELLMAN, node.first_edge
    if config.is_greedy and bellman:
        return node.greedy
    if selection.is_custom:
        return _users_choice(selection, node)
    if node.first_edge + 1 == node.edge_end and not config.scale_exploration:
        return NONE if _is_closed(graph, bellman, edges[first], first) else first
    # A prior's choice is recommended until every action has been tried, so it is tried first.
    is_ranked = node.has_prior and not (config.initialise or config.selection_reads_prior)
    is_ranked = is_ranked and graph.edges[node.first_edge].node == graph.root
    arm.state_visits, arm.exploration = node.visits, _exploration(selection)
    penalty = backups.steering.penalty
    tries_each_action, is_scaled = config.tries_each_action, config.scale_exploration
    best, highest, best_is_new, ties = NONE, -math.inf, False, 0
    for index in range(node.first_edge, node.edge_end):
        edge = edges[index]
        prefetch(graph.outcomes, edge.first_outcome)
        is_new = tries_each_action and edge.visits + edge.in_flight == 0
        if _is_closed(graph, bellman, edge, index) or (best_is_new and not is_new):
            continue
        gain = -score(q_value(backups, graph.optimistic, index) if bellman else edge.q, penalty)
        if is_scaled and edge.visits:
            selection.lowest_gain = min(selection.lowest_gain, gain)
            selection.highest_gain = max(selection.highest_gain, gain)
        merit = edge.prior if is_new and is_ranked else _score(selection, arm, node, edge, gain)
        if merit > highest or is_new != best_is_new:
            best, highest, best_is_new, ties = index, merit, is_new, 1
        elif merit == highest:
            ties += 1
            if below(selection.random, ties) == 0:
                best = index
    return best
