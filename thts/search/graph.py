"""The search graph: decision nodes, their edges (chance nodes) and each edge's outcomes.

Every pool is reserved at full size and filled from the front, so nothing ever moves. Memory is
reclaimed by copying what is still needed to a fresh graph; see `collection`.
"""

import numpy as np

from thts.compiled.kernels import inline
from thts.compiled.memory import Arena
from thts.compiled.records import Float32, Int32, Ints, Record, Rows, record
from thts.model.operators import Operators
from thts.search.states import PREFERENCE_BYTES, States, make_states, state_bytes
from thts.search.values import Value


@record
class Node(Record):
    visits: int
    state: Int32
    first_edge: Int32  # NONE until expanded
    edge_end: Int32
    greedy: Int32  # the best edge at the last backup; it outlives a sweep's reset
    first_parent: Int32  # the outcomes that lead here, linked by `next_parent`
    trial: Int32  # the last trial that passed, to notice cycles
    order: Int32  # for sweeps: when it was found
    low: Int32  # for sweeps: the earliest order it reaches, then its place in the heap
    component: Int32  # for sweeps
    lap: Int32  # for sweeps: the first lap in which it may leave the heap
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
    in_flight: Int32  # trials below it that are not backed up yet
    prior: Float32
    solved: bool


@record
class Outcome(Record):
    probability: float
    cost: float
    visits: int
    state: Int32
    node: Int32  # in a tree, NONE until a trial goes there
    edge: Int32
    parent: Int32  # that edge's node
    next_parent: Int32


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
    stack: Ints  # room for a sweep or a collection, an entry for each node
    path: Ints

    bytes_per_state: int
    bytes_per_node: int
    byte_limit: int


_EDGE_BYTES = Edge.numba_type.size
_OUTCOME_BYTES = Outcome.numba_type.size


def make_graph(
    arena: Arena, operators: Operators, byte_limit: int, bounds_per_node: int, discount: float
) -> Graph:
    # Expansions stop at the limit, but the nodes of the last one's outcomes come on top.
    outcomes = byte_limit // _OUTCOME_BYTES + 16
    return Graph(
        discount=discount,
        states=make_states(arena, operators.word_count, 2 * byte_limit, operators.action_count),
        node_count=1,
        nodes=Rows(Node, outcomes, arena),
        optimistic=Rows(Bound, outcomes, arena),
        pessimistic=Rows(Bound, outcomes, arena),
        edge_count=1,
        edges=Rows(Edge, byte_limit // _EDGE_BYTES + 16, arena),
        outcome_count=1,
        outcomes=Rows(Outcome, outcomes, arena),
        stack=arena.zeros(outcomes, np.int32),
        path=arena.zeros(2 * outcomes, np.int32),
        bytes_per_state=state_bytes(operators.word_count),
        bytes_per_node=Node.numba_type.size + bounds_per_node * Bound.numba_type.size + 4,
        byte_limit=byte_limit,
    )


@inline
def used_bytes(graph: Graph) -> int:
    return (
        graph.states.count * graph.bytes_per_state
        + graph.states.preference_count * PREFERENCE_BYTES
        + graph.node_count * graph.bytes_per_node
        + graph.edge_count * _EDGE_BYTES
        + graph.outcome_count * _OUTCOME_BYTES
    )


@inline
def is_full(graph: Graph) -> bool:
    return used_bytes(graph) >= graph.byte_limit


@inline
def link_outcome(graph: Graph, outcome: int, parent: int, node: int) -> None:
    graph.outcomes[outcome].parent = parent
    graph.outcomes[outcome].node = node
    graph.outcomes[outcome].next_parent = graph.nodes[node].first_parent
    graph.nodes[node].first_parent = outcome
