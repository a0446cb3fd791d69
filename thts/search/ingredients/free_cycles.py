"""Cycles of free actions in a tree, where they would look best for ever.

A tree values each new copy of a state by the heuristic again, so a policy that only goes round
always ends in a good leaf. It never arrives, so the step that closes such a cycle counts as lost.
"""

from thts.compiled.kernels import inline, kernel
from thts.search.common.meter import Meter
from thts.search.graph.pools import Graph
from thts.search.ingredients.trials import Trial


@inline
def _abstract_at(graph: Graph, trial: Trial, depth: int) -> int:
    node = graph.edges[graph.outcomes[trial.path[depth]].edge].node
    return graph.states.rows[graph.nodes[node].state].abstract


@inline
def _last_depth_of(graph: Graph, trial: Trial, state: int, first: int) -> int:
    """On the path, from `first` on; or -1."""
    abstract = graph.states.rows[state].abstract or state
    for depth in range(trial.depth - 1, first - 1, -1):
        if _abstract_at(graph, trial, depth) == abstract:
            return depth
    return -1


@kernel
def closes_free_cycle(graph: Graph, meter: Meter, trial: Trial) -> bool:
    """Whether the last edges of the path are free, and lead only to the states that they leave."""
    first = trial.depth
    while first and graph.outcomes[trial.path[first - 1]].cost == 0:
        first -= 1
    depth = earliest = trial.depth - 1
    while depth >= earliest >= first:
        edge = graph.edges[graph.outcomes[trial.path[depth]].edge]
        for position in range(edge.first_outcome, edge.outcome_end):
            outcome = graph.outcomes[position]
            found = _last_depth_of(graph, trial, outcome.state, first) if outcome.cost == 0 else -1
            earliest = min(earliest, found)
            meter.work += (trial.depth - first) // 4
            if found < 0:
                break
        depth -= 1
    return earliest >= first
