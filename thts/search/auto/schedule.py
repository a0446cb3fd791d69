"""The schedule: all that `auto` changes while it searches. It is the only writer of `Steering`.

The search starts narrow: leaf estimates are inflated, and giving up is cheap. Each time the root is
solved, `next_stage` undoes some of that, by the first of these steps that applies:

1. In a reward problem, raise the optimism towards 1.
2. Stop marking leaves down by the prior's risks.
3. Halve the heuristic's weight, down to 1.
4. Raise the penalty, until the goal is certain or the penalty is final. This comes first if the
   root has given up.
5. If the search is still small, go on under an admissible heuristic, for a proof.

Before each trial, `review` looks for what calls for a change:

- A proof that takes too long is dropped.
- A prior whose dives score too little is no longer trusted.
- A search that sees no risk and does not converge is in a local minimum of the heuristic. h-add
  has many, as it counts a shared step once for each use, so h-FF takes over. While there is still
  no policy, the heuristic's weight then doubles each time the work does, as in weighted A*.

Each of these changes begins a sweep of the whole graph, to value them anew.
"""

import math

from thts.compiled.kernels import inline, kernel
from thts.search.auto.dives import HEURISTIC_DIVE, PRIOR_DIVE, is_warming_up
from thts.search.common.choices import BELLMAN, EARNED
from thts.search.common.configuration import ADMISSIBLE_HEURISTIC, SECOND_HEURISTIC
from thts.search.common.meter import NEEDS_CLEAN_SLATE, PAUSED
from thts.search.common.values import UNBOUNDED, is_certain
from thts.search.context import Search
from thts.search.dp.sweep import WHOLE_GRAPH, begin_sweep, is_revaluing
from thts.search.graph.pools import Graph
from thts.search.graph.state_table import NONE
from thts.search.model_interface import MOST_SAMPLES

UNCHANGED = -1  # in place of a reason for the kernel to return


def begin_schedule(search: Search, samples: int, has_prior: bool, proves: bool) -> None:
    """A search that `proves` needs leaves that are bounds from the start."""
    steering, objective, tuning = search.steering, search.objective, search.tuning
    heuristics = search.estimates.heuristics
    steering.heuristic_weight, steering.samples = 1, samples
    steering.is_trusted, steering.trust = has_prior, float(has_prior)
    steering.penalty, steering.lowest_cost = objective.final_penalty, objective.lowest_cost
    steering.optimism = 1.0 if proves else 0.0
    steering.may_prove = heuristics[ADMISSIBLE_HEURISTIC].function != 0
    # Against a hostile nature, each new penalty starts the values afresh.
    if objective.is_discounted or (proves and objective.is_adversarial):
        return
    if objective.final_penalty == UNBOUNDED:
        steering.penalty = max(
            tuning.penalty_per_action_cost * (objective.dearest_action or 1.0),
            tuning.penalty_per_distance * objective.start_distance,
        )
    if objective.may_stall:
        steering.next_review = tuning.patience


def use_final_penalty(search: Search) -> None:
    search.steering.penalty = search.objective.final_penalty


def double_samples(search: Search) -> None:
    """The caller must then drop the sampled nodes."""
    search.steering.samples = min(2 * search.steering.samples, MOST_SAMPLES)


@inline
def _is_certain(graph: Graph) -> bool:
    return is_certain(graph.pessimistic[graph.root].value)


@inline
def has_final_values(search: Search) -> bool:
    steering, objective = search.steering, search.objective
    if objective.is_discounted:
        is_bound = steering.optimism == 1 and steering.lowest_cost == objective.lowest_cost
        return is_bound or search.config.backup != BELLMAN
    is_plain = not steering.is_guided and steering.heuristic_weight == 1
    # At a modest penalty, a hostile nature may pass over a small risk for a larger cost.
    is_won = _is_certain(search.graph) and not objective.is_adversarial
    return is_plain and (is_won or steering.penalty >= objective.final_penalty)


@inline
def needs_more_samples(search: Search) -> bool:
    """A solved root is only as good as the samples that it rests on."""
    return search.graph.has_samples and search.steering.samples < MOST_SAMPLES


@inline
def is_converged(search: Search) -> bool:
    """Whether there is nothing left to do for the root."""
    root = search.graph.nodes[search.graph.root]
    row = search.graph.states.rows[root.state]
    if row.is_goal or row.heuristic == math.inf:
        return True
    if not root.solved or is_revaluing(search.sweep):
        return False
    proof_is_due = search.steering.may_prove and search.meter.work < search.tuning.small_search
    return has_final_values(search) and not proof_is_due and not needs_more_samples(search)


@kernel
def _change_heuristic(search: Search, heuristic: int) -> None:
    steering, states = search.steering, search.graph.states
    steering.last_heuristic, steering.heuristic = steering.heuristic, heuristic
    for state in range(states.count):
        states.rows[state].is_estimated &= states.rows[state].heuristic == math.inf


