"""What the search has established about its root. `Decision` explains the fields."""

import math

from thts.compiled.kernels import inline, kernel
from thts.search.auto.schedule import is_converged
from thts.search.common.configuration import ADMISSIBLE_HEURISTIC
from thts.search.common.values import UNBOUNDED, is_certain, is_out_of_range
from thts.search.context import Search
from thts.search.dp.sweep import guarantee
from thts.search.graph.state_table import NONE


@inline
def is_bounding(search: Search) -> bool:
    """Whether nature has been given more freedom than it has, so that values are bounds."""
    return search.model.builder.is_loose or search.nature.has_given_bound


@kernel
def give_verdict(search: Search) -> None:
    graph, objective, verdict = search.graph, search.objective, search.report.verdict
    root, pessimistic = graph.nodes[graph.root], graph.pessimistic[graph.root]
    row, value, exact = graph.states.rows[root.state], pessimistic.value, not graph.has_samples
    verdict.held_action = graph.edges[pessimistic.edge].action if pessimistic.edge != NONE else -1
    is_guaranteed = exact and not objective.is_discounted
    guaranteed = 1.0 if row.is_goal else guarantee(search.sweep, value) * is_guaranteed
    is_doubtful = is_out_of_range(value) and not is_certain(value)
    verdict.guarantee = 0.0 if is_doubtful else min(guaranteed, 1.0)
    verdict.converged = converged = is_converged(search)
    verdict.has_policy = exact and (converged or root.was_solved)
    # No estimate hides a way to the goal, so this much is proved under any heuristic.
    is_lost = (
        converged and is_guaranteed and search.steering.penalty == UNBOUNDED and guaranteed == 0
    )
    verdict.dead_end = row.heuristic == math.inf or (is_lost and not objective.is_adversarial)
    has_penalty = objective.final_penalty < UNBOUNDED and is_guaranteed
    is_over = verdict.dead_end or row.is_goal
    verdict.gives_up = converged and has_penalty and pessimistic.edge == NONE and not is_over
    is_admissible = objective.leaves_are_bounds or search.steering.heuristic == ADMISSIBLE_HEURISTIC
    proved = exact and (is_admissible or is_lost)
    proved &= not (is_bounding(search) or is_out_of_range(value))
    verdict.optimal = converged and (proved or is_over)
