"""Choosing the outcome that a trial follows: by probability, among all or among the unsolved.

Adversarial selection takes (1 - e) P(nature) + e P(nominal), with e the nominal share: nature may
have ruled out an outcome only because nothing is known of it yet. Under Bellman backups it is among
the unsolved. Otherwise an imprecise edge goes by its nominal probabilities.

A model that is sampled at each visit chooses it itself. An outcome's probability is then its count,
and its cost is a mean.
"""

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import Random, uniform
from thts.compiled.pointers import copy_row, prefetch
from thts.search.common.choices import BELLMAN
from thts.search.common.configuration import Config
from thts.search.graph.pools import Edge, Graph, Outcome
from thts.search.graph.state_table import NONE, intern, words_of
from thts.search.ingredients.trials import TrialPool
from thts.search.model_interface import CompiledModel, sample_outcome


@inline
def _weight(graph: Graph, config: Config, edge: Edge, outcome: Outcome) -> float:
    if config.skips_solved:
        solved = graph.nodes[outcome.node].solved
        if config.backup == BELLMAN:
            if solved or outcome.node == edge.node:
                return 0.0
        elif solved and outcome.visits:  # a partial backup must see it once
            return 0.0
    if edge.tree == NONE:
        return outcome.probability
    return (1 - config.nominal_share) * outcome.probability + config.nominal_share * outcome.nominal


@inline
def select_outcome(graph: Graph, config: Config, random: Random, edge: Edge) -> int:
    """NONE if no outcome is worth following."""
    if edge.first_outcome + 1 == edge.outcome_end and not config.skips_solved:
        return edge.first_outcome
    chosen, total = NONE, 0.0
    for index in range(edge.first_outcome, edge.outcome_end):
        outcome = graph.outcomes[index]
        prefetch(graph.optimistic, outcome.node)
        prefetch(graph.nodes, outcome.node)
        weight = _weight(graph, config, edge, outcome)
        total += weight
        if weight and (chosen == NONE or uniform(random) * total < weight):
            chosen = index
    return chosen


@inline
def _make_room(graph: Graph, trials: TrialPool, edge: Edge, depth: int) -> None:
    """Moves the edge's outcomes to the end of the pool, with as many free rows after them."""
    count, shift = edge.outcome_end - edge.first_outcome, graph.outcome_count - edge.first_outcome
    for index in range(edge.first_outcome, edge.outcome_end):
        copy_row(graph.outcomes[index], graph.outcomes[index + shift])
    for index in range(len(trials.rows)):
        other = trials.rows[index]
        if other.depth > depth and edge.first_outcome <= other.path[depth] < edge.outcome_end:
            other.path[depth] += shift
    edge.first_outcome, edge.outcome_end = graph.outcome_count, graph.outcome_count + count
    graph.outcome_count = edge.outcome_room = graph.outcome_count + max(1, 2 * count)


@kernel
def draw_outcome(
    graph: Graph, model: CompiledModel, trials: TrialPool, index: int, depth: int
) -> int:
    """NONE if there is no room for a new one."""
    edge = graph.edges[index]
    if graph.outcome_count + 2 * (edge.outcome_end - edge.first_outcome) + 1 > len(graph.outcomes):
        return NONE
    sample_outcome(model, words_of(graph.states, graph.nodes[edge.node].state), edge.action)
    state, position = intern(graph.states, model.step.successor), edge.first_outcome
    while position < edge.outcome_end and graph.outcomes[position].state != state:
        position += 1
    if position == edge.outcome_end:
        if edge.outcome_end >= edge.outcome_room:
            _make_room(graph, trials, edge, depth)
        position = edge.outcome_end
        edge.outcome_end += 1
        graph.outcomes[position].state, graph.outcomes[position].edge = state, index
    outcome = graph.outcomes[position]
    outcome.probability += 1
    outcome.cost += (model.step.cost - outcome.cost) / outcome.probability
    return position
