"""The search graph: decision nodes, their edges (chance nodes) and each edge's outcomes.

Every pool is reserved at full size and filled from the front, so nothing ever moves. Memory is
reclaimed by copying what is still needed to a fresh graph; see `reclaim`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from thts.compiled.kernels import inline, kernel
from thts.compiled.memory import Arena
from thts.compiled.pointers import copy_row, window
from thts.compiled.records import Float32, Int16, Int32, Ints, Record, Rows, record
from thts.model.operators import Operators
from thts.model.successors import OUTCOME_LIMIT
from thts.search.common.values import NOTHING, Value, plus
from thts.search.graph.state_table import NONE, PREFERENCE_BYTES, States, make_states, state_bytes

MOST_BRANCHES = 2 * OUTCOME_LIMIT  # of one choice tree


@record
class Node(Record):
    visits: int
    state: Int32
    first_edge: Int32  # NONE until expanded
    edge_end: Int32
    greedy: Int32  # the best edge at the last backup
    first_parent: Int32  # the outcomes that lead here, linked by `next_parent`
    trial: Int32  # the last trial that passed, to notice cycles
    order: Int32  # for sweeps: when it was found
    low: Int32  # for sweeps: the earliest order it reaches, then its place in the component
    component: Int32  # for sweeps
    risk: Float32  # as a leaf; see `prior_risk`
    solved: bool
    was_solved: bool  # and not given up, if only at a lower penalty or with inflated leaves
    has_prior: bool  # its edges carry the prior's probabilities
    was_root: bool
    is_sampled: bool  # some edge's outcomes are only samples
    awaits_value: bool  # a trial in flight is simulating from it
    pessimistic_is_current: (
        bool  # no child's pessimistic value has changed since its own was computed
    )


@record
class Bound(Record):
    value: Value
    edge: Int32  # the one that gives the value; NONE at leaves and for giving up


@record
class Edge(Record):
    q: Value  # at the last backup through it; Bellman backups compute it afresh instead
    visits: int
    action: Int32
    node: Int32
    first_outcome: Int32
    outcome_end: Int32
    outcome_room: Int32  # where outcomes grow: the end of the rows set aside for them
    tree: Int32  # of an imprecise edge: where its choice tree starts in `branches`; else NONE
    prior: Float32
    in_flight: Int16  # trials below it that are not backed up yet
    solved: bool


@record
class Outcome(Record):
    probability: float  # on an imprecise edge, as nature last chose it
    cost: float
    visits: int
    state: Int32
    node: Int32  # in a tree, NONE until a trial goes there
    edge: Int32
    parent: Int32  # that edge's node
    next_parent: Int32
    nominal: Float32  # on an imprecise edge


@record
class Branch(Record):
    """An imprecise edge's choice tree lists them depth first, from a root that always happens."""

    lower: float
    upper: float
    size: Int32  # this branch and all below it
    credal: Int32  # the set of the choice below it, or 0 if the bounds say all
    first_copy: Int32  # the first branch with that same choice below it
    is_tied: bool  # a later one has this as its first_copy
    is_too_large: bool  # on the root: past the exact limit


@record
class Graph(Record):
    root: int
    discount: float  # 1 for a goal problem
    has_samples: bool  # so it is not the model's own graph, and proves nothing
    states: States
    node_count: int
    nodes: Rows[Node]
    optimistic: Rows[Bound]  # [node] leaves are worth their estimates; this steers
    pessimistic: Rows[Bound]  # [node] leaves are lost; so a known policy has this value
    edge_count: int
    edges: Rows[Edge]
    outcome_count: int
    outcomes: Rows[Outcome]
    branch_count: int
    branches: Rows[Branch]  # of choice trees, which edges share
    recent_trees: Ints  # by a hash
    stack: Ints  # room for a sweep or for reclaiming, an entry for each node
    path: Ints

    bytes_per_state: int
    bytes_per_node: int
    bytes_per_outcome: int
    bytes_per_expansion: int  # for a sweep to solve it in
    expanded_count: int
    promised_bytes: int  # to the states and nodes that the expansion under way may make
    byte_limit: int


class Extras(NamedTuple):
    """The bytes that others set aside for each part of a graph, and what else it must store."""

    node: int = 0
    expansion: int = 0
    outcome: int = 0
    state: int = 0
    has_prior: bool = False
    has_nature: bool = False


_EDGE_BYTES = Edge.numba_type.size
_BRANCH_BYTES = Branch.numba_type.size
_RECENT_TREES = 1021
_SPARE_ROWS = 16


