"""Reclaiming memory: copy what lies below the root to a fresh graph, and drop the old one.

The pessimistic policy is copied first, then the rest, nearest first. If room or time runs out, the
nodes not yet reached stay as leaves. No trial may be in flight.
"""

from thts.compiled.entries import Entry
from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import now
from thts.compiled.pointers import copy_row
from thts.search.common.choices import BELLMAN
from thts.search.common.configuration import Config
from thts.search.common.values import GIVE_UP
from thts.search.graph.pools import Graph, Node, keep_tree, link_outcome, tree_at, used_bytes
from thts.search.graph.state_table import NONE, intern, words_of

# While copying, an old node's `trial` is minus its copy, and a copy's `trial` is its original.


@kernel
def _copy_state(old: Graph, new: Graph, state: int) -> int:
    index = intern(new.states, words_of(old.states, state))
    source, copy = old.states.rows[state], new.states.rows[index]
    if source.abstract != NONE and copy.abstract == NONE:
        copy.abstract = intern(new.states, words_of(old.states, source.abstract))
        copy.heuristic, copy.is_goal = source.heuristic, source.is_goal
        copy.is_estimated, copy.was_expanded = source.is_estimated, source.was_expanded
    return index


@kernel
def _copy_node(old: Graph, new: Graph, config: Config, index: int) -> int:
    """The copy starts as a leaf."""
    source = old.nodes[index]
    if source.trial >= 0:
        source.trial = -new.node_count
        copy = new.nodes[new.node_count]
        copy.state, copy.trial = _copy_state(old, new, source.state), index
        copy.visits, copy.was_root, copy.risk = source.visits, source.was_root, source.risk
        copy.solved = source.solved and source.first_edge == source.edge_end
        new.optimistic[new.node_count].value = old.optimistic[index].value
        abstract = new.states.rows[new.states.rows[copy.state].abstract]
        abstract.representative = copy.state
        if config.merge:
            abstract.node = new.node_count
        if config.backup == BELLMAN:
            pessimistic = old.pessimistic[index].value
            new.pessimistic[new.node_count].value = pessimistic if copy.solved else GIVE_UP
        new.node_count += 1
    return -source.trial


@inline
def _copy_outcomes(old: Graph, new: Graph, config: Config, index: int) -> None:
    edge = new.edges[new.edge_count]
    edge.first_outcome = new.outcome_count
    for position in range(old.edges[index].first_outcome, old.edges[index].outcome_end):
        source, copy = old.outcomes[position], new.outcomes[new.outcome_count]
        copy_row(source, copy)
        copy.state, copy.edge = _copy_state(old, new, source.state), new.edge_count
        if source.node != NONE:
            link_outcome(
                new, new.outcome_count, edge.node, _copy_node(old, new, config, source.node)
            )
        new.outcome_count += 1
    edge.outcome_end = new.outcome_count


@inline
def _copy_edges(old: Graph, new: Graph, config: Config, index: int) -> int:
    """Gives the copy of the pessimistic policy's edge, or NONE."""
    node = new.nodes[index]
    original = old.nodes[node.trial]
    shift = new.edge_count - original.first_edge
    for position in range(original.first_edge, original.edge_end):
        source, copy = old.edges[position], new.edges[new.edge_count]
        copy.q, copy.action, copy.node = source.q, source.action, index
        copy.visits, copy.prior = source.visits, source.prior
        if source.tree != NONE:
            copy.tree = keep_tree(new, tree_at(old, source.tree))
        _copy_outcomes(old, new, config, position)
        new.edge_count += 1
    node.first_edge, node.edge_end = original.first_edge + shift, new.edge_count
    new.expanded_count += 1
    node.has_prior, node.is_sampled = original.has_prior, original.is_sampled
    new.has_samples |= node.is_sampled
    node.greedy = original.greedy + shift if original.greedy != NONE else NONE
    edge = old.pessimistic[node.trial].edge
    return edge + shift if edge != NONE else NONE


@inline
def _has_room(old: Graph, new: Graph, node: Node) -> bool:
    """Where address space is short, the new graph can be the smaller."""
    outcomes = 0
    for edge in range(node.first_edge, node.edge_end):
        outcomes += old.edges[edge].outcome_end - old.edges[edge].first_outcome
    each = new.bytes_per_outcome + new.bytes_per_node + 2 * new.bytes_per_state
    return new.byte_limit >= old.byte_limit or used_bytes(new) + outcomes * each < new.byte_limit


@Entry
def copy_graph(
    old: Graph, new: Graph, config: Config, byte_budget: int, deadline: float, resample: bool
) -> None:
    """It spoils the old one. To `resample`, sampled nodes stay as leaves."""
    new.root = nearest = _copy_node(old, new, config, old.root)
    urgent = 0
    while urgent or nearest < new.node_count:
        if urgent:
            urgent -= 1
            index = new.stack[urgent]
        else:
            index = nearest
            nearest += 1
        node = new.nodes[index]
        original = old.nodes[node.trial]
        if node.first_edge != NONE or original.first_edge == original.edge_end:
            continue
        if (resample and original.is_sampled) or not _has_room(old, new, original):
            continue
        if index != new.root and (used_bytes(new) > byte_budget or now() > deadline):
            break
        edge = new.edges[_copy_edges(old, new, config, index)]
        for position in range(edge.first_outcome, edge.outcome_end):
            new.stack[urgent] = new.outcomes[position].node
            urgent += 1
    for index in range(new.node_count):
        new.nodes[index].trial = 0
