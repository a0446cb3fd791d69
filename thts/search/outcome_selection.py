"""Choosing the outcome that a trial follows: by probability, among all or among the unsolved."""

from thts.compiled.kernels import inline
from thts.compiled.machine import uniform
from thts.compiled.pointers import prefetch
from thts.search.context import Search
from thts.search.graph import Edge, Outcome
from thts.search.ingredients import AMONG_UNSOLVED, BELLMAN
from thts.search.states import NONE


@inline
def _weight(search: Search, edge: Edge, outcome: Outcome) -> float:
    if search.recipe.outcome_selection == AMONG_UNSOLVED:
        solved = search.graph.nodes[outcome.node].solved
        if search.recipe.backup == BELLMAN:
            if solved or outcome.node == edge.node:
                return 0.0
        elif solved and outcome.visits:  # a partial backup must see it once
            return 0.0
    return outcome.probability


@inline
def select_outcome(search: Search, edge: Edge) -> int:
    """NONE if no outcome is worth following."""
    outcomes = search.graph.outcomes
    if (
        edge.first_outcome + 1 == edge.outcome_end
        and search.recipe.outcome_selection != AMONG_UNSOLVED
    ):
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
