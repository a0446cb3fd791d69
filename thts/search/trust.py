"""Whether the prior steers and is recommended: only while its dives deliver."""

from thts.compiled.kernels import inline
from thts.search.context import Search
from thts.search.dives import AUDITION, is_auditioning
from thts.search.dp.sweep import begin_sweep
from thts.search.guidance import is_guided
from thts.search.ingredients import EARNED, PRIOR_DIVE

# They lie apart because each change costs a sweep.
_TRUST_LOST, _TRUST_REGAINED = 0.06, 0.15


@inline
def steer_by_prior(search: Search) -> None:
    """Unless the root has a policy that converged: from there the doubt only falls."""
    recipe = search.recipe
    steers = (recipe.prior_values or recipe.pruning > 0) and not search.discounting.is_on
    if search.is_trusted and steers and not search.graph.nodes[search.root].was_solved:
        recipe.doubt = 1.0


@inline
def was_misled(search: Search) -> bool:
    """Just after trust is lost: a graph that only a failed audition shaped would mislead dives."""
    holds = search.graph.pessimistic[search.root].value.goal_probability > 0
    return search.divers[PRIOR_DIVE].count == AUDITION and not holds


@inline
def review_trust(search: Search) -> bool:
    """Tells whether it began a sweep, to take the prior's word out of the values."""
    if search.recipe.trust != EARNED or not search.has_prior or is_auditioning(search):
        return False
    success = search.divers[PRIOR_DIVE].success
    if not search.is_trusted and success >= _TRUST_REGAINED:
        search.is_trusted = True
        steer_by_prior(search)
    search.is_trusted &= success >= _TRUST_LOST
    if search.is_trusted or not is_guided(search):
        return False
    search.recipe.doubt, search.work_diving = 0.0, 0  # the heuristic owes nothing for that
    begin_sweep(search, True)
    return True
