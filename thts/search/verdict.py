"""What the search has established about its root. `Decision` explains the fields."""

import math

from thts.compiled.kernels import inline, kernel
from thts.search.context import Search
from thts.search.convergence import PROVING, guarantee, is_converged
from thts.search.states import NONE
from thts.search.values import UNBOUNDED, is_certain, is_out_of_range


@inline
def is_bounding(search: Search) -> bool:
    """Whether nature has been given more freedom than it has, so that values are bounds."""
    return search.has_nature and (search.draft.is_loose or search.nature.has_given_bound)


@kernel
def give_verdict(search: Search) -> None:
    graph, recipe, verdict = search.graph, search.recipe, search.verdict
    root, held = graph.nodes[search.root], graph.pessimistic[search.root]
    row, exact = graph.states.rows[root.state], not search.has_sampled
    verdict.held_action = graph.edges[held.edge].action if held.edge != NONE else -1
    verdict.is_held = exact and not search.discounting.is_on
    guaranteed = 1.0 if row.is_goal else guarantee(search, held.value) * verdict.is_held
    is_doubtful = is_out_of_range(held.value) and not is_certain(held.value)
    verdict.guarantee = 0.0 if is_doubtful else min(guaranteed, 1.0)
    verdict.converged = converged = is_converged(search)
    verdict.has_policy = exact and (converged or root.was_solved)
    # No estimate hides a way to the goal, so this much is proved under any heuristic.
    is_lost = converged and verdict.is_held and recipe.penalty == UNBOUNDED and guaranteed == 0
    verdict.dead_end = row.heuristic == math.inf or (is_lost and not recipe.is_contested)
    has_penalty = recipe.final_penalty < UNBOUNDED and verdict.is_held
    is_over = verdict.dead_end or row.is_goal
    verdict.gives_up = converged and has_penalty and held.edge == NONE and not is_over
    proved = exact and (recipe.tips_are_bounds or search.proof == PROVING or is_lost)
    proved &= not (is_bounding(search) or is_out_of_range(held.value))
    verdict.optimal = converged and (proved or verdict.dead_end or row.is_goal)
