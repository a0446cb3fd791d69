"""Dives: trials that go on past the first new node, led by the prior, the heuristic or chance.

What a dive passes enters the graph, so one that reaches the goal raises the pessimistic values.
Each is also a test of its leader. It delivers the best, along its way, of

    (1 - h(s) / h(root))^2 * min(1, P(no dead end so far) / P(goal) as the prior promised)

where the square discounts the progress that luck alone makes. A leader's running mean sets its
share of the dives' work, and its dives get longer while they deliver on new ground.

A prior gets little credit for stopping short where it met no risk, or for promising next to
nothing. Unless it delivers nearly in full, the heuristic at once gets one dive of its own.
"""

import math

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import below, uniform
from thts.compiled.records import Rows
from thts.search.action_selection import favourite, select_action
from thts.search.context import PATH_LIMIT, Diver, Search, Trial
from thts.search.dp.bellman import leads_to_solved, q_value
from thts.search.graph import Graph, Node
from thts.search.ingredients import EARNED, HEURISTIC_DIVE, NO_DIVE, PRIOR_DIVE, RANDOM_DIVE
from thts.search.states import NONE
from thts.search.values import GIVE_UP, UNBOUNDED, Value, is_better

HEURISTIC_LENGTH = 1000  # of its first dive
AUDITION = 8  # dives that a prior gets at once, unless it convinces sooner
CONVINCING = 0.3

_SHORTEST = 16
_MEMORY = 32  # dives in the running mean
_LEAST_WEIGHT = 0.005
_NEARLY_IN_FULL = 0.9
_HOPELESS = 0.01
_LEAST_PROMISE = 0.002
_SAFE, _UNEXCUSED = 0.99, 0.1
_LIKED = 0.3  # of the favourite's probability


def make_divers(steps_to_goal: float) -> Rows[Diver]:
    """`steps_to_goal` is the heuristic's guess, which may be several times too low."""
    lengths = {
        PRIOR_DIVE: 100 + 4 * steps_to_goal,
        HEURISTIC_DIVE: HEURISTIC_LENGTH,
        RANDOM_DIVE: 50,
    }
    divers = Rows(Diver, max(lengths) + 1)
    for leader, length in lengths.items():
        divers[leader].length, divers[leader].success = int(min(length, PATH_LIMIT)), 1.0
    return divers


@inline
def is_auditioning(search: Search) -> bool:
    diver = search.divers[PRIOR_DIVE]
    convinced = diver.count > 0 and diver.success >= CONVINCING
    return search.has_prior and diver.count < AUDITION and not convinced


@inline
def trust_in_prior(search: Search) -> float:
    """From 0 to 1."""
    if search.recipe.trust != EARNED:
        return 1.0
    return min(1.0, search.divers[PRIOR_DIVE].success / CONVINCING) * search.is_trusted


@inline
def begin_dive(search: Search, trial: Trial) -> None:
    """Makes a new trial a dive, if one is due."""
    divers, share = search.divers, search.recipe.dive_share
    leader = PRIOR_DIVE if search.has_prior else HEURISTIC_DIVE
    if share == 0:
        leader = NO_DIVE
    elif divers[leader].count and not is_auditioning(search):
        for other in range(leader + 1, RANDOM_DIVE + 1):
            if divers[other].turn < divers[leader].turn:
                leader = other
        if search.work_diving > share * search.work_in_trials:
            leader = NO_DIVE
        if divers[HEURISTIC_DIVE].count == 0 and divers[PRIOR_DIVE].success < _NEARLY_IN_FULL:
            leader = HEURISTIC_DIVE
    trial.leader, trial.survival, trial.work = leader, 1.0, 0
    trial.delivered, trial.broke_ground = 0.0, False


@inline
def _risk_of(graph: Graph, index: int) -> float:
    """The chance that an edge leads to a state that is known to be lost."""
    edge, total = graph.edges[index], 0.0
    for position in range(edge.first_outcome, edge.outcome_end):
        outcome = graph.outcomes[position]
        total += outcome.probability * (graph.optimistic[outcome.node].value.goal_probability == 0)
    return min(total, 1.0)


