"""How a trusted prior steers the graph search: it says how likely each tip is to reach the goal.

A risk is minus the log of a goal probability. The prior is asked once for each expansion, not for
each successor, so the tips below an action share what it says of their parent:

    risk(s') = max(0, risk(s) + M log(max pi / pi(a)) + log P(a meets no dead end))

with M = pruning * trust. A tip is worth exp(-doubt * risk) of its estimate. That is no bound, so
`convergence` lowers the doubt to 0 in stages, which widens the search to every action.
"""

import math

from thts.compiled.kernels import inline, kernel
from thts.search.context import Search
from thts.search.dives import trust_in_prior
from thts.search.evaluation import ensure_edge_priors, reset_tip
from thts.search.states import NONE

_LEAST_PRIOR = 1e-6
_LARGEST_RISK = 100.0  # so that no tip is ever taken for a dead end


@inline
def is_guided(search: Search) -> bool:
    return search.recipe.doubt > 0


@kernel
def share_risk(search: Search, index: int) -> None:
    """For a node just expanded, whose state the prior has seen."""
    graph, recipe = search.graph, search.recipe
    node = graph.nodes[index]
    row = graph.states.rows[node.state]
    ensure_edge_priors(search, node)
    risk = node.risk if row.preference_count == 1 else row.risk * recipe.prior_values
    influence = recipe.pruning * trust_in_prior(search)
    highest = 0.0
    for position in range(node.first_edge, node.edge_end):
        highest = max(highest, graph.edges[position].prior)
    for position in range(node.first_edge, node.edge_end):
        edge = graph.edges[position]
        dislike = math.log((highest + _LEAST_PRIOR) / (edge.prior + _LEAST_PRIOR))
        left = risk + influence * dislike + math.log(edge.q.goal_probability)
        left = min(max(0.0, left), _LARGEST_RISK)
        for link in range(edge.first_outcome, edge.outcome_end):
            outcome = graph.outcomes[link]
            tip = graph.nodes[outcome.node]
            if tip.first_edge == NONE and (outcome.next_parent == NONE or left < tip.risk):
                tip.risk = left
                reset_tip(search, outcome.node)