@inline
def next_stage(search: Search) -> None:
    """The root is solved, but has not converged."""
    graph, steering, objective, tuning = (
        search.graph,
        search.steering,
        search.objective,
        search.tuning,
    )
    gave_up = graph.pessimistic[graph.root].edge == NONE
    penalty_suffices = not gave_up or steering.penalty >= objective.final_penalty
    begin_sweep(search.sweep, WHOLE_GRAPH)
    if has_final_values(search):
        steering.may_prove = False
        _change_heuristic(search, ADMISSIBLE_HEURISTIC)
    elif objective.is_discounted:
        raised = max(tuning.first_optimism, tuning.optimism_growth * steering.optimism)
        steering.optimism, steering.lowest_cost = min(1.0, raised), objective.lowest_cost
    elif steering.is_guided and penalty_suffices:
        steering.is_guided = False
    elif steering.heuristic_weight > 1 and penalty_suffices:
        steering.heuristic_weight /= 2
        steering.penalty = min(
            steering.penalty, steering.heuristic_weight * objective.final_penalty
        )
    else:
        is_finite = steering.penalty < tuning.last_finite_penalty and not _is_certain(graph)
        steering.penalty = steering.penalty * tuning.penalty_growth if is_finite else UNBOUNDED


@inline
def steer_by_prior(search: Search) -> None:
    """At a new root, unless it has a policy that converged."""
    config, graph = search.config, search.graph
    steers = (config.prior_values or config.pruning > 0) and not search.objective.is_discounted
    if search.steering.is_trusted and steers and not graph.nodes[graph.root].was_solved:
        search.steering.is_guided = True


@inline
def update_trust(search: Search) -> None:
    if search.config.trust == EARNED:
        share = search.dives.policies[PRIOR_DIVE].score / search.tuning.full_trust
        search.steering.trust = min(1.0, share) * search.steering.is_trusted


@inline
def _review_trust(search: Search) -> int:
    steering, tuning, prior = search.steering, search.tuning, search.dives.policies[PRIOR_DIVE]
    steering.is_trusted &= prior.score >= tuning.trust_lost
    update_trust(search)
    if steering.is_trusted or not steering.is_guided:
        return UNCHANGED
    steering.is_guided, search.dives.work = False, 0  # the heuristic owes nothing for those dives
    begin_sweep(search.sweep, WHOLE_GRAPH)
    # A graph that only a failed warm-up has shaped would mislead the other dives.
    has_policy = search.graph.pessimistic[search.graph.root].value.goal_probability > 0
    is_misled = prior.count == tuning.warm_up and not has_policy and tuning.clean_slate
    return NEEDS_CLEAN_SLATE if is_misled else PAUSED


@inline
def _review_progress(search: Search) -> int:
    graph, steering, tuning = search.graph, search.steering, search.tuning
    # Valuing the leaves anew takes longer than the patience, so only work in trials counts.
    steering.next_review = search.trials.work + int(tuning.patience * steering.heuristic_weight)
    is_safe = graph.optimistic[graph.root].value.goal_probability >= tuning.safe
    is_busy = steering.heuristic == ADMISSIBLE_HEURISTIC or steering.is_guided
    if is_busy or not is_safe or graph.nodes[graph.root].was_solved:
        return UNCHANGED
    has_second = search.estimates.heuristics[SECOND_HEURISTIC].function != 0
    if has_second and steering.heuristic != SECOND_HEURISTIC:
        policy = search.dives.policies[HEURISTIC_DIVE]
        policy.count, policy.used, policy.length = 0, 0, tuning.heuristic_length
        _change_heuristic(search, SECOND_HEURISTIC)
        begin_sweep(search.sweep, WHOLE_GRAPH)
        return PAUSED
    has_policy = graph.pessimistic[graph.root].value.goal_probability >= tuning.safe
    if has_policy or steering.heuristic_weight >= tuning.largest_weight:
        return UNCHANGED
    begin_sweep(search.sweep, WHOLE_GRAPH)
    steering.heuristic_weight *= 2
    steering.penalty = min(2 * steering.penalty, UNBOUNDED)
    return PAUSED


@inline
def review(search: Search) -> int:
    """After a change the kernel pauses, or asks for a fresh graph."""
    steering, config, status = search.steering, search.config, UNCHANGED
    if steering.heuristic == ADMISSIBLE_HEURISTIC and search.meter.work > search.tuning.proof_work:
        _change_heuristic(search, steering.last_heuristic)
        begin_sweep(search.sweep, WHOLE_GRAPH)
        return PAUSED
    if config.trust == EARNED and config.has_prior and not is_warming_up(search.dives):
        status = _review_trust(search)
    if status == UNCHANGED and 0 < steering.next_review <= search.trials.work:
        status = _review_progress(search)
    return status
