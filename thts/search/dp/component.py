"""The strongly connected component that a sweep is solving, and the room to solve it in.

It is solved on a copy of one bound, so the graph's own stay true bounds until the answer is ready.
"""

import numpy as np

from thts.compiled.kernels import inline, kernel
from thts.compiled.memory import Arena
from thts.compiled.records import Floats, Int32, Ints, Record, Rows, UInt8, record
from thts.search.common.configuration import Steering
from thts.search.common.meter import Meter
from thts.search.common.objective import Objective
from thts.search.dp.bellman import Backups
from thts.search.dp.evaluation import BYTES_PER_STATE, Evaluator, make_evaluator
from thts.search.graph.pools import Bound, Extras, Graph, Node, outcomes_of
from thts.search.model_interface import CompiledModel
from thts.search.robust.best_response import BestResponse

OUTSIDE = -1


@record
class Member(Record):
    risk_offset: float  # these two are what rounding hides of its value; see `advantages`
    cost_offset: float
    safest_goal_probability: float  # under the policy that heeds every risk, and its edge
    safest_failure_probability: float
    safest_edge: Int32
    heap_place: Int32  # or 0; below 0 once it has left the heap
    switches: UInt8  # of its edge
    responses: UInt8  # nature's changes since the agent's last
    heeds_hidden_risk: bool
    is_open: bool  # its policy can reach a node outside that is not solved


@record
class Component(Record):
    graph: Graph
    backups: Backups
    nature: BestResponse
    objective: Objective
    steering: Steering
    meter: Meter
    model: CompiledModel

    number: int  # what its nodes have as their `component`
    nodes: Ints  # [member] a node's `low` is its position here
    members: Rows[Member]
    bounds: Rows[Bound]  # [node] of the members and the nodes that they lead to
    evaluator: Evaluator
    responses: Floats  # nature's at one node, set aside while a query asks for others

    phase: int
    rounds: int
    cursor: int
    has_switched: bool  # in this pass
    has_responded: bool  # nature has changed a response since the last evaluation
    has_residuals: bool  # under the present policy
    has_hidden_gains: bool  # some choice has been decided by less than the tolerance
    has_paid_for_safety: bool  # a hidden risk has outweighed a saving
    is_relaxed: bool  # hidden risks have been found not to add up

    pass_allowance: int  # the work left for prioritised passes in this round
    heap: Ints  # of members
    heap_keys: Floats
    heap_size: int


EXTRAS = Extras(
    node=2 * Bound.numba_type.size + 8,
    expansion=Member.numba_type.size + 12 + BYTES_PER_STATE,
    outcome=12,
)


def make_component(arena: Arena, graph: Graph, fill_bytes: int, has_nature: bool) -> Component:
    members = graph.byte_limit // (graph.bytes_per_node + graph.bytes_per_expansion) + 16
    return Component(
        members=Rows(Member, members, arena),
        bounds=Rows(Bound, len(graph.nodes), arena),
        evaluator=make_evaluator(arena, members, len(graph.outcomes), fill_bytes),
        responses=arena.zeros(len(graph.outcomes) * has_nature, np.float64),
        heap=arena.zeros(members, np.int32),
        heap_keys=arena.zeros(members, np.float64),
    )


@kernel
def set_responses_aside(component: Component, node: Node, is_restoring: bool) -> None:
    """A suspended sweep needs them as it left them."""
    graph = component.graph
    first = graph.edges[node.first_edge].first_outcome
    for position in range(outcomes_of(graph, node)):
        outcome = graph.outcomes[first + position]
        if is_restoring:
            outcome.probability = component.responses[position]
        component.responses[position] = outcome.probability


@inline
def position_of(component: Component, graph: Graph, index: int) -> int:
    node = graph.nodes[index]
    return node.low if node.component == component.number else OUTSIDE
