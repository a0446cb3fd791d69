"""Going through an action's outcomes: all of them if they are few, and otherwise some samples.

Sample k of every action in one state meets the same random numbers, so that actions are told apart
by what they do and not by their luck.
"""

from thts.compiled.kernels import inline, kernel
from thts.compiled.records import Words
from thts.model.operators import Operators
from thts.model.successors import OUTCOME_LIMIT, SAMPLE_ALIKE, apply, has_more_outcomes_than
from thts.search.context import Search

LISTED_PER_SAMPLE = 32  # outcomes are listed up to this many times the number of samples
MOST_SAMPLES = OUTCOME_LIMIT // LISTED_PER_SAMPLE

_FIRST_SAMPLES = 8
_NODES_PER_EXPANSION = 2_000_000  # an expansion is never cut short, so huge effects get fewer


def first_sample_count(operators: Operators) -> int:
    return max(1, min(_FIRST_SAMPLES, _NODES_PER_EXPANSION // len(operators.kind)))


@inline
def shuffle_samples(search: Search) -> None:
    """Call it once for each state."""
    if search.may_sample:
        search.first_sample += search.recipe.samples


@kernel
def begin_outcomes(search: Search, action: int, state: Words) -> bool:
    """Tells whether they will be samples."""
    step, limit = search.step, LISTED_PER_SAMPLE * search.recipe.samples
    sampled = search.may_sample and has_more_outcomes_than(
        search.operators, action, state, step, limit
    )
    step.scripted, search.samples_taken = SAMPLE_ALIKE if sampled else 0, 0
    return sampled


@inline
def next_outcome(search: Search, action: int, state: Words) -> bool:
    """Leaves it in `search.step`, and tells whether another follows."""
    step = search.step
    step.seed = search.first_sample + search.samples_taken
    more = apply(search.operators, action, state, step)
    if step.scripted != SAMPLE_ALIKE:
        return more
    step.probability = 1 / search.recipe.samples
    search.samples_taken += 1
    return search.samples_taken < search.recipe.samples
