"""What to try where a search that sees no risk does not converge.

Lowest-cost search can stay in a hollow of the heuristic for ever. h-add has many, as it counts a
shared step once for each use, so h-FF takes over. While there is still no policy, the heuristic's
weight then doubles each time the work does. `convergence` halves it again once there is one.
"""

from thts.compiled.kernels import inline
from thts.search.context import Search
from thts.search.convergence import PROVING, estimate_afresh
from thts.search.dives import HEURISTIC_LENGTH
from thts.search.dp.sweep import begin_sweep
from thts.search.guidance import is_guided
from thts.search.ingredients import HEURISTIC_DIVE
from thts.search.values import UNBOUNDED

FIRST_PATIENCE = 2_000_000  # work in trials

_MOST_GREED = 16.0
_SAFE = 0.99  # goal probability


@inline
def grow_greedier(search: Search) -> bool:
    """Tells whether it began a sweep, to value the tips anew."""
    graph, recipe = search.graph, search.recipe
    # Valuing the tips anew takes longer than the patience, and must not use it up.
    if not 0 < search.greedier_at <= search.work_in_trials or recipe.greed == _MOST_GREED:
        return False
    search.greedier_at = search.work_in_trials + int(FIRST_PATIENCE * recipe.greed)
    if search.proof == PROVING or is_guided(search):
        return False
    holds = graph.pessimistic[search.root].value.goal_probability >= _SAFE
    safe = graph.optimistic[search.root].value.goal_probability >= _SAFE
    if not safe or graph.nodes[search.root].was_solved:
        return False
    if holds and not search.spare_heuristic.function:
        return False
    if search.spare_heuristic.function:
        search.heuristic.function, search.spare_heuristic.function = (
            search.spare_heuristic.function,
            0,
        )
        search.divers[HEURISTIC_DIVE].count = search.divers[HEURISTIC_DIVE].used = 0
        search.divers[HEURISTIC_DIVE].length = HEURISTIC_LENGTH
        estimate_afresh(search)
    else:
        begin_sweep(search, True)
        recipe.greed *= 2
        recipe.penalty = min(2 * recipe.penalty, UNBOUNDED)
    return True