def make_graph(
    arena: Arena, operators: Operators, byte_limit: int, discount: float, extras: Extras
) -> Graph:
    node_bytes = Node.numba_type.size + Bound.numba_type.size + 4 + extras.node
    outcome_bytes = Outcome.numba_type.size + extras.outcome
    nodes = byte_limit // node_bytes + _SPARE_ROWS
    branches = byte_limit // _BRANCH_BYTES + MOST_BRANCHES
    return Graph(
        discount=discount,
        states=make_states(
            arena, operators.word_count, byte_limit, operators.action_count * extras.has_prior
        ),
        node_count=1,
        nodes=Rows(Node, nodes, arena),
        optimistic=Rows(Bound, nodes, arena),
        pessimistic=Rows(Bound, nodes, arena),
        edge_count=1,
        edges=Rows(Edge, byte_limit // _EDGE_BYTES + _SPARE_ROWS, arena),
        outcome_count=1,
        outcomes=Rows(Outcome, byte_limit // outcome_bytes + _SPARE_ROWS, arena),
        branch_count=1,
        branches=Rows(Branch, branches * extras.has_nature, arena),
        recent_trees=arena.zeros(_RECENT_TREES * extras.has_nature, np.int32),
        stack=arena.zeros(nodes, np.int32),
        path=arena.zeros(2 * nodes, np.int32),
        bytes_per_state=state_bytes(operators.word_count) + extras.state,
        bytes_per_node=node_bytes,
        bytes_per_outcome=outcome_bytes,
        bytes_per_expansion=extras.expansion,
        byte_limit=byte_limit,
    )


@inline
def used_bytes(graph: Graph) -> int:
    return (
        graph.states.count * graph.bytes_per_state
        + graph.states.preference_count * PREFERENCE_BYTES
        + graph.node_count * graph.bytes_per_node
        + graph.expanded_count * graph.bytes_per_expansion
        + graph.edge_count * _EDGE_BYTES
        + graph.outcome_count * graph.bytes_per_outcome
        + graph.branch_count * _BRANCH_BYTES
    )


@inline
def is_full(graph: Graph) -> bool:
    return used_bytes(graph) + graph.promised_bytes >= graph.byte_limit


@inline
def outcomes_of(graph: Graph, node: Node) -> int:
    """How many an expanded node has, where they are listed at once."""
    return graph.edges[node.edge_end - 1].outcome_end - graph.edges[node.first_edge].first_outcome


@inline
def link_outcome(graph: Graph, outcome: int, parent: int, node: int) -> None:
    graph.outcomes[outcome].parent = parent
    graph.outcomes[outcome].node = node
    graph.outcomes[outcome].next_parent = graph.nodes[node].first_parent
    graph.nodes[node].first_parent = outcome


@inline
def tree_at(graph: Graph, first: int) -> Rows[Branch]:
    return window(graph.branches, first, graph.branches[first].size)


@inline
def _is_same_tree(tree: Rows[Branch], other: Rows[Branch]) -> bool:
    same = len(tree) == len(other)
    for index in range(len(tree) if same else 0):
        one, two = tree[index], other[index]
        same &= (one.lower == two.lower) & (one.upper == two.upper) & (one.size == two.size)
        same &= (one.credal == two.credal) & (one.first_copy == two.first_copy)
    return same


@kernel
def keep_tree(graph: Graph, tree: Rows[Branch]) -> int:
    """Where it starts. Most edges find theirs already there."""
    code = 0
    for index in range(len(tree)):
        branch = tree[index]
        code = (
            31 * code + int(1e9 * (branch.lower + 3 * branch.upper)) + branch.credal
        ) & 0xFFFFFFF
    first = graph.recent_trees[code % _RECENT_TREES]
    if first == NONE or not _is_same_tree(tree, tree_at(graph, first)):
        first = graph.recent_trees[code % _RECENT_TREES] = graph.branch_count
        graph.branch_count += len(tree)
        for index in range(len(tree)):
            copy_row(tree[index], graph.branches[first + index])
    return first


@inline
def expected_value(
    graph: Graph, edge: Edge, term: Callable[..., tuple[bool, float, Value]], context: Any
) -> tuple[Value, float, float, bool]:
    """The sum of weight * value over the outcomes whose value is known, and that of their weights.

    `term(graph, edge, position, context)` gives whether one is known, its weight and its value.
    The last two results are the expected cost of the step, and whether all were known.
    """
    total, weights, cost, is_whole = NOTHING, 0.0, 0.0, True
    for position in range(edge.first_outcome, edge.outcome_end):
        outcome = graph.outcomes[position]
        cost += outcome.probability * outcome.cost
        is_known, weight, value = term(graph, edge, position, context)
        if is_known:
            total, weights = plus(total, weight, value), weights + weight
        is_whole &= is_known
    return total, weights, cost, is_whole
