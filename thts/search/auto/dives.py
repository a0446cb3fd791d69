"""Dives: trials that go on past the first new node, by the prior, by the heuristic or at random.

What a dive passes enters the graph, so one that reaches the goal raises the pessimistic values.
Each also tests its policy. Its score is the best, along its way, of

    (1 - h(s) / h(root))^2 * min(1, P(no dead end so far) / P(goal) as the prior promised)

where the square discounts the progress that chance alone makes. A policy's mean score sets its
share of the dives' work, and its dives get longer while they score beyond the known graph.
"""

import math

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import Random, below, uniform
from thts.compiled.records import Record, Rows, record
from thts.search.common.configuration import Config
from thts.search.common.constants import TUNING, Tuning
from thts.search.common.values import GIVE_UP, UNBOUNDED, Value, is_better
from thts.search.dp.bellman import Backups, leads_to_solved, q_value
from thts.search.graph.pools import Graph, Node
from thts.search.graph.state_table import NONE
from thts.search.guidance.prior_queue import favourite
from thts.search.ingredients.action_selection import Selection, select_action
from thts.search.ingredients.trials import PATH_LIMIT, Trial

NO_DIVE, PRIOR_DIVE, HEURISTIC_DIVE, RANDOM_DIVE = range(4)


@record
class DivePolicy(Record):
    count: int
    score: float  # the running mean
    length: int  # steps allowed after the first expansion
    used: int  # of those, by dives that a deadline cut short
    turn: float  # work over share; the lowest dives next


@record
class Dives(Record):
    graph: Graph
    config: Config
    tuning: Tuning
    backups: Backups
    selection: Selection
    random: Random

    policies: Rows[DivePolicy]
    work: int


def make_dives(steps_to_goal: float) -> Dives:
    """`steps_to_goal` is the heuristic's guess, which may be several times too low."""
    prior_length = TUNING.prior_length + TUNING.prior_length_per_step * steps_to_goal
    policies = Rows(DivePolicy, RANDOM_DIVE + 1)
    lengths = prior_length, TUNING.heuristic_length, TUNING.random_length
    for index, length in enumerate(lengths, PRIOR_DIVE):
        policy = policies[index]
        policy.length, policy.score = int(min(length, PATH_LIMIT)), 1.0
    return Dives(policies=policies)


@inline
def is_warming_up(dives: Dives) -> bool:
    """The prior gets every trial until its dives have shown what it is worth."""
    prior, tuning = dives.policies[PRIOR_DIVE], dives.tuning
    has_earned_trust = prior.count > 0 and prior.score >= tuning.full_trust
    return dives.config.has_prior and prior.count < tuning.warm_up and not has_earned_trust


@inline
def begin_dive(dives: Dives, trial: Trial, work_in_trials: int) -> None:
    """Makes a new trial a dive, if one is due."""
    policies, share = dives.policies, dives.config.dive_share
    chosen = PRIOR_DIVE if dives.config.has_prior else HEURISTIC_DIVE
    if share == 0:
        chosen = NO_DIVE
    elif policies[chosen].count and not is_warming_up(dives):
        for other in range(chosen + 1, RANDOM_DIVE + 1):
            if policies[other].length and policies[other].turn < policies[chosen].turn:
                chosen = other
        if dives.work > share * work_in_trials:
            chosen = NO_DIVE
    trial.dive_policy, trial.survival, trial.score = chosen, 1.0, 0.0
    trial.scored_beyond_graph = False


@inline
def _risk_of(graph: Graph, index: int) -> float:
    """The chance that an edge leads to a state that is known to be lost."""
    edge, total = graph.edges[index], 0.0
    for position in range(edge.first_outcome, edge.outcome_end):
        outcome = graph.outcomes[position]
        total += outcome.probability * (graph.optimistic[outcome.node].value.goal_probability == 0)
    return min(total, 1.0)


