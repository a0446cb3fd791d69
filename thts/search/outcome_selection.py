"""Choosing the outcome that a trial follows: by probability, among all or among the unsolved.

Adversarial selection takes (1 - e) P(nature) + e P(nominal), with e the nominal share: nature may
have ruled out an outcome only because nothing is known of it yet. Under Bellman backups it is among
the unsolved. Otherwise an imprecise edge goes by its nominal probabilities.

A model that is sampled at each visit chooses it itself. An outcome's probability is then its count,
and its cost is a mean.
"""

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import uniform
from thts.compiled.pointers import prefetch
from thts.search.context import Search, Trial
from thts.search.graph import Edge, Outcome
from thts.search.ingredients import ADVERSARIAL, BELLMAN
from thts.search.outcomes import ask_model
from thts.search.states import NONE, intern, words_of


@inline
def _weight(search: Search, edge: Edge, outcome: Outcome) -> float:
    if search.recipe.skips_solved:
        solved = search.graph.nodes[outcome.node].solved
        if search.recipe.backup == BELLMAN:
            if solved or outcome.node == edge.node:
                return 0.0
        elif solved and outcome.visits:  # a partial backup must see it once
            return 0.0
    if edge.shape == NONE:
        return outcome.probability
    share = search.recipe.nominal_share if search.recipe.outcome_selection == ADVERSARIAL else 1.0
    return (1 - share) * outcome.probability + share * outcome.nominal


@inline
def select_outcome(search: Search, edge: Edge) -> int:
    """NONE if no outcome is worth following."""
    outcomes = search.graph.outcomes
    if edge.first_outcome + 1 == edge.outcome_end and not search.recipe.skips_solved:
        return edge.first_outcome
    chosen, total = NONE, 0.0
    for index in range(edge.first_outcome, edge.outcome_end):
        prefetch(search.graph.optimistic, outcomes[index].node)
        prefetch(search.graph.nodes, outcomes[index].node)
        weight = _weight(search, edge, outcomes[index])
        total += weight
        if weight and (chosen == NONE or uniform(search.random) * total < weight):
            chosen = index
    return chosen


@inline
def _make_room(search: Search, edge: Edge, depth: int) -> None:
    """Moves the edge's outcomes to the end of the pool, with as many free rows after them."""
    graph, count = search.graph, edge.outcome_end - edge.first_outcome
    shift = graph.outcome_count - edge.first_outcome
    for index in range(edge.first_outcome, edge.outcome_end):
        old, new = graph.outcomes[index], graph.outcomes[index + shift]
        new.probability, new.cost, new.visits = old.probability, old.cost, old.visits
        new.state, new.node, new.edge = old.state, old.node, old.edge
    for index in range(len(search.trials)):
        other = search.trials[index]
        if other.depth > depth and edge.first_outcome <= other.path[depth] < edge.outcome_end:
            other.path[depth] += shift
    edge.first_outcome, edge.outcome_end = graph.outcome_count, graph.outcome_count + count
    graph.outcome_count = edge.outcome_room = graph.outcome_count + max(1, 2 * count)


@kernel
def draw_outcome(search: Search, trial: Trial, index: int) -> int:
    """NONE if there is no room for a new one."""
    graph, edge, step = search.graph, search.graph.edges[index], search.step
    if graph.outcome_count + 2 * (edge.outcome_end - edge.first_outcome) + 1 > len(graph.outcomes):
        return NONE
    words = words_of(graph.states, graph.nodes[edge.node].state)
    question = ask_model(search, search.draw, words, edge.action)
    step.successor[0] = question.code
    state, position = intern(graph.states, step.successor), edge.first_outcome
    while position < edge.outcome_end and graph.outcomes[position].state != state:
        position += 1
    if position == edge.outcome_end:
        if edge.outcome_end >= edge.outcome_room:
            _make_room(search, edge, trial.depth)
        position = edge.outcome_end
        edge.outcome_end += 1
        graph.outcomes[position].state, graph.outcomes[position].edge = state, index
    outcome = graph.outcomes[position]
    outcome.probability += 1
    outcome.cost -= (question.reward + outcome.cost) / outcome.probability
    return position