@inline
def _nearest_the_goal(search: Search, node: Node) -> int:
    """Among the safest edges, the one whose best outcome is closest.

    Heuristics ignore retries, so by Q an idle move always looks better than an uncertain one.
    """
    graph, best, best_value = search.graph, NONE, GIVE_UP
    penalty = UNBOUNDED if search.discounting.is_on else search.recipe.penalty
    unaided = search.recipe.doubt > 0 and search.divers[HEURISTIC_DIVE].count == 0
    for index in range(node.first_edge, node.edge_end):
        edge, nearest = graph.edges[index], math.inf
        for position in range(edge.first_outcome, edge.outcome_end):
            outcome = graph.outcomes[position]
            following = graph.optimistic[outcome.node].value
            if search.discounting.is_on or unaided:
                nearest = min(nearest, graph.states.rows[outcome.state].heuristic)
            elif following.goal_probability:
                nearest = min(nearest, outcome.cost + following.cost / following.goal_probability)
        q = q_value(search, graph.optimistic, index)
        value = Value(q.goal_probability, q.failure_probability, nearest, q.cost)
        if unaided:
            risk = _risk_of(graph, index)
            value = Value(1 - risk, risk, nearest, 0.0)
        if value.goal_probability and is_better(value, best_value, penalty):
            best, best_value = index, value
    return best


@inline
def _sampled_from_prior(search: Search, node: Node) -> int:
    """Among the edges that it likes. Its arg max would make a prior with no view look decided."""
    edges = search.graph.edges
    chosen, total = favourite(search, node), 0.0
    least = _LIKED * edges[chosen].prior
    for index in range(node.first_edge, node.edge_end):
        if edges[index].prior >= least:
            total += edges[index].prior
            if uniform(search.random) * total < edges[index].prior:
                chosen = index
    return chosen


@inline
def _note_progress(search: Search, trial: Trial, progress: float, chance: float) -> float:
    """Gives the most that the dive can still deliver."""
    graph = search.graph
    promised = math.exp(-graph.states.rows[graph.nodes[search.root].state].risk)
    delivered = max(0.0, progress) ** 2 * min(1.0, trial.survival * chance / promised)
    if trial.leader == PRIOR_DIVE:
        delivered *= min(1.0, promised / _LEAST_PROMISE)
        delivered *= _UNEXCUSED if progress < 1 and trial.survival > _SAFE else 1.0
    if delivered > trial.delivered:
        trial.delivered, trial.broke_ground = delivered, trial.steps_left >= 0
    return trial.survival / promised


@kernel
def select_for_dive(search: Search, trial: Trial, revisit: bool) -> int:
    """NONE ends the dive. Only the heuristic is helped out of cycles, by the search's values."""
    graph = search.graph
    node, rows = graph.nodes[trial.node], graph.states.rows
    if trial.leader == PRIOR_DIVE:
        wanted = _sampled_from_prior(search, node)
    elif trial.leader == RANDOM_DIVE:
        wanted = node.first_edge + below(search.random, node.edge_end - node.first_edge)
    else:
        wanted = NONE if revisit else _nearest_the_goal(search, node)
    finished = leads_to_solved(graph, wanted)
    if finished:
        held = q_value(search, graph.pessimistic, wanted)
        _note_progress(search, trial, 1.0, held.goal_probability)
    distance = rows[graph.nodes[search.root].state].heuristic
    progress = 1 - rows[node.state].heuristic / distance if distance else 0.0
    prospect = _note_progress(search, trial, progress, 1.0)

    if trial.leader != HEURISTIC_DIVE and (finished or prospect < _HOPELESS):
        return NONE
    chosen = select_action(search, node) if finished else wanted
    trial.survival *= 1 - _risk_of(graph, chosen)
    return chosen


@inline
def charge_dive(search: Search, trial: Trial) -> None:
    """Once, when it is over, so that the price does not depend on where the kernel paused."""
    diver = search.divers[trial.leader]
    search.work_diving += trial.work
    diver.turn += trial.work / (diver.success**2 + _LEAST_WEIGHT)


@inline
def steps_for_dive(search: Search, trial: Trial) -> int:
    diver = search.divers[trial.leader]
    return max(1, diver.length - diver.used)


@inline
def interrupt_dive(search: Search, trial: Trial) -> None:
    """The next gets only the steps that are left, so that even a slow leader is judged."""
    charge_dive(search, trial)
    if trial.steps_left >= 0:
        diver = search.divers[trial.leader]
        diver.used = diver.length - trial.steps_left


@inline
def end_dive(search: Search, trial: Trial) -> None:
    """Going over known ground again is cheap, and is no fresh evidence."""
    diver = search.divers[trial.leader]
    if trial.steps_left < 0 and diver.count >= AUDITION:
        return
    diver.count += 1
    diver.success += (trial.delivered - diver.success) / min(diver.count, _MEMORY)
    if trial.steps_left == 0:  # so long a dive is evidence enough
        diver.count = max(diver.count, AUDITION)
    if not trial.broke_ground:
        diver.length = max(3 * diver.length // 4, _SHORTEST)
    elif trial.steps_left == 0:
        diver.length = min(2 * diver.length, PATH_LIMIT)
    diver.used = 0
