"""What follows once the root is solved: a wider search, a higher penalty, then perhaps a proof.

The prior's doubts, the heuristic's weight and the caution of `discounting` go in stages. A
modest penalty steers well but may give up a reachable goal, so it is raised until the goal is
certain or the penalty is final. Converging under a heuristic that can overestimate proves nothing,
so a search that is still small goes on under h-max for a while, and turns back if that is too slow.
"""

import math

from thts.compiled.kernels import inline, kernel
from thts.search.context import Search
from thts.search.dp.sweep import RESTING, begin_sweep
from thts.search.ingredients import BELLMAN
from thts.search.outcomes import MOST_SAMPLES
from thts.search.states import NONE
from thts.search.values import UNBOUNDED, Value, is_certain

NO_PROOF, PROOF_TO_COME, PROVING = range(3)

_DOUBT_KEPT, _LAST_DOUBT = 0.6, 0.1
_FIRST_OPTIMISM, _OPTIMISM_GROWTH = 1 / 256, 4.0
_PENALTY_GROWTH = 16.0
_LAST_FINITE_PENALTY = 1e6
_WORK_OF_A_SMALL_SEARCH = 1_000_000
_WORK_OF_A_PROOF = 5_000_000


@inline
def _is_certain(search: Search) -> bool:
    return is_certain(search.graph.pessimistic[search.root].value)


@inline
def has_final_values(search: Search) -> bool:
    recipe = search.recipe
    if search.discounting.is_on:
        is_bound = search.discounting.optimism == 1 and not search.discounting.has_widened
        return is_bound or recipe.backup != BELLMAN
    is_plain = recipe.doubt == 0 and recipe.greed == 1
    # At a modest penalty, a hostile nature may pass over a small risk for a larger cost.
    is_won = _is_certain(search) and not recipe.is_contested
    return is_plain and (is_won or recipe.penalty >= recipe.final_penalty)


@inline
def guarantee(search: Search, held: Value) -> float:
    """The goal probability that a pessimistic value makes sure of."""
    recipe, sweep = search.recipe, search.sweep
    penalty = recipe.penalty if sweep.phase == RESTING else sweep.penalty_before
    if recipe.is_contested and penalty < recipe.final_penalty:
        return max(0.0, held.goal_probability - held.cost / penalty)
    return held.goal_probability


@inline
def needs_more_samples(search: Search) -> bool:
    """A solved root is only as good as the samples that it rests on."""
    return search.has_sampled and search.recipe.samples < MOST_SAMPLES


@inline
def is_converged(search: Search) -> bool:
    """Whether there is nothing left to do for the root."""
    root, sweep = search.graph.nodes[search.root], search.sweep
    row = search.graph.states.rows[root.state]
    if row.is_goal or row.heuristic == math.inf:
        return True
    if not root.solved or (sweep.phase != RESTING and sweep.whole):
        return False
    proof_is_due = search.proof == PROOF_TO_COME and search.work < _WORK_OF_A_SMALL_SEARCH
    return has_final_values(search) and not proof_is_due and not needs_more_samples(search)


@kernel
def estimate_afresh(search: Search) -> None:
    for state in range(search.graph.states.count):
        row = search.graph.states.rows[state]
        row.is_estimated &= row.heuristic == math.inf
    begin_sweep(search, True)


@kernel
def _swap_heuristics(search: Search, proof: int) -> None:
    search.heuristic, search.other_heuristic = search.other_heuristic, search.heuristic
    search.proof = proof
    estimate_afresh(search)


@inline
def go_further(search: Search) -> None:
    """The root is solved, but has not converged. Giving up calls for a higher penalty first."""
    recipe = search.recipe
    gave_up = search.graph.pessimistic[search.root].edge == NONE
    penalty_suffices = not gave_up or recipe.penalty >= recipe.final_penalty
    if has_final_values(search):
        _swap_heuristics(search, PROVING)
    elif search.discounting.is_on:
        begin_sweep(search, True)
        raised = max(_FIRST_OPTIMISM, _OPTIMISM_GROWTH * search.discounting.optimism)
        search.discounting.optimism, search.discounting.has_widened = min(1.0, raised), False
    elif recipe.doubt and penalty_suffices:
        begin_sweep(search, True)
        last = recipe.doubt < _LAST_DOUBT or _is_certain(search)
        recipe.doubt = 0.0 if last else recipe.doubt * _DOUBT_KEPT
    elif recipe.greed > 1 and penalty_suffices:
        begin_sweep(search, True)
        recipe.greed /= 2
        recipe.penalty = min(recipe.penalty, recipe.greed * recipe.final_penalty)
    else:
        begin_sweep(search, True)
        finite = recipe.penalty < _LAST_FINITE_PENALTY and not _is_certain(search)
        recipe.penalty = recipe.penalty * _PENALTY_GROWTH if finite else UNBOUNDED


@inline
def give_up_slow_proof(search: Search) -> bool:
    slow = search.proof == PROVING and search.work > _WORK_OF_A_PROOF
    if slow:
        _swap_heuristics(search, NO_PROOF)
    return slow
