"""How a trusted prior steers the graph search: it says how likely each leaf is to reach the goal.

A risk is minus the log of a goal probability. The prior is asked once for each expansion, not for
each successor, so the leaves below an action share what it says of their parent:

    risk(s') = max(0, risk(s) + M log(max pi / pi(a)) + log P(a meets no dead end))

with M = pruning * trust. A leaf is worth exp(-risk) of its estimate. That is no bound, so the
schedule drops the risks once the search has converged with them.
"""

import math

from thts.compiled.kernels import kernel
from thts.search.graph.pools import Node
from thts.search.graph.state_table import NONE
from thts.search.guidance.estimates import Estimates, reset_leaf
from thts.search.guidance.prior_queue import favourite

_LEAST_PRIOR = 1e-6
_LARGEST_RISK = 100.0  # so that no leaf is ever taken for a dead end


@kernel
def share_risk(estimates: Estimates, node: Node) -> None:
    """For a node just expanded, whose edges have their priors."""
    graph, config = estimates.graph, estimates.config
    row = graph.states.rows[node.state]
    risk = node.risk if row.preference_count == 1 else row.risk * config.prior_values
    influence = config.pruning * estimates.steering.trust
    highest = graph.edges[favourite(graph, node)].prior
    for position in range(node.first_edge, node.edge_end):
        edge = graph.edges[position]
        dislike = math.log((highest + _LEAST_PRIOR) / (edge.prior + _LEAST_PRIOR))
        left = risk + influence * dislike + math.log(edge.q.goal_probability)
        left = min(max(0.0, left), _LARGEST_RISK)
        for link in range(edge.first_outcome, edge.outcome_end):
            outcome = graph.outcomes[link]
            leaf = graph.nodes[outcome.node]
            if leaf.first_edge == NONE and (outcome.next_parent == NONE or left < leaf.risk):
                leaf.risk = left
                reset_leaf(estimates, outcome.node)
