"""Reclaiming memory: copy what lies below the root to a fresh graph, and drop the old one.

The policy that we hold is copied first, then the rest, nearest first. If room or time runs out,
the nodes not yet reached stay as tips.
"""

from thts.compiled.entries import Entry
from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import now
from thts.search.context import Search
from thts.search.dp.sweep import begin_sweep
from thts.search.graph import Graph, Node, keep_shape, link_outcome, shape_at, used_bytes
from thts.search.ingredients import BELLMAN
from thts.search.loop import abandon_trials
from thts.search.states import NONE, intern, words_of
from thts.search.values import GIVE_UP

# While copying, an old node's `trial` is minus its copy, and a copy's `trial` is its original.


@kernel
def _copy_state(old: Graph, new: Graph, state: int) -> int:
    index = intern(new.states, words_of(old.states, state))
    source, copy = old.states.rows[state], new.states.rows[index]
    if source.key != NONE and copy.key == NONE:
        same = source.key == state
        copy.key = index if same else intern(new.states, words_of(old.states, source.key))
        copy.heuristic, copy.is_goal = source.heuristic, source.is_goal
        copy.is_estimated, copy.was_expanded = source.is_estimated, source.was_expanded
    return index


@kernel
def _copy_node(search: Search, new: Graph, index: int) -> int:
    """The copy starts as a tip."""
    old = search.graph
    source = old.nodes[index]
    if source.trial >= 0:
        source.trial = -new.node_count
        copy = new.nodes[new.node_count]
        copy.state, copy.trial = _copy_state(old, new, source.state), index
        copy.visits, copy.was_root, copy.risk = source.visits, source.was_root, source.risk
        copy.solved = source.solved and source.first_edge == source.edge_end
        new.optimistic[new.node_count].value = old.optimistic[index].value
        key = new.states.rows[new.states.rows[copy.state].key]
        key.stand_in = copy.state
        if search.recipe.merge:
            key.node = new.node_count
        if search.recipe.backup == BELLMAN:
            held = old.pessimistic[index].value
            new.pessimistic[new.node_count].value = held if copy.solved else GIVE_UP
        new.node_count += 1
    return -source.trial


@inline
def _copy_outcomes(search: Search, new: Graph, edge: int) -> None:
    old = search.graph
    new.edges[new.edge_count].first_outcome = new.outcome_count
    for position in range(old.edges[edge].first_outcome, old.edges[edge].outcome_end):
        source, copy = old.outcomes[position], new.outcomes[new.outcome_count]
        copy.probability, copy.cost, copy.visits = source.probability, source.cost, source.visits
        copy.nominal = source.nominal
        copy.state, copy.edge = _copy_state(old, new, source.state), new.edge_count
        if source.node != NONE:
            link_outcome(
                new,
                new.outcome_count,
                new.edges[new.edge_count].node,
                _copy_node(search, new, source.node),
            )
        new.outcome_count += 1
    new.edges[new.edge_count].outcome_end = new.outcome_count


@inline
def _copy_edges(search: Search, new: Graph, index: int) -> int:
    """Gives the copy of the edge that we hold, or NONE."""
    old, node = search.graph, new.nodes[index]
    original = old.nodes[node.trial]
    shift = new.edge_count - original.first_edge
    for position in range(original.first_edge, original.edge_end):
        source, copy = old.edges[position], new.edges[new.edge_count]
        copy.q, copy.action, copy.node = source.q, source.action, index
        copy.visits, copy.prior = source.visits, source.prior
        if source.shape != NONE:
            copy.shape = keep_shape(new, shape_at(old, source.shape))
        _copy_outcomes(search, new, position)
        new.edge_count += 1
    node.first_edge, node.edge_end = original.first_edge + shift, new.edge_count
    new.expanded_count += 1
    node.has_prior, node.is_sampled = original.has_prior, original.is_sampled
    search.has_sampled |= node.is_sampled
    node.greedy = original.greedy + shift if original.greedy != NONE else NONE
    held = old.pessimistic[node.trial].edge
    return held + shift if held != NONE else NONE


@inline
def _has_room(old: Graph, new: Graph, node: Node) -> bool:
    """Where address space is short, the new graph can be the smaller."""
    outcomes = 0
    for edge in range(node.first_edge, node.edge_end):
        outcomes += old.edges[edge].outcome_end - old.edges[edge].first_outcome
    each = new.bytes_per_outcome + new.bytes_per_node + 2 * new.bytes_per_state
    return new.byte_limit >= old.byte_limit or used_bytes(new) + outcomes * each < new.byte_limit


@Entry
def collect(search: Search, new: Graph, byte_budget: int, deadline: float, resample: bool) -> None:
    """The caller then puts `new` in the search. To `resample`, sampled nodes stay as tips."""
    abandon_trials(search)
    search.has_sampled = False
    root = _copy_node(search, new, search.root)
    nearest, urgent = root, 0
    while urgent or nearest < new.node_count:
        if urgent:
            urgent -= 1
            index = new.stack[urgent]
        else:
            index = nearest
            nearest += 1
        node = new.nodes[index]
        original = search.graph.nodes[node.trial]
        if node.first_edge != NONE or original.first_edge == original.edge_end:
            continue
        if (resample and original.is_sampled) or not _has_room(search.graph, new, original):
            continue
        if index != root and (used_bytes(new) > byte_budget or now() > deadline):
            break
        held = new.edges[_copy_edges(search, new, index)]
        for position in range(held.first_outcome, held.outcome_end):
            new.stack[urgent] = new.outcomes[position].node
            urgent += 1
    for index in range(new.node_count):
        new.nodes[index].trial = 0
    search.root = root
    search.sweep.order = 0
    if search.recipe.backup == BELLMAN:
        begin_sweep(search, True)  # it finds the policy again, in what was kept
