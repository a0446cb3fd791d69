"""The search graph: decision nodes, their edges (chance nodes) and each edge's outcomes.

Every pool is reserved at full size and filled from the front, so nothing ever moves. Memory is
reclaimed by copying what is still needed to a fresh graph; see `collection`.
"""

from typing import NamedTuple

import numpy as np

from thts.compiled.kernels import inline, kernel
from thts.compiled.memory import Arena
from thts.compiled.pointers import window
from thts.compiled.records import Float32, Int16, Int32, Ints, Record, Rows, record
from thts.model.worlds import World
from thts.search.shapes import MOST_BRANCHES, Branch, copy_shape, is_same_shape
from thts.search.states import NONE, PREFERENCE_BYTES, States, make_states, state_bytes
from thts.search.values import Value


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
    risk: Float32  # as a tip; see `guidance`
    solved: bool
    was_solved: bool  # and not given up, if only at a lower penalty or under doubt
    has_prior: bool  # its edges carry the prior's probabilities
    was_root: bool
    is_sampled: bool  # some edge's outcomes are only samples
    awaits_value: bool  # a trial in flight is simulating from it
    held_is_current: bool  # no child's pessimistic value has changed since its own was computed


@record
class Bound(Record):
    value: Value
    edge: Int32  # the one that gives the value; NONE at tips and for giving up


@record
class Edge(Record):
    q: Value  # at the last backup through it; Bellman backups compute it afresh instead
    visits: int
    action: Int32
    node: Int32
    first_outcome: Int32
    outcome_end: Int32
    outcome_room: Int32  # where outcomes grow: the end of the rows set aside for them
    shape: Int32  # of an imprecise edge: where it starts among the branches; else NONE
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
class Graph(Record):
    discount: float  # 1 for a goal problem
    states: States
    node_count: int
    nodes: Rows[Node]
    optimistic: Rows[Bound]  # [node] tips are worth their estimates; this steers
    pessimistic: Rows[Bound]  # [node] tips are lost; this is the value of a policy that we hold
    edge_count: int
    edges: Rows[Edge]
    outcome_count: int
    outcomes: Rows[Outcome]
    branch_count: int
    branches: Rows[Branch]  # of shapes, which edges share
    recent_shapes: Ints  # by a hash
    stack: Ints  # room for a sweep or a collection, an entry for each node
    path: Ints

    bytes_per_state: int
    bytes_per_node: int
    bytes_per_outcome: int
    bytes_per_expansion: int  # for a sweep to solve it in
    expanded_count: int
    promised_bytes: int  # to the keys and nodes that the expansion under way may make
    byte_limit: int


class Extras(NamedTuple):
    """The bytes that something else sets aside for each part of a graph."""

    node: int = 0
    expansion: int = 0
    outcome: int = 0


_EDGE_BYTES = Edge.numba_type.size
_BRANCH_BYTES = Branch.numba_type.size
_RECENT_SHAPES = 1021
_SPARE_ROWS = 16


def make_graph(
    arena: Arena, world: World, byte_limit: int, discount: float, extras: Extras, has_prior: bool
) -> Graph:
    node_bytes = Node.numba_type.size + Bound.numba_type.size + 4 + extras.node
    outcome_bytes = Outcome.numba_type.size + extras.outcome
    nodes = byte_limit // node_bytes + _SPARE_ROWS
    operators, branches = world.operators, byte_limit // _BRANCH_BYTES + MOST_BRANCHES
    return Graph(
        discount=discount,
        states=make_states(
            arena, operators.word_count, byte_limit, operators.action_count * has_prior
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
        branches=Rows(Branch, branches * world.imprecise, arena),
        recent_shapes=arena.zeros(_RECENT_SHAPES * world.imprecise, np.int32),
        stack=arena.zeros(nodes, np.int32),
        path=arena.zeros(2 * nodes, np.int32),
        bytes_per_state=state_bytes(operators.word_count),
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
def shape_at(graph: Graph, first: int) -> Rows[Branch]:
    return window(graph.branches, first, graph.branches[first].size)


@kernel
def keep_shape(graph: Graph, shape: Rows[Branch]) -> int:
    """Where it starts. Most edges find theirs already there."""
    code = 0
    for index in range(len(shape)):
        branch = shape[index]
        code = (
            31 * code + int(1e9 * (branch.lower + 3 * branch.upper)) + branch.credal
        ) & 0xFFFFFFF
    first = graph.recent_shapes[code % _RECENT_SHAPES]
    if first == NONE or not is_same_shape(shape, shape_at(graph, first)):
        first = graph.recent_shapes[code % _RECENT_SHAPES] = graph.branch_count
        graph.branch_count += len(shape)
        copy_shape(shape, window(graph.branches, first, len(shape)))
    return first