@inline
def _nearest_the_goal(dives: Dives, node: Node) -> int:
    """Among the safest edges, the one whose best outcome is closest.

    Heuristics ignore retries, so by Q an idle move always looks better than an uncertain one.
    """
    graph, best, best_value, is_discounted = dives.graph, NONE, GIVE_UP, dives.graph.discount < 1
    penalty = UNBOUNDED if is_discounted else dives.backups.steering.penalty
    for index in range(node.first_edge, node.edge_end):
        edge, nearest = graph.edges[index], math.inf
        for position in range(edge.first_outcome, edge.outcome_end):
            outcome = graph.outcomes[position]
            following = graph.optimistic[outcome.node].value
            if is_discounted:
                nearest = min(nearest, graph.states.rows[outcome.state].heuristic)
            elif following.goal_probability:
                nearest = min(nearest, outcome.cost + following.cost / following.goal_probability)
        q = q_value(dives.backups, graph.optimistic, index)
        value = Value(q.goal_probability, q.failure_probability, nearest, q.cost)
        if value.goal_probability and is_better(value, best_value, penalty):
            best, best_value = index, value
    return best


@inline
def _sampled_from_prior(dives: Dives, node: Node) -> int:
    """Among the edges that it likes. Its arg max would make a prior with no view look decided."""
    edges, chosen, total = dives.graph.edges, favourite(dives.graph, node), 0.0
    least = dives.tuning.liked * edges[chosen].prior
    for index in range(node.first_edge, node.edge_end):
        if edges[index].prior >= least:
            total += edges[index].prior
            if uniform(dives.random) * total < edges[index].prior:
                chosen = index
    return chosen


@inline
def _score_progress(dives: Dives, trial: Trial, progress: float, chance: float) -> None:
    graph, tuning = dives.graph, dives.tuning
    promised = math.exp(-graph.states.rows[graph.nodes[graph.root].state].risk)
    score = max(0.0, progress) ** 2 * min(1.0, trial.survival * chance / promised)
    if trial.dive_policy == PRIOR_DIVE:
        score *= min(1.0, promised / tuning.least_promise)
        score *= tuning.stopping_short if progress < 1 and trial.survival > tuning.safe else 1.0
    if score > trial.score:
        trial.score, trial.scored_beyond_graph = score, trial.steps_left >= 0


@kernel
def select_for_dive(dives: Dives, trial: Trial, revisit: bool) -> int:
    """NONE ends the dive. Only the heuristic is helped out of cycles, by the search's values."""
    graph = dives.graph
    node, rows = graph.nodes[trial.node], graph.states.rows
    if trial.dive_policy == PRIOR_DIVE:
        wanted = _sampled_from_prior(dives, node)
    elif trial.dive_policy == RANDOM_DIVE:
        wanted = node.first_edge + below(dives.random, node.edge_end - node.first_edge)
    else:
        wanted = NONE if revisit else _nearest_the_goal(dives, node)
    finished = leads_to_solved(graph, wanted)
    if finished:
        chance = q_value(dives.backups, graph.pessimistic, wanted).goal_probability
        _score_progress(dives, trial, 1.0, chance)
    distance = rows[graph.nodes[graph.root].state].heuristic
    progress = 1 - rows[node.state].heuristic / distance if distance else 0.0
    _score_progress(dives, trial, progress, 1.0)

    if finished and trial.dive_policy != HEURISTIC_DIVE:
        return NONE
    chosen = select_action(dives.selection, node) if finished else wanted
    trial.survival *= 1 - _risk_of(graph, chosen)
    return chosen


@inline
def charge_dive(dives: Dives, trial: Trial) -> None:
    """Once, when it is over, so that the price does not depend on where the kernel paused."""
    policy = dives.policies[trial.dive_policy]
    dives.work += trial.work
    policy.turn += trial.work / (policy.score**2 + dives.tuning.least_share)


@inline
def interrupt_dive(dives: Dives, trial: Trial) -> None:
    """The next gets only the steps that are left, so that even a slow policy is judged."""
    charge_dive(dives, trial)
    if trial.steps_left >= 0:
        policy = dives.policies[trial.dive_policy]
        policy.used = policy.length - trial.steps_left


@inline
def end_dive(dives: Dives, trial: Trial) -> None:
    """Going over known nodes again is cheap, and is no fresh evidence."""
    policy, tuning = dives.policies[trial.dive_policy], dives.tuning
    if trial.steps_left < 0 and policy.count >= tuning.warm_up:
        return
    policy.count += 1
    policy.score += (trial.score - policy.score) / min(policy.count, tuning.memory)
    if trial.steps_left == 0:  # so long a dive is evidence enough
        policy.count = max(policy.count, tuning.warm_up)
    if not trial.scored_beyond_graph:
        policy.length = max(int(tuning.shrinking * policy.length), tuning.shortest)
    elif trial.steps_left == 0:
        policy.length = min(2 * policy.length, PATH_LIMIT)
    policy.used = 0
